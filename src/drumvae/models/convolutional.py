"""The thesis's two autoencoders, which treat a spectrogram as an image."""

import math
from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn

from drumvae.arguments import whole
from drumvae.models.base import Model, Variational

CHANNELS = (8, 16, 32, 64, 128)


def _checked(channels: Sequence[int]) -> tuple[int, ...]:
    whole("The number of channels", len(channels), 1, 8)
    return tuple(whole("channels", count, 1, 1024) for count in channels)


def _smallest(shape: tuple[int, int], channels: Sequence[int]) -> tuple[int, int, int]:
    """The shape of the feature map after every layer has halved it."""
    rows, columns = (math.ceil(size / 2 ** len(channels)) for size in shape)
    return channels[-1], rows, columns


class Encoder(nn.Module):
    """Strided convolutions, then a linear layer: [batch, rows, cells] to [batch, outputs]."""

    def __init__(self, shape: tuple[int, int], channels: Sequence[int], outputs: int) -> None:
        super().__init__()
        self.layers = nn.Sequential()
        for before, after in pairwise((1, *channels)):
            self.layers.extend([nn.Conv2d(before, after, 3, stride=2, padding=1), nn.ReLU(True)])
        self.layers.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.head = nn.Linear(math.prod(_smallest(shape, channels)), outputs)

    def forward(self, features: Tensor) -> Tensor:
        return self.head(self.layers(features[:, None]).flatten(1))


class Decoder(nn.Module):
    """The encoder's mirror image: [batch, inputs] to [batch, rows, cells]."""

    def __init__(self, shape: tuple[int, int], channels: Sequence[int], inputs: int) -> None:
        super().__init__()
        self.shape = shape
        self.smallest = _smallest(shape, channels)
        self.head = nn.Linear(inputs, math.prod(self.smallest))
        self.layers = nn.Sequential()
        # A kernel that the stride divides covers every output equally, so leaves no checkerboard.
        for before, after in pairwise((*reversed(channels), 1)):
            self.layers.extend([nn.ReLU(), nn.ConvTranspose2d(before, after, 4, 2, padding=1)])
        self.layers.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def forward(self, latents: Tensor) -> Tensor:
        image = self.layers(self.head(latents).unflatten(1, self.smallest))
        return image[:, 0, : self.shape[0], : self.shape[1]]


class CAE(Model):
    """The convolutional autoencoder, with one halving layer for each of ``channels``."""

    def __init__(self, *, latent_size: int = 64, channels: Sequence[int] = CHANNELS) -> None:
        super().__init__(latent_size)
        self.channels = _checked(channels)

    def build(self, shape: tuple[int, int]) -> None:
        self.encoder = Encoder(shape, self.channels, self.latent_size)
        self.decoder = Decoder(shape, self.channels, self.latent_size)

    def encode(self, features: Tensor) -> Tensor:
        return self.encoder(features)

    def decode(self, latents: Tensor) -> Tensor:
        return self.decoder(latents)


class CVAE(Variational):
    """The convolutional variational autoencoder. It sees no labels.

    The loss is ``distance_weight`` times the mean squared error, plus the KL divergence. With a
    weight of 1 the divergence wins and the latents collapse.
    """

    def __init__(
        self,
        *,
        latent_size: int = 64,
        channels: Sequence[int] = CHANNELS,
        distance_weight: float = 10_000.0,
    ) -> None:
        super().__init__(latent_size, distance_weight)
        self.channels = _checked(channels)

    def build(self, shape: tuple[int, int]) -> None:
        self.encoder = Encoder(shape, self.channels, 2 * self.latent_size)
        self.decoder = Decoder(shape, self.channels, self.latent_size)

    def posterior(self, features: Tensor) -> Tensor:
        return self.encoder(features)

    def decode(self, latents: Tensor) -> Tensor:
        return self.decoder(latents)
