"""The checks that drumvae's own parts pass, for authors of plugins to run on theirs."""

import tempfile

import numpy as np
import torch

from drumvae import measures
from drumvae.latents import Latents
from drumvae.pipeline import DrumVAE
from drumvae.samplers import Condition
from drumvae.sound import Sound

_STEPS = 30


def check_pipeline(vae: DrumVAE) -> None:
    """Raise ``AssertionError`` unless an untrained pipeline's four parts keep their interfaces.

    Put the part to check among built-in ones. The pipeline is briefly trained on synthetic hits.

    Examples
    --------
    >>> check_pipeline(DrumVAE(inverter="my-vocoder"))
    """
    state = torch.get_rng_state()
    hits = _hits(vae.sample_rate)
    features = _check_frontend(vae, hits)
    _check_inverter(vae, features)
    _check_model(vae, features)
    _check_sampler(vae, features, hits)
    _check_saving(vae)
    _require(state.equal(torch.get_rng_state()), "A part drew from torch's global generator.")


def _hits(rate: int) -> list[Sound]:
    rng, seconds = np.random.default_rng(0), np.arange(rate // 2) / rate
    hits = []
    for index in range(6):
        body = np.sin(2 * np.pi * (50 + 30 * index) * seconds)
        audio = (body + 0.1 * index * rng.standard_normal(len(seconds))) * np.exp(-15 * seconds)
        hits.append(Sound(audio, rate, label="kick" if index < 3 else "snare"))
    return hits


@torch.no_grad()
def _check_frontend(vae: DrumVAE, hits: list[Sound]) -> torch.Tensor:
    frontend = vae.frontend
    audio = torch.stack([frontend.window_of(hit.audio) for hit in hits])
    raw = frontend.analyze(audio)
    _require(raw.shape == (len(hits), *frontend.shape), "analyze must give [batch, rows, cells].")
    _require(_close(frontend.analyze(audio[:1]), raw[:1]), "Features must not depend on the batch.")
    _require(frontend.analyze(0 * audio[:1]).isfinite().all(), "Silence must give finite features.")
    frontend.fit(raw)
    features = frontend(audio)
    _require(_close(frontend.denormalize(features), raw), "denormalize must undo normalize.")
    power, hz, seconds = frontend.view(features)
    _require(
        power.shape == (len(hits), len(hz), len(seconds)) and (power >= 0).all(),
        "view must give power, not below zero, of shape [batch, len(hz), len(seconds)].",
    )
    _require((hz.diff() > 0).all() and (seconds.diff() > 0).all(), "view's axes must rise.")
    _require(
        (
            frontend.distance(features, features) < frontend.distance(features.flip(0), features)
        ).all(),
        "distance must be least from features to themselves.",
    )
    return features


@torch.no_grad()
def _check_inverter(vae: DrumVAE, features: torch.Tensor) -> None:
    audio = vae.inverter.invert(features[:2], [5, 6])
    _require(audio.ndim == 2 and len(audio) == 2, "invert must give [batch, samples].")
    _require(audio.isfinite().all() and audio.any(1).all(), "invert must give finite sound.")
    alone, again = (vae.inverter.invert(features[1:2], [6])[0] for _ in range(2))
    _require(alone.equal(again), "The same seed must give the same audio.")
    error = (audio[1, : len(alone)] - alone).norm() / alone.norm()
    _require(error < 0.05, "Each sound must follow its own seed, whatever else is in the batch.")


def _check_model(vae: DrumVAE, features: torch.Tensor) -> None:
    model, losses = vae.model.train(), []
    optimizer = torch.optim.Adam(model.parameters(), 1e-3)
    generator = torch.Generator().manual_seed(0)
    with torch.random.fork_rng(devices=[]):  # as in training, for models with dropout
        for _ in range(_STEPS):
            loss = model.loss(features, vae.frontend.distance, generator)
            _require(loss.shape == (len(features),), "loss must give one value for each sound.")
            optimizer.zero_grad()
            loss.mean().backward()
            optimizer.step()
            losses.append(loss.mean().item())
    _require(losses[-1] < losses[0], "Training must lower the loss.")
    with torch.no_grad():
        latents = model.eval().encode(features)
        _require(latents.shape[1:] == (model.latent_size,), "encode must give latent_size values.")
        _require(latents.equal(model.encode(features)), "encode must not be random.")
        _require(
            model.decode(latents).shape == features.shape, "decode must give the features' shape."
        )


@torch.no_grad()
def _check_sampler(vae: DrumVAE, features: torch.Tensor, hits: list[Sound]) -> None:
    measured = [list(measures.measure(hit.audio, hit.sample_rate).values()) for hit in hits]
    labels, tags = tuple(hit.label for hit in hits), ((),) * len(hits)
    values = vae.model.encode(features).contiguous()
    vae.adopt(Latents(values, labels, tags, torch.arange(len(hits)), torch.tensor(measured)))
    latents = vae.sampler.sample(Condition(), [1, 2, 1])
    _require(latents.shape == (3, vae.model.latent_size), "sample must give a latent a seed.")
    _require(latents[0].equal(latents[2]), "The same seed must give the same latent.")
    _require(not latents[0].equal(latents[1]), "Different seeds must give different latents.")


def _check_saving(vae: DrumVAE) -> None:
    with tempfile.TemporaryDirectory() as folder:
        loaded = DrumVAE.from_pretrained(vae.save_pretrained(folder))
    _require(
        np.array_equal(loaded.sample(seed=1).audio, vae.sample(seed=1).audio),
        "A saved pipeline must make the same sounds once loaded. "
        "Keep what a part learns in buffers or parameters.",
    )


def _close(first: torch.Tensor, second: torch.Tensor) -> bool:
    return torch.allclose(first, second, rtol=1e-3, atol=1e-2)


def _require(condition: object, message: str) -> None:
    if not condition:
        raise AssertionError(message)
