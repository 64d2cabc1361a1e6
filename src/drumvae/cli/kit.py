"""``drumvae kit``"""

from pathlib import Path

import click

from drumvae.cli import options


@click.command("kit")
@click.argument("folder", type=click.Path(path_type=Path))
@options.model
@options.seed
@click.option("--tag", "tags", multiple=True, help="The kit's character: acoustic or electronic.")
@click.option("--round-robins", default=1, show_default=True, help="Hits that take turns, up to 8.")
@click.option("--layers", default=1, show_default=True, help="Velocity layers, up to 8.")
@click.option("--hydrogen", is_flag=True, help="Also write a kit for the Hydrogen drum machine.")
@options.rate
@options.bits
def command(
    folder: Path,
    model: str,
    seed: int | None,
    tags: tuple[str, ...],
    round_robins: int,
    layers: int,
    hydrogen: bool,
    sample_rate: int | None,
    bit_depth: int,
) -> None:
    """Make a whole kit in FOLDER: WAV files, an SFZ file and a preview.

    If FOLDER holds files already, the kit goes into a new folder inside it.
    """
    from drumvae import DrumVAE

    kit = DrumVAE.from_pretrained(model).kit(
        seed=seed, tags=tags, round_robins=round_robins, layers=layers
    )
    saved = kit.save(folder, hydrogen=hydrogen, sample_rate=sample_rate, bit_depth=bit_depth)
    click.echo(click.format_filename(saved))
