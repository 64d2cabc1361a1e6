"""Writing files so that nothing is left half-written and nothing is replaced unasked."""

import os
import re
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from tempfile import TemporaryFile

from drumvae.errors import OutputError

StrPath = str | os.PathLike[str]

_LONGEST_NAME = 48  # characters, so that four-byte ones and a suffix stay under 255 bytes
_WINDOWS_DEVICE = re.compile(r"con|prn|aux|nul|com\d|lpt\d", re.IGNORECASE)


class NameTaken(OutputError):
    """Something is already there, and replacing it was not asked for."""


def write(path: StrPath, data: bytes, *, overwrite: bool = False) -> Path:
    """Write ``data`` to ``path`` all at once or not at all, making its folder if need be.

    Raises
    ------
    OutputError
        If the file cannot be written, or exists and ``overwrite`` is false.
    """
    path = Path(path).expanduser()
    with _draft(path.parent, data, shown=path) as draft:
        if overwrite:
            draft.replace(path)
        elif not _claim(draft, path):
            raise NameTaken(f"{path} already exists. Choose another name, or pass overwrite=True.")
    return path


def write_free(folder: StrPath, names: Iterator[str], data: bytes) -> Path:
    """Write ``data`` into ``folder`` under the first of the endless ``names`` that is free.

    Passing the same iterator again carries on where it stopped, so many files take linear time.
    """
    folder = Path(folder).expanduser()
    with _draft(folder, data, shown=folder) as draft:
        return next(folder / name for name in names if _claim(draft, folder / name))


def numbered(stem: str, suffix: str) -> Iterator[str]:
    """Yield ``stem_001.suffix``, ``stem_002.suffix`` and so on."""
    return (f"{stem}_{number:03}{suffix}" for number in count(1))


def free_folder(path: StrPath) -> Path:
    """Make and return a new folder: ``path``, or else ``path-2``, ``path-3`` and so on."""
    path = Path(path).expanduser()
    candidates = (path if number == 1 else Path(f"{path}-{number}") for number in count(1))
    with writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        while True:
            with suppress(FileExistsError):
                (folder := next(candidates)).mkdir()
                return folder


def safe_name(text: str) -> str:
    """Turn any text into one part of a file name that every system and sampler accepts."""
    kept = "".join(
        letter if unicodedata.category(letter)[0] in "LMN" or letter in "#+-" else " "
        for letter in unicodedata.normalize("NFC", text)
    )
    name = "_".join(kept.split())[:_LONGEST_NAME].strip("_-") or "sound"
    return f"{name}_" if _WINDOWS_DEVICE.fullmatch(name) else name


def check_writable(folder: Path) -> None:
    """Refuse a folder that could not be made or written, before any work is spent on it."""
    with writing(folder):
        nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
        TemporaryFile(dir=nearest).close()


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Report the system's refusal to write ``path`` as an :class:`OutputError`."""
    try:
        yield
    except OSError as error:
        in_the_way = isinstance(error, FileExistsError | NotADirectoryError)
        cause = "a file stands where its folder should be" if in_the_way else error.strerror
        raise OutputError(f"Cannot write {path}: {cause}. Choose another place.") from error


@contextmanager
def _draft(folder: Path, data: bytes, *, shown: Path) -> Iterator[Path]:
    draft = folder / f".drumvae-{os.urandom(8).hex()}.tmp"
    with writing(shown):
        folder.mkdir(parents=True, exist_ok=True)
        try:
            draft.write_bytes(data)
            yield draft
        finally:
            draft.unlink(missing_ok=True)


def _claim(draft: Path, path: Path) -> bool:
    """Give ``draft`` the name ``path`` unless something has it, even if another process races."""
    try:
        try:
            os.link(draft, path)
        except FileExistsError:
            raise
        except OSError:
            # FAT, exFAT and some network drives have no hard links: reserve the name, then fill it.
            path.touch(exist_ok=False)
            draft.replace(path)
    except FileExistsError:
        return False
    return True
