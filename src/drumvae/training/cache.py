"""Features on disk, so that a file is analysed once and no library has to fit in memory."""

import copy
import hashlib
import json
import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import platformdirs
import torch
from torch import Tensor

from drumvae import __version__, files, measures, shaping, threads
from drumvae.errors import AudioError, OutputError
from drumvae.frontends import Frontend
from drumvae.sound import Sound, resample

VARIABLE = "DRUMVAE_CACHE"

_MEASURES = "measures"

Item = float | str  # a shift in semitones, or _MEASURES


@dataclass(frozen=True)
class HashedFile:
    """A file and the hash of its content, under which its features are kept."""

    path: Path
    digest: str

    @classmethod
    def of(cls, path: Path) -> "HashedFile":
        try:
            return cls(path, hashlib.sha256(path.read_bytes()).hexdigest()[:32])
        except OSError as error:
            raise AudioError(f"Cannot read {path}: {error.strerror}.") from error


class FeatureCache:
    """One frontend's raw features, computed on the CPU whenever they are not on the disk."""

    def __init__(self, frontend: Frontend) -> None:
        self.frontend = copy.deepcopy(frontend).cpu()
        root = os.environ.get(VARIABLE) or platformdirs.user_cache_dir("drumvae")
        self.folder = Path(root).expanduser() / "features" / self._version()

    def fill(self, recording: HashedFile, shifts: Sequence[float]) -> None:
        """Analyse what is missing of a recording and its shifted copies, reading it once."""
        items: list[Item] = [_MEASURES, 0.0, *shifts]
        if missing := [item for item in items if not Path(self._file(recording, item)).exists()]:
            self._store(recording, missing)

    def features(self, recording: HashedFile, shift: float = 0.0) -> Tensor:
        """The raw features of a recording, resampled by ``shift`` semitones [rows, cells]."""
        return self._read(recording, shift, self.frontend.shape)

    def measures(self, recording: HashedFile) -> Tensor:
        """The values of ``measures.NAMES``."""
        return self._read(recording, _MEASURES, (len(measures.NAMES),))

    def _read(self, recording: HashedFile, item: Item, shape: tuple[int, ...]) -> Tensor:
        values = np.empty(shape, np.float32)
        with suppress(FileNotFoundError), open(self._file(recording, item), "rb", 0) as file:  # noqa: PTH123
            if file.readinto(values.data) == values.nbytes:
                return torch.from_numpy(values)
        return torch.from_numpy(self._store(recording, [item])[0])

    def _file(self, recording: HashedFile, item: Item) -> str:
        # A string, since making a Path would take as long as reading the file.
        return f"{self.folder}/{recording.digest}_{item if item == _MEASURES else float(item)}"

    def _store(self, recording: HashedFile, items: Sequence[Item]) -> list[np.ndarray]:
        audio = shaping.prepare(Sound.load(recording.path), self.frontend.sample_rate)
        results = [self._compute(audio, item) for item in items]
        for item, values in zip(items, results, strict=True):
            if item != _MEASURES and not np.isfinite(values).all():
                raise AudioError(f"The frontend gives non-finite features for {recording.path}.")
            try:
                files.write(self._file(recording, item), values.tobytes(), overwrite=True)
            except OutputError as error:
                raise OutputError(f"{error} {VARIABLE} sets where features are cached.") from error
        return results

    def _compute(self, audio: np.ndarray, item: Item) -> np.ndarray:
        rate = self.frontend.sample_rate
        if isinstance(item, str):
            return np.array(list(measures.measure(audio, rate).values()), np.float32)
        if item:
            audio = resample(audio, rate * 2 ** (item / 12), rate)
            audio *= shaping.PEAK / shaping.peak(audio)
        with torch.no_grad(), threads.single():
            return self.frontend.analyze(self.frontend.window_of(audio)[None])[0].float().numpy()

    def _version(self) -> str:
        """A hash of the frontend's name, arguments and source, and of its answer to a test hit.

        The test hit notices changes in whatever else the features depend on.
        """
        cls, rate = type(self.frontend), self.frontend.sample_rate
        settings = [__version__, cls.__module__, cls.__qualname__, self.frontend.arguments]
        digest = hashlib.sha256(json.dumps(settings, default=repr).encode())
        if source := getattr(sys.modules.get(cls.__module__), "__file__", None):
            with suppress(OSError):
                digest.update(Path(source).read_bytes())
        seconds = np.arange(rate) / rate
        noise = np.random.default_rng(0).standard_normal(rate)
        hit = (np.sin(500 * seconds) + 0.1 * noise) * np.exp(-10 * seconds)
        audio = shaping.prepare(Sound(hit, rate), rate)
        for item in (_MEASURES, 0.0):
            digest.update(self._compute(audio, item).astype(np.float16).tobytes())
        return digest.hexdigest()[:16]
