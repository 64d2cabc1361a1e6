"""Saved models. This module imports neither torch nor pydantic, so that listing them is quick."""

from pathlib import Path

CONFIG, WEIGHTS, CARD = FILES = ("config.json", "model.safetensors", "README.md")

DEFAULT = "studio"
BUNDLED_FOLDER = Path(__file__).parents[1] / "weights"

_NOT_ITS_DATA = "trained on openly licensed recordings, not on the thesis's data"
_DESCRIPTIONS = {
    DEFAULT: "The best-sounding model and the default: ten classes at 44.1 kHz",
    "29k-cvae": f"The thesis's CVAE set-up at 44.1 kHz, {_NOT_ITS_DATA}",
    "29k-cae": f"The thesis's CAE set-up at 44.1 kHz, {_NOT_ITS_DATA}",
    "tiny-cvae": f"The thesis's CVAE set-up at 16 kHz, {_NOT_ITS_DATA}",
    "tiny-cae": f"The thesis's CAE set-up at 16 kHz, {_NOT_ITS_DATA}",
}


def bundled() -> dict[str, str]:
    """The names of the models that are installed with drumvae, each with a line about it."""
    return {
        name: line
        for name, line in _DESCRIPTIONS.items()
        if (BUNDLED_FOLDER / name / CONFIG).is_file()
    }
