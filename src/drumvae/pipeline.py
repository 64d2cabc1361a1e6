"""`DrumVAE`, the object that users hold. Each verb is a few lines that call down."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import torch

from drumvae import editing, presets
from drumvae.arguments import whole
from drumvae.conditions import Label
from drumvae.engine import REGISTRIES, Engine, Source
from drumvae.files import StrPath
from drumvae.inverters import Inverter
from drumvae.samplers import Sampler
from drumvae.sound import Sound, Sounds
from drumvae.storage import DEFAULT, loading, saving

if TYPE_CHECKING:
    from drumvae.kits import Kit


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
        parts = (
            registry.create(getattr(preset, kind), preset.arguments.get(kind))
            for kind, registry in REGISTRIES.items()
        )
        vae = cls(*parts)
        vae.recipe, vae.about = preset.recipe, {"preset": name}
        return vae

    @classmethod
    def from_pretrained(
        cls,
        name: StrPath = DEFAULT,
        *,
        inverter: str | Inverter | None = None,
        sampler: str | Sampler | None = None,
        device: str | torch.device = "cpu",
        revision: str | None = None,
        token: str | None = None,
        frontend: None = None,
        model: None = None,
    ) -> "DrumVAE":
        """Load a trained pipeline. No code from the model is run.

        Parameters
        ----------
        name
            A bundled name, else a folder, else "owner/repo" on the Hugging Face Hub. A ``Path`` is
            always a folder.
        inverter, sampler
            Parts to use in place of the saved ones.
        device
            "cpu", "cuda", "mps" or "auto".
        revision, token
            For the Hub: a branch, tag or commit, and an access token.
        frontend, model
            Refused, since swapping either would void what was learnt.
        """
        vae = loading.load(cls, name, revision=revision, token=token)
        swaps = {"frontend": frontend, "model": model, "inverter": inverter, "sampler": sampler}
        for kind, part in swaps.items():
            if part is not None:
                setattr(vae, kind, part)
        return vae.to(device)

    def fit(
        self,
        folder: StrPath,
        *,
        output: StrPath | None = None,
        labels: StrPath | None = None,
        seed: int = 0,
        device: str | torch.device = "auto",
        progress: bool = True,
        **settings: Any,
    ) -> "DrumVAE":
        """Train on a folder of one-shots, or fine-tune if already trained. Returns the pipeline.

        The best epoch is kept. If training is interrupted or diverges, the best so far is in
        ``output``, or without one, in the pipeline.

        Parameters
        ----------
        folder
            Searched as `drumvae.data.scan` does.
        output
            A folder to keep the model and a checkpoint in. The same call resumes from it.
        labels
            A CSV file of paths and classes, to override the classes read from the paths.
        seed
            On one machine's CPU, the same seed gives the same model.
        device
            Where to train. The pipeline itself stays where it is.
        progress
            Show progress on stderr.
        **settings
            Fields of the `drumvae.presets.Recipe` to change, such as ``epochs=50``.
        """
        from drumvae import training

        training.fit(
            self,
            folder,
            output=output,
            labels=labels,
            seed=seed,
            device=device,
            progress=progress,
            settings=settings,
        )
        return self

    def save_pretrained(
        self, folder: StrPath, *, half: bool = False, overwrite: bool = False
    ) -> Path:
        """Write the configuration, the weights and a model card into ``folder``, and return it.

        Parameters
        ----------
        half
            Store the model's weights in 16 bits: half the size, and not quite the same sounds.
        overwrite
            Replace a model that is already there, instead of refusing.
        """
        return saving.save(self, folder, half=half, overwrite=overwrite)

    def push_to_hub(self, repo_id: str, *, private: bool = False, token: str | None = None) -> str:
        """Publish as "owner/repo" on the Hugging Face Hub, and return the repository's address.

        Parameters
        ----------
        private
            Make a new repository private. One that exists stays as it is.
        token
            An access token, by default ``HF_TOKEN`` or the one from ``hf auth login``.
        """
        from drumvae.storage import hub

        return hub.upload(saving.contents(self, repo_id), repo_id, private=private, token=token)

    def sample(
        self,
        label: Label = None,
        *,
        n: int | None = None,
        seed: int | None = None,
        tags: str | Iterable[str] = (),
        temperature: float = 1.0,
        pitch: float | str | None = None,
        decay_s: float | None = None,
        brightness: float | None = None,
        punch: float | None = None,
        width: float = 0.0,
        sampler: str | Sampler | None = None,
    ) -> Any:
        """Make one new `Sound`, or with ``n``, that many `Sounds`.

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
        pitch
            Of the body, in Hz or as a note such as "A1" (55 Hz).
        decay_s
            The time to fall by 40 dB.
        brightness
            The spectral centroid, from 0 for the darkest of the class to 1 for the brightest.
        punch
            The first 20 ms against the body, from 0 to 1 within the class.
        width
            From 0, which is mono, to 1. The mean of the two channels is the mono sound.
        sampler
            A sampler to use in place of the pipeline's own.

        Raises
        ------
        ArgumentError
            If a value is out of range or a control cannot be met, such as a hi-hat's pitch.

        Examples
        --------
        >>> vae.sample("kick", pitch="A1", decay_s=0.4).save("kick.wav")
        >>> vae.sample("hihat", n=16, tags="open", width=0.5).save("hats")
        """
        sounds = self.stream(
            label,
            n=1 if n is None else n,
            seed=seed,
            tags=tags,
            temperature=temperature,
            pitch=pitch,
            decay_s=decay_s,
            brightness=brightness,
            punch=punch,
            width=width,
            sampler=sampler,
        )
        return next(sounds) if n is None else Sounds(sounds)

    def stream(self, label: Label = None, *, n: int, **options: Any) -> Iterator[Sound]:
        """The sounds of `sample` one after another, for more than fit in memory."""
        return editing.sample(self, range(whole("n", n, 1)), label=label, **options)

    def vary(
        self,
        sound: Source,
        *,
        amount: float = 0.3,
        n: int | None = None,
        seed: int | None = None,
        keep_attack: bool = False,
        label: str | None = None,
        pitch: float | str | None = None,
        decay_s: float | None = None,
        brightness: float | None = None,
        punch: float | None = None,
    ) -> Any:
        """A variation of a `Sound` or a file, or with ``n``, that many.

        It keeps the recording's detail, pitch, peak level, channels, rate and length.

        Parameters
        ----------
        amount
            From 0, which changes nothing but the controls, to 1. About 0.1 suits round robins.
        seed
            The same seed gives the same variations, whatever ``n`` is.
        keep_attack
            Vary only what follows the first 20 ms.
        label
            The sound's class, if neither its label nor its file's name tells and the model's
            guess is wrong.
        pitch, decay_s, brightness, punch
            As in `sample`. A longer decay or a lower pitch can make the sound longer.

        Examples
        --------
        >>> vae.vary("my_snare.wav", n=8).save("snares")
        >>> vae.vary("my_kick.wav", amount=0, pitch="G1").save("in_g.wav")
        """
        sounds = editing.vary(
            self,
            range(1 if n is None else whole("n", n, 1)),
            sound,
            amount=amount,
            seed=seed,
            keep_attack=keep_attack,
            label=label,
            pitch=pitch,
            decay_s=decay_s,
            brightness=brightness,
            punch=punch,
        )
        return next(sounds) if n is None else Sounds(sounds)

    def morph(
        self, first: Source, last: Source, *, steps: int = 8, seed: int | None = None
    ) -> Sounds:
        """``steps`` sounds that lead from one `Sound` or file to another, both included.

        Pitch, decay, spectrum and loudness move evenly. Between the ends, the sounds have the
        higher of the two rates and the more channels. ``seed`` is only recorded: a morph leaves
        nothing to chance.

        Examples
        --------
        >>> vae.morph("a.wav", "b.wav", steps=8).save("between")
        """
        indices = range(whole("steps", steps, 2))
        return Sounds(editing.morph(self, indices, first, last, steps=steps, seed=seed))

    def remake(self, sound: Source, *sources: Source) -> Sound:
        """Make a file of `sample`, `vary` or `morph` again, from its metadata alone.

        The pipeline must have the weights that made it. ``sources`` are the sound that was varied
        or the two that were morphed.
        """
        return editing.remake(self, sound, sources)

    def kit(
        self,
        *,
        seed: int | None = None,
        tags: str | Iterable[str] = (),
        round_robins: int = 1,
        layers: int = 1,
    ) -> "Kit":
        """A whole `drumvae.kits.Kit` that hangs together, with a pad for each class.

        Parameters
        ----------
        seed
            The same seed gives the same drums, whatever the layers and round robins.
        tags
            Its character, "acoustic" or "electronic". By default the seed chooses.
        round_robins
            Up to 8 slightly different hits that take turns.
        layers
            Up to 8 velocity layers, the softer ones quieter and darker.
        """
        from drumvae import kits

        return kits.build(self, seed=seed, tags=tags, round_robins=round_robins, layers=layers)

    def reconstruct(self, sounds: Source | Iterable[Source], *, seed: int | None = None) -> Any:
        """`encode`, then `decode`: a `Sound`, or `Sounds` for a list."""
        return self.decode(self.encode(sounds), seed=seed)
