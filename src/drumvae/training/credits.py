"""Who made a folder's sounds, as far as the folder says."""

import re
from collections.abc import Callable
from pathlib import Path

from drumvae.data import tables
from drumvae.errors import DataError
from drumvae.storage.card import plain

_MAX_MB = 1
_HEADINGS = {
    "title": ("title",),
    "authors": ("author",),
    "licence": ("licence", "license"),
    "url": ("url",),
}
_SECTION = re.compile(
    r"^(#{1,6}) [^\n]*(?:credit|licen[cs]|attribution|acknowledg)[^\n]*\n(.*?)(?=^(?!\1#)#+ |\Z)",
    re.IGNORECASE | re.MULTILINE | re.DOTALL,
)


def read(folder: Path, say: Callable[[str], object]) -> tuple[str | None, str]:
    """The title of a credited collection, and its credits as Markdown.

    They are the rows of ``sources.csv``, and the sections of ``README.md`` on credits or licences.
    A file that cannot be read is told of, since it is no reason not to train.
    """
    readme, rows = "", []
    for path in sorted(folder.iterdir()):
        try:
            if path.name.lower() == "readme.md":
                readme = tables.text(path, max_mb=_MAX_MB)
            elif path.name.lower() == "sources.csv":
                rows = tables.rows(path, _HEADINGS, required=["title"], max_mb=_MAX_MB)
        except DataError as error:
            say(f"The model card will lack some credits. {error}")
    notices = "\n\n".join(body.strip() for _, body in _SECTION.findall(readme))
    sources = [
        f"- {plain('. '.join(filter(None, cells.values())))}"
        for _, cells in rows
        if cells["title"] not in notices
    ]
    credits = "\n".join([*sources, "", notices]).strip()
    title = re.search(r"^# (.+)", readme, re.MULTILINE)
    return (title[1].strip() if title and credits else None), credits
