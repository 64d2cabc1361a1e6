"""What a scan found."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from drumvae.errors import ArgumentError, DataError

SPLITS = ("train", "validation", "test")

_SHOWN_REASONS = 5


@dataclass(frozen=True, slots=True)
class Entry:
    """One file of a library.

    Attributes
    ----------
    path
        Where it is.
    label
        Its class, or None if nothing tells.
    skipped
        Why it is left out, or None if it is usable.
    tags
        Such as ``("acoustic", "open")``.
    instrument
        The drum that it is a hit of: from the labels file, or else its group of near-duplicates.
    split
        ``"train"``, ``"validation"`` or ``"test"``.
    duration_s
        Its length without the silence at either end.
    """

    path: Path
    label: str | None = None
    skipped: str | None = None
    tags: tuple[str, ...] = ()
    instrument: str | None = None
    split: str | None = None
    duration_s: float = 0.0


@dataclass(frozen=True, repr=False)
class Library:
    """The audio files under ``folder``, usable or not, in the order of their paths."""

    folder: Path
    entries: list[Entry]

    @cached_property
    def usable(self) -> list[Entry]:
        """The entries that are not skipped. Each has an instrument and a split."""
        return [entry for entry in self.entries if entry.skipped is None]

    @cached_property
    def skipped(self) -> list[Entry]:
        """The entries that are left out. Each says why."""
        return [entry for entry in self.entries if entry.skipped is not None]

    def split(self, name: str) -> list[Entry]:
        """Return the usable entries of ``"train"``, ``"validation"`` or ``"test"``."""
        if name not in SPLITS:
            raise ArgumentError(f"Unknown split {name!r}. The splits are: {', '.join(SPLITS)}.")
        return [entry for entry in self.usable if entry.split == name]

    def check(self) -> None:
        """Raise a :class:`~drumvae.errors.DataError` that says why, if no file is usable."""
        if not self.entries:
            raise DataError(
                f"There are no audio files in {self.folder} or its subfolders. "
                "WAV, AIFF, FLAC, Ogg and MP3 are read; archives have to be unpacked first."
            )
        if not self.usable:
            reasons = Counter(str(entry.skipped).partition(":")[0] for entry in self.skipped)
            counts = "; ".join(f"{why} ({n})" for why, n in reasons.most_common(_SHOWN_REASONS))
            raise DataError(
                f"No file in {self.folder} can be used: {counts}. `drumvae scan` lists each one."
            )

    def __repr__(self) -> str:
        return f"<Library {self.folder}: {len(self.usable)} usable, {len(self.skipped)} skipped>"
