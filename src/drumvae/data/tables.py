"""Text and CSV files, however an editor or a spreadsheet saved them."""

import csv
import io
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path

import charset_normalizer

from drumvae import classes
from drumvae.errors import DataError

Headings = Mapping[str, Sequence[str]]

_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_DELIMITERS = ",;\t|"
_LATEST_HEADER_LINE = 20


def text(source: Path, *, max_mb: int) -> str:
    """Read a text file, with its line ends as newlines."""
    try:
        if not source.is_file() or source.stat().st_size > max_mb * 10**6:
            raise DataError(f"{source} is not a file of up to {max_mb} MB.")
        found = charset_normalizer.from_bytes(
            source.read_bytes(), cp_isolation=_ENCODINGS, threshold=1.0
        ).best()
    except OSError as error:
        raise DataError(f"Cannot read {source}: {error.strerror}.") from error
    if found is None:
        raise DataError(f"{source} is not text. Save it as UTF-8.")
    return io.StringIO(str(found), newline=None).read()


def rows(
    source: Path, headings: Headings, *, required: Sequence[str], max_mb: int
) -> list[tuple[int, dict[str, str]]]:
    """Read each row under the header as its line and its cells by column, empty if left out.

    A column is the first of its ``headings`` that is there. Rows with nothing in the first
    ``required`` column, such as totals, are dropped, and so are repeats of the header.
    """
    content, key = text(source, max_mb=max_mb), required[0]
    try:
        for delimiter in _DELIMITERS:
            table = csv.reader(io.StringIO(content), delimiter=delimiter, skipinitialspace=True)
            if columns := _header(table, headings, required):
                found = ((table.line_num, _cells(row, headings, columns)) for row in table)
                return [
                    (line, cells)
                    for line, cells in found
                    if cells[key] and classes.key(cells[key]) not in headings[key]
                ]
    except csv.Error as error:
        raise DataError(f"Cannot read {source}: {error}.") from error
    raise DataError(
        f"{source} has no header row with {' and '.join(required)} among its columns. "
        "Add one, or rename the file if it holds something else."
    )


def _header(
    table: Iterator[list[str]], headings: Headings, required: Collection[str]
) -> dict[str, int] | None:
    for row in islice(table, _LATEST_HEADER_LINE):
        found = [classes.key(cell) for cell in row]
        columns = {
            column: found.index(name)
            for column, names in headings.items()
            for name in reversed(names)
            if name in found
        }
        if all(column in columns for column in required):
            return columns
    return None


def _cells(row: list[str], headings: Headings, columns: Mapping[str, int]) -> dict[str, str]:
    given = {column: row[at].strip() for column, at in columns.items() if at < len(row)}
    return dict.fromkeys(headings, "") | given
