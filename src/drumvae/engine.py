"""Four parts that fit together, and the path of a sound through them."""

import hashlib
import json
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import torch
from torch import Tensor

from drumvae import blocks, frontends, inverters, models, samplers, seeds, shaping, threads
from drumvae.devices import choose_device
from drumvae.errors import ArgumentError, ModelError, PartError
from drumvae.frontends import Frontend
from drumvae.inverters import Inverter
from drumvae.latents import Latents
from drumvae.models import Model
from drumvae.parts import Part
from drumvae.presets import Recipe
from drumvae.registry import KINDS
from drumvae.samplers import Sampler
from drumvae.sound import Sound, Sounds

if TYPE_CHECKING:
    from typing_extensions import Self

Source = Sound | str | os.PathLike[str]

UNTITLED = "untitled"
REGISTRIES = dict(zip(KINDS, (frontends, models, inverters, samplers), strict=True))
CPU_BLOCK, ACCELERATOR_BLOCK = 16, 256


class Engine:
    """What `drumvae.DrumVAE` is without its verbs; training, editing and storage work on it.

    Parameters
    ----------
    frontend, model, inverter, sampler
        Each a registered name or an instance.

    Attributes
    ----------
    name : str
        What generated files call the model. Never a local path.
    history : list of dict
        The losses of each epoch.
    about : dict
        What the model card says of the data and the training.
    recipe : Recipe
        How `fit` trains it.
    """

    def __init__(
        self,
        frontend: str | Frontend = "log-mel",
        model: str | Model = "cvae",
        inverter: str | Inverter = "griffin-lim",
        sampler: str | Sampler = "class",
    ) -> None:
        self._frontend = frontends.create(frontend)
        self._model = models.create(model)
        self._latents: Latents | None = None
        self.inverter = inverter
        self.sampler = sampler
        self.name = UNTITLED
        self.history: list[dict[str, float]] = []
        self.about: dict[str, Any] = {}
        self.recipe = Recipe()
        self._model.bind(self._frontend.shape)

    @property
    def frontend(self) -> Frontend:
        """The frontend. It cannot be swapped, since the model learns its features."""
        return self._frontend

    @frontend.setter
    def frontend(self, part: object) -> None:
        raise _fixed("frontend")

    @property
    def model(self) -> Model:
        """The autoencoder. It cannot be swapped, since the sampler learns its latents."""
        return self._model

    @model.setter
    def model(self, part: object) -> None:
        raise _fixed("model")

    @property
    def inverter(self) -> Inverter:
        """The inverter. Assign a name or an instance to swap it."""
        return self._inverter

    @inverter.setter
    def inverter(self, part: str | Inverter) -> None:
        inverter = inverters.create(part)
        inverter.bind(self.frontend)
        self._inverter = inverter.to(self.device).eval()
        self.__dict__.pop("fingerprint", None)

    @property
    def sampler(self) -> Sampler:
        """The sampler. Assign a name or an instance to swap it; it is fitted at once."""
        return self._sampler

    @sampler.setter
    def sampler(self, part: str | Sampler) -> None:
        self._sampler = self.fitted_sampler(part) if self.trained else samplers.create(part)
        self.__dict__.pop("fingerprint", None)

    @property
    def trained(self) -> bool:
        """Whether the pipeline has been fitted or loaded."""
        return self._latents is not None

    @property
    def latents(self) -> Latents:
        """The training sounds' latents, classes, tags and measures."""
        self._require_trained()
        assert self._latents is not None
        return self._latents

    @property
    def classes(self) -> tuple[str, ...]:
        """The classes that it can sample, sorted."""
        return self.latents.classes if self.trained else ()

    @property
    def sample_rate(self) -> int:
        """The rate of generated sounds, in Hz."""
        return self.frontend.sample_rate

    @property
    def device(self) -> torch.device:
        """Where the frontend, model and inverter run."""
        return self.frontend.mean.device

    @property
    def parts(self) -> dict[str, Part]:
        """The four parts by kind."""
        return {kind: getattr(self, kind) for kind in KINDS}

    @cached_property
    def fingerprint(self) -> str:
        """A short hash of everything that decides which sound a seed gives."""
        digest = hashlib.sha256(self.latents.values.numpy().tobytes())
        for part in self.parts.values():
            digest.update(json.dumps([type(part).__name__, part.arguments], default=repr).encode())
            for tensor in part.state_dict().values():
                digest.update(tensor.cpu().contiguous().numpy().data)
        return digest.hexdigest()[:16]

    def __repr__(self) -> str:
        parts = ", ".join(type(part).__name__ for part in self.parts.values())
        state = ", ".join(self.classes) or ("no classes" if self.trained else "not trained")
        return f"<{type(self).__name__} {self.name} ({parts}): {state}>"

    def to(self, device: str | torch.device) -> "Self":
        """Move to "cpu", "cuda", "mps" or the best one present, "auto". Returns the pipeline."""
        device = choose_device(device)
        for part in (self.frontend, self.model, self.inverter):
            part.to(device)
        return self

    def adopt(self, latents: Latents, sampler_state: Mapping[str, Tensor] | None = None) -> None:
        """Become trained: take the model's ``latents``, and fit or restore the sampler."""
        self.sampler.bind(latents)
        if sampler_state is None:
            self.sampler.fit()
        else:
            self.sampler.restore(sampler_state)
        self._latents = latents
        self.model.eval()
        self.__dict__.pop("fingerprint", None)

    def fitted_sampler(self, part: str | Sampler) -> Sampler:
        """Another sampler, fitted to this pipeline's latents."""
        sampler = samplers.create(part)
        sampler.bind(self.latents)
        sampler.fit()
        return sampler

    def analyze(self, sounds: Source | Iterable[Source]) -> Tensor:
        """The features of a sound or a path [rows, cells], or of a list [sounds, rows, cells]."""
        if isinstance(sounds, Sound | str | os.PathLike):
            return self.analyze([sounds])[0]
        if not isinstance(sounds, Iterable):
            raise ArgumentError(f"Give a path, a Sound or a list of them, not {sounds!r}.")
        windows = [self.frontend.window_of(self._prepared(sound)) for sound in sounds]
        if not windows:
            raise ArgumentError("The list of sounds is empty.")
        return self._strided(self.frontend, torch.stack(windows))

    def encode(self, sounds: Source | Iterable[Source]) -> Tensor:
        """The latent of a sound or a path [latent_size], or of a list [sounds, latent_size]."""
        self._require_trained()
        features = self.analyze(sounds)
        latents = self._strided(self.model.encode, features.reshape(-1, *self.frontend.shape))
        return latents if features.ndim == 3 else latents[0]

    def features(self, latents: Tensor, *, first: int = 0) -> Tensor:
        """Decode latents [sounds, latent_size] as far as features [sounds, rows, cells].

        They stay on the device. ``first`` is the first sound's number among those of its seed.
        """
        self._require_trained()
        with torch.no_grad(), threads.single():
            return blocks.apply(self.model.decode, latents.to(self.device), first, self.block)

    def decode(self, latents: Any, *, seed: int | None = None) -> Any:
        """A `Sound` from a latent [latent_size], or `Sounds` from several."""
        latents = _checked("latents", latents, (self.model.latent_size,))
        features = self.features(latents.reshape(-1, self.model.latent_size))
        return self.synthesize(features if latents.ndim == 2 else features[0], seed=seed)

    def synthesize(self, features: Any, *, seed: int | None = None) -> Any:
        """A `Sound` from features [rows, cells], or `Sounds` from several, with no model."""
        features = _checked("features", features, self.frontend.shape)
        batch, seed = features.reshape(-1, *self.frontend.shape), seeds.choose(seed)
        own = [seeds.derive(seed, index, seeds.AUDIO) for index in range(len(batch))]
        sounds = Sounds(
            Sound(audio, self.sample_rate, info=self.provenance(seed, index))
            for index, audio in enumerate(self.render(batch, own))
        )
        return sounds if features.ndim == 3 else sounds[0]

    def render(self, features: Tensor, audio_seeds: Sequence[int]) -> Iterator[np.ndarray]:
        """Finished audio for features [sounds, rows, cells], each from its own seed."""
        for start in range(0, len(features), self._stride):
            part = slice(start, start + self._stride)
            with torch.inference_mode(), threads.single():
                audio = self.inverter.invert(features[part].to(self.device), audio_seeds[part])
            for one in audio.cpu().numpy():
                yield shaping.finish(one, self.sample_rate)

    def provenance(self, seed: int, index: int, **settings: Any) -> dict[str, Any]:
        """The ``info`` of a generated sound: what it takes to make it again."""
        model = {"model": self.name, "hash": self.fingerprint} if self.trained else {}
        return {**model, "seed": seed, "index": index, "settings": settings}

    @property
    def block(self) -> int:
        """The most sounds that are decoded at once."""
        return CPU_BLOCK if self.device.type == "cpu" else ACCELERATOR_BLOCK

    @property
    def _stride(self) -> int:
        """How many sounds go through the other steps at once. On a CPU, one stays in the cache."""
        return 1 if self.device.type == "cpu" else ACCELERATOR_BLOCK

    def _strided(self, step: Callable[[Tensor], Tensor], batch: Tensor) -> Tensor:
        with torch.no_grad(), threads.single():
            return torch.cat([step(one.to(self.device)).cpu() for one in batch.split(self._stride)])

    def _prepared(self, sound: Source) -> np.ndarray:
        return shaping.prepare(as_sound(sound), self.sample_rate)

    def _require_trained(self) -> None:
        if not self.trained:
            raise ModelError(
                "This pipeline is not trained. Call fit(folder), or use DrumVAE.from_pretrained()."
            )


