"""``drumvae train``."""

from pathlib import Path
from typing import Any

import click

from drumvae.presets import PRESETS


@click.command("train")
@click.argument("folder", type=click.Path(path_type=Path))
@click.option("-o", "--output", type=click.Path(path_type=Path), required=True)
@click.option("--preset", type=click.Choice(list(PRESETS)))
@click.option("--epochs", type=click.IntRange(1))
@click.option("--half", is_flag=True)
def command(folder: Path, output: Path, preset: str, half: bool, **settings: Any) -> None:
    """Train a model on a folder of one-shots."""
    from drumvae import DrumVAE, training

    settings = {name: value for name, value in settings.items() if value is not None}
    flags = "".join(f" --{name.replace('_', '-')} {value}" for name, value in settings.items())
    line = f"drumvae train FOLDER -o MODEL --preset {preset}{flags}{' --half' * half}"
    vae = DrumVAE.from_preset(preset)
    training.fit(vae, folder, output=output, half=half, command=line, settings=settings)
