"""The user's samples, placed on the map in the background."""

import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from drumvae import data
from drumvae.audiofile import UnusableFile
from drumvae.editing.sources import LONGEST_S
from drumvae.errors import ArgumentError, DrumVAEError
from drumvae.sound import Sound

_GIVE_WAY_S = 0.25
_MOST_PER_REPLY = 5_000


def load_one_shot(path: Path, label: str | None = None) -> Sound:
    """Read a file that is short enough to edit."""
    sound = Sound.load(path)
    if sound.duration_s > LONGEST_S:
        raise UnusableFile(path, f"longer than the limit of {LONGEST_S:.0f} seconds")
    return Sound(sound.audio, sound.sample_rate, label or sound.label, sound.info)


class Folder:
    """Scans a folder on a thread of its own. The page knows a sample by its number, not its path.

    ``place`` gives a sound's island and point.
    """

    def __init__(self, path: Path, place: Callable[[Sound], dict[str, Any]]) -> None:
        self.path, self._place = path.expanduser().resolve(), place
        self._placed: list[tuple[data.Entry, dict[str, Any]]] = []
        self._status: dict[str, Any] = {"total": None, "skipped": 0, "problem": None, "done": False}
        self._busy_until = 0.0
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._run, daemon=True)

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        """Finish the file in hand. A scan cannot be interrupted, so that is not waited for."""
        self._stopping.set()
        self._thread.join(0 if self._status["total"] is None else 5)

    def give_way(self) -> None:
        """Pause for a moment, so that the sound which the user is waiting for comes first."""
        self._busy_until = time.monotonic() + _GIVE_WAY_S

    def progress(self, start: int) -> dict[str, Any]:
        """How far the work is, and the samples placed from number ``start`` on."""
        status = dict(self._status)
        end = start + _MOST_PER_REPLY
        status["done"] &= end >= len(self._placed)
        return {**status, "samples": [dot for _, dot in self._placed[start:end]]}

    def sample(self, number: int) -> tuple[Sound, dict[str, Any]]:
        """A placed sample's sound, and its name, island and point."""
        if number >= len(self._placed):
            raise ArgumentError("There is no such sample. Reload the page.")
        entry, dot = self._placed[number]
        return self._load(entry), dot

    def _run(self) -> None:
        try:
            library = data.scan(self.path)
            self._status |= {"total": len(library.entries), "skipped": len(library.skipped)}
            library.check()
            for entry in library.usable:
                while (pause_s := self._busy_until - time.monotonic()) > 0:
                    time.sleep(pause_s)
                if self._stopping.is_set():
                    return
                self._add(entry)
        except DrumVAEError as error:
            self._status["problem"] = str(error)
        finally:
            self._status["done"] = True

    def _add(self, entry: data.Entry) -> None:
        try:
            self._placed.append(
                (entry, {"name": entry.path.stem, **self._place(self._load(entry))})
            )
        except DrumVAEError:
            self._status["skipped"] += 1

    def _load(self, entry: data.Entry) -> Sound:
        if not (real := entry.path.resolve()).is_relative_to(self.path):
            raise UnusableFile(entry.path, "it links to a file outside the folder")
        return load_one_shot(real, entry.label)
