"""What a sound's ``info`` says of how it was made."""

import hashlib
import json
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from drumvae import inverters, samplers
from drumvae.engine import Engine
from drumvae.errors import PartError
from drumvae.inverters import Inverter
from drumvae.samplers import Sampler
from drumvae.sound import Sound


class Record:
    """All that one call's sounds share: the pipeline, the verb, its sources, seed and settings."""

    def __init__(
        self,
        pipeline: Engine,
        verb: str,
        seed: int,
        settings: dict[str, Any],
        sources: Sequence[Sound] = (),
    ) -> None:
        info = pipeline.provenance(seed, 0, **settings)
        info |= {
            "verb": verb,
            "inverter": named(pipeline.inverter),
            "sampler": named(pipeline.sampler),
        }
        if sources:
            info["sources"] = [digest(sound) for sound in sources]
        self._json = json.dumps(info)

    def info(self, index: int) -> dict[str, Any]:
        """The ``info`` of one of the sounds, just as its file will give it back."""
        return {**json.loads(self._json), "index": index}


def digest(sound: Sound) -> str:
    """A short hash of a sound's samples and rate."""
    layout = f"{sound.sample_rate} {sound.audio.shape}".encode()
    hashed = hashlib.sha256(layout)
    hashed.update(sound.audio.data)
    return hashed.hexdigest()[:16]


@lru_cache(16)  # finding a name reads the installed packages' entry points
def named(part: Inverter | Sampler) -> dict[str, Any]:
    """A part's registered name and its arguments, or only its class's name if it has no such."""
    try:
        name = inverters.name_of(part) if isinstance(part, Inverter) else samplers.name_of(part)
        return {"name": name, "arguments": json.loads(json.dumps(part.arguments))}
    except (PartError, TypeError):
        return {"name": type(part).__name__, "arguments": {}}
