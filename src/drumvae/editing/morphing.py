"""From one recording to another.

At each step both are brought to the pitch and the decay that lie between theirs, and mixed. The mix
is then equalised to the spectrum that the model puts between them, and set to its loudness.
"""

import math
from collections.abc import Iterator

import numpy as np
import torch

from drumvae import measures, seeds
from drumvae.editing import correcting, records, timing, tuning
from drumvae.editing.filtering import HZ, Equaliser
from drumvae.editing.sources import FLOOR, Recording, decoded_db
from drumvae.engine import Engine, Source
from drumvae.sound import Sound, resample

_SECONDS = torch.tensor([0, 0.012, 0.03, 0.06, 0.1, 0.16, 0.25, 0.4, 0.6, 0.9, 1.3, 2, 3])
P = dict(bend=0.0, decay=1, lock=1, eq=1, up=9.0, down=30.0, fix=1, wide=1.2)


def morph(
    engine: Engine,
    indices: range,
    first: Source,
    last: Source,
    *,
    steps: int,
    seed: int | None = None,
) -> Iterator[Sound]:
    """Check a request of `drumvae.DrumVAE.morph` now, and make its sounds when they are taken."""
    steps, seed = seeds.whole("steps", steps, 2), seeds.choose(seed or 0)
    ends = Recording(engine, first), Recording(engine, last)
    record = records.Record(engine, "morph", seed, {"steps": steps}, [end.sound for end in ends])
    path = _Path(engine, ends)

    def made(index: int) -> Sound:
        if index in (0, steps - 1):
            end = ends[index > 0].sound
            return Sound(end.audio.copy(), end.sample_rate, "morph", record.info(index))
        return Sound(path.at(index / (steps - 1)).T, path.rate, "morph", record.info(index))

    return map(made, indices)


class _Path:
    def __init__(self, engine: Engine, ends: tuple[Recording, Recording]) -> None:
        self.engine, self.ends = engine, ends
        self.rate = rate = max(end.rate for end in ends)
        self.audio = [resample(end.audio.T, end.rate, rate).T for end in ends]
        if self.audio[0].shape[:-1] != self.audio[1].shape[:-1]:
            most = max(end.audio.shape[:-1] for end in ends)
            self.audio = [
                one if one.shape[:-1] == most else np.tile(timing.mono(one), (*most, 1))
                for one in self.audio
            ]
        self.pitches = np.array([measures.pitch_hz(timing.mono(one), rate) for one in self.audio])
        self.decays = np.array([measures.decay_s(timing.mono(one), rate) for one in self.audio])
        self.loudness = np.array([_loudness(one, rate) for one in self.audio])
        self.lengths = np.array([one.shape[-1] for one in self.audio])
        self.leads = np.array([end.lead.shape[-1] * rate / end.rate for end in ends])
        self.latents = torch.stack([end.latent for end in ends])
        self.levels_db = decoded_db(engine, self.latents, _SECONDS)

    def at(self, place: float) -> np.ndarray:
        """The sound that lies ``place`` of the way along."""
        rate, shares = self.rate, np.array([1 - place, place])
        hz, decay_s, loudness, length = (
            float(np.prod(values**shares))
            for values in (self.pitches, self.decays, self.loudness, self.lengths)
        )
        pair = []
        for audio, own_hz in zip(self.audio, self.pitches, strict=True):
            if not math.isnan(hz):
                audio = timing.sped(audio, rate, hz / own_hz)
            if P["decay"]:
                audio = correcting.with_decay(audio, rate, decay_s)
            audio = timing.fitted(audio, rate, round(length) if P["decay"] else self.lengths.max())
            pair.append(audio / _loudness(audio, rate))
        if not math.isnan(hz) and P["lock"]:
            pair = tuning.in_step(pair, rate, hz, shares)
        audio = (
            self._blend(pair, place)
            if P["eq"]
            else pair[0] * math.cos(place * math.pi / 2) + pair[1] * math.sin(place * math.pi / 2)
        )
        if P["fix"] and 0.8 < (speed := hz / measures.pitch_hz(timing.mono(audio), rate)) < 1.25:
            audio = timing.sped(audio, rate, speed)
        ceiling = min(max(0.99, *(end.peak for end in self.ends)), 1)
        for _ in range(3):
            audio = audio * (loudness / _loudness(audio, rate))
            audio *= timing.limiting(ceiling / (np.abs(np.atleast_2d(audio)).max(0) + 1e-9))
        lead = np.zeros((*audio.shape[:-1], round(shares @ self.leads)), np.float32)
        return np.concatenate([lead, timing.fitted(audio, rate, audio.shape[-1])], axis=-1)

    def _blend(self, pair: list[np.ndarray], place: float) -> np.ndarray:
        angle = place * math.pi / 2
        mix = Equaliser(pair[0] * math.cos(angle) + pair[1] * math.sin(angle), self.rate, _SECONDS)
        first, last = (Equaliser(audio, self.rate, _SECONDS).power() for audio in pair)
        floor = FLOOR * max(first.max(), last.max())
        wanted = (first + floor) ** (1 - place) * (last + floor) ** place
        if P["bend"]:
            middle = decoded_db(
                self.engine, self.latents[0].lerp(self.latents[1], place)[None], _SECONDS
            )[0]
            bend = middle - self.levels_db[0].lerp(self.levels_db[1], place)
            bend = bend - (bend * middle).sum() / middle.sum()
            wanted = wanted * 10 ** (P["bend"] * bend / 10)
        gains_db = 10 * (wanted / (mix.power() + floor)).log10()
        return mix(gains_db.clamp(-P["down"], P["up"]))


def _loudness(audio: np.ndarray, rate: int) -> float:
    return math.sqrt(np.mean([measures.loudness(one, rate) ** 2 for one in np.atleast_2d(audio)]))
