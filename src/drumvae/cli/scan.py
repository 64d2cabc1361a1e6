"""``drumvae scan``"""

import json
import sys
from collections import defaultdict
from pathlib import Path
from statistics import median
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from drumvae.data import Entry, Library


@click.command("scan")
@click.argument("folder", type=click.Path(path_type=Path))
@click.option(
    "--labels",
    type=click.Path(path_type=Path),
    help="A CSV with the columns path and class. By default labels.csv or manifest.csv in FOLDER.",
)
@click.option("--json", "as_json", is_flag=True, help="List every file, for other programs.")
def command(folder: Path, labels: Path | None, as_json: bool) -> None:
    """Show what training would use in FOLDER, and why the rest is skipped."""
    from drumvae import data

    library = data.scan(folder, labels=labels, progress=sys.stderr.isatty())
    if as_json:
        listing = [
            {"path": _shown(entry, library), "class": entry.label, "skipped": entry.skipped}
            for entry in library.entries
        ]
        click.echo(json.dumps(listing, indent=2))
    else:
        for entry in library.skipped:
            click.echo(click.format_filename(f"Skipped {_shown(entry, library)}: {entry.skipped}"))
        if library.usable:
            _print_classes(library)
    library.check()


def _shown(entry: "Entry", library: "Library") -> str:
    return entry.path.as_posix().removeprefix(f"{library.folder.as_posix()}/")


def _print_classes(library: "Library") -> None:
    durations = defaultdict(list)
    for entry in library.usable:
        durations[entry.label or "(no class)"].append(entry.duration_s)
    width = max(len("class"), *map(len, durations))
    if library.skipped:
        click.echo()
    click.echo(f"{'class':<{width}}   files  shortest    median   longest     total")
    for label, seconds in sorted(durations.items()):
        figures = (min(seconds), median(seconds), max(seconds), sum(seconds))
        columns = "".join(f"{figure:8.2f} s" for figure in figures)
        click.echo(f"{label:<{width}}{len(seconds):8}{columns}")
    splits = ", ".join(
        f"{len(entries)} {name}"
        for name in ("train", "validation", "test")
        if (entries := library.split(name))
    )
    click.echo(f"\n{len(library.usable)} usable ({splits}), {len(library.skipped)} skipped")
