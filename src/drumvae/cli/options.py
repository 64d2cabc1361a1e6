"""Options that several commands share."""

from pathlib import Path

import click

model = click.option(
    "--model",
    default="studio",
    show_default=True,
    help="A bundled model, a folder, or owner/repo on the Hugging Face Hub.",
)
seed = click.option("--seed", type=click.IntRange(0), help="The same seed gives the same sounds.")
count = click.option(
    "-n", "count", type=click.IntRange(1), default=1, show_default=True, help="How many sounds."
)
output = click.option(
    "-o",
    "--output",
    type=click.Path(path_type=Path),
    default=".",
    help="The folder to save into, by default this one. Nothing in it is replaced.",
)
tags = click.option(
    "--tag", "tags", multiple=True, help="open, closed, acoustic or electronic. May be repeated."
)
rate = click.option("--rate", "sample_rate", type=int, help="Save at this sample rate, in Hz.")
bits = click.option(
    "--bits", "bit_depth", type=int, default=24, show_default=True, help="Save at this bit depth."
)
