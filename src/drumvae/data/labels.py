"""A CSV file of labels, and which audio file each of its rows means."""

import posixpath
import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePath

from drumvae import classes
from drumvae.data import names, tables, words
from drumvae.errors import DataError

FILE_NAMES = ("labels.csv", "manifest.csv")

_MAX_MB = 100
_HEADINGS = {
    "path": ("path", "filepath", "filename", "file"),
    "class": ("class", "label", "category"),
    "tags": ("tag",),
    "instrument": ("instrument",),
    "split": ("split",),
    "articulation": ("articulation",),
    "character": ("character",),
}
_SPLITS = {
    "": None,
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("validation", "valid", "val", "dev"), "validation"),
    **dict.fromkeys(("test", "testing"), "test"),
}


@dataclass(frozen=True)
class Row:
    """What a labels file says of one audio file. Empty cells are None."""

    line: int = field(default=0, compare=False)
    path: str = field(default="", compare=False)
    label: str | None = None
    tags: frozenset[str] = frozenset()
    instrument: str | None = None
    split: str | None = None


def read(source: Path) -> list[Row]:
    """Read the rows under the header, which names at least a path and a class."""
    rows = tables.rows(source, _HEADINGS, required=["path", "class"], max_mb=_MAX_MB)
    return [_row(source, line, cell) for line, cell in rows]


def match(
    rows: Sequence[Row], paths: Sequence[PurePath], folder: Path, source: Path
) -> tuple[dict[PurePath, Row], list[Row]]:
    """Pair rows with ``paths`` inside ``folder``, and return the rows that fit none as well."""
    exact = {path.as_posix(): path for path in paths}
    endings = defaultdict(list)
    for path in paths:
        parts = _loose((folder / path).as_posix()).split("/")
        for first in range(len(parts)):
            endings["/".join(parts[first:])].append(path)

    matched: dict[PurePath, Row] = {}
    missing = []
    for row in rows:
        guesses = (f"{folder.as_posix()}/{row.path}", f"{source.parent.as_posix()}/{row.path}")
        loose = (endings.get(_loose(guess)) for guess in (*guesses, row.path))
        fitting = [exact[row.path]] if row.path in exact else next(filter(None, loose), [])
        if not fitting:
            missing.append(row)
        elif len(fitting) > 1:
            raise DataError(
                f"{source}, line {row.line}: {row.path} fits both {fitting[0]} and {fitting[1]}. "
                "Give its folder too."
            )
        elif (earlier := matched.setdefault(fitting[0], row)) != row:
            raise DataError(
                f"{source}: lines {earlier.line} and {row.line} disagree about {row.path}. "
                "Remove one of them."
            )
    if not rows:
        raise DataError(f"{source} lists no files. Fill in its path column, or remove it.")
    if paths and not matched:
        raise DataError(
            f"No path in {source}, such as {rows[0].path!r}, is a file in {folder}. "
            f"Write them as seen from that folder, such as {paths[0].as_posix()!r}."
        )
    return matched, missing


def _row(source: Path, line: int, cell: dict[str, str]) -> Row:
    if any("\n" in value for value in cell.values()):
        raise DataError(f"{source}, line {line}: a cell spans several lines. Check its quotes.")
    if cell["split"].lower() not in _SPLITS:
        raise DataError(
            f"{source}, line {line}: the split {cell['split']!r} is not train, validation or test."
        )
    tags = {*re.findall(r"[\w-]+", cell["tags"].lower())}
    tags.add(names.first_of(words.CHARACTER_TAGS, [cell["character"]]))
    if classes.standard(cell["class"]) == "hihat":
        tags.add(names.first_of(words.HAT_TAGS, [cell["articulation"]]))
    return Row(
        line,
        cell["path"].replace("\\", "/"),
        cell["class"] or None,
        frozenset(tags - {None}),
        cell["instrument"] or None,
        _SPLITS[cell["split"].lower()],
    )


def _loose(path: str) -> str:
    """Reduce a path to what Windows and macOS compare."""
    return posixpath.normpath(unicodedata.normalize("NFKC", path).casefold())
