"""``drumvae morph``."""

from pathlib import Path

import click

from drumvae.cli import options


@click.command("morph")
@click.argument("first", type=click.Path(path_type=Path))
@click.argument("last", type=click.Path(path_type=Path))
@click.option(
    "--steps",
    type=click.IntRange(2),
    default=8,
    show_default=True,
    help="How many sounds, both ends included.",
)
@options.output
@options.model
@options.seed
@options.rate
@options.bits
def command(
    first: Path,
    last: Path,
    steps: int,
    output: Path,
    model: str,
    seed: int | None,
    sample_rate: int | None,
    bit_depth: int,
) -> None:
    """Make sounds that lead from FIRST to LAST, and print where they are."""
    from drumvae import DrumVAE, editing

    vae = DrumVAE.from_pretrained(model)
    sounds = editing.morph(vae, range(steps), first, last, steps=steps, seed=seed)
    options.save(sounds, output, sample_rate, bit_depth)
