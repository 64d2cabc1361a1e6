"""From a trained pipeline to a folder."""

import json
import os
from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import torch

from drumvae import __version__, files
from drumvae.engine import REGISTRIES, UNTITLED, Engine
from drumvae.errors import ModelError, OutputError, PartError
from drumvae.files import StrPath
from drumvae.storage import CARD, CONFIG, FILES, WEIGHTS, card, tensors
from drumvae.storage.config import FORMAT, Config

DRAFTS = ".drumvae-drafts-"


def save(pipeline: Engine, folder: StrPath, *, half: bool = False, overwrite: bool = False) -> Path:
    """Write a model's three files into ``folder``. A pipeline with no name takes the folder's."""
    folder = Path(folder).expanduser()
    name = folder.resolve().name if pipeline.name == UNTITLED else pipeline.name
    content = contents(pipeline, name, half=half)
    if not overwrite and (taken := occupant(folder)):
        raise OutputError(
            f"{taken} already exists. Choose another folder, or pass overwrite=True to replace it."
        )
    with files.writing(folder):
        folder.mkdir(parents=True, exist_ok=True)
        # All are on the disk before any replaces an older one, so a full disk destroys nothing.
        with TemporaryDirectory(prefix=DRAFTS, dir=folder) as drafts:
            for file, data in content.items():
                Path(drafts, file).write_bytes(data)
            for file in content:
                Path(drafts, file).replace(folder / file)
    pipeline.name = name
    return folder


def occupant(folder: Path) -> Path | None:
    """A file that saving a model into ``folder`` would replace."""
    return next((folder / file for file in FILES if os.path.lexists(folder / file)), None)


def contents(pipeline: Engine, name: str, *, half: bool = False) -> dict[str, bytes]:
    """The bytes of each file, ending with the one that makes a folder a model."""
    weights = _weights(pipeline, half)
    config = Config.model_validate(
        {
            "format": FORMAT,
            "drumvae": __version__,
            "name": name,
            **described(pipeline),
            "recipe": asdict(pipeline.recipe),
            "about": pipeline.about,
            "history": pipeline.history,
        }
    )
    return {
        WEIGHTS: weights,
        CARD: card.write(config, pipeline).encode(errors="replace"),
        CONFIG: f"{json.dumps(config.model_dump(), indent=2)}\n".encode(),
    }


def described(pipeline: Engine) -> dict[str, Any]:
    """Each part's registered name and arguments, or an error if it could not be built again."""
    parts = {}
    for kind, part in pipeline.parts.items():
        name = REGISTRIES[kind].name_of(part)
        try:
            arguments = json.loads(json.dumps(part.arguments, allow_nan=False))
        except (TypeError, ValueError) as error:
            raise PartError(
                f"The {kind} {name!r} cannot be saved: its arguments must be JSON values ({error})."
            ) from error
        parts[kind] = {"name": name, "arguments": arguments}
    return parts


def _weights(pipeline: Engine, half: bool) -> bytes:
    latents = pipeline.latents
    rows = list(zip(latents.labels, latents.tags, strict=True))
    kinds = {kind: index for index, kind in enumerate(dict.fromkeys(rows))}
    groups = {kind: part.state_dict() for kind, part in pipeline.parts.items()}
    groups["latents"] = {
        "values": latents.values,
        "kinds": torch.tensor([kinds[row] for row in rows], dtype=torch.int32),
        "instruments": latents.instruments.int(),
        "measures": latents.measures,
    }
    if half:
        for name, weight in pipeline.model.named_parameters():
            groups["model"][name] = weight.half()
            if not groups["model"][name].isfinite().all():
                raise ModelError(f"The weight {name} is too large for half precision.")
    return tensors.pack(groups, list(kinds))
