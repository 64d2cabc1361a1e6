"""Who made a folder's sounds, as far as the folder says."""

import csv
import re
from pathlib import Path

from drumvae.storage.card import plain

_MAX_CHARACTERS = 100_000
_SECTION = re.compile(
    r"^(#{1,6}) [^\n]*(?:credit|licen[cs]|attribution|acknowledg)[^\n]*\n(.*?)(?=^(?!\1#)#+ |\Z)",
    re.IGNORECASE | re.MULTILINE | re.DOTALL,
)


def read(folder: Path) -> tuple[str | None, str]:
    """The title of a credited collection, and its credits as Markdown.

    They are the rows of ``sources.csv``, and the sections of ``README.md`` on credits or licences.
    """
    readme = _text(folder / "README.md")
    notices = "\n\n".join(body.strip() for _, body in _SECTION.findall(readme))
    sources = [
        ". ".join(filter(None, (row.get(key) for key in ("title", "authors", "licence", "url"))))
        for row in csv.DictReader(_text(folder / "sources.csv").splitlines())
        if row.get("title") and row["title"] not in notices
    ]
    credits = "\n".join([*(f"- {plain(source)}" for source in sources), "", notices]).strip()
    title = re.search(r"^# (.+)", readme, re.MULTILINE)
    return (title[1].strip() if title and credits else None), credits


def _text(path: Path) -> str:
    if not path.is_file():
        return ""
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        return file.read(_MAX_CHARACTERS)
