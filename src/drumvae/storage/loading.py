"""From a name to a working pipeline, without trusting the files."""

import math
import os
import re
from collections.abc import Callable, Sequence
from difflib import get_close_matches
from pathlib import Path
from typing import Any, TypeVar

from torch import Tensor
from torch.overrides import TorchFunctionMode

from drumvae import frontends, inverters, measures, models, samplers
from drumvae.engine import Engine
from drumvae.errors import ArgumentError, ModelError, PartError
from drumvae.files import StrPath
from drumvae.latents import Latents
from drumvae.storage import BUNDLED_FOLDER, CONFIG, FILES, WEIGHTS, bundled, config, tensors

E = TypeVar("E", bound=Engine)

HUB_ID = re.compile(r"\w[\w.-]*/\w[\w.-]*", re.ASCII)
MAX_SAMPLES = 2**22
SPARE_VALUES = 2**26  # for windows, filters and the like, which are not saved


def load(
    cls: type[E], name: StrPath, *, revision: str | None = None, token: str | None = None
) -> E:
    """Load a bundled model, else a folder, else a Hub repository. A ``Path`` is always a folder."""
    folder, known_as = locate(name, revision=revision, token=token)
    saved = config.read(folder / CONFIG)
    groups, kinds = tensors.read(folder / WEIGHTS)
    try:
        pipeline = _build(cls, saved, groups, kinds)
    except (PartError, RuntimeError, LookupError, TypeError, ValueError) as error:
        raise ModelError(f"Cannot load the model {name}: {error}") from error
    pipeline.name = known_as or saved.name
    pipeline.recipe, pipeline.history = saved.recipe, saved.history
    pipeline.about = saved.about.model_dump()
    return pipeline


def checked_files(name: StrPath) -> dict[str, bytes]:
    """A model's files as they are, once it is seen to load."""
    folder = locate(name)[0]
    load(Engine, folder)
    return {file: (folder / file).read_bytes() for file in FILES if (folder / file).is_file()}


def locate(
    name: StrPath, *, revision: str | None = None, token: str | None = None
) -> tuple[Path, str | None]:
    """A model's folder, and the name by which anyone can load it if it has one."""
    if not isinstance(name, str | os.PathLike):
        raise ArgumentError(f"Give a model's name, folder or Hub id, not {name!r}.")
    if isinstance(name, str) and name in bundled():
        return BUNDLED_FOLDER / name, name
    if os.path.isdir(folder := os.path.expanduser(name)):  # noqa: PTH111, PTH112 (never raise)
        return Path(folder), None
    if os.path.lexists(folder):
        raise ModelError(f"{name} is a file. Give the folder that holds the model's {CONFIG}.")
    if isinstance(name, str) and HUB_ID.fullmatch(name):
        from drumvae.storage import hub

        return hub.download(name, revision=revision, token=token), name
    close = get_close_matches(str(name), bundled(), n=1)
    hint = f" Did you mean {close[0]!r}?" if close else ""
    raise ModelError(
        f"There is no model {str(name)!r}.{hint} Give a model's folder, owner/repo on the "
        f"Hugging Face Hub, or a bundled name: {', '.join(bundled())}."
    )


def _build(cls: type[E], saved: config.Config, groups: tensors.Groups, kinds: Any) -> E:
    stored = [tensor for group in groups.values() for tensor in group.values()]
    with _Allowance(SPARE_VALUES + 2 * sum(tensor.numel() for tensor in stored)):
        frontend = frontends.create(saved.frontend.name, saved.frontend.arguments)
        if frontend.length > MAX_SAMPLES:
            raise ValueError(f"its sounds would be longer than {MAX_SAMPLES} samples.")
        pipeline = cls(
            frontend,
            models.create(saved.model.name, saved.model.arguments),
            inverters.create(saved.inverter.name, saved.inverter.arguments),
            samplers.create(saved.sampler.name, saved.sampler.arguments),
        )
    for kind in ("frontend", "model", "inverter"):
        pipeline.parts[kind].restore(groups[kind])
    weights = [*pipeline.model.parameters(), pipeline.frontend.mean, pipeline.frontend.std]
    if not all(weight.sum().isfinite() for weight in weights):
        raise ValueError("some of its weights are NaN or infinite.")
    pipeline.adopt(
        _latents(groups["latents"], kinds, pipeline.model.latent_size), groups["sampler"]
    )
    return pipeline


def _latents(columns: dict[str, Tensor], kinds: Any, latent_size: int) -> Latents:
    rows = len(columns["kinds"])
    shapes = {
        "values": (rows, latent_size),
        "kinds": (rows,),
        "instruments": (rows,),
        "measures": (rows, len(measures.NAMES)),
    }
    kinds = [(label, tuple(tags)) for label, tags in kinds]
    if not (
        rows
        and {name: column.shape for name, column in columns.items()} == shapes
        and columns["values"].isfinite().all()
        and all(isinstance(label, str | None) for label, _ in kinds)
        and all(isinstance(tag, str) for _, tags in kinds for tag in tags)
    ):
        raise ValueError("its latents are damaged, or belong to another model.")
    labels, tags = zip(*(kinds[kind] for kind in columns["kinds"].tolist()), strict=True)
    values, measured = columns["values"].float(), columns["measures"].float()
    return Latents(values, labels, tags, columns["instruments"].long(), measured)


class _Allowance(TorchFunctionMode):
    """Stops parts from making more tensor values than a model's files can account for."""

    FACTORIES = frozenset({"empty", "zeros", "ones", "rand", "randn", "new_empty", "new_zeros"})

    def __init__(self, values: int) -> None:
        super().__init__()
        self.left = values

    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: Sequence[Any] = (), kwargs: Any = None
    ) -> Any:
        if func.__name__ in self.FACTORIES:
            sizes = [arg for arg in args if not isinstance(arg, Tensor)]
            self.left -= math.prod(sizes[0] if sizes and isinstance(sizes[0], Sequence) else sizes)
            if self.left < 0:
                raise ValueError("its configuration asks for far more memory than its weights.")
        return func(*args, **(kwargs or {}))
