"""Reading a folder of samples as a library to train on."""

from drumvae.data.library import Entry, Library
from drumvae.data.scanning import scan

__all__ = ["Entry", "Library", "scan"]
