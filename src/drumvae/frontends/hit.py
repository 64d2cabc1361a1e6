"""A frontend shaped like a drum hit: a tone, band powers, and how much they ring."""

import math
from typing import NamedTuple

import torch
from torch import Tensor

from drumvae import dsp
from drumvae.frontends import grid, tone
from drumvae.frontends.base import Frontend, View

FLOOR = 1e-9  # mean square: -90 dB in each band
RING_HZ = torch.tensor([150.0, 400.0, 800.0, 1500.0, 2800.0, 5000.0, 9000.0, 15000.0])
RING_FRAME = 4096
RING_SMOOTHING_HZ = 250.0
EULER_GAMMA = 0.5772  # how far the mean log of a noise spectrum lies below the log of its mean

# A sound that stops later than this was cut by whoever trimmed it, not by the drum.
CUT_AFTER_S = 1.4
SLOWEST_DECAY = 12 * math.log(10) / 10  # in log power per second: 12 dB

_ROWS = (len(grid.HZ), len(tone.HARMONICS), len(RING_HZ), 1)
_POWER_ROWS = sum(_ROWS[:2])


class Layers(NamedTuple):
    """Features in physical units, each [batch, rows, cells].

    ``bands`` and ``harmonics`` are mean squares, ``ring`` is the share of a band's power that is
    in steady partials rather than noise, and ``hz`` is the tone's frequency.
    """

    bands: Tensor
    harmonics: Tensor
    ring: Tensor
    hz: Tensor


class Hit(Frontend):
    """Two seconds at 44.1 kHz as 78 rows over 64 cells that widen from 1.2 ms at the onset.

    The rows are the log power of 64 bands without the tone, the log power of the tone's five
    harmonics, the peakiness of the fine spectrum in eight wide bands, and the tone's log frequency.
    """

    def __init__(self) -> None:
        super().__init__(grid.RATE, 2 * grid.RATE, (sum(_ROWS), len(grid.SECONDS)))
        scales = torch.tensor([4.0, 4.0, 0.8, 0.5]).repeat_interleave(torch.tensor(_ROWS))
        self.mean, self.std = torch.zeros(sum(_ROWS), 1), scales[:, None]

    def analyze(self, audio: Tensor) -> Tensor:
        return torch.stack([_analyze(one) for one in audio.cpu()]).to(audio.device)

    def fit(self, raw: Tensor) -> None:
        self.mean.copy_(raw.mean((0, 2))[:, None])

    def layers(self, features: Tensor) -> Layers:
        """Features [batch, *shape] in physical units."""
        bands, harmonics, peakiness, pitch = self.denormalize(features).split(_ROWS, dim=1)
        return Layers(
            bands=(bands.clamp(max=5).exp() - FLOOR).clamp(min=0),
            harmonics=(harmonics.clamp(max=5).exp() - FLOOR).clamp(min=0),
            ring=1 - (-peakiness.clamp(min=0)).exp(),
            hz=pitch.exp().clamp(10, 6000),
        )

    def view(self, features: Tensor) -> View:
        power, harmonics, _, hz = self.layers(features)
        partial_hz = hz * hz.new_tensor(tone.HARMONICS)[:, None]
        band, share = dsp.locate(grid.HZ.to(hz.device), partial_hz)
        power = power.scatter_add(1, band, harmonics * (1 - share))
        return View(power.scatter_add(1, band + 1, harmonics * share), grid.HZ, grid.SECONDS)

    def augment(self, features: Tensor, generator: torch.Generator) -> Tensor:
        """Equalise, damp and rebalance each sound at random."""
        draws = torch.randn(len(features), 8, 1, generator=generator).to(features.device)
        curves, damping, balance = draws.split([6, 1, 1], 1)
        raw = self.denormalize(features)
        power = (raw[:, :_POWER_ROWS].exp() - FLOOR).clamp(min=0)
        energy = power.sum(1, keepdim=True) * _WIDTHS_S.to(raw.device) + 1e-20
        seconds = grid.SECONDS.to(raw.device)
        centre_s = (energy * seconds).sum(2, keepdim=True) / energy.sum(2, keepdim=True)
        equaliser = _CURVES.to(raw.device) @ curves
        gain = torch.cat([equaliser, balance.expand(-1, _ROWS[1], 1)], 1) * A["eq"]
        power = power * (gain - A["damp"] * damping.clamp(min=0) * seconds / (centre_s + 0.01)).exp()
        loudest = raw[:, :_POWER_ROWS].exp().sum(1).amax(1) / (power.sum(1).amax(1) + 1e-20)
        levels = (power * loudest[:, None, None] + FLOOR).log()
        return self.normalize(torch.cat([levels, raw[:, _POWER_ROWS:]], 1))

    def distance(self, estimate: Tensor, target: Tensor) -> Tensor:
        """Errors of level, envelope, ring and pitch, each counted as far as it can be heard."""
        ours, theirs = self.denormalize(estimate), self.denormalize(target)
        levels = torch.stack([ours[:, :_POWER_ROWS].clamp(max=3), theirs[:, :_POWER_ROWS]])
        sums = _REGISTERS.to(ours.device) @ levels.exp()
        loud = (torch.cat([levels, sums.log()], 2) * A["gamma"]).exp() / A["gamma"]
        weights = _WEIGHTS.to(ours.device)
        level = ((loud[0] - loud[1]).square() * weights).mean((1, 2))
        faint = (levels[0] - levels[1]).square().mean((1, 2))
        errors = (ours - theirs)[:, _POWER_ROWS:]
        power = levels[1].exp()
        ring_heard = (_RING_BANDS.to(ours.device) @ power[:, : _ROWS[0]]) ** 0.12
        ring = (errors[:, :-1].square() * ring_heard).mean((1, 2))
        tone_heard = power[:, _ROWS[0]] ** 0.2 + 0.01
        pitch = ((errors[:, -1].square() + 0.03**2).sqrt() * tone_heard).mean(1)
        return level + A["faint"] * faint + A["ring"] * ring + A["pitch"] * pitch


