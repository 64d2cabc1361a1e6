"""``drumvae evaluate``"""

import re
import sys
from pathlib import Path

import click

from drumvae.cli import options


@click.command("evaluate")
@click.argument("model")
@click.argument("folder", type=click.Path(path_type=Path))
@options.output
@click.option(
    "--against",
    multiple=True,
    metavar="MODEL",
    help="Another model to put in the same report. May be repeated.",
)
@click.option(
    "--split",
    type=click.Choice(["test", "validation"]),
    default="test",
    help="The held-out sounds. By default test, or validation if the folder has no test split.",
)
@click.option("-n", type=int, default=100, show_default=True, help="Sounds to generate per class.")
@click.option("--seed", type=int, default=0, show_default=True, help="Decides which sounds.")
@click.option(
    "--labels", type=click.Path(path_type=Path), help="A CSV with the columns path and class."
)
@click.option(
    "--reconstruct/--no-reconstruct", default=True, help="Also rebuild the held-out sounds."
)
def command(
    model: str,
    folder: Path,
    output: Path,
    against: tuple[str, ...],
    split: str,
    n: int,
    seed: int,
    labels: Path | None,
    reconstruct: bool,
) -> None:
    """Measure MODEL's sounds against the real ones in FOLDER, and write a report.

    A model is a bundled name, a folder or owner/repo. To swap its parts, add them with commas:
    29k-cvae,sampler=class,inverter=librosa.
    """
    from drumvae import DrumVAE, data, evaluation, files

    pipelines: dict[str, DrumVAE] = {}
    for given in (model, *against):
        source, swaps = _parse(given)
        vae = DrumVAE.from_pretrained(
            source, sampler=swaps.get("sampler"), inverter=swaps.get("inverter")
        )
        name = f"{vae.name} ({', '.join(swaps.values())})" if swaps else vae.name
        pipelines[f"{name} #{len(pipelines) + 1}" if name in pipelines else name] = vae

    shown = sys.stderr.isatty()
    library = data.scan(folder, labels=labels, progress=shown)
    library.check()
    files.check_writable(output.expanduser())
    report = evaluation.evaluate(
        pipelines, library, split=split, n=n, seed=seed, reconstruct=reconstruct, progress=shown
    )
    click.echo(f"{report}\n")
    click.echo(click.format_filename(report.save(output)))


def _parse(given: str) -> tuple[str, dict[str, str]]:
    """Split the swapped parts from the end of a model's name, which may itself hold commas."""
    source, *rest = re.split(r",(sampler|inverter)=", given)
    return source, dict(zip(rest[::2], rest[1::2], strict=True))
