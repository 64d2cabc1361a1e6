"""A sound as the page gets it, and a folder of those."""

import hashlib
import json
import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from drumvae import files, shaping
from drumvae.errors import AudioError
from drumvae.sound import Sound

ID_PATTERN = r"^[0-9a-f]{20}$"
_OUTLINE_S = np.geomspace(0.08, 2.08, 25)[1:] - 0.08  # where each bar ends


@dataclass(frozen=True, eq=False)
class Take:
    """A sound, its WAV file, and its card: what the page shows without having the audio."""

    sound: Sound
    wav: bytes
    card: dict[str, Any]

    @classmethod
    def of(cls, sound: Sound, name: str, **card: Any) -> "Take":
        wav = sound.to_bytes()
        id = hashlib.sha256(wav + ascii(name).encode()).hexdigest()[:20]
        stem = f"{name} {sound.info.get('note', '')}"
        card |= {"id": id, "name": name, "file_name": f"{files.safe_name(stem)}_{id[:4]}.wav"}
        card |= {"label": sound.label, "duration_s": sound.duration_s}
        return cls(
            sound, wav, card | {"peak": shaping.peak(sound.audio), "outline": _outline(sound)}
        )

    @property
    def id(self) -> str:
        return self.card["id"]


class Shelf:
    """A folder with each take's audio as ``ID.wav`` and its card as ``ID.json``."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def ids(self) -> list[str]:
        """From the newest."""
        cards = [path for path in self.folder.glob("*.json") if re.match(ID_PATTERN, path.stem)]
        return [path.stem for path in sorted(cards, key=lambda path: -path.stat().st_mtime)]

    def card(self, id: str) -> dict[str, Any] | None:
        """None if the take is missing or damaged."""
        wav, card = self._paths(id)
        with suppress(OSError, ValueError):
            return json.loads(card.read_bytes()) if wav.is_file() else None
        return None

    def load(self, id: str) -> Take | None:
        """None if the take is missing or damaged."""
        wav, _ = self._paths(id)
        with suppress(OSError, AudioError):
            if card := self.card(id):
                return Take(Sound.load(wav), wav.read_bytes(), card)
        return None

    def save(self, take: Take) -> None:
        if not self.card(take.id):
            wav, card = self._paths(take.id)
            files.write(wav, take.wav, overwrite=True)
            files.write(card, json.dumps(take.card).encode(), overwrite=True)

    def delete(self, ids: Iterable[str]) -> None:
        for id in ids:
            for path in self._paths(id):
                with suppress(OSError):
                    path.unlink()

    def _paths(self, id: str) -> tuple[Path, Path]:
        return self.folder / f"{id}.wav", self.folder / f"{id}.json"


def _outline(sound: Sound) -> list[int]:
    """Levels from 0 to 99, on one scale of time for all sounds, so that long ones look long."""
    spans = np.split(np.abs(sound.audio), (_OUTLINE_S * sound.sample_rate).astype(int))[:-1]
    peaks = np.array([span.max(initial=0) for span in spans])
    return (99 * (peaks / max(peaks.max(), 1e-9)) ** 0.7).astype(int).tolist()
