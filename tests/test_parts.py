import numpy as np
import pytest
import torch

from drumvae import DrumVAE, DrumVAEError, models, samplers
from drumvae.frontends.log_mel import LogMel, NnAudioLogMel
from drumvae.inverters.griffin_lim import GriffinLim
from drumvae.latents import Latents
from drumvae.samplers import Condition
from drumvae.testing import check_pipeline

SMALL = {"sample_rate": 16_000, "length": 4000, "n_fft": 512, "hop": 100, "n_mels": 30}


@pytest.mark.parametrize(
    "parts",
    [
        (LogMel, "cae", "griffin-lim", "unconditioned"),
        (LogMel, "temporal-vae", "griffin-lim", "global"),
        (NnAudioLogMel, "cvae", "librosa", "class"),
        ("hit", "temporal-vae", "tone-noise", "mixture"),
    ],
)
def test_the_built_in_parts_keep_their_interfaces(parts):
    frontend, *others = parts
    check_pipeline(DrumVAE(frontend if frontend == "hit" else frontend(**SMALL), *others))


def test_the_checks_catch_an_inverter_that_ignores_its_seeds():
    class Careless(GriffinLim):
        def invert(self, features, seeds):
            return super().invert(
                features, np.random.default_rng().integers(2**31, size=len(seeds))
            )

    with pytest.raises(AssertionError, match="same seed"):
        check_pipeline(DrumVAE(LogMel(**SMALL), inverter=Careless()))


@pytest.mark.parametrize("name", ["cae", "cvae", "temporal-vae"])
@pytest.mark.parametrize("shape", [(1, 1), (7, 13), (129, 33)])
def test_models_work_at_any_size(name, shape):
    model = models.create(name)
    model.bind(shape)
    assert model.decode(model.encode(torch.zeros(2, *shape))).shape == (2, *shape)


@pytest.fixture(scope="module")
def latents():
    """Kicks around -5 and snares around 5. One kick drum, far out at -20, has 40 of the files."""
    values = torch.randn(100, 3, generator=torch.Generator().manual_seed(0))
    values += torch.tensor([-20.0] * 40 + [-5.0] * 30 + [5.0] * 30)[:, None]
    labels = ("kick",) * 70 + ("snare",) * 30
    tags = tuple(("open",) if value[0] > 5 else () for value in values)
    decays = (values[:, 1:2] / 2).exp().expand(-1, 4)
    return Latents(values, labels, tags, torch.arange(100).clamp(min=39), decays)


def draws(name, latents, **condition):
    sampler = samplers.create(name)
    sampler.bind(latents)
    sampler.fit()
    return sampler.sample(Condition(**condition), range(600))


@pytest.mark.parametrize(
    ("name", "classes", "rows"),
    [("global", {}, slice(None)), ("class", {"snare": 1}, slice(70, None))],
)
def test_gaussian_samplers_have_the_statistics_of_the_latents(latents, name, classes, rows):
    drawn, real = draws(name, latents, classes=classes), latents.values[rows]
    assert ((drawn.mean(0) - real.mean(0)) / real.std(0)).abs().max() < 0.15
    assert (drawn.std(0) / real.std(0) - 1).abs().max() < 0.15


def test_unconditioned_is_standard_normal_times_the_temperature(latents):
    drawn = draws("unconditioned", latents, temperature=0.5)
    assert (drawn.mean().item(), drawn.std().item()) == pytest.approx((0, 0.5), abs=0.04)


def test_the_mixture_weighs_instruments_rather_than_files(latents):
    assert (draws("mixture", latents, classes={"kick": 1}).mean(1) < -12).float().mean() < 0.08


def test_the_mixture_makes_new_latents_that_follow_tags_and_targets(latents):
    plain = draws("mixture", latents, classes={"snare": 1})
    assert torch.cdist(plain, latents.values).amin(1).median() > 0.1
    tagged = draws("mixture", latents, classes={"snare": 1}, tags=("open",))
    assert tagged[:, 0].mean() > plain[:, 0].mean() + 0.5
    long = draws("mixture", latents, classes={"snare": 1}, targets={"decay_s": np.exp(3.2)})
    assert long[:, 1].mean() > plain[:, 1].mean() + 0.5


def test_a_blend_lies_between_its_classes(latents):
    drawn = draws("mixture", latents, classes={"snare": 0.7, "kick": 0.3})
    assert drawn.median().item() == pytest.approx(0.7 * 5 - 0.3 * 5, abs=0.4)


@pytest.mark.parametrize(
    ("name", "condition"), [("global", {"classes": {"kick": 1}}), ("class", {"tags": ("open",)})]
)
def test_a_sampler_refuses_what_it_cannot_honour(latents, name, condition):
    with pytest.raises(DrumVAEError, match="cannot choose by"):
        draws(name, latents, **condition)
