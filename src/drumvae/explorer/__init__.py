"""The explorer: a local page on which to play a model's map and make a kit."""

from drumvae.explorer.server import create_app, serve

__all__ = ["create_app", "serve"]