def as_sound(source: Source) -> Sound:
    """A sound itself, or the one in a file."""
    if not isinstance(source, Sound | str | os.PathLike):
        raise ArgumentError(
            f"Give a path or a Sound, not a {type(source).__name__}. "
            "Wrap an array as Sound(array, sample_rate)."
        )
    return source if isinstance(source, Sound) else Sound.load(source)


def _checked(name: str, values: Any, shape: tuple[int, ...]) -> Tensor:
    """Finite numbers of ``shape``, or a batch of them, as a tensor."""
    wanted = f"{name} must be finite numbers of shape {list(shape)}, or a batch of those"
    try:
        rows = isinstance(values, list | tuple) and values and isinstance(values[0], Tensor)
        tensor = (torch.stack(values) if rows else torch.as_tensor(values)).detach().float()
    except (TypeError, ValueError, RuntimeError) as error:
        raise ArgumentError(f"{wanted}: {error}") from error
    if shape not in (tensor.shape, tensor.shape[1:]) or not tensor.numel():
        raise ArgumentError(f"{wanted}, not of shape {list(tensor.shape)}.")
    if not tensor.isfinite().all():
        raise ArgumentError(f"{wanted}, but some are NaN or infinite.")
    return tensor


def _fixed(kind: str) -> PartError:
    return PartError(
        f"Swapping the {kind} would void what the pipeline has learnt. "
        f"Build a new one, DrumVAE({kind}=...), and fit it."
    )
