"""Walking a folder and deciding what each file in it is."""

import hashlib
import os
from collections import deque
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path, PurePath

import numpy as np
from tqdm.auto import tqdm

from drumvae import audiofile, classes, files, shaping
from drumvae.data import labels as labels_file
from drumvae.data import likeness, names, splitting
from drumvae.data.labels import Row
from drumvae.data.library import Entry, Library
from drumvae.errors import AudioError, DataError
from drumvae.files import StrPath
from drumvae.sound import Sound

_UNREADABLE_SUFFIXES = {".aac", ".ape", ".m4a", ".ncw", ".rex", ".rx2", ".wma", ".wv"}
_EXAMINED_S = 30


def scan(folder: StrPath, *, labels: StrPath | None = None, progress: bool = False) -> Library:
    """Find the one-shots in a folder and its subfolders, with their classes.

    Parameters
    ----------
    folder
        The sample library. Nothing in it is changed.
    labels
        A CSV file with the columns path and class, which overrides what the paths say.
        By default ``labels.csv`` or ``manifest.csv`` in the folder, if there is one.
    progress
        Show a progress bar.

    Raises
    ------
    DataError
        If the folder or the labels cannot be read. A bad audio file is skipped with its reason.
    """
    folder = Path(os.path.abspath(Path(folder).expanduser()))  # noqa: PTH100 (keeps links' names)
    if not os.path.isdir(folder):  # noqa: PTH112 (Path.is_dir raises on some paths)
        raise DataError(f"{folder} is not a folder. Give the folder that holds your samples.")
    paths, problems = _walk(folder)
    rows: dict[PurePath, Row] = {}
    if source := _labels_source(folder, labels):
        rows, missing = labels_file.match(labels_file.read(source), paths, folder, source)
        problems += [
            Entry(
                folder / row.path, skipped=f"no such audio file: line {row.line} of {source.name}"
            )
            for row in missing
        ]

    labelled = {path for path, row in rows.items() if row.label}
    described = _describe(folder, paths, rows)
    # Of several copies the first is kept, so those that are best labelled go first.
    paths.sort(key=lambda path: (path not in labelled, described[path].label is None))
    originals: dict[bytes, PurePath] = {}
    usable, fingerprints = [], []
    for path in tqdm(paths, "Scanning", unit="file", leave=False, disable=not progress):
        entry = described[path]
        if not entry.skipped:
            try:
                audio = _examine(folder, path, originals, trusted=path in labelled)
                fingerprints.append(likeness.fingerprint(audio))
                usable.append(replace(entry, duration_s=len(audio) / likeness.RATE))
                continue
            except audiofile.UnusableFile as error:
                entry = replace(entry, skipped=error.cause)
        problems.append(entry)
    if usable:
        usable = splitting.assign(usable, np.stack(fingerprints), folder)
    return Library(folder, sorted(usable + problems, key=lambda entry: entry.path.parts))


def _walk(folder: Path) -> tuple[list[PurePath], list[Entry]]:
    """List the audio files, and the folders that cannot be read. Each folder is entered once."""
    paths, problems = [], []
    # A link to a folder above would otherwise bring in everything beside the library.
    seen = set(folder.resolve().parents)
    waiting = deque([folder])
    while waiting:
        current = waiting.popleft()
        if (real := current.resolve()) in seen:
            continue
        seen.add(real)
        try:
            items = sorted(os.scandir(current), key=lambda item: item.name)
        except OSError as error:
            problems.append(Entry(current, skipped=f"folder cannot be read: {error.strerror}"))
            continue
        for item in items:
            path = current / item.name
            if os.path.isdir(item):  # noqa: PTH112
                if not item.name.startswith((".", "__MACOSX")):
                    # Links wait until last, so that files are found under their real names.
                    (waiting.append if item.is_symlink() else waiting.appendleft)(path)
            elif _is_audio(path):
                paths.append(PurePath(path.relative_to(folder)))
    return sorted(paths, key=lambda path: path.parts), problems


def _is_audio(path: Path) -> bool:
    suffix = path.suffix.lower()
    is_apple_double = path.name.startswith("._")
    return (suffix in audiofile.SUFFIXES or suffix in _UNREADABLE_SUFFIXES) and not is_apple_double


def _labels_source(folder: Path, labels: StrPath | None) -> Path | None:
    if labels is not None:
        return Path(labels).expanduser().absolute()
    present = {path.name.lower(): path for path in folder.glob("*.[cC][sS][vV]")}
    return next((present[name] for name in labels_file.FILE_NAMES if name in present), None)


def _describe(
    folder: Path, paths: list[PurePath], rows: dict[PurePath, Row]
) -> dict[PurePath, Entry]:
    """Make each file's entry from its path and its row, without opening it."""
    guesses = names.labels(paths, folder.name)
    given = (row.label for row in rows.values())
    spelling = _spellings(label for label in (*given, *guesses.values()) if label)
    entries = {}
    for path in paths:
        row = rows.get(path, Row())
        if not row.label and (reason := names.not_one_shot(path)):
            entries[path] = Entry(folder / path, skipped=reason)
            continue
        label = spelling.get(row.label or guesses[path] or "")
        tags = tuple(sorted(row.tags or names.tags(path, label)))
        entries[path] = Entry(folder / path, label, None, tags, row.instrument, row.split)
    return entries


def _spellings(labels: Iterable[str]) -> dict[str, str]:
    """Map ``Zaps`` and ``zap`` to one class, and ``BD`` to kick, all safe as file names."""
    own: dict[str, str] = {}
    return {
        label: classes.standard(label)
        or own.setdefault(classes.key(label), files.safe_name(label.lower()))
        for label in dict.fromkeys(labels)
    }


def _examine(
    folder: Path, path: PurePath, originals: dict[bytes, PurePath], *, trusted: bool
) -> np.ndarray:
    """Return a file's prepared audio, or raise UnusableFile with the reason to leave it out."""
    file = folder / path
    if file.suffix.lower() in _UNREADABLE_SUFFIXES:
        raise audiofile.UnusableFile(file, "a format that cannot be read: convert it to WAV")
    recording, rate, _ = audiofile.read(file)
    try:
        audio = shaping.prepare(Sound(recording[: _EXAMINED_S * rate], rate), likeness.RATE)
    except AudioError:
        raise audiofile.UnusableFile(file, "silent") from None
    if not trusted and likeness.is_loop(audio):
        raise audiofile.UnusableFile(file, "a loop: four or more hits")
    if (original := originals.setdefault(hashlib.sha256(audio.data).digest(), path)) != path:
        raise audiofile.UnusableFile(file, f"duplicate: the same audio as {original.as_posix()}")
    return audio
