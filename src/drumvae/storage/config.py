"""What ``config.json`` holds."""

import json
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationError

from drumvae.errors import ModelError
from drumvae.presets import Recipe

FORMAT = 1
MAX_BYTES = 16_000_000


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, defer_build=True)


class SavedPart(_Strict):
    """A part's registered name and every argument of its constructor."""

    name: str
    arguments: dict[str, Any]


class Run(_Strict):
    """One call of ``fit``: the first training, or a fine-tuning of the model called ``base``."""

    base: str | None
    command: str | None
    seed: int
    data: str | None
    sounds: dict[str, int]
    instruments: int
    validation_sounds: int
    credits: str


class About(_Strict):
    """What the model card tells besides the settings and the losses."""

    preset: str | None = None
    runs: list[Run] = []


class Config(_Strict):
    """Everything about a saved model but its tensors."""

    format: int
    drumvae: str
    name: str
    frontend: SavedPart
    model: SavedPart
    inverter: SavedPart
    sampler: SavedPart
    recipe: Recipe
    about: About
    history: list[dict[str, int | float]]


def read(path: Path) -> Config:
    """Read and check a ``config.json``."""
    try:
        with path.open("rb") as file:
            content = json.loads(file.read(MAX_BYTES))
    except OSError as error:
        raise ModelError(
            f"Cannot read {path}: {error.strerror}. Is that the folder of a drumvae model?"
        ) from error
    except (ValueError, RecursionError) as error:
        raise ModelError(f"{path} is damaged ({error}). Copy or download it again.") from error
    if not (isinstance(content, dict) and "drumvae" in content):
        raise ModelError(f"{path} is not the configuration of a drumvae model.")
    if content.get("format") != FORMAT:
        raise ModelError(
            f"{path} is in format {content.get('format')!r}, but this drumvae reads format "
            f"{FORMAT}. For a newer format, upgrade drumvae."
        )
    try:
        return Config.model_validate(content)
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"]))
        raise ModelError(f"{path} is not valid at {place!r}: {first['msg']}.") from error
