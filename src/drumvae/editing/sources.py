"""A user's sound on its way into an edit."""

from collections import Counter
from contextlib import suppress
from functools import lru_cache
from pathlib import PurePath

import numpy as np
import torch
from torch import Tensor

from drumvae import classes, shaping
from drumvae.editing.filtering import HZ
from drumvae.engine import Engine, Source, as_sound
from drumvae.errors import ArgumentError, AudioError
from drumvae.latents import Latents
from drumvae.sound import Sound

FLOOR = 1e-6  # of the loudest band's power

_SHORTEST_S, LONGEST_S = 0.003, 30.0
_VOTERS = 9
_BLUR_OCTAVES = 0.25
_EARLIEST_S = 0.005  # times are compared as logarithms, counted from this long before the hit


class Recording:
    """A sound, split at its hit and encoded.

    Attributes
    ----------
    lead, audio : np.ndarray
        What comes before the hit and what from it on, both with channels first.
    """

    def __init__(self, pipeline: Engine, source: Source) -> None:
        self.sound = sound = as_sound(source)
        if sound.duration_s > LONGEST_S:
            raise AudioError(
                f"{source} lasts {sound.duration_s:.0f} s. Cut it to one hit of {LONGEST_S:.0f} s "
                "at most."
            )
        self.latent = pipeline.encode(sound)
        self.rate, self.peak = sound.sample_rate, shaping.peak(sound.audio)
        start = shaping.start(shaping.mono(sound.audio), self.rate)
        self.lead, self.audio = np.split(sound.audio.T, [start], axis=-1)
        if self.audio.shape[-1] < _SHORTEST_S * self.rate:
            raise AudioError(f"{source} is too short to edit: give a hit of 3 ms or more.")
        self._name = sound.label or (None if isinstance(source, Sound) else PurePath(source).name)

    def label(self, latents: Latents, given: str | None = None) -> str | None:
        """Its class: the one given, else its own or its file name's, else its neighbours'."""
        known = latents.classes
        if given is not None:
            known = classes.resolve(given, known)
        elif self._name:
            from drumvae.data import names

            path = PurePath(self._name)
            with suppress(ArgumentError):
                known = classes.resolve(names.labels([path])[path] or self._name, known)
        rows = np.flatnonzero(np.any([latents.of(name).numpy() for name in known], axis=0))
        gaps = np.square(latents.values.numpy()[rows] - self.latent.numpy()).sum(1)
        votes = [latents.labels[row] for row in rows[gaps.argsort(kind="stable")[:_VOTERS]]]
        return Counter(votes).most_common(1)[0][0] if votes else None


def decoded_db(pipeline: Engine, latents: Tensor, seconds: tuple[float, ...]) -> Tensor:
    """The smoothed level that the model gives latents, over its floor [latents, seconds, HZ].

    Beyond the frontend's reach, the values at its edge hold.
    """
    power, hz, cells = pipeline.frontend.view(pipeline.features(latents))
    bands, times = _blurs(tuple(hz.tolist()), tuple(cells.tolist()), seconds)
    return over_floor_db(times @ (bands @ power.cpu()).mT)


def over_floor_db(power: Tensor) -> Tensor:
    """Power [..., seconds, HZ] in dB, levelling off to 0 at the floor."""
    return 10 * (power / (FLOOR * power.amax((-2, -1), keepdim=True) + 1e-30) + 1).log10()


@lru_cache(8)
def _blurs(
    hz: tuple[float, ...], cells: tuple[float, ...], seconds: tuple[float, ...]
) -> tuple[Tensor, Tensor]:
    """The matrices that take a view's bands to `HZ`, and its cells to ``seconds``."""
    ages = [(torch.tensor(times) + _EARLIEST_S).log2() for times in (seconds, cells)]
    return _blur(HZ.log2(), torch.tensor(hz).clamp(min=1).log2()), _blur(*ages)


def _blur(centres: Tensor, points: Tensor) -> Tensor:
    away = (centres[:, None] - points) / _BLUR_OCTAVES
    return (-away.square().clamp(max=1e4) / 2).softmax(1)
