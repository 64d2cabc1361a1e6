"""From a folder of sounds to a trained pipeline."""

import copy
import hashlib
import json
import math
import sys
import time
from collections.abc import Mapping
from contextlib import nullcontext
from dataclasses import asdict, dataclass, replace
from typing import Any

import torch
from tqdm.auto import tqdm

from drumvae import data
from drumvae.arguments import whole
from drumvae.engine import UNTITLED, Engine
from drumvae.errors import TrainingError
from drumvae.files import StrPath
from drumvae.storage import config, saving
from drumvae.training import credits, fine_tuning, reading
from drumvae.training.cluster import joined
from drumvae.training.examples import Examples
from drumvae.training.output import Output
from drumvae.training.trainer import Trainer

NORMALISATION_VALUES = 2**25  # a larger library is normalised by an even sample of its sounds
PUBLISH_EVERY_S = 60.0


def fit(
    pipeline: Engine,
    folder: StrPath,
    *,
    settings: Mapping[str, Any],
    output: StrPath | None = None,
    labels: StrPath | None = None,
    seed: int = 0,
    device: str | torch.device = "auto",
    progress: bool = True,
    half: bool = False,
    command: str | None = None,
) -> Output | None:
    """Train ``pipeline`` in place, as `drumvae.DrumVAE.fit` describes.

    The card records ``command``. Returns the output, in the one process that wrote it.
    """
    recipe, seed = fine_tuning.recipe_for(pipeline).changed(settings), whole("seed", seed, 0)
    if output is not None:
        saving.described(pipeline)  # a part that cannot be saved should not cost a training run
    with joined(device) as cluster:
        progress = progress and cluster.leads
        say = _say if progress else lambda text: None
        saved = Output(output, half=half) if output is not None else None
        library = data.scan(folder, labels=labels, progress=progress)
        train, validation = reading.examples(
            library,
            pipeline.frontend,
            recipe,
            without=saved.previews if saved else None,
            cluster=cluster,
            progress=progress,
            say=say,
        )
        if not pipeline.trained:
            _normalize(pipeline, train)
        trainer = Trainer(pipeline, train, validation or train, recipe, seed=seed, cluster=cluster)
        about = _about(pipeline, credits.read(library.folder, say), trainer, command)
        run = _Run(pipeline, trainer, about, saved if cluster.leads else None)
        verb = f"Fine-tuning {pipeline.name}" if pipeline.trained else "Training"
        say(f"{verb} on {reading.listed(train.entries)}, on {cluster.device}.")
        run.go(progress, say)
    return run.output


@dataclass
class _Run:
    """Epochs, checkpoints and the models saved on the way."""

    pipeline: Engine
    trainer: Trainer
    about: dict[str, Any]
    output: Output | None

    def go(self, progress: bool, say: reading.Say) -> None:
        trainer, identity = self.trainer, self._identity()
        if trainer.cluster.from_leader(identity) != identity:
            raise TrainingError("The processes were given different files or settings.")
        with self.output.claimed(identity) if self.output else nullcontext() as checkpoint:
            if checkpoint := trainer.cluster.from_leader(checkpoint):
                trainer.restore(*checkpoint)
                say(f"Resuming after epoch {len(trainer.history)}.")
            try:
                self._epochs(identity, progress)
            except (KeyboardInterrupt, TrainingError) as stop:
                if trainer.history and self.output:
                    # The caller's pipeline stays as it was, so that the same call resumes.
                    self.output.publish(self._best(self._twin()))
                    advice = " Run it again to resume." * isinstance(stop, KeyboardInterrupt)
                    say(f"The best model so far is in {self.output.folder}.{advice}")
                elif trainer.history:
                    self._best(self.pipeline)
                raise
            self._best(self.pipeline)
            if self.output:
                self.output.publish(self.pipeline)
        best = min(trainer.history, key=lambda epoch: epoch["validation"])
        early = ", when validation had stopped improving" * (trainer.recipe.epochs > self._done)
        say(f"Stopped after {self._done} epochs{early}. Kept epoch {best['epoch']}.")

    @property
    def _done(self) -> int:
        return len(self.trainer.history)

    def _epochs(self, identity: str, progress: bool) -> None:
        trainer, due = self.trainer, -math.inf
        done, total = self._done * trainer.steps, trainer.recipe.epochs * trainer.steps
        with tqdm(initial=done, total=total, unit="step", disable=not progress) as bar:
            while not trainer.finished:
                bar.set_description(f"Epoch {self._done + 1}", refresh=False)
                improved = trainer.run_epoch(bar.update)
                losses = {name: trainer.history[-1][name] for name in ("train", "validation")}
                bar.set_postfix(losses, refresh=False)
                if self.output:
                    self.output.remember(identity, trainer)
                    if improved and not trainer.finished and time.monotonic() > due:
                        self.output.publish(self._best(self._twin()))
                        due = time.monotonic() + PUBLISH_EVERY_S

    def _twin(self) -> Engine:
        """A pipeline to save from, which shares only the parts that training leaves alone."""
        pipeline = self.pipeline
        model, sampler = copy.deepcopy(pipeline.model), copy.deepcopy(pipeline.sampler)
        return Engine(pipeline.frontend, model, pipeline.inverter, sampler)

    def _best(self, pipeline: Engine) -> Engine:
        """Make ``pipeline`` the best model so far."""
        trainer = self.trainer
        latents = trainer.latents()
        pipeline.model.load_state_dict(trainer.best.state_dict())
        pipeline.name, pipeline.about, pipeline.history = UNTITLED, self.about, [*trainer.history]
        pipeline.recipe = replace(trainer.recipe, epochs=max(trainer.recipe.epochs, self._done))
        pipeline.adopt(latents)
        return pipeline

    def _identity(self) -> str:
        """A hash of all that decides the course of a run, apart from how long it is."""
        pipeline, trainer = self.pipeline, self.trainer
        settings: list[Any] = [
            [[type(part).__name__, part.arguments] for part in (pipeline.frontend, pipeline.model)],
            pipeline.fingerprint if pipeline.trained else None,
            asdict(replace(trainer.recipe, epochs=1)),
            trainer.seed,
        ]
        for examples in (trainer.train, trainer.validation):
            settings += [[file.digest for file in examples.recordings], examples.instruments]
        return hashlib.sha256(json.dumps(settings, default=repr).encode()).hexdigest()


def _normalize(pipeline: Engine, train: Examples) -> None:
    count = min(len(train), max(NORMALISATION_VALUES // math.prod(pipeline.frontend.shape), 1))
    rows = torch.linspace(0, len(train) - 1, count).round().long()
    pipeline.frontend.fit(train.originals(rows).to(pipeline.device))


def _about(
    pipeline: Engine, credited: tuple[str | None, str], trainer: Trainer, command: str | None
) -> dict[str, Any]:
    title, notices = credited
    run = config.Run(
        base=f"{pipeline.name} ({pipeline.fingerprint})" if pipeline.trained else None,
        command=command,
        seed=trainer.seed,
        data=title,
        sounds=reading.counts(trainer.train.entries),
        instruments=len(set(trainer.train.instruments)),
        validation_sounds=0 if trainer.validation is trainer.train else len(trainer.validation),
        credits=notices,
    )
    return {**pipeline.about, "runs": [*pipeline.about.get("runs", []), run.model_dump()]}


def _say(text: str) -> None:
    tqdm.write(text, sys.stderr)
