"""The ``drumvae`` command. Each subcommand is the ``command`` of the module with its name."""

from importlib import import_module
from pkgutil import iter_modules
from typing import Any

import click

from drumvae import __version__
from drumvae.errors import DrumVAEError


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [module.name for module in iter_modules(__path__) if module.name != "options"]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        return import_module(f"{__name__}.{cmd_name}").command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except DrumVAEError as error:
            raise click.ClickException(str(error)) from error


@click.group("drumvae", cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__)
def main() -> None:
    """Make new drum one-shots with autoencoders."""
