"""`DrumVAE`, the object that users hold. Each verb is a few lines that call down."""

from collections.abc import Iterable, Iterator

from typing import Any, overload

import torch

from drumvae import frontends, inverters, models, presets, samplers, seeds
from drumvae.conditions import Label, Request
from drumvae.engine import Engine, Source
from drumvae.samplers import Sampler
from drumvae.sound import Sound, Sounds


class DrumVAE(Engine):
    """A pipeline of four parts that makes drum sounds.

    Parameters
    ----------
    frontend, model, inverter, sampler
        Each a registered name or an instance. Parts that do not fit together are refused.

    Examples
    --------
    >>> DrumVAE.from_pretrained().sample("snare").save("snare.wav")
    """

    @classmethod
    def from_preset(cls, name: str = "studio") -> "DrumVAE":
        """An untrained pipeline with the parts of a preset, such as "studio" or "29k"."""
        preset = presets.preset(name)
        vae = cls(
            frontends.create(preset.frontend, preset.arguments.get("frontend")),
            models.create(preset.model, preset.arguments.get("model")),
            inverters.create(preset.inverter, preset.arguments.get("inverter")),
            samplers.create(preset.sampler, preset.arguments.get("sampler")),
        )
        vae.recipe = preset.recipe
        return vae

    @overload
    def sample(self, label: Label = None, *, n: None = None, **options: Any) -> Sound: ...
    @overload
    def sample(self, label: Label = None, *, n: int, **options: Any) -> Sounds: ...
    def sample(self, label: Label = None, *, n: int | None = None, **options: Any) -> Any:
        """One new `Sound`, or with ``n``, that many `Sounds`. The options are `stream`'s."""
        sounds = Sounds(self.stream(label, n=1 if n is None else n, **options))
        return sounds[0] if n is None else sounds

    def stream(
        self,
        label: Label = None,
        *,
        n: int,
        seed: int | None = None,
        tags: str | Iterable[str] = (),
        temperature: float = 1.0,
        sampler: str | Sampler | None = None,
    ) -> Iterator[Sound]:
        """Make ``n`` new sounds one after another, without keeping them.

        Parameters
        ----------
        label
            A class such as "snare", a blend such as ``{"snare": 0.7, "clap": 0.3}``, or None for
            any drum.
        seed
            The same seed gives the same sounds, whatever ``n`` is.
        tags
            Such as "open", "closed", "acoustic" or "electronic".
        temperature
            Below 1 for more typical sounds, above 1 for stranger ones.
        sampler
            A sampler to use in place of the pipeline's own.
        """
        drawer = self.sampler if sampler is None else self.fitted_sampler(sampler)
        by_class = "classes" in drawer.supports
        request = Request(self.latents, label, tags, temperature, by_class=by_class)
        n, seed = seeds.whole("n", n, 1), seeds.choose(seed)
        for start in range(0, n, self.block):
            indices = range(start, min(start + self.block, n))
            conditions = [request.condition(seeds.derive(seed, i, seeds.CLASS)) for i in indices]
            latents = torch.cat(
                [
                    drawer.sample(condition, [seeds.derive(seed, i, seeds.LATENT)])
                    for i, condition in zip(indices, conditions, strict=True)
                ]
            )
            audio = self.render(
                self.features(latents), [seeds.derive(seed, i, seeds.AUDIO) for i in indices]
            )
            for i, condition, one in zip(indices, conditions, audio, strict=True):
                name = max(condition.classes, key=condition.classes.__getitem__, default=None)
                info = self.provenance(seed, i, label=label, tags=request.tags)
                yield Sound(one, self.sample_rate, label=name, info=info)

    def reconstruct(self, sounds: Source | Iterable[Source], *, seed: int | None = None) -> Any:
        """`encode`, then `decode`: a `Sound`, or `Sounds` for a list."""
        return self.decode(self.encode(sounds), seed=seed)
