"""Variations that keep the recording.

The model says how the sound's spectrum would change over time if it were a slightly different
drum, and that change is made to the recording itself with an equaliser.
"""

from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor

from drumvae import measures, seeds, threads
from drumvae.arguments import number
from drumvae.editing import correcting, levels, records, timing, tuning
from drumvae.editing.controls import Controls
from drumvae.editing.filtering import HZ, Equaliser
from drumvae.editing.levels import mono
from drumvae.editing.sources import Recording, decoded_db, over_floor_db
from drumvae.engine import Engine, Source
from drumvae.sound import Sound

_KNOTS_S = (0, 0.008, 0.02, 0.045, 0.09, 0.17, 0.3, 0.5, 0.85, 1.5)
_SECONDS = torch.tensor(_KNOTS_S)
_WIDTHS_S = torch.gradient(_SECONDS)[0][:, None]
_ATTACK_KNOTS = 3  # the first 20 ms
_FULL_CHANGE_DB = 11.0  # on average, at amount 1
_MAX_CHANGE = 2.5  # times the average
_MIN_DUCKED = 0.3  # the lowest gain for a tail that would pass the attack's peak
_INAUDIBLE_DB = 55
_HEARD_DB = 20  # above the floor, from where a band counts in full

# A step in the latents is drawn from the spread of the class's nearer drums, and leans to them.
_NEAR_SHARE, _STEP, _PULL = 0.3, 0.5, 0.4

# The bands up to here share one gain, or a drum's modes would trade places and its pitch move.
_BODY_HZ, _BODY_TIMES_PITCH = 220.0, 3.0
_RIVAL_SHARE = 0.05  # of the body's power, past which no other band is raised
_PURE_SHARE = 0.8  # of one partial, from which the body may be damped
_PROBE_DB, _MAX_CENTS = 3.0, 3.0


@threads.single()
def vary(
    pipeline: Engine,
    indices: range,
    sound: Source,
    *,
    amount: float,
    seed: int | None = None,
    keep_attack: bool = False,
    label: str | None = None,
    pitch: float | str | None = None,
    decay_s: float | None = None,
    brightness: float | None = None,
    punch: float | None = None,
) -> Iterator[Sound]:
    """Check a request of `drumvae.DrumVAE.vary` now, and make its sounds when they are taken."""
    controls = Controls(pipeline.latents, pitch, decay_s, brightness, punch)
    amount, seed = number("amount", amount, 0, 1), seeds.choose(seed)
    source = Recording(pipeline, sound)
    label = source.label(pipeline.latents, label)
    settings = {"amount": amount, "keep_attack": bool(keep_attack), "label": label}
    record = records.Record(pipeline, "vary", seed, settings | controls.settings, [source.sound])
    base = _controlled(source.audio, source, controls, label)
    varier = _Varier(pipeline, base, source, label) if amount else None

    @threads.single()
    def made(index: int) -> Sound:
        audio = base
        if varier:
            audio = varier.varied(amount, seeds.derive(seed, index, seeds.EDIT), keep_attack)
            audio = _controlled(audio, source, controls, label)
        audio = np.concatenate([source.lead, audio], axis=-1).T
        return Sound(audio, source.rate, label, record.info(index) | controls.info)

    return map(made, indices)


def _controlled(
    audio: np.ndarray, source: Recording, controls: Controls, label: str | None
) -> np.ndarray:
    """Meet the controls at the source's level, and at its length unless its tail needs more."""
    if not controls.settings:
        return audio
    targets = controls.targets({label: 1.0} if label else {})
    held = measures.measure(mono(audio), source.rate)
    longer = max(targets.get("decay_s", 0) / held["decay_s"], 1)
    frames = timing.lengthened(
        audio.shape[-1], source.rate, longer * held["decay_s"], audio.shape[-1] * longer
    )
    audio, missed = correcting.corrected(audio, source.rate, targets, held)
    if missed:
        raise controls.shortfall(missed, targets)
    heard_s = measures.fall_times_s(mono(audio), source.rate, (_INAUDIBLE_DB,))[0]
    audio = levels.fitted(audio, source.rate, max(frames, round(heard_s * source.rate)))
    return audio * (min(source.peak, 1) / np.abs(audio).max())


