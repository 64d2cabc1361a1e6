"""The sounds of one split, and the order in which an epoch meets them."""

from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor

import torch
from torch import Tensor
from tqdm.auto import tqdm

from drumvae.data import Entry
from drumvae.errors import AudioError
from drumvae.latents import Latents
from drumvae.training.cache import FeatureCache, HashedFile

READING_BATCH = 64


class Examples:
    """Files whose features are read from the cache a batch at a time.

    A file that cannot be analysed is left out, and the reason is added to ``failures``.
    """

    def __init__(
        self,
        entries: Sequence[Entry],
        cache: FeatureCache,
        *,
        shifts: Sequence[float] = (),
        balance: float = 0.0,
        bar: tqdm,
    ) -> None:
        self.cache, self.shifts = cache, (0.0, *shifts)
        self.entries: list[Entry] = []
        self.recordings: list[HashedFile] = []
        self.failures: list[str] = []
        pool = ThreadPoolExecutor(min(torch.get_num_threads(), 8))
        try:
            for entry, result in zip(entries, pool.map(self._analyzed, entries), strict=True):
                if isinstance(result, str):
                    self.failures.append(f"Left out {entry.path}: {result}")
                else:
                    self.entries.append(entry)
                    self.recordings.append(result)
                bar.update()
        finally:
            pool.shutdown(cancel_futures=True)
        numbers: dict[object, int] = {}
        self.instruments = [numbers.setdefault(e.instrument, len(numbers)) for e in self.entries]
        hits = Counter(self.instruments)
        self.weights = torch.tensor([hits[own] ** -float(balance) for own in self.instruments])

    def __len__(self) -> int:
        return len(self.entries)

    def draw(self, count: int, generator: torch.Generator) -> Tensor:
        """Shuffled pairs of a row and one of its copies [count, 2].

        Rows are spaced evenly along their weights, so equal weights give every row its turn.
        """
        ends = self.weights.double().cumsum(0)
        offset = torch.rand(1, generator=generator, dtype=torch.float64)
        rows = torch.searchsorted(ends, (torch.arange(count) + offset) * ends[-1] / count)
        rows = rows.clamp(max=len(self) - 1)[torch.randperm(count, generator=generator)]
        return torch.stack(
            [rows, torch.randint(len(self.shifts), (count,), generator=generator)], 1
        )

    def raw(self, pairs: Tensor) -> Tensor:
        """The raw features of drawn pairs [pairs, rows, cells]."""
        return torch.stack(
            [
                self.cache.features(self.recordings[row], self.shifts[copy])
                for row, copy in pairs.tolist()
            ]
        )

    def originals(self, rows: Tensor) -> Tensor:
        """The raw features of unshifted sounds [rows, rows, cells]."""
        return self.raw(torch.stack([rows, torch.zeros_like(rows)], 1))

    def batches(self) -> Iterator[Tensor]:
        """The rows in order, a batch at a time."""
        return iter(torch.arange(len(self)).split(READING_BATCH))

    def latents(self, values: Tensor) -> Latents:
        """The table of these sounds, given their latents [sounds, latent_size]."""
        return Latents(
            values,
            tuple(entry.label for entry in self.entries),
            tuple(tuple(sorted(entry.tags)) for entry in self.entries),
            torch.tensor(self.instruments),
            torch.stack([self.cache.measures(recording) for recording in self.recordings]),
        )

    def _analyzed(self, entry: Entry) -> HashedFile | str:
        try:
            recording = HashedFile.of(entry.path)
            self.cache.fill(recording, self.shifts[1:])
        except AudioError as error:
            return str(error)
        return recording
