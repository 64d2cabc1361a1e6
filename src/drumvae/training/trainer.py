"""The training loop, an epoch at a time."""

import copy
import math
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn

from drumvae import seeds
from drumvae.engine import Engine
from drumvae.errors import TrainingError
from drumvae.latents import Latents
from drumvae.presets import Recipe
from drumvae.storage.tensors import Groups
from drumvae.training.cluster import Cluster
from drumvae.training.examples import Examples
from drumvae.training.fine_tuning import Stock

WARMUP_STEPS = 50
MAX_GRADIENT_NORM = 1.0
AVERAGE_DECAY = 0.995
PROGRESS = 0.002  # a smaller relative fall of the validation loss counts as none
DIVERGED = 100.0  # times the validation loss of the weights that training started from

_ORDER, _NOISE = range(2)


class Trainer:
    """Trains a copy of a pipeline's model.

    A moving average of the weights is what gets validated, and ``best`` holds the best average so
    far. An epoch depends only on the seed and on the epochs before it, never on how many follow.
    """

    def __init__(
        self,
        pipeline: Engine,
        train: Examples,
        validation: Examples,
        recipe: Recipe,
        *,
        seed: int,
        cluster: Cluster,
    ) -> None:
        self.train, self.validation, self.recipe = train, validation, recipe
        self.seed, self.cluster, self.device = seed, cluster, cluster.device
        self.frontend = copy.deepcopy(pipeline.frontend).to(self.device)
        self.model = copy.deepcopy(pipeline.model).to(self.device).train()
        self.average = copy.deepcopy(self.model).eval()
        self.best = copy.deepcopy(self.average)
        self.stock = Stock(pipeline, self.device) if pipeline.trained else None
        self.history: list[dict[str, float]] = []
        self.optimizer = torch.optim.AdamW(
            self.model.parameters(),
            weight_decay=recipe.weight_decay,
            fused=self.device.type != "mps",  # where torch 2.4 has no fused optimizer
        )
        self.steps = math.ceil(len(train) / recipe.batch_size)
        self._objective = cluster.synchronized(self.model)
        self._mixed = self.device.type == "cuda" and torch.cuda.is_bf16_supported(False)
        self._ceiling = DIVERGED * abs(self._validate()["validation"])

    @property
    def finished(self) -> bool:
        """Whether the epochs or the patience have run out."""
        stale = plateau(self.history, self.recipe.patience)[0]
        return len(self.history) >= self.recipe.epochs or stale >= self.recipe.patience

    def run_epoch(self, after_step: Callable[[], object]) -> bool:
        """Train and validate once, and return whether this epoch is the best so far."""
        epoch, (rank, size) = len(self.history), (self.cluster.rank, self.cluster.size)
        rate = self.recipe.learning_rate / 2 ** plateau(self.history, self.recipe.patience)[1]
        order = torch.Generator().manual_seed(seeds.derive(self.seed, epoch, _ORDER))
        noise = torch.Generator().manual_seed(seeds.derive(self.seed, epoch, _NOISE + rank))
        share = max(math.ceil(len(self.train) / size), self.steps)
        pairs = self.train.draw(share * size, order)[rank::size]
        total = torch.zeros((), device=self.device)
        with torch.random.fork_rng(devices=[]):  # for models with dropout
            torch.default_generator.manual_seed(noise.initial_seed() + 1)
            for step, batch in enumerate(pairs.tensor_split(self.steps), epoch * self.steps):
                features = self.frontend.normalize(self.train.raw(batch).to(self.device))
                features = self.frontend.augment(features, noise)
                if self.stock:
                    features = torch.cat([features, self.stock.rehearse(len(batch), noise)])
                total += self._step(features, step, rate, noise)
                after_step()
        train = self.cluster.total(total).item() / (self.steps * size)
        losses = {"train": train, **self._validate()}
        if not all(map(math.isfinite, losses.values())) or losses["validation"] > self._ceiling:
            raise TrainingError(
                f"Training diverged in epoch {epoch + 1}: the validation loss became "
                f"{losses['validation']:.4g}. Train again, into a new folder, with a learning "
                f"rate below {rate:g}."
            )
        improved = all(losses["validation"] < past["validation"] for past in self.history)
        if improved:
            self.best.load_state_dict(self.average.state_dict())
        self.history.append({"epoch": epoch + 1, **losses, "learning_rate": rate})
        return improved

    def state(self) -> Groups:
        """With the history, all that it takes to go on."""
        groups = {name: module.state_dict() for name, module in self._modules().items()}
        moments = self.optimizer.state_dict()["state"]
        groups["optimizer"] = {
            f"{index}.{name}": value for index in moments for name, value in moments[index].items()
        }
        return groups

    def restore(self, state: Groups, history: list[dict[str, float]]) -> None:
        """Go on from what `state` gave."""
        for name, module in self._modules().items():
            module.load_state_dict(state[name])
        moments: dict[int, dict[str, Tensor]] = {}
        weights = list(self.model.parameters())
        for key, value in state["optimizer"].items():
            index, name = key.split(".")
            # The fused optimizer needs each moment laid out in memory as its weight is.
            like = weights[int(index)] if value.ndim else value
            moments.setdefault(int(index), {})[name] = torch.empty_like(like).copy_(value)
        self.optimizer.load_state_dict({**self.optimizer.state_dict(), "state": moments})
        self.history = history

    @torch.no_grad()
    def latents(self) -> Latents:
        """Where the best model puts the unshifted training sounds, and any stock ones it keeps."""
        batches = (self._features(self.train, rows) for rows in self.train.batches())
        own = self.train.latents(torch.cat([self.best.encode(batch) for batch in batches]).cpu())
        return self.stock.merged(own, self.best) if self.stock else own

    def _step(self, features: Tensor, step: int, rate: float, noise: torch.Generator) -> Tensor:
        self.optimizer.param_groups[0]["lr"] = rate * min(1, (step + 1) / WARMUP_STEPS)
        with self._precision(self._mixed):
            loss = self._objective(features, self._distance, noise).mean()
        self.optimizer.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(self.model.parameters(), MAX_GRADIENT_NORM)
        self.optimizer.step()
        self._follow(min(AVERAGE_DECAY, step / (step + 9)))
        return loss.detach()

    @torch.no_grad()
    def _follow(self, decay: float) -> None:
        for mean, weight in zip(self.average.parameters(), self.model.parameters(), strict=True):
            mean.lerp_(weight, 1 - decay)
        for kept, buffer in zip(self.average.buffers(), self.model.buffers(), strict=True):
            kept.copy_(buffer)

    @torch.no_grad()
    def _validate(self) -> dict[str, float]:
        totals = torch.zeros(2, device=self.device)
        for index, rows in enumerate(self.validation.batches()):
            if index % self.cluster.size == self.cluster.rank:
                totals += self._validated(rows, torch.Generator().manual_seed(index))
        loss, distance = (self.cluster.total(totals).cpu() / self.validation.weights.sum()).tolist()
        return {"validation": loss, "distance": distance}

    def _validated(self, rows: Tensor, noise: torch.Generator) -> Tensor:
        """The weighted sums of the loss and, within it, of the frontend's distance."""
        distances = []

        def distance(estimate: Tensor, target: Tensor) -> Tensor:
            distances.append(self._distance(estimate, target))
            return distances[-1]

        losses = self.average.loss(self._features(self.validation, rows), distance, noise)
        both = torch.stack([losses, distances[0] if distances else losses])
        return both @ self.validation.weights[rows].to(self.device)

    def _distance(self, estimate: Tensor, target: Tensor) -> Tensor:
        with self._precision(False):  # bfloat16 would raise a frontend's noise floor by 60 dB
            return self.frontend.distance(estimate.float(), target)

    def _precision(self, mixed: bool) -> Any:
        return torch.autocast("cuda" if self._mixed else "cpu", torch.bfloat16, enabled=mixed)

    def _features(self, examples: Examples, rows: Tensor) -> Tensor:
        return self.frontend.normalize(examples.originals(rows).to(self.device))

    def _modules(self) -> dict[str, nn.Module]:
        return {"model": self.model, "average": self.average, "best": self.best}


def plateau(history: list[dict[str, float]], patience: int) -> tuple[int, int]:
    """How many epochs ago validation last made progress, and how often the rate has been halved.

    The learning rate halves each time that a third of the patience passes without progress.
    """
    mark, stale, halvings = math.inf, 0, 0
    for epoch in history:
        loss = epoch["validation"]
        if loss + PROGRESS * abs(loss) < mark:
            mark, stale = loss, 0
        else:
            stale += 1
            halvings += stale % math.ceil(patience / 3) == 0
    return stale, halvings
