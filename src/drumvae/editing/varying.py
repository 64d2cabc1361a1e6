"""Variations that keep the recording.

The model says how the sound's spectrum would change over time if it were a slightly different
drum, and that change is made to the recording itself with an equaliser.
"""

import math
from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor

from drumvae import measures, seeds, shaping
from drumvae.editing import correcting, records, timing
from drumvae.editing.controls import Controls, number
from drumvae.editing.filtering import HZ, Equaliser
from drumvae.editing.sources import Recording, decoded_db
from drumvae.engine import Engine, Source
from drumvae.sound import Sound

AMOUNT = 0.3

_SECONDS = torch.tensor([0, 0.008, 0.02, 0.045, 0.09, 0.17, 0.3, 0.5, 0.85, 1.5])
_ATTACK_KNOTS = 3  # the first 20 ms
P = dict(db=13.0, step=0.5, pull=0.3, most=2.5, body=1.6, cents=6.0)


def vary(
    engine: Engine,
    indices: range,
    sound: Source,
    *,
    amount: float = AMOUNT,
    seed: int | None = None,
    keep_attack: bool = False,
    label: str | None = None,
    pitch: float | str | None = None,
    decay_s: float | None = None,
    brightness: float | None = None,
    punch: float | None = None,
) -> Iterator[Sound]:
    """Check a request of `drumvae.DrumVAE.vary` now, and make its sounds when they are taken."""
    controls = Controls(engine.latents, pitch, decay_s, brightness, punch)
    amount, seed = number("amount", amount, 0, 1), seeds.choose(seed)
    source = Recording(engine, sound)
    label = source.label(engine.latents, label)
    settings = {"amount": amount, "keep_attack": bool(keep_attack), "label": label}
    record = records.Record(engine, "vary", seed, settings | controls.settings, [source.sound])
    base = _controlled(source.audio, source, controls, label)
    varier = _Varier(engine, base, source, label, keep_attack) if amount else None

    def made(index: int) -> Sound:
        audio = base
        if varier:
            audio = varier.varied(amount, seeds.derive(seed, index, seeds.EDIT))
            audio = _controlled(audio, source, controls, label)
        audio = np.concatenate([source.lead, audio], axis=-1).T
        return Sound(audio, source.rate, label, record.info(index) | controls.info)

    return map(made, indices)


def _controlled(
    audio: np.ndarray, source: Recording, controls: Controls, label: str | None
) -> np.ndarray:
    """Meet the controls at the source's level, and at its length unless the decay needs more."""
    if not controls.settings:
        return audio
    classes = {label: 1.0} if label else {}
    targets, held = controls.targets(classes), measures.measure(timing.mono(audio), source.rate)
    longer = max(targets.get("decay_s", 0) / held["decay_s"], 1)
    frames = round(audio.shape[-1] * longer)
    audio, missed = correcting.corrected(audio, source.rate, targets, held)
    if missed:
        raise controls.shortfall(missed, classes)
    audio = timing.fitted(audio, source.rate, frames)
    return audio * (min(source.peak, 1) / np.abs(audio).max())


class _Varier:
    def __init__(
        self,
        engine: Engine,
        audio: np.ndarray,
        source: Recording,
        label: str | None,
        keep_attack: bool,
    ) -> None:
        self.engine, self.source, self.keep_attack = engine, source, keep_attack
        self.equaliser = Equaliser(audio, source.rate, _SECONDS)
        self.level_db = decoded_db(engine, source.latent[None], _SECONDS)[0]
        heard = (self.level_db / 20).clamp(max=1) + 1e-3
        self.weights = heard / heard.sum()

        rows = engine.latents.of(label)
        rows = rows if rows.sum() > 2 else engine.latents.of(None)
        values, weights = engine.latents.values[rows], engine.latents.weights[rows]
        centre = weights @ values / weights.sum()
        self.directions = (values - centre) * (weights / weights.sum()).sqrt()[:, None]
        self.pull = centre - source.latent

        hz, share = measures.strongest_partial(timing.mono(audio), source.rate)
        self.body = torch.zeros(len(HZ))
        self.most_damping = 0.0
        if share > 0.25:
            self.body = (1 + 2 * (P["body"] * hz / HZ).log2()).clamp(0, 1)
            self.band = int((HZ / hz).log().abs().argmin())
            heard_audio = timing.mono(audio)
            self.end_s = measures.fall_times_s(heard_audio, source.rate, (30,))[0] + 0.01
            probe = np.exp(
                np.arange(len(heard_audio), dtype=np.float32)
                * np.float32(-3 / 8.686 / self.end_s / source.rate)
            )
            moved = (
                correcting.miss(
                    "pitch_hz", measures.strongest_partial(heard_audio * probe, source.rate)[0], hz
                )
                * 1200
            )
            self.most_damping = 3 * P["cents"] / (moved + 1e-3)

    def varied(self, amount: float, seed: int) -> np.ndarray:
        rng = np.random.default_rng(seed)
        noise = torch.from_numpy(rng.standard_normal(len(self.directions), np.float32))
        latent = self.source.latent + P["step"] * (noise @ self.directions + P["pull"] * self.pull)
        change = decoded_db(self.engine, latent[None], _SECONDS)[0] - self.level_db
        audio = self.equaliser(self._gains_db(change, amount))
        return self._levelled(audio)

    def _gains_db(self, change: Tensor, amount: float) -> Tensor:
        change = change - (self.weights * change).sum()
        for _ in range(2):
            change = change / ((self.weights * change.abs()).sum() + 1e-6)
            change = P["most"] * (change / P["most"]).tanh()
        gains = change * P["db"] * amount
        if self.body.any():
            along = (_SECONDS / self.end_s).clamp(max=2)
            own, weights = (
                gains[:, self.band],
                self.weights[:, self.band] / self.weights[:, self.band].sum(),
            )
            centred = along - weights @ along
            damping = (weights @ (centred * own) / (weights @ centred.square() + 1e-6)).clamp(
                -self.most_damping, self.most_damping
            )
            gains = gains.lerp((weights @ own + damping * centred)[:, None], self.body)
        if self.keep_attack:
            gains = gains - gains[:_ATTACK_KNOTS].mean(0) * 0
            gains[:_ATTACK_KNOTS] = 0
        return gains

    def _levelled(self, audio: np.ndarray) -> np.ndarray:
        peak = min(self.source.peak, 1)
        if not self.keep_attack:
            return audio * (peak / np.abs(audio).max())
        return audio
