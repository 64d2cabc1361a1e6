import subprocess
import sys
from importlib.metadata import EntryPoint, EntryPoints

import pytest

from drumvae import DrumVAE, DrumVAEError, frontends, inverters, models, registry, samplers
from drumvae.inverters import Inverter


@pytest.fixture
def fresh():
    return registry.Registry("inverter", Inverter)


@pytest.fixture
def install(monkeypatch):
    def add(**values):
        extra = [EntryPoint(name, value, "drumvae.inverters") for name, value in values.items()]
        points = EntryPoints([*registry.advertised("inverter"), *extra])
        monkeypatch.setattr(registry, "_installed", lambda: points)

    return add


def test_the_built_in_parts_are_registered():
    assert {"log-mel", "log-mel-nnaudio", "hit"} <= set(frontends.names())
    assert {"cae", "cvae", "temporal-vae"} <= set(models.names())
    assert {"griffin-lim", "librosa", "torchaudio", "tone-noise"} <= set(inverters.names())
    assert {"unconditioned", "global", "class", "mixture"} <= set(samplers.names())


def test_a_decorated_part_is_built_by_name_and_remembers_its_arguments(fresh):
    @fresh.register("mine")
    class Mine(Inverter):
        def __init__(self, taps=3, gain=1.0):
            super().__init__()

    part = fresh.create("mine", {"taps": 5})
    assert (type(part), fresh.name_of(part)) == (Mine, "mine")
    assert part.arguments == {"taps": 5, "gain": 1.0}
    with pytest.raises(DrumVAEError, match="tips"):
        fresh.create("mine", {"tips": 5})


def test_a_name_cannot_be_taken_twice(fresh):
    fresh.register("mine")(type("First", (Inverter,), {}))
    for name in ("mine", "griffin-lim"):
        with pytest.raises(DrumVAEError, match="already taken"):
            fresh.register(name)(type("Second", (Inverter,), {}))


def test_a_notebook_cell_can_be_run_again(fresh):
    for _ in range(2):
        latest = fresh.register("mine")(type("Mine", (Inverter,), {"__module__": "__main__"}))
    assert fresh.get("mine") is latest


def test_a_near_miss_gets_a_suggestion():
    with pytest.raises(DrumVAEError, match="Did you mean 'griffin-lim'"):
        DrumVAE(inverter="grifin-lim")


def test_a_broken_plugin_spoils_only_itself(fresh, install):
    install(broken="no_such_module:Part", odd="json:loads", librosa="rival:Librosa")
    assert "broken" in fresh.names()
    for name, cause in [("broken", "no_such_module"), ("odd", "subclass"), ("librosa", "rival")]:
        with pytest.raises(DrumVAEError, match=cause):
            fresh.get(name)
    assert fresh.name_of(fresh.create("griffin-lim")) == "griffin-lim"


def test_parts_that_do_not_fit_are_refused_with_the_reason():
    with pytest.raises(DrumVAEError, match="inverts LogMel features, but the frontend is Hit"):
        DrumVAE(frontend="hit", inverter="griffin-lim")
    with pytest.raises(DrumVAEError, match="built for features of shape"):
        DrumVAE("hit", DrumVAE().model, "tone-noise")
    with pytest.raises(DrumVAEError, match="instance of Sampler"):
        DrumVAE(sampler=inverters.create("griffin-lim"))


@pytest.mark.parametrize(
    ("code", "absent"),
    [
        ("main(['list'], standalone_mode=False)", "torch numpy pydantic"),
        ("main(['--help'], standalone_mode=False)", "torch numpy pydantic"),
        (
            "[drumvae.DrumVAE.from_pretrained(name).sample('kick').to_bytes()"
            " for name in ('studio', '29k-cvae')]",
            "librosa nnAudio sklearn scipy umap matplotlib huggingface_hub torchaudio",
        ),
    ],
)
def test_only_what_is_needed_is_imported(code, absent):
    script = f"import sys, drumvae; from drumvae.cli import main; {code}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).splitlines()[-1]
    assert not set(absent.split()) & set(loaded.split())
