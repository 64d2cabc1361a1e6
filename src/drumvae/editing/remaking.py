"""Making a sound again from what its file says."""

import copy
import inspect
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import Any

from drumvae import inverters, samplers
from drumvae.arguments import whole
from drumvae.editing import records
from drumvae.editing.morphing import morph
from drumvae.editing.sampling import sample
from drumvae.editing.varying import vary
from drumvae.engine import Engine, Source, as_sound
from drumvae.errors import ArgumentError, ModelError, PartError
from drumvae.sound import Sound

_VERBS: dict[str, Callable[..., Iterator[Sound]]] = {"sample": sample, "vary": vary, "morph": morph}


def remake(pipeline: Engine, made: Source, sources: Sequence[Source]) -> Sound:
    """Do again what a sound's ``info`` records, as `drumvae.DrumVAE.remake` does."""
    info = as_sound(made).info
    match info:
        case {"verb": str(name), "settings": dict(settings), "seed": int(seed), "index": index} if (
            name in _VERBS
        ):
            verb, index = _VERBS[name], whole("index", index, 0)
        case _:
            raise ArgumentError(f"{made} has no record of having come from sample, vary or morph.")
    originals = [as_sound(source) for source in sources]
    if [records.digest(sound) for sound in originals] != info.get("sources", []):
        wanted = {
            "sample": "no other sound",
            "vary": "its source",
            "morph": "its two ends, in order",
        }
        raise ArgumentError(f"{made} was not made from the sounds given. Give {wanted[name]}.")

    pipeline = copy.copy(pipeline)
    for kind, create in (("inverter", inverters.create), ("sampler", samplers.create)):
        if info.get(kind) != records.named(getattr(pipeline, kind)):
            part = _part(create, info.get(kind))
            with suppress(PartError):  # it is another model's, as the hash will say
                setattr(pipeline, kind, part)
    if pipeline.fingerprint != info.get("hash"):
        raise ModelError(
            f"{made} was made by the model {info.get('model')!r} with hash {info.get('hash')}, "
            f"and this one's is {pipeline.fingerprint}. Load that model."
        )
    if "sampler" in settings:
        settings = settings | {"sampler": _part(samplers.create, settings["sampler"])}
    try:
        call = inspect.signature(verb).bind(
            pipeline, range(index, index + 1), *originals, seed=seed, **settings
        )
    except TypeError as error:
        raise ArgumentError(f"{made} has settings that this version lacks: {error}.") from error
    return next(verb(*call.args, **call.kwargs))


def _part(create: Callable[..., Any], record: Any) -> Any:
    match record:
        case {"name": str(name), "arguments": dict(arguments)}:
            return create(name, arguments)
    raise ArgumentError(f"The sound's record of a part is damaged: {record!r}.")
