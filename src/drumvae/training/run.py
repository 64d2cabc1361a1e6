"""From a folder of sounds to a trained pipeline."""

import hashlib
import json
import math
import sys
import time
from collections import Counter
from collections.abc import Mapping
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import torch
from tqdm.auto import tqdm

from drumvae import data, seeds
from drumvae.engine import Engine
from drumvae.errors import DataError, TrainingError
from drumvae.files import StrPath
from drumvae.presets import Recipe
from drumvae.storage import saving
from drumvae.training import credits
from drumvae.training.cache import FeatureCache
from drumvae.training.cluster import joined
from drumvae.training.examples import Examples
from drumvae.training.output import Output
from drumvae.training.trainer import Trainer

NORMALISATION_VALUES = 2**25  # a larger library is normalised by an even sample of its sounds
PUBLISH_EVERY_S = 60.0


def fit(
    engine: Engine,
    folder: StrPath,
    *,
    output: StrPath | None = None,
    labels: StrPath | None = None,
    seed: int = 0,
    device: str | torch.device = "auto",
    progress: bool = True,
    half: bool = False,
    command: str | None = None,
    settings: Mapping[str, Any],
) -> None:
    """Train ``engine`` in place, as `drumvae.DrumVAE.fit` describes."""
    folder, seed = Path(folder).expanduser(), seeds.whole("seed", seed, 0)
    recipe = engine.recipe.changed(settings)
    with joined(device) as cluster:
        progress = progress and cluster.leads
        saved = Output(output, half=half) if output is not None and cluster.leads else None
        library = data.scan(folder, labels=labels, progress=progress)
        train, validation = _examples(engine, library, recipe, progress)
        count = min(len(train), max(NORMALISATION_VALUES // math.prod(engine.frontend.shape), 1))
        rows = torch.linspace(0, len(train) - 1, count).round().long()
        engine.frontend.fit(train.originals(rows).to(engine.device))
        trainer = Trainer(engine, train, validation or train, recipe, seed=seed, cluster=cluster)
        run = _identity(engine, trainer)
        if left := cluster.from_leader(saved and saved.resumable(run)):
            trainer.restore(*left)
        title, notices = credits.read(folder)
        sounds = Counter(entry.label or "unlabelled" for entry in train.entries)
        record = {
            "base": None,
            "command": command,
            "seed": seed,
            "data": title,
            "sounds": dict(sorted(sounds.items())),
            "instruments": len(set(train.instruments)),
            "validation_sounds": len(validation),
            "credits": notices,
        }
        about = {**engine.about, "runs": [record]}

        def keep() -> None:
            engine.model.load_state_dict(trainer.best.state_dict())
            engine.name, engine.recipe = saving.UNTITLED, recipe
            engine.history, engine.about = list(trainer.history), about
            engine.adopt(train.latents(trainer.encoded(train)))
            if saved:
                saved.publish(engine)

        published = -math.inf
        bar = tqdm(
            desc="Training",
            total=recipe.epochs * trainer.steps,
            initial=len(trainer.history) * trainer.steps,
            disable=not progress,
        )
        try:
            while not trainer.finished:
                improved = trainer.run_epoch(bar.update)
                bar.set_postfix(trainer.history[-1])
                if saved:
                    saved.remember(run, trainer)
                    if improved and time.monotonic() > published + PUBLISH_EVERY_S:
                        keep()
                        published = time.monotonic()
        except (KeyboardInterrupt, TrainingError):
            if trainer.history:
                keep()
            raise
        finally:
            bar.close()
        keep()


def _examples(
    engine: Engine, library: data.Library, recipe: Recipe, progress: bool
) -> tuple[Examples, Examples]:
    train, validation = (
        [e for e in library.split(name) if not recipe.classes or e.label in recipe.classes]
        for name in ("train", "validation")
    )
    cache = FeatureCache(engine.frontend)
    with tqdm(desc="Analysing", total=len(train + validation), disable=not progress) as bar:
        both = (
            Examples(train, cache, shifts=recipe.shifts, balance=recipe.balance, bar=bar),
            Examples(validation, cache, balance=recipe.balance, bar=bar),
        )
    for failure in both[0].failures + both[1].failures:
        print(failure, file=sys.stderr)
    if not both[0]:
        raise DataError("No sounds to train on.")
    return both


def _identity(engine: Engine, trainer: Trainer) -> str:
    """A hash of all that decides the course of a run, apart from how long it is."""
    settings = [
        [[type(part).__name__, part.arguments] for part in (engine.frontend, engine.model)],
        engine.fingerprint if engine.trained else None,
        asdict(replace(trainer.recipe, epochs=1)),
        trainer.seed,
    ]
    for examples in (trainer.train, trainer.validation):
        settings += [[recording.digest for recording in examples.recordings], examples.instruments]
    return hashlib.sha256(json.dumps(settings, default=repr).encode()).hexdigest()
