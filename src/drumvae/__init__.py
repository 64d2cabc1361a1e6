"""New drum one-shots from autoencoders."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from drumvae.errors import DrumVAEError

if TYPE_CHECKING:
    from drumvae import frontends, inverters, models, samplers
    from drumvae.pipeline import DrumVAE
    from drumvae.sound import Sound, Sounds

__version__ = "0.1.1"
__all__ = [
    "DrumVAE",
    "DrumVAEError",
    "Sound",
    "Sounds",
    "frontends",
    "inverters",
    "models",
    "samplers",
]

_HOMES = {"DrumVAE": "pipeline", "Sound": "sound", "Sounds": "sound"}


def __getattr__(name: str) -> Any:
    # Importing torch takes about a second, which `drumvae --help` should not pay.
    if name in _HOMES:
        return getattr(import_module(f"drumvae.{_HOMES[name]}"), name)
    if name in __all__:
        return import_module(f"drumvae.{name}")
    raise AttributeError(f"module 'drumvae' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