A = dict(eq=0.5, damp=0.15, gamma=0.1, faint=0.02, ring=0.5, pitch=2.0)
_WIDTHS_S = torch.gradient(grid.SECONDS)[0]
_CURVES = dsp.interpolation(torch.linspace(0, 63, 6), torch.arange(64.0)).T
_RING_BANDS = dsp.interpolation(RING_HZ, grid.HZ)
_REGISTERS = torch.block_diag(grid.shares(grid.HZ[::9], grid.HZ), torch.ones(0, 5))
_REGISTERS = torch.cat([_REGISTERS, torch.ones(1, _POWER_ROWS)])
_WEIGHTS = torch.tensor([1.0] * 64 + [6.0] + [0.5] * 4 + [2.0] * 8 + [6.0])[:, None]


def decay_rates(log_power: Tensor, last: int) -> Tensor:
    """How fast each row [..., cells] falls, per second, on its way to the cell ``last``."""
    first = last - 8
    fall = log_power[..., first - 1 : first + 1].mean(-1) - log_power[..., last - 1 : last + 1].mean(-1)
    return (fall / float(grid.SECONDS[last] - grid.SECONDS[first])).clamp(min=SLOWEST_DECAY)


def _analyze(audio: Tensor) -> Tensor:
    length = max(int(audio.nonzero().max()) + 1 if audio.any() else 0, 256)
    audio = audio[:length] * torch.linspace(length / 128, 0, length).clamp(max=1)
    size = max(2 ** math.ceil(math.log2(length * 1.2 + 4096)), 16_384)
    spectrum = torch.fft.rfft(audio, size)
    fundamental = tone.extract(spectrum, length)
    rest = spectrum - fundamental.spectrum
    bands = grid.band_power(rest)
    if fundamental.power.any():
        bands = bands.minimum(grid.band_power(spectrum))  # taking the tone away adds nothing
    levels = (torch.cat([bands, fundamental.power]) + 1e-14).log()
    if length > CUT_AFTER_S * grid.RATE:
        last = int(torch.searchsorted(grid.SECONDS, length / grid.RATE - 0.14)) - 1
        since = grid.SECONDS[last:] - grid.SECONDS[last]
        levels[:, last:] = levels[:, last, None] - decay_rates(levels, last)[:, None] * since
    peakiness = _peakiness(torch.fft.irfft(rest)[:length])
    return torch.cat([(levels.exp() + FLOOR).log(), peakiness, fundamental.hz.log()[None]])


_FINE_HZ = torch.fft.rfftfreq(RING_FRAME, 1 / grid.RATE)
_WINDOW = torch.hann_window(RING_FRAME)
_KNOTS = torch.cat([torch.arange(0, 2500, RING_SMOOTHING_HZ), 2500 * 1.1 ** torch.arange(24)])
_SMOOTH = dsp.interpolation(_KNOTS, _FINE_HZ)
_GROUP = dsp.interpolation(RING_HZ, _FINE_HZ) * (_FINE_HZ > 40) * (_FINE_HZ < 16_000)


def _peakiness(audio: Tensor) -> Tensor:
    """Minus the log of the share of noise in the fine spectrum [ring bands, cells]."""
    hop = RING_FRAME // 2
    frames = torch.nn.functional.pad(audio, (0, RING_FRAME + hop)).unfold(0, RING_FRAME, hop)
    fine = dsp.power(torch.fft.rfft(frames * _WINDOW)) + 1e-7
    log = fine.log()
    white = log - log @ (_SMOOTH / _SMOOTH.sum(1, keepdim=True)).T @ _SMOOTH
    group = (_GROUP / _GROUP.sum(1, keepdim=True)).T
    peakiness = ((white.exp() @ group).log() - white @ group - EULER_GAMMA).clamp(0, 6)
    # A frame speaks for the cells near it, as far as it is loud enough to be measured.
    level = fine @ group
    heard = (level / level.amax(0)).clamp(max=1e-3) * (level > 1e-5) + 1e-9
    centres = (torch.arange(len(frames)) + 0.5) * hop / grid.RATE
    apart = (centres + 0.05).log() - (grid.SECONDS[:, None] + 0.05).log()
    near = (1 + (apart / 0.4).square()).pow(-3)
    return (near @ (peakiness * heard) / (near @ heard)).T
