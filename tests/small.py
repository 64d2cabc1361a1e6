"""A pipeline small enough to train in a test, and the fixtures that training tests share."""

import drums
import pytest
import torch

from drumvae import DrumVAE, frontends, models

FRONTEND = {"sample_rate": 16_000, "length": 4096, "n_fft": 256, "hop": 128, "n_mels": 16}
MODEL = {"latent_size": 6, "channels": (4, 8)}
QUIET = {"progress": False, "device": "cpu"}


def pipeline(frontend="log-mel", model="cvae", sampler="mixture"):
    parts = frontends.create(frontend, FRONTEND), models.create(model, MODEL)
    vae = DrumVAE(*parts, sampler=sampler)
    vae.recipe = vae.recipe.changed({"batch_size": 8, "learning_rate": 0.02})
    return vae


def same_weights(a, b):
    ours, theirs = a.model.state_dict(), b.model.state_dict()
    return all(torch.equal(ours[name], theirs[name]) for name in ours)


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture(scope="module", autouse=True)
def cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        folder = tmp_path_factory.mktemp("cache")
        patch.setenv("DRUMVAE_CACHE", str(folder))
        yield folder


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    return drums.write_library(tmp_path_factory.mktemp("private-library"))


@pytest.fixture(scope="module")
def trained(library, tmp_path_factory):
    """The folder of a model that has learnt the library."""
    vae = pipeline().fit(library, epochs=60, **QUIET)
    return vae.save_pretrained(tmp_path_factory.mktemp("models") / "stock")
