"""``drumvae train``."""

from pathlib import Path
from typing import Any

import click

from drumvae.presets import PRESETS
from drumvae.storage import DEFAULT


@click.command("train")
@click.argument("folder", type=click.Path(path_type=Path))
@click.option(
    "-o",
    "--output",
    type=click.Path(path_type=Path),
    required=True,
    help="The folder for the model. A model that another run made is never replaced.",
)
@click.option("--from", "base", metavar="MODEL", help=f"Fine-tune this model, not {DEFAULT}.")
@click.option("--preset", type=click.Choice(list(PRESETS)), help="Train this set-up from scratch.")
@click.option("--sampler", help="Save the model with this sampler in place of its usual one.")
@click.option("--labels", type=click.Path(path_type=Path), help="A CSV file of paths and classes.")
@click.option("--epochs", type=click.IntRange(1), help="The most passes over the sounds.")
@click.option("--batch-size", type=click.IntRange(1), help="Sounds in each step.")
@click.option("--learning-rate", type=float, help="Lower it if training diverges.")
@click.option("--all-classes", is_flag=True, help="Also use the classes that a preset leaves out.")
@click.option("--seed", type=click.IntRange(0), help="The same seed gives the same model.")
@click.option("--device", default="auto", show_default=True, help="cpu, cuda, cuda:N or mps.")
@click.option("--half", is_flag=True, help="Save the weights in 16 bits.")
def command(
    folder: Path, output: Path, base: str | None, labels: Path | None, device: str, **options: Any
) -> None:
    """Train a model on a folder of one-shots.

    It fine-tunes the studio model unless told otherwise. Run the same command again to resume.
    """
    if base and options["preset"]:
        raise click.UsageError("Give --from to fine-tune or --preset to start afresh, not both.")
    from drumvae import DrumVAE, training

    preset, seed = options["preset"], options["seed"] or 0
    vae = DrumVAE.from_preset(preset) if preset else DrumVAE.from_pretrained(base or DEFAULT)
    vae.sampler = options["sampler"] or vae.sampler
    settings = {name: options[name] for name in ("epochs", "batch_size", "learning_rate")}
    settings["classes"] = () if options["all_classes"] else None
    recorded = {"from": base and vae.name, "labels": labels and "LABELS", **options}
    saved = training.fit(
        vae,
        folder,
        settings=settings,
        output=output,
        labels=labels,
        seed=seed,
        device=device,
        half=options["half"],
        command=f"drumvae train FOLDER -o MODEL{_flags(recorded)}",
    )
    if saved:
        click.echo(f"Saved the model in {saved.folder}")
        saved.draw(vae.history)
        saved.audition(vae, seed)
        click.echo(f"Listen to it in {saved.previews}")


def _flags(options: dict[str, Any]) -> str:
    """The options that were given, as they would be typed."""
    return "".join(
        f" --{name.replace('_', '-')}" + f" {value}" * (value is not True)
        for name, value in sorted(options.items())
        if value is not None and value is not False
    )
