"""``drumvae list``."""

import click

from drumvae import registry, storage
from drumvae.presets import PRESETS


@click.command("list")
def command() -> None:
    """Show the bundled models, the presets and the installed parts."""
    click.echo("Models")
    for name, description in storage.bundled().items():
        click.echo(f"  {name:<11}{description}")
    click.echo(f"\nPresets\n  {', '.join(PRESETS)}\n\nParts")
    for kind in registry.KINDS:
        click.echo(f"  {kind + 's':<11}{', '.join(sorted(registry.advertised(kind).names))}")
