"""From a folder to training and validation examples, telling of each file that is left out."""

from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from tqdm.auto import tqdm

from drumvae import classes, data
from drumvae.errors import ArgumentError, DataError
from drumvae.frontends import Frontend
from drumvae.presets import Recipe
from drumvae.training.cache import FeatureCache
from drumvae.training.cluster import Cluster
from drumvae.training.examples import Examples

Say = Callable[[str], object]


def examples(
    library: data.Library,
    frontend: Frontend,
    recipe: Recipe,
    *,
    without: Path | None,
    cluster: Cluster,
    progress: bool,
    say: Say,
) -> tuple[Examples, Examples]:
    """The training and the validation sounds, but for those in the folder ``without``."""
    library.check()
    if library.skipped:
        say(f"Skipping {len(library.skipped):,} files. `drumvae scan` says why.")
    entries = [entry for entry in library.usable if entry.split != "test"]
    if without and without.is_dir():
        without = without.resolve()
        entries = [entry for entry in entries if entry.path.parent.resolve() != without]
    entries = _of_classes(entries, recipe.classes, say)
    cache = FeatureCache(frontend)

    def both(entries: list[data.Entry]) -> tuple[Examples, Examples]:
        train = [entry for entry in entries if entry.split == "train"]
        validation = [entry for entry in entries if entry.split == "validation"]
        bar = tqdm(None, "Analysing", len(entries), unit="file", leave=False, disable=not progress)
        with bar:
            return (
                Examples(train, cache, shifts=recipe.shifts, balance=recipe.balance, bar=bar),
                Examples(validation, cache, balance=recipe.balance, bar=bar),
            )

    if cluster.size > 1:
        both(entries[cluster.rank :: cluster.size])  # each fills its share of the cache
    train, validation = both(entries)
    for failure in train.failures + validation.failures:
        say(failure)
    if not train:
        reason = train.failures[0] if train.failures else "Its labels put none in the train split."
        raise DataError(f"No file in {library.folder} is left to train on. {reason}")
    return train, validation


def counts(entries: list[data.Entry]) -> dict[str, int]:
    """How many files each class has."""
    return dict(sorted(Counter(entry.label or "unlabelled" for entry in entries).items()))


def listed(entries: list[data.Entry]) -> str:
    """The files' number and classes, in words."""
    each = ", ".join(f"{count:,} {label}" for label, count in counts(entries).items())
    return f"{len(entries):,} files ({each})"


def _of_classes(entries: list[data.Entry], names: tuple[str, ...], say: Say) -> list[data.Entry]:
    present = {entry.label for entry in entries if entry.label}
    wanted: set[str] = set()
    for name in names:
        with suppress(ArgumentError):
            wanted.update(classes.resolve(name, present))
    if not wanted:
        if names:
            say(f"No file is of the recipe's classes ({', '.join(names)}), so all are used.")
        return entries
    if others := [entry for entry in entries if entry.label not in wanted]:
        say(f"Leaving out {listed(others)}, which are not of the recipe's classes.")
    return [entry for entry in entries if entry.label in wanted]
