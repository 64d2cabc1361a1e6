"""A variational autoencoder that convolves over time, with the feature rows as channels."""

import math

from torch import Tensor, nn

from drumvae.arguments import whole
from drumvae.models.base import Variational

HALVINGS = 3


class Residual(nn.Module):
    """[batch, width, cells] to the same. It starts as the identity."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.spread = nn.Conv1d(width, width, 3, padding=1)
        self.mix = nn.Conv1d(width, width, 1)
        nn.init.zeros_(self.mix.weight)

    def forward(self, hidden: Tensor) -> Tensor:
        return hidden + self.mix(nn.functional.silu(self.spread(nn.functional.silu(hidden))))


class TemporalVAE(Variational):
    """Residual blocks of ``width`` channels at falling time resolutions, and their mirror image.

    A drum's spectrum is not the same at every frequency, as an image is at every place, so
    nothing is shared along that axis.
    """

    def __init__(
        self, *, latent_size: int = 128, width: int = 192, distance_weight: float = 5000.0
    ) -> None:
        super().__init__(latent_size, distance_weight)
        self.width = whole("width", width, 8, 1024)

    def build(self, shape: tuple[int, int]) -> None:
        rows, self.cells = shape
        width, coarsest = self.width, math.ceil(self.cells / 2**HALVINGS)
        self.encoder = nn.Sequential(nn.Conv1d(rows, width, 4, stride=2, padding=1))
        self.decoder = nn.Sequential(
            nn.Linear(self.latent_size, width * coarsest), nn.Unflatten(1, (width, coarsest))
        )
        for _ in range(HALVINGS - 1):
            self.encoder.extend([Residual(width), nn.Conv1d(width, width, 2, stride=2)])
            self.decoder.extend([Residual(width), nn.ConvTranspose1d(width, width, 2, stride=2)])
        self.encoder.extend(
            [Residual(width), nn.Flatten(), nn.Linear(width * coarsest, 2 * self.latent_size)]
        )
        self.decoder.extend([Residual(width), nn.ConvTranspose1d(width, rows, 4, 2, padding=1)])

    def posterior(self, features: Tensor) -> Tensor:
        return self.encoder(nn.functional.pad(features, (0, -self.cells % 2**HALVINGS)))

    def decode(self, latents: Tensor) -> Tensor:
        return self.decoder(latents)[..., : self.cells]
