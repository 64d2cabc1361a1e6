"""``drumvae sample``."""

from pathlib import Path
from typing import Any

import click

from drumvae.cli import options


@click.command("sample")
@click.argument("classes", nargs=-1)
@options.count
@options.output
@options.model
@options.seed
@options.tags
@click.option(
    "--temperature", default=1.0, help="Below 1 for more typical sounds, above 1 for stranger ones."
)
@options.controls
@click.option("--width", default=0.0, help="Stereo width, from 0 for mono to 1.")
@click.option("--sampler", help="Use this sampler in place of the model's own.")
@options.rate
@options.bits
def command(
    classes: tuple[str, ...],
    count: int,
    output: Path,
    model: str,
    sample_rate: int | None,
    bit_depth: int,
    **settings: Any,
) -> None:
    """Make new sounds, and print where they are.

    Give a class such as snare, several to blend them (snare=0.7 clap=0.3), or none for any drum.
    """
    from drumvae import DrumVAE

    sounds = DrumVAE.from_pretrained(model).stream(_label(classes), n=count, **settings)
    options.save(sounds, output, sample_rate, bit_depth)


def _label(classes: tuple[str, ...]) -> str | dict[str, float] | None:
    if len(classes) == 1 and "=" not in classes[0]:
        return classes[0]
    pairs = (text.partition("=") for text in classes)
    return {name: click.FLOAT(weight or 1.0) for name, _, weight in pairs} or None