class _Varier:
    def __init__(
        self, pipeline: Engine, audio: np.ndarray, source: Recording, label: str | None
    ) -> None:
        self.pipeline, self.source = pipeline, source
        self.equaliser = Equaliser(audio, source.rate, _KNOTS_S)
        self.level_db = decoded_db(pipeline, source.latent[None], _KNOTS_S)[0]
        self.power = power = self.equaliser.power() / _WIDTHS_S
        heard = (over_floor_db(power) / _HEARD_DB).clamp(max=1)
        self.heard = heard / heard.sum()
        self.body = _Body(mono(audio), source.rate, power)

        rows = pipeline.latents.of(label)
        rows = rows if rows.sum() > 2 else pipeline.latents.of(None)
        values, weights = pipeline.latents.values[rows], pipeline.latents.weights[rows]
        ranks = (values - source.latent).square().sum(1).argsort(stable=True).argsort()
        weights = (weights.log() - ranks / (_NEAR_SHARE * len(ranks))).softmax(0)
        centre = weights @ values
        self.directions = (values - centre) * weights.sqrt()[:, None]
        self.pull = _PULL * (centre - source.latent)

    def varied(self, amount: float, seed: int, keep_attack: bool) -> np.ndarray:
        noise = np.random.default_rng(seed).standard_normal(len(self.directions), np.float32)
        latent = self.source.latent + _STEP * (
            torch.from_numpy(noise) @ self.directions + self.pull
        )
        change_db = decoded_db(self.pipeline, latent[None], _KNOTS_S)[0] - self.level_db
        gains_db = self.body.spared(amount * _FULL_CHANGE_DB * self._standard(change_db), amount)
        peak = min(self.source.peak, 1)
        if not keep_attack:
            audio = self._filtered(gains_db)
            return audio * (peak / np.abs(audio).max())
        attack = self.power[:_ATTACK_KNOTS]
        gains_db -= (gains_db[:_ATTACK_KNOTS] * attack).sum() / attack.sum()
        gains_db[:_ATTACK_KNOTS] = 0
        return self._ducked(self._filtered(gains_db), peak)

    def _filtered(self, gains_db: Tensor) -> np.ndarray:
        audio = self.equaliser(gains_db)
        return levels.fitted(audio, self.source.rate, audio.shape[-1])

    def _standard(self, change_db: Tensor) -> Tensor:
        """Scale a change to be 1 on average where it is heard, whatever the model and the class."""
        change = change_db
        for _ in range(2):
            spared = self.body.spared(change)
            mean = (self.heard * spared).sum()
            change = (change - mean) / ((self.heard * (spared - mean).abs()).sum() + 1e-6)
            change = change.clamp(-_MAX_CHANGE, _MAX_CHANGE)
        return change

    def _ducked(self, audio: np.ndarray, peak: float) -> np.ndarray:
        """Turn what follows the attack down, if that is needed to stay within ``peak``."""
        ramp_s = _SECONDS[_ATTACK_KNOTS - 1 : _ATTACK_KNOTS + 1]
        tail = np.interp(np.arange(audio.shape[-1]) / self.source.rate, ramp_s, [0, 1])
        tail = tail.astype(np.float32)
        excess = 1 - peak / np.maximum(np.abs(audio), peak)
        depth = min((excess / (tail + 1e-3)).max(), 1 - _MIN_DUCKED)
        return levels.limited(audio * (1 - depth * tail), peak)


class _Body:
    """The bands that hold a drum's pitch, and how much they can be damped without moving it.

    A drum that glides seems to change its pitch with its decay.
    """

    def __init__(self, audio: np.ndarray, rate: int, power: Tensor) -> None:
        hz, share = measures.strongest_partial(audio, rate)
        top_hz = max(_BODY_HZ, _BODY_TIMES_PITCH * hz if share > tuning.TONAL_SHARE else 0)
        self.bands = (1 + (top_hz / HZ).log2()).clamp(0, 1)
        weights = power.sqrt() * self.bands + 1e-20
        self.weights = weights / weights.sum()
        end_s = measures.fall_times_s(audio, rate, measures.BODY_DB)[1] + 0.01
        along = (_SECONDS / end_s).clamp(max=2)[:, None]
        self.along = along - (self.weights * along).sum()
        body = (power * self.bands).sum(1, keepdim=True)
        self.room_db = torch.full_like(power, torch.inf)
        if share > tuning.TONAL_SHARE or body.sum() > power.sum() / 2:
            self.room_db = 10 * (_RIVAL_SHARE * body / (power + 1e-20)).clamp(min=1).log10()
        self.max_damping_db = 0.0
        if share > _PURE_SHARE:
            probe = 10 ** (
                -_PROBE_DB / 20 * np.arange(len(audio), dtype=np.float32) / (end_s * rate)
            )
            damped_hz = measures.strongest_partial(audio * probe, rate)[0]
            cents = 1200 * correcting.miss("pitch_hz", damped_hz, hz)
            self.max_damping_db = _PROBE_DB * _MAX_CENTS / (cents + 1)

    def spared(self, gains_db: Tensor, amount: float = 0.3) -> Tensor:
        """The gains [seconds, HZ], with one level and one damping for all of the body."""
        weighted = self.weights * gains_db
        damping = (weighted * self.along).sum() / ((self.weights * self.along**2).sum() + 1e-6)
        # A bare sine has nothing else to vary, so this limit too must grow with the amount.
        max_db = self.max_damping_db * (0.7 + amount)
        damping = damping.clamp(-max_db, max_db)
        body_db = weighted.sum() + damping * self.along
        return gains_db.minimum(body_db + self.room_db).lerp(body_db, self.bands)
