"""Learning a user's sounds without forgetting the stock ones, of which only latents remain."""

import copy
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import torch
from torch import Tensor

from drumvae.engine import Engine
from drumvae.latents import Latents
from drumvae.models import Model
from drumvae.presets import Recipe

REHEARSED = 0.25  # stock sounds in each batch, for each of the user's
ENOUGH_INSTRUMENTS = 6
TOWARDS_STOCK = 0.5

_BLOCK = 32


def recipe_for(pipeline: Engine) -> Recipe:
    """How `fit` trains a pipeline: by its own recipe, or, once trained, by a short one."""
    if not pipeline.trained:
        return pipeline.recipe
    return replace(
        pipeline.recipe,
        epochs=30,
        patience=9,
        batch_size=16,
        learning_rate=5e-4,
        shifts=(),
        classes=(),
    )


class Row(NamedTuple):
    """One sound of a `Latents`."""

    value: Tensor
    label: str | None
    tags: tuple[str, ...]
    instrument: object
    measures: Tensor


class Stock:
    """A trained pipeline's model and latents, as they were before fine-tuning."""

    def __init__(self, pipeline: Engine, device: torch.device) -> None:
        self.model = copy.deepcopy(pipeline.model).to(device).eval()
        self.latents = pipeline.latents
        self._values = pipeline.latents.values.to(device)
        self._weights = pipeline.latents.weights

    @torch.no_grad()
    def rehearse(self, own: int, generator: torch.Generator) -> Tensor:
        """Features of random stock sounds, to train on beside ``own`` of the user's."""
        count = max(round(REHEARSED * own), 1)
        rows = torch.multinomial(self._weights, count, replacement=True, generator=generator)
        return self.model.decode(self._values[rows])

    def merged(self, own: Latents, tuned: Model) -> Latents:
        """The user's sounds, and the stock ones of the classes that the user lacks."""
        stock_rows, by_class = list(_rows(self.latents, "stock")), defaultdict(list)
        for row in _completed(own, self.latents):
            by_class[row.label].append(row)
        kept, replaced = [], set()
        for label, rows in by_class.items():
            kept += rows
            lacking = ENOUGH_INSTRUMENTS - len({row.instrument for row in rows})
            # A few stray files that only sound like a class are no reason to give it up.
            if label in own.classes or lacking <= 0:
                replaced.add(label)
                kin = [row for row in stock_rows if row.label == label] or stock_rows
                kept += _companions(rows, kin, lacking)
        kept += self._moved([row for row in stock_rows if row.label not in replaced], tuned)
        return _table(kept)

    @torch.no_grad()
    def _moved(self, rows: list[Row], tuned: Model) -> Iterator[Row]:
        """Stock rows, each moved as far as fine-tuning moved the encoding of its sound.

        Simply encoding the decoded sounds again would blur them a second time.
        """
        for start in range(0, len(rows), _BLOCK):
            block = rows[start : start + _BLOCK]
            values = torch.stack([row.value for row in block]).to(self._values.device)
            features = self.model.decode(values)
            values += tuned.encode(features) - self.model.encode(features)
            for row, value in zip(block, values.cpu(), strict=True):
                yield row._replace(value=value)


def _completed(own: Latents, stock: Latents) -> Iterator[Row]:
    """The user's rows, with the class and tags of the nearest stock sound that agrees."""
    agreeing: dict[tuple[str | None, tuple[str, ...]], tuple[list[int], Tensor]] = {}
    for row in _rows(own, "own"):
        if (row.label, row.tags) not in agreeing:
            indices = [
                index
                for index, (label, tags) in enumerate(zip(stock.labels, stock.tags, strict=True))
                if row.label in (None, label) and set(row.tags) <= set(tags)
            ]
            agreeing[row.label, row.tags] = indices, stock.values[indices]
        indices, values = agreeing[row.label, row.tags]
        if indices:
            nearest = indices[int((values - row.value).square().sum(1).argmin())]
            row = row._replace(label=stock.labels[nearest], tags=stock.tags[nearest])
        yield row


def _companions(rows: list[Row], kin: list[Row], count: int) -> Iterator[Row]:
    """Drums part of the way from the user's to the nearest stock ones, so that few still vary."""
    firsts = list({row.instrument: row for row in reversed(rows)}.values())
    for index in range(count):
        if not kin:
            return
        row = firsts[index % len(firsts)]
        values = torch.stack([other.value for other in kin])
        near = kin[int((values - row.value).square().sum(1).argmin())]
        kin = [other for other in kin if other.instrument != near.instrument]
        value = row.value.lerp(near.value, TOWARDS_STOCK)
        yield row._replace(value=value, instrument=("companion", row.label, index))


def _rows(latents: Latents, side: str) -> Iterator[Row]:
    instruments = [(side, number) for number in latents.instruments.tolist()]
    return map(Row, latents.values, latents.labels, latents.tags, instruments, latents.measures)


def _table(rows: list[Row]) -> Latents:
    values, labels, tags, instruments, measures = zip(*rows, strict=True)
    numbers = {instrument: number for number, instrument in enumerate(dict.fromkeys(instruments))}
    numbered = torch.tensor([numbers[instrument] for instrument in instruments])
    return Latents(torch.stack(values), labels, tags, numbered, torch.stack(measures))
