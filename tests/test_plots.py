# ruff: noqa: F811 (imported fixtures)
import sys
from importlib.util import find_spec

import drums
import numpy as np
import pytest
import small
from matplotlib import pyplot
from small import cache, library  # noqa: F401

from drumvae import DrumVAE, DrumVAEError, Sound, data, plots

KICK = Sound(drums.kick(110, sweep=0), drums.RATE, "$\\kick$")


@pytest.fixture(autouse=True)
def close_figures():
    yield
    pyplot.close("all")


@pytest.fixture(scope="module")
def vae(library):
    return small.pipeline().fit(library, epochs=2, **small.QUIET)


def separates(method, dimensions):
    rng = np.random.default_rng(0)
    latents = rng.standard_normal((40, 8)) + np.repeat([[0], [10]], 20, axis=0)
    points = plots.project(latents, method=method, dimensions=dimensions)
    distances = np.linalg.norm(points[:, None] - points, axis=2) + np.diag([np.inf] * 40)
    return (
        points.shape == (40, dimensions)
        and (distances.argmin(1) // 20 == np.arange(40) // 20).all()
    )


@pytest.mark.parametrize(("method", "dimensions"), [("pca", 2), ("pca", 3), ("tsne", 2)])
def test_a_projection_keeps_clusters_apart(method, dimensions):
    assert separates(method, dimensions)


@pytest.mark.skipif(not find_spec("umap"), reason="needs the umap extra")
@pytest.mark.filterwarnings("ignore::ImportWarning")
def test_umap_keeps_clusters_apart():
    assert separates("umap", 3)


def test_umap_without_its_extra_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "umap", None)
    with pytest.raises(DrumVAEError, match="umap-learn"):
        plots.project(np.eye(9), method="umap")


@pytest.mark.parametrize("method", ["pca", "tsne", "umap"])
def test_two_latents_still_get_a_map(method):
    assert plots.project(np.eye(2), method=method, dimensions=3).shape == (2, 3)


@pytest.mark.parametrize("dimensions", [2, 3])
def test_a_latent_map_shows_every_sound_by_class(vae, dimensions):
    (ax,) = plots.latent_map(vae, dimensions=dimensions).axes
    assert [text.get_text() for text in ax.get_legend().get_texts()] == list(vae.classes)
    assert sum(len(dots.get_offsets()) for dots in ax.collections) == len(vae.latents)
    assert (ax.name == "3d") == (dimensions == 3)


@pytest.mark.parametrize("preset", ["29k", "tiny", "studio"])
def test_spectrograms_are_in_hz_and_seconds_for_every_frontend(preset):
    time = np.arange(round(0.3 * drums.RATE)) / drums.RATE
    audio = np.sin(2 * np.pi * 3_000 * time) * np.exp(-(((time - 0.2) / 0.02) ** 2))
    audio[:50] = 0.3
    figure, ax = pyplot.subplots()
    assert plots.spectrogram(DrumVAE.from_preset(preset), Sound(audio, drums.RATE), ax=ax) is figure
    (mesh,) = ax.collections
    band, cell = np.unravel_index(mesh.get_array().argmax(), mesh.get_array().shape)
    centre = mesh.get_coordinates()[band : band + 2, cell : cell + 2].mean(axis=(0, 1))
    assert centre.tolist() == pytest.approx([0.2, 3_000], rel=0.07)


def test_grids_have_a_panel_for_each_sound_and_titles_stay_text(vae):
    for figure in (
        plots.sound_grid(vae, [KICK] * 3, columns=2),
        plots.reconstructions(vae, [KICK] * 3),
    ):
        figure.canvas.draw()
        assert sum(ax.get_visible() for ax in figure.axes) == 2 * 3 + 1  # and the colour bar


def test_inversion_shows_both_waveforms_in_seconds(vae):
    before, after = plots.inversion(vae, KICK).axes[0].lines
    assert before.get_xdata()[-1] == pytest.approx(KICK.duration_s, abs=0.05)
    assert after.get_xdata()[-1] <= vae.frontend.length / vae.sample_rate


def test_loss_curves_mark_the_best_epoch():
    history = [{"epoch": i + 1, "train": 9 - i, "validation": v} for i, v in enumerate([7, 4, 5])]
    train, validation, best = plots.loss_curves(history).axes[0].lines
    assert (list(train.get_ydata()), list(validation.get_ydata())) == ([9, 8, 7], [7, 4, 5])
    assert best.get_xydata().tolist() == [[2, 4]]


def test_a_library_s_counts_and_durations(library):
    scanned = data.scan(library)
    assert sum(bar.get_width() for bar in plots.class_counts(scanned).axes[0].patches) == len(
        scanned.usable
    )
    hats = plots.durations(scanned).axes[0].collections[0].get_offsets()[:, 0]
    assert list(hats) == [entry.duration_s for entry in scanned.usable if entry.label == "hihat"]


def test_bad_arguments_are_refused(vae):
    for message, draw in {
        "Unknown method": lambda: plots.latent_map(vae, method="mds"),
        "2 or 3": lambda: plots.latent_map(vae, dimensions=4),
        "projection='3d'": lambda: plots.latent_map(vae, dimensions=3, ax=pyplot.gca()),
        "not trained": lambda: plots.latent_map(small.pipeline()),
        "from 1 to 64": lambda: plots.sound_grid(vae, []),
        "no loss history": lambda: plots.loss_curves([]),
    }.items():
        with pytest.raises(DrumVAEError, match=message):
            draw()
