"""A CSV file of labels, however a spreadsheet saved it."""

import csv
import io
import posixpath
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePath

import charset_normalizer

from drumvae import classes
from drumvae.data import names, words
from drumvae.errors import DataError

FILE_NAMES = ("labels.csv", "manifest.csv")

_MAX_BYTES = 10**8
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_DELIMITERS = ",;\t|"
_LATEST_HEADER_LINE = 20
# The first of a column's headings that is there is taken.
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
    text = _text(source)
    try:
        for delimiter in _DELIMITERS:
            stream = io.StringIO(text, newline=None)
            table = csv.reader(stream, delimiter=delimiter, skipinitialspace=True)
            if columns := _header(table):
                return [
                    _row(source, table.line_num, cells, columns)
                    for cells in table
                    if "".join(cells).strip() and not _is_remark(cells, columns)
                ]
    except csv.Error as error:
        raise DataError(f"Cannot read the labels in {source}: {error}.") from error
    raise DataError(
        f"{source} has no header row with the columns path and class. "
        "Add one, or rename the file if it does not hold labels."
    )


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
        fitting = (
            [exact[row.path]]
            if row.path in exact
            else (
                endings.get(_loose(f"{folder.as_posix()}/{row.path}"))
                or endings.get(_loose(f"{source.parent.as_posix()}/{row.path}"))
                or endings.get(_loose(row.path), [])
            )
        )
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


def _text(source: Path) -> str:
    try:
        if not source.is_file() or source.stat().st_size > _MAX_BYTES:
            raise DataError(f"The labels must be a CSV file of up to 100 MB, and {source} is not.")
        text = charset_normalizer.from_bytes(
            source.read_bytes(), cp_isolation=_ENCODINGS, threshold=1.0
        ).best()
    except OSError as error:
        raise DataError(f"Cannot read the labels in {source}: {error.strerror}.") from error
    if text is None:
        raise DataError(f"{source} is not text. Save it from the spreadsheet as CSV UTF-8.")
    return str(text)


def _header(table: Iterator[list[str]]) -> dict[str, int] | None:
    for _, cells in zip(range(_LATEST_HEADER_LINE), table, strict=False):
        found = [classes.key(cell) for cell in cells]
        columns = {
            column: found.index(heading)
            for column, headings in _HEADINGS.items()
            for heading in reversed(headings)
            if heading in found
        }
        if "path" in columns and "class" in columns:
            return columns
    return None


def _is_remark(cells: list[str], columns: dict[str, int]) -> bool:
    """Whether a row names no file, as a total or a repeated header does."""
    path = "".join(cells[columns["path"] :][:1]).strip()
    return not path or classes.key(path) in _HEADINGS["path"]


def _row(source: Path, line: int, cells: list[str], columns: dict[str, int]) -> Row:
    cell = defaultdict(
        str, {name: cells[at].strip() for name, at in columns.items() if at < len(cells)}
    )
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
