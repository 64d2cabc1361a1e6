"""The interface of a model."""

import threading
from collections.abc import Callable

import torch
from torch import Tensor

from drumvae.arguments import number, whole
from drumvae.errors import PartError
from drumvae.parts import Part

Distance = Callable[[Tensor, Tensor], Tensor]

_BUILDING = threading.Lock()


class Model(Part):
    """An autoencoder. A subclass defines `build`, `encode` and `decode`."""

    def __init__(self, latent_size: int = 64) -> None:
        super().__init__()
        self.latent_size = whole("latent_size", latent_size, 1, 1024)
        self.shape: tuple[int, int] | None = None

    def bind(self, shape: tuple[int, int]) -> None:
        """`build` for features of ``shape``, or refuse them if already built for another."""
        if self.shape is None:
            # Layers draw their first weights from the global generator, which is the user's.
            with _BUILDING, torch.random.fork_rng(devices=[]):
                torch.default_generator.manual_seed(0)
                self.build(shape)
            self.shape = shape
        elif self.shape != shape:
            raise PartError(
                f"This {type(self).__name__} was built for features of shape {self.shape}, but "
                f"the frontend gives {shape}. Use a new instance of the model."
            )

    def build(self, shape: tuple[int, int]) -> None:
        """Create the layers for features of ``shape``."""
        raise NotImplementedError

    def encode(self, features: Tensor) -> Tensor:
        """Features [batch, rows, cells] to latents [batch, latent_size], with no randomness."""
        raise NotImplementedError

    def decode(self, latents: Tensor) -> Tensor:
        """Latents [batch, latent_size] to features [batch, rows, cells]."""
        raise NotImplementedError

    def loss(self, features: Tensor, distance: Distance, generator: torch.Generator) -> Tensor:
        """Each sound's training loss [batch], given the frontend's ``distance``.

        Any randomness comes from ``generator``, which is on the CPU.
        """
        return distance(self.decode(self.encode(features)), features)

    def forward(self, features: Tensor, distance: Distance, generator: torch.Generator) -> Tensor:
        # DistributedDataParallel synchronises gradients only for what goes through forward.
        return self.loss(features, distance, generator)


class Variational(Model):
    """A model whose encoder gives a Gaussian. A subclass defines `posterior`, not `encode`."""

    def __init__(self, latent_size: int, distance_weight: float) -> None:
        super().__init__(latent_size)
        self.distance_weight = number("distance_weight", distance_weight, 0.0, 1e9)

    def posterior(self, features: Tensor) -> Tensor:
        """Features to means followed by log-variances [batch, 2 * latent_size]."""
        raise NotImplementedError

    def encode(self, features: Tensor) -> Tensor:
        return self.posterior(features)[:, : self.latent_size]

    def loss(self, features: Tensor, distance: Distance, generator: torch.Generator) -> Tensor:
        mean, log_variance = self.posterior(features).float().chunk(2, dim=1)
        noise = torch.randn(mean.shape, generator=generator).to(mean.device)
        estimate = self.decode(mean + noise * (log_variance / 2).exp())
        divergence = (mean.square() + log_variance.exp() - log_variance - 1).sum(1) / 2
        return self.distance_weight * distance(estimate.float(), features) + divergence
