"""The user's samples, placed on the map in the background."""

import json
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import drumvae
from drumvae.audiofile import UnusableFile
from drumvae.data import Entry
from drumvae.editing.sources import LONGEST_S
from drumvae.errors import ArgumentError, DrumVAEError
from drumvae.sound import Sound

_GIVE_WAY_S = 0.25
_MAX_PER_REPLY = 5_000


def load_one_shot(path: Path, label: str | None = None) -> Sound:
    """Read a file that is short enough to edit."""
    sound = Sound.load(path)
    if sound.duration_s > LONGEST_S:
        raise UnusableFile(path, f"longer than the limit of {LONGEST_S:.0f} seconds")
    return Sound(sound.audio, sound.sample_rate, label or sound.label, sound.info)


class Folder:
    """Scans a folder and places its samples. The page knows each by a number, never by its path.

    ``place`` gives a sound's island and point.
    """

    def __init__(self, path: Path, place: Callable[[Sound], dict[str, Any]]) -> None:
        self.path, self._place = path.expanduser().resolve(), place
        self._placed: list[tuple[Entry, dict[str, Any]]] = []
        self._status: dict[str, Any] = {"total": None, "skipped": 0, "problem": None, "done": False}
        self._busy_until = 0.0
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._run, daemon=True)

    def start(self) -> None:
        # In this process, a scan would hold the interpreter's lock and make every click late.
        self._scan = subprocess.Popen(
            [sys.executable, "-m", "drumvae", "scan", "--json", self.path],
            cwd=Path(drumvae.__file__).parents[1],  # where -m looks for modules first
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            errors="replace",
        )
        self._thread.start()

    def stop(self) -> None:
        self._stopping.set()
        self._scan.kill()
        self._thread.join()

    def give_way(self) -> None:
        """Pause for a moment, so that the sound which the user is waiting for comes first."""
        self._busy_until = time.monotonic() + _GIVE_WAY_S

    def progress(self, start: int) -> dict[str, Any]:
        """How far the work is, and the samples placed from number ``start`` on."""
        status = dict(self._status)
        end = start + _MAX_PER_REPLY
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
            listing, complaint = self._scan.communicate()
            if self._scan.returncode:
                lines = complaint.strip().splitlines() or ["The folder could not be scanned."]
                self._status["problem"] = lines[-1].removeprefix("Error: ")
                return
            rows = json.loads(listing)
            self._status["total"] = len(rows)
            self._status["skipped"] = sum(row["skipped"] is not None for row in rows)
            for row in rows:
                while (pause_s := self._busy_until - time.monotonic()) > 0:
                    time.sleep(pause_s)
                if self._stopping.is_set():
                    return
                if row["skipped"] is None:
                    self._add(Entry(self.path / row["path"], row["class"]))
        finally:
            self._status["done"] = True

    def _add(self, entry: Entry) -> None:
        try:
            dot = {"name": entry.path.stem, **self._place(self._load(entry))}
        except DrumVAEError:
            self._status["skipped"] += 1
        else:
            self._placed.append((entry, dot))

    def _load(self, entry: Entry) -> Sound:
        if not (real := entry.path.resolve()).is_relative_to(self.path):
            raise UnusableFile(entry.path, "it links to a file outside the folder")
        return load_one_shot(real, entry.label)
