"""Options that several commands share."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from drumvae.storage import DEFAULT

if TYPE_CHECKING:
    from drumvae.sound import Sound

model = click.option(
    "--model",
    default=DEFAULT,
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


def controls(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add the options for pitch, decay, brightness and punch."""
    options = [
        click.option("--pitch", type=_pitch, metavar="NOTE|HZ", help="A note such as A1, or Hz."),
        click.option("--decay", "decay_s", type=float, help="Seconds to fall by 40 dB."),
        click.option("--brightness", type=float, help="From 0 to 1 within the class."),
        click.option("--punch", type=float, help="Attack against body, from 0 to 1 in the class."),
    ]
    for option in reversed(options):
        command = option(command)
    return command


def save(sounds: Iterable["Sound"], folder: Path, sample_rate: int | None, bit_depth: int) -> None:
    """Save sounds as `output`, `rate` and `bits` ask, and print each path."""
    from drumvae.sound import save_each

    for path in save_each(sounds, folder, sample_rate=sample_rate, bit_depth=bit_depth):
        click.echo(click.format_filename(path))


def _pitch(text: str) -> float | str:
    return text if text[:1].isalpha() else float(text)
