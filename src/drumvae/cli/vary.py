"""``drumvae vary``."""

from pathlib import Path
from typing import Any

import click

from drumvae.cli import options


@click.command("vary")
@click.argument("file", type=click.Path(path_type=Path))
@options.count
@options.output
@options.model
@options.seed
@click.option(
    "--amount", default=0.3, show_default=True, help="From 0 to 1. About 0.1 suits round robins."
)
@click.option("--keep-attack", is_flag=True, help="Vary only what follows the first 20 ms.")
@click.option("--class", "label", help="The sound's class, if its name does not tell.")
@options.controls
@options.rate
@options.bits
def command(
    file: Path,
    count: int,
    output: Path,
    model: str,
    sample_rate: int | None,
    bit_depth: int,
    **settings: Any,
) -> None:
    """Make variations of FILE, and print where they are.

    With --amount 0, only the controls change it.
    """
    from drumvae import DrumVAE, editing

    sounds = editing.vary(DrumVAE.from_pretrained(model), range(count), file, **settings)
    options.save(sounds, output, sample_rate, bit_depth)
