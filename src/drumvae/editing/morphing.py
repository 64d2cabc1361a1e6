"""From one recording to another.

At each step both are brought to a pitch and a decay between theirs, and mixed. The mix is then
equalised to a spectrum between theirs, bent as the model's own path from one to the other bends.
"""

import math
from collections.abc import Iterator

import numpy as np
import torch

from drumvae import dsp, measures, seeds, shaping, threads
from drumvae.arguments import whole
from drumvae.editing import correcting, levels, records, timing, tuning
from drumvae.editing.filtering import Equaliser
from drumvae.editing.levels import mono
from drumvae.editing.sources import FLOOR, Recording, decoded_db
from drumvae.engine import Engine, Source
from drumvae.sound import Sound, resample

_KNOTS_S = (0, 0.012, 0.03, 0.06, 0.1, 0.16, 0.25, 0.4, 0.6, 0.9, 1.3, 2, 3)
_GAIN_RANGE_DB = (-30.0, 9.0)
_PITCHED_SHARE = 0.25
_EVEN = np.linspace(0, 1, 8)  # where the path is tried, to find how fast it changes
_EVENING_ROUNDS = 2
_LIMITING_ROUNDS = 8


@threads.single()
def morph(
    pipeline: Engine,
    indices: range,
    first: Source,
    last: Source,
    *,
    steps: int,
    seed: int | None = None,
) -> Iterator[Sound]:
    """Check a request of `drumvae.DrumVAE.morph` now, and make its sounds when they are taken."""
    steps, seed = whole("steps", steps, 2), seeds.choose(seed or 0)
    ends = Recording(pipeline, first), Recording(pipeline, last)
    record = records.Record(pipeline, "morph", seed, {"steps": steps}, [end.sound for end in ends])
    path = _Path(pipeline, ends)

    @threads.single()
    def made(index: int) -> Sound:
        if 0 < index < steps - 1:
            return Sound(path.step(index / (steps - 1)).T, path.rate, "morph", record.info(index))
        end = ends[index > 0].sound
        return Sound(end.audio.copy(), end.sample_rate, "morph", record.info(index))

    return map(made, indices)


class _Path:
    def __init__(self, pipeline: Engine, ends: tuple[Recording, Recording]) -> None:
        self.pipeline, self.rate = pipeline, (rate := max(end.rate for end in ends))
        channels = max(end.audio.shape[:-1] for end in ends)
        self.audio = [resample(end.audio.T, end.rate, rate).T for end in ends]
        heard = [mono(audio) for audio in self.audio]
        self.audio = [
            audio if audio.shape[:-1] == channels else np.tile(one, (*channels, 1))
            for audio, one in zip(self.audio, heard, strict=True)
        ]
        hz, shares = np.array([measures.strongest_partial(one, rate) for one in heard]).T
        self.pitches_hz = hz if shares.min() > _PITCHED_SHARE else None
        self.decays_s = np.array([measures.decay_s(one, rate) for one in heard])
        self.lengths = np.array([len(one) for one in heard])
        self.loudness = np.array([_loudness(audio, rate) for audio in self.audio])
        self.leads = [end.lead.shape[-1] * rate / end.rate for end in ends]
        self.ceiling = min(max(0.99, *(end.peak for end in ends)), 1)
        self.latents = torch.stack([end.latent for end in ends])
        self.levels_db = decoded_db(pipeline, self.latents, _KNOTS_S)
        self.places = _EVEN
        for _ in range(_EVENING_ROUNDS):
            self.places = self._evened()

    def step(self, progress: float) -> np.ndarray:
        """The sound that is heard as lying that share of the way along."""
        audio = self._hit(progress)
        lead = np.zeros((*audio.shape[:-1], round(np.interp(progress, [0, 1], self.leads))))
        return np.concatenate([lead, audio], axis=-1)

    def _evened(self) -> np.ndarray:
        """Move the places until their sounds' spectrograms are about equally far apart."""
        hits = [self.audio[0], *map(self._hit, _EVEN[1:-1]), self.audio[1]]
        size = 2 ** round(math.log2(0.023 * self.rate))
        window, bands = torch.hann_window(size), dsp.mel_filters(self.rate, size, 32).sign()
        powers = []
        for hit in hits:
            audio = levels.fitted(mono(hit), self.rate, self.lengths.max())
            frames = dsp.frames(torch.from_numpy(audio), size, size // 2)
            powers.append(dsp.power(torch.fft.rfft(frames * window)) @ bands.T)
        power = torch.stack(powers)
        strides = (power + FLOOR * power.max()).log().diff(dim=0).norm(dim=(1, 2)) + 1e-6
        way = np.cumsum([0, *strides.tolist()])
        return np.interp(_EVEN * way[-1], way, self.places)

    def _hit(self, progress: float) -> np.ndarray:
        place = float(np.interp(progress, _EVEN, self.places))
        audio = self._mixed(self._met(place), place)
        audio = levels.fitted(audio, self.rate, audio.shape[-1])
        for _ in range(_LIMITING_ROUNDS):
            audio *= _between(self.loudness, progress) / _loudness(audio, self.rate)
            if shaping.peak(audio) <= self.ceiling:
                break
            audio = levels.limited(audio, self.ceiling)
        return audio

    def _met(self, place: float) -> list[np.ndarray]:
        """The two sounds with one pitch, decay, length, loudness and polarity."""
        pair, rate, pitches = self.audio, self.rate, self.pitches_hz
        if pitches is not None:
            hz = _between(pitches, place)
            pair = [
                timing.sped(one, rate, hz / own) for one, own in zip(pair, pitches, strict=True)
            ]
        pair = [correcting.with_decay(one, rate, _between(self.decays_s, place)) for one in pair]
        pair = [levels.fitted(one, rate, round(_between(self.lengths, place))) for one in pair]
        pair = [one / _loudness(one, rate) for one in pair]
        if pitches is not None:
            return tuning.in_step(pair, rate, hz, np.array([1 - place, place]))
        if np.vdot(*pair) < 0:
            pair[place < 0.5] *= -1
        return pair

    def _mixed(self, pair: list[np.ndarray], place: float) -> np.ndarray:
        angle = place * math.pi / 2
        mix = Equaliser(pair[0] * math.cos(angle) + pair[1] * math.sin(angle), self.rate, _KNOTS_S)
        power = torch.stack([Equaliser(one, self.rate, _KNOTS_S).power() for one in pair])
        floor = FLOOR * power.max()
        first_db, last_db = 10 * ((power + floor) / (mix.power() + floor)).log10()

        latent = self.latents[0].lerp(self.latents[1], place)
        level_db = decoded_db(self.pipeline, latent[None], _KNOTS_S)[0]
        bend_db = level_db - self.levels_db[0].lerp(self.levels_db[1], place)
        bend_db -= (bend_db * level_db).sum() / (level_db.sum() + 1e-9)
        return mix((first_db.lerp(last_db, place) + bend_db).clamp(*_GAIN_RANGE_DB))


def _between(ends: np.ndarray, place: float) -> float:
    return float(ends[0] ** (1 - place) * ends[1] ** place)


def _loudness(audio: np.ndarray, rate: int) -> float:
    return math.sqrt(np.mean([measures.loudness(one, rate) ** 2 for one in np.atleast_2d(audio)]))
