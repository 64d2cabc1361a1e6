"""A sound, and a sequence of them."""

from __future__ import annotations

import base64
import html
import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from numbers import Real
from pathlib import Path
from typing import TYPE_CHECKING, Any, overload

import numpy as np
import soxr

from drumvae import audiofile, files
from drumvae.errors import ArgumentError, AudioError
from drumvae.files import StrPath

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MAX_PLAYERS = 64
_PLOT_RANGE_DB = 90


@dataclass(frozen=True, eq=False, repr=False)
class Sound:
    """Audio with its rate and class. It plays when shown in a notebook.

    Parameters
    ----------
    audio
        ``(frames,)`` or ``(frames, channels)``, kept as float32 with full scale at 1.
        16- and 32-bit integers are scaled to that.
    sample_rate
        In Hz.
    label
        The class, such as ``"kick"``.
    info
        How to make the sound again. It is saved, as JSON, in the file's comment.
    """

    audio: np.ndarray
    sample_rate: int
    label: str | None = None
    info: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        object.__setattr__(self, "audio", _checked_audio(self.audio))
        object.__setattr__(self, "sample_rate", _checked_rate(self.sample_rate))

    @classmethod
    def load(cls, path: StrPath) -> Sound:
        """Read a file as it is: at its own rate and level, with all its channels.

        A file that :meth:`save` wrote gives back its label and info.

        Raises
        ------
        AudioError
            If the file is missing, not audio, truncated, silent, not finite or past a limit.
        """
        audio, sample_rate, comment = audiofile.read(Path(path).expanduser())
        return cls(audio, sample_rate, *_parse_comment(comment))

    @property
    def duration_s(self) -> float:
        """The length in seconds."""
        return len(self.audio) / self.sample_rate

    @property
    def name(self) -> str:
        """The class and, if it was tuned, the note, fit for a file name: ``"kick_A1"``."""
        parts = (self.label or "sound", self.info.get("note"))
        return files.safe_name("_".join(str(part) for part in parts if part))

    def save(
        self,
        path: StrPath,
        *,
        overwrite: bool = False,
        sample_rate: int | None = None,
        bit_depth: int = 24,
    ) -> Path:
        """Write a WAV, FLAC or AIFF file, as the extension says, and return its path.

        Parameters
        ----------
        path
            The file. Its folder is made if need be.
        overwrite
            Replace a file that is already there, instead of refusing.
        sample_rate
            The file's rate in Hz; by default the sound's own.
        bit_depth
            24, or 16 for hardware samplers.
        """
        data = self.to_bytes(Path(path).suffix, sample_rate=sample_rate, bit_depth=bit_depth)
        return files.write(path, data, overwrite=overwrite)

    def to_bytes(
        self, suffix: str = ".wav", *, sample_rate: int | None = None, bit_depth: int = 24
    ) -> bytes:
        """Return the bytes of the file that :meth:`save` would write."""
        rate = self.sample_rate if sample_rate is None else _checked_rate(sample_rate)
        audio = resample(self.audio, self.sample_rate, rate)
        # Resampling uncovers peaks between the samples, which must not eat the headroom.
        if rate != self.sample_rate and (peak := np.abs(audio).max()) > 0:
            audio *= min(1.0, np.abs(self.audio).max() / peak)
        comment = _comment(self.label, self.info)
        return audiofile.encode(audio, rate, suffix=suffix, bit_depth=bit_depth, comment=comment)

    def plot(self) -> Figure:
        """Draw the waveform above the spectrogram, and return the figure."""
        from matplotlib import pyplot
        from scipy import signal

        figure, (above, below) = pyplot.subplots(
            2, sharex=True, figsize=(8, 5), height_ratios=(1, 2), layout="constrained"
        )
        above.plot(np.arange(len(self.audio)) / self.sample_rate, self.audio, linewidth=0.6)
        above.set(ylabel="amplitude", xlim=(0, self.duration_s))
        above.set_title(self.label or "", parse_math=False)

        window = signal.windows.hann(self.sample_rate // 40, sym=False)
        hop = max(len(self.audio) // 500, 16)
        stft = signal.ShortTimeFFT(window, hop, self.sample_rate, mfft=4 * len(window))
        channels = np.pad(np.atleast_2d(self.audio.T), ((0, 0), (0, len(window))))
        power = stft.spectrogram(channels).mean(axis=0) + 1e-20
        level_db = 10 * np.log10(power / power.max())
        seconds = stft.t(channels.shape[1])
        mesh = below.pcolormesh(
            seconds, stft.f, level_db, vmin=-_PLOT_RANGE_DB, vmax=0, cmap="magma", rasterized=True
        )
        below.set(yscale="log", ylim=(25, self.sample_rate / 2))
        below.set(xlabel="time (s)", ylabel="frequency (Hz)")
        figure.colorbar(mesh, ax=below, label="level (dB)")
        return figure

    def __repr__(self) -> str:
        channels = f", {self.audio.shape[1]} channels" if self.audio.ndim == 2 else ""
        label = self.label or "unlabelled"
        return f"<Sound {label}, {self.duration_s:.2f} s at {self.sample_rate} Hz{channels}>"

    def _repr_html_(self) -> str:
        wav = base64.b64encode(self.to_bytes(bit_depth=16)).decode()
        player = f'<audio controls src="data:audio/wav;base64,{wav}"></audio>'
        return f"<div>{player} <code>{html.escape(repr(self))}</code></div>"


class Sounds(Sequence[Sound]):
    """An immutable sequence of sounds. It shows a player for each in a notebook."""

    def __init__(self, sounds: Iterable[Sound] = ()) -> None:
        self._sounds = tuple(sounds)

    def save(
        self, folder: StrPath, *, sample_rate: int | None = None, bit_depth: int = 24
    ) -> list[Path]:
        """Write WAV files into ``folder`` under names not yet taken, and return their paths.

        The names run ``kick_001.wav``, ``kick_002.wav`` and so on, or ``kick_A1_001.wav`` for
        tuned sounds. The options are those of :meth:`Sound.save`.
        """
        return list(save_each(self, folder, sample_rate=sample_rate, bit_depth=bit_depth))

    @overload
    def __getitem__(self, index: int) -> Sound: ...
    @overload
    def __getitem__(self, index: slice) -> Sounds: ...
    def __getitem__(self, index: int | slice) -> Sound | Sounds:
        return Sounds(self._sounds[index]) if isinstance(index, slice) else self._sounds[index]

    def __len__(self) -> int:
        return len(self._sounds)

    def __repr__(self) -> str:
        labels = sorted({sound.label or "unlabelled" for sound in self})
        return f"<{len(self)} Sounds: {', '.join(labels)}>"

    def _repr_html_(self) -> str:
        players = "".join(sound._repr_html_() for sound in self[:_MAX_PLAYERS])
        hidden = len(self) - _MAX_PLAYERS
        return players + (f"<p>and {hidden} more</p>" if hidden > 0 else "")


def save_each(
    sounds: Iterable[Sound], folder: StrPath, *, sample_rate: int | None = None, bit_depth: int = 24
) -> Iterator[Path]:
    """Save sounds as :meth:`Sounds.save` does, yielding each path once its file is written.

    It holds one sound at a time and tries each name once, so ``sounds`` may be of any length.
    """
    names: dict[str, Iterator[str]] = {}
    for sound in sounds:
        data = sound.to_bytes(sample_rate=sample_rate, bit_depth=bit_depth)
        untried = names.setdefault(sound.name, files.numbered(sound.name, ".wav"))
        yield files.write_free(folder, untried, data)


def resample(audio: np.ndarray, from_hz: float, to_hz: float) -> np.ndarray:
    """Resample ``(frames,)`` or ``(frames, channels)``; equal rates return ``audio`` itself."""
    if from_hz == to_hz:
        return audio
    resampled = soxr.resample(audio, from_hz, to_hz)
    return resampled if len(resampled) else audio[:1].copy()


def _checked_audio(audio: Any) -> np.ndarray:
    audio = np.asarray(audio)
    if audio.dtype in (np.int16, np.int32):
        audio = audio / -np.iinfo(audio.dtype).min
    if audio.dtype.kind != "f":
        raise AudioError(
            f"Audio must be an array of floats, not of {audio.dtype}. For a file, use Sound.load."
        )
    if audio.ndim not in (1, 2) or audio.size == 0:
        raise AudioError(f"Audio must be (frames,) or (frames, channels), not {audio.shape}.")
    if audio.ndim == 2 and audio.shape[1] > audiofile.MAX_CHANNELS:
        raise AudioError(
            f"Audio of shape {audio.shape} would have {audio.shape[1]} channels. "
            "Transpose it to (frames, channels)."
        )
    audio = np.ascontiguousarray(audio, dtype=np.float32)
    if not np.isfinite(audio).all():
        raise AudioError("The audio has non-finite samples (NaN or infinity).")
    return audio


def _checked_rate(rate: Any) -> int:
    low, high = audiofile.MIN_RATE_HZ, audiofile.MAX_RATE_HZ
    if not (isinstance(rate, Real) and low <= float(rate) <= high and rate % 1 == 0):
        raise ArgumentError(f"sample_rate must be whole Hz from {low} to {high}, not {rate!r}.")
    return int(float(rate))


def _comment(label: str | None, info: dict[str, Any]) -> str:
    if label is None and not info:
        return ""
    try:
        return json.dumps({"drumvae": info, "label": label}, sort_keys=True, separators=(",", ":"))
    except TypeError as error:
        raise ArgumentError(f"A sound's info must be fit for JSON: {error}.") from error


def _parse_comment(comment: str) -> tuple[str | None, dict[str, Any]]:
    try:
        saved = json.loads(comment)
    except (ValueError, RecursionError):
        return None, {}
    match saved:
        case {"drumvae": dict() as info, "label": str() | None as label}:
            return label, info
    return None, {}
