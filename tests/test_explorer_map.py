"""The latent map: islands, and the way between points and latents."""

from itertools import combinations

import numpy as np
import pytest
import torch
from scipy import spatial, stats

from drumvae import DrumVAE, measures
from drumvae.errors import ArgumentError
from drumvae.latent_map import LatentMap
from drumvae.latents import Latents


@pytest.fixture(scope="module")
def vae():
    return DrumVAE.from_pretrained()


@pytest.fixture(scope="module")
def chart(vae):
    return LatentMap(vae.latents)


def made_up(labels, spread=1.0):
    count, generator = len(labels), torch.Generator().manual_seed(0)
    values = spread * torch.randn(count, 8, generator=generator)
    measured = 1 + spread * torch.rand(count, 4, generator=generator)
    return Latents(values, tuple(labels), ((),) * count, torch.arange(count), measured)


def assert_islands_lie_apart(chart):
    for one, other in combinations(chart.islands, 2):
        between = other.points.mean(0) - one.points.mean(0)
        assert (one.points @ between).max() < (other.points @ between).min()
    assert max(np.abs(island.points).max() for island in chart.islands) <= 1 + 1e-6


def test_each_class_is_an_island_of_its_own(vae, chart):
    assert tuple(island.label for island in chart.islands) == vae.classes
    assert_islands_lie_apart(chart)


def test_the_same_latents_give_the_same_map(vae, chart):
    for one, other in zip(chart.islands, LatentMap(vae.latents).islands, strict=True):
        assert np.array_equal(one.points, other.points)


def test_neighbours_on_the_map_are_alike(chart):
    for island in chart.islands:
        nearest = spatial.KDTree(island.points).query(island.points, 2)[1][:, 1]
        gaps = spatial.distance.cdist(island.values, island.values)
        nearer = (gaps < gaps[np.arange(len(gaps)), nearest, None]).mean(axis=1)
        assert np.median(nearer) < 0.15  # 0.5 on a shuffled map


def test_sounds_get_longer_to_the_right_and_brighter_upwards(vae, chart):
    rng = np.random.default_rng(0)
    island = next(island for island in chart.islands if island.label == "snare")
    points = rng.choice(island.points, 40) + rng.normal(0, 0.005, (40, 2))
    sounds = vae.decode([chart.latent_at(point) for point in points], seed=0)
    for axis, measure in enumerate((measures.decay_s, measures.centroid_hz)):
        values = [measure(sound.audio, sound.sample_rate) for sound in sounds]
        assert stats.spearmanr(points[:, axis], values).statistic > 0.5


def test_a_dot_gives_its_latent_and_its_latent_gives_the_dot(chart):
    for island in chart.islands:
        latent = chart.latent_at(island.points[3])
        assert np.allclose(latent, island.values[3], atol=1e-3)
        found, point = chart.place(latent)
        assert found is island
        assert np.allclose(point, island.points[3], atol=1e-3)


def test_the_latent_never_jumps_along_a_drag(chart):
    start, end = (chart.islands[number].points.mean(0) for number in (0, 3))

    def largest_step(count):
        path = torch.stack([chart.latent_at(point) for point in np.linspace(start, end, count)])
        return path.diff(dim=0).norm(dim=1).max()

    # A jump would stay as large however finely the path is walked.
    assert largest_step(1_600) < 0.3 * largest_step(200)


def test_the_sea_blends_the_shores(chart):
    shores = combinations(chart.islands, 2)
    one, other = min(shores, key=lambda two: spatial.distance.cdist(*(i.points for i in two)).min())
    gaps = spatial.distance.cdist(one.points, other.points)
    near, far = np.unravel_index(gaps.argmin(), gaps.shape)
    shares = chart.shares_at((one.points[near] + other.points[far]) / 2)
    assert shares[chart.islands.index(one)] == pytest.approx(0.5, abs=0.1)
    assert shares[chart.islands.index(other)] == pytest.approx(0.5, abs=0.1)


def test_new_sounds_land_on_their_class_and_a_label_overrules(vae, chart):
    for label in ("kick", "snare", "hihat"):
        latents = vae.encode(vae.sample(label, n=5, seed=0))
        assert [chart.place(latent)[0].label for latent in latents].count(label) >= 4
    assert chart.place(latents[0], "clap")[0].label == "clap"
    assert chart.place(latents[0], "no such class")[0] is chart.place(latents[0])[0]


@pytest.mark.parametrize(
    "latents",
    [
        made_up([None]),
        made_up(["zap", "zap", "boom"]),
        made_up([None] * 500),
        made_up(["kick"] * 400 + ["zap"] * 2 + [None] * 70),
        made_up([f"class {number % 60}" for number in range(1_200)]),
        made_up([None] * 130 + ["same"] * 20, spread=0),
    ],
    ids=["one sound", "three", "no classes", "uneven", "sixty classes", "all equal"],
)
def test_any_model_has_a_map(latents):
    chart = LatentMap(latents)
    assert {island.label for island in chart.islands} == set(latents.labels)
    assert_islands_lie_apart(chart)
    for point in ((0, 0), (-9, 9), chart.islands[0].points[0]):
        latent = chart.latent_at(point)
        assert latent.isfinite().all()
        assert np.abs(chart.place(latent)[1]).max() <= 1


def test_a_large_model_shows_a_bounded_number_of_dots():
    chart = LatentMap(made_up(["kick", "snare"] * 10_000))
    assert [len(island.points) for island in chart.islands] == [300, 300]


@pytest.mark.parametrize("point", [(0,), (0, np.nan), (1e30, 0)])
def test_a_bad_point_is_refused(chart, point):
    with pytest.raises(ArgumentError, match="two numbers"):
        chart.latent_at(point)
