"""``drumvae explore``."""

import socket
import threading
import webbrowser
from contextlib import suppress
from pathlib import Path

import click

from drumvae.cli import options

_HOST, _USUAL_PORT = "127.0.0.1", 8808


@click.command("explore")
@click.argument(
    "folder", required=False, type=click.Path(exists=True, file_okay=False, path_type=Path)
)
@options.model
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    help=f"The port to listen on; by default {_USUAL_PORT}, or any if that is taken.",
)
@click.option("--no-browser", is_flag=True, help="Print the page's address without opening it.")
def command(folder: Path | None, model: str, port: int | None, no_browser: bool) -> None:
    """Play a model's map of sounds in the browser, and make a kit.

    The samples in FOLDER appear on the map too.
    """
    try:
        from drumvae import explorer
    except ModuleNotFoundError as error:
        raise click.ClickException(
            f"The explorer needs {error.name}. Install it with: pip install starlette uvicorn"
        ) from error
    from drumvae import DrumVAE

    with _listen(port) as listener:
        app = explorer.create_app(DrumVAE.from_pretrained(model), folder)
        address = f"http://{_HOST}:{listener.getsockname()[1]}/"
        click.echo(f"The explorer is at {address} (Ctrl-C stops it).")
        if not no_browser:
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
        with suppress(KeyboardInterrupt):
            explorer.serve(app, listener)


def _listen(port: int | None) -> socket.socket:
    try:
        return socket.create_server((_HOST, _USUAL_PORT if port is None else port))
    except OSError as error:
        if port is None:
            return _listen(0)
        raise click.ClickException(
            f"Cannot listen on port {port}: {error.strerror}. Choose another with --port."
        ) from error
