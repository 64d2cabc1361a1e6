"""Finding a drum's fundamental: one sinusoid that may sweep, with its phase-locked harmonics."""

from functools import cache
from typing import NamedTuple

import numpy as np
import torch

from drumvae import dsp
from drumvae.frontends import bands, grid

HARMONICS = (1, 2, 3, 5, 7)  # saturating a sine adds mostly odd ones
DECIMATION = 4
RATE = grid.RATE / DECIMATION
LOWEST_HZ = 25.0
STEPS_PER_OCTAVE = 4
OCTAVES = np.arange(30) / STEPS_PER_OCTAVE  # above LOWEST_HZ: up to 3.8 kHz
RIDGE_WIDTH_OCTAVES = 0.3

# What a ridge pays for each octave that it moves, against the log power that it collects.
FALL_COST = 0.25
RISE_COST = 2.5
# Amplitude and phase are averaged over this share, either way, of the cycles so far.
SMOOTHING = 0.12

_SECONDS = grid.SECONDS.double().numpy()
_PRIOR = np.gradient(_SECONDS) ** 0.5
_RISES = OCTAVES[:, None] - OCTAVES
# For each step from cell to cell. Sweeps happen early; later, a move is a jump to another mode.
_MOVE_COSTS = np.multiply.outer(
    1 + _SECONDS[1:] / 0.015,
    np.where(_RISES > 0, RISE_COST * _RISES, -FALL_COST * _RISES) + _RISES**2 / 2,
)


class Tone(NamedTuple):
    """``hz`` [cells], mean-square ``power`` [harmonics, cells], and the tone's real FFT.

    The ``spectrum`` has only the low bins, and none at all if the hit has no tone.
    """

    hz: np.ndarray
    power: np.ndarray
    spectrum: np.ndarray


def extract(spectrum: np.ndarray, length: int) -> Tone:
    """The tone of a hit of ``length`` samples, from the real FFT of the hit and some silence."""
    size = (2 * len(spectrum) - 2) // DECIMATION
    audio = np.fft.irfft(spectrum[: size // 2 + 1])[: length // DECIMATION + 2] / DECIMATION
    ridge_hz = _ridge(_bank(size * DECIMATION)(spectrum))
    phase = _integrate(np.interp(np.arange(len(audio)) / RATE, _SECONDS, ridge_hz))
    phase = _start_at_zero(audio, _lock(audio, _lock(audio, phase)))

    pool = bands.pooling(size, 1 / RATE)
    nodes, phasor = _demodulate(audio, phase)
    power = np.zeros((len(HARMONICS), len(audio)), np.float32)
    power[0] = _power(phasor, nodes, phase)
    hz = _contour(np.gradient(phase) * RATE / (2 * np.pi), power[0], pool)
    body_hz = np.exp(np.average(np.log(hz), weights=pool(power[0]) * _PRIOR**2 + 1e-20))
    energy = np.square(np.abs(spectrum)).sum() * 2 / size / DECIMATION**2 + 1e-20

    presence = 0.0
    # The ridge is the strongest partial, so its overtones cannot make up for a very faint one.
    if _presence(len(HARMONICS) * power[0].sum() / energy, body_hz):
        partials = _modulate(phasor, nodes, phase)
        rest = audio - partials
        for row, harmonic in enumerate(HARMONICS[1:], 1):
            overtone = _demodulate(rest, phase, harmonic)[1]
            if locked := _locked(overtone, phasor, harmonic):
                power[row] = _power(locked * overtone, nodes, phase)
                partials += _modulate(locked * overtone, nodes, phase, harmonic)
        presence = _presence(power.sum() / energy, body_hz)
    return Tone(
        hz=body_hz * (hz / body_hz) ** presence,
        power=presence**2 * pool(power),
        spectrum=dsp.rfft(DECIMATION * presence * partials, size) if presence else spectrum[:0],
    )


@cache
def _bank(size: int) -> bands.Bank:
    octaves = (torch.fft.rfftfreq(size, 1 / grid.RATE) / LOWEST_HZ).log2()
    away = (octaves - torch.from_numpy(OCTAVES).float()[:, None]) / RIDGE_WIDTH_OCTAVES
    return bands.Bank((-away.square() / 2).exp() * (away.abs() < 4), size)


def _ridge(power: np.ndarray) -> np.ndarray:
    """The path in Hz [cells] that collects most power [bands, cells] and seldom rises."""
    level = np.log(power + 1e-14)
    loudest = power.max(0)
    votes = (level - level.max(0)).clip(-6) * (loudest / (loudest.max() + 1e-20)) ** 0.25
    score, origins, places = votes[:, 0], [], np.arange(len(OCTAVES))
    for vote, costs in zip(votes.T[1:], _MOVE_COSTS, strict=True):
        options = score - costs
        origins.append(options.argmax(1))
        score = options[places, origins[-1]] + vote
    path = [score.argmax()]
    for origin in reversed(origins):
        path.append(origin[path[-1]])
    band = np.clip(path[::-1], 1, len(OCTAVES) - 2)
    below, at, above = (level[band + step, np.arange(len(band))] for step in (-1, 0, 1))
    offset = (above - below) / (2 * np.maximum(2 * at - above - below, 0.3))
    return LOWEST_HZ * 2 ** ((band + offset.clip(-0.7, 0.7)) / STEPS_PER_OCTAVE)


def _integrate(hz: np.ndarray) -> np.ndarray:
    return (np.cumsum(hz) - hz[0]) * (2 * np.pi / RATE)


def _demodulate(
    audio: np.ndarray, phase: np.ndarray, harmonic: int = 1
) -> tuple[np.ndarray, np.ndarray]:
    """Phases a quarter cycle apart, and a harmonic's phasor at each. That of a sine is 1.

    Every average spans whole cycles, so that the other harmonics cancel in it.
    """
    angle = (harmonic * phase).astype(np.float32)
    weighted = audio * np.ediff1d(phase, to_begin=phase[0])
    integral = np.empty(len(audio), complex)
    integral.real, integral.imag = weighted * np.sin(angle), weighted * np.cos(angle)
    integral.cumsum(out=integral)
    nodes = np.arange(0, phase[-1] + np.pi / 2, np.pi / 2)
    span = 2 * np.pi * np.maximum(1, np.round(SMOOTHING * nodes / np.pi))
    start = np.maximum(nodes - span / 2, 0)
    before, after = np.interp([start, start + span], phase, integral)
    means = (after - before) * (1 / span)
    means = np.concatenate([means[:1], means, means[-1:]])
    return nodes, means[1:-1] + 0.5 * (means[:-2] + means[2:])


def _power(phasor: np.ndarray, nodes: np.ndarray, phase: np.ndarray) -> np.ndarray:
    return np.interp(phase, nodes, np.abs(phasor) ** 2 / 2)


def _modulate(
    phasor: np.ndarray, nodes: np.ndarray, phase: np.ndarray, harmonic: int = 1
) -> np.ndarray:
    angle, phasor = (harmonic * phase).astype(np.float32), np.interp(phase, nodes, phasor)
    return phasor.real * np.sin(angle) + phasor.imag * np.cos(angle)


def _lock(audio: np.ndarray, phase: np.ndarray) -> np.ndarray:
    """Move a phase towards that of the audio, keeping it rising and at 0 at the start."""
    nodes, phasor = _demodulate(audio, phase)
    slips = np.angle(phasor[1:] * phasor[:-1].conj()).clip(-0.8, 0.8)
    return np.interp(phase, nodes, nodes + np.concatenate([[0], slips.cumsum()]))


def _start_at_zero(audio: np.ndarray, phase: np.ndarray) -> np.ndarray:
    """Bend the first half cycle so that the tone, in one polarity or the other, is sin(phase)."""
    first = np.searchsorted(phase, 4 * np.pi) + 2
    offset = np.angle(_demodulate(audio[:first], phase[:first])[1][0] ** 2) / 2
    return phase + offset * np.minimum(phase / np.pi, 1)


def _locked(overtone: np.ndarray, phasor: np.ndarray, harmonic: int) -> float:
    """1 if an overtone keeps step with the fundamental, down to 0 if it is only near its place."""
    size = np.abs(phasor) + 1e-30
    relative = overtone * (phasor.conj() * (1 / size)) ** harmonic * np.sqrt(size)
    coherence = np.abs(relative.sum()) / (np.abs(relative).sum() + 1e-20)
    return float(np.interp(coherence, [0.6, 0.85], [0, 1]))


def _contour(hz: np.ndarray, power: np.ndarray, pool: bands.Pooling) -> np.ndarray:
    """The frequency in each cell, held from where the tone is too faint to tell it."""
    weight = power**0.5 + 1e-9
    total, weight, level = pool(np.stack([hz * weight, weight, power], dtype=np.float32))
    cells = (total + 1e-20) / (weight + 1e-22)
    heard = np.flatnonzero(level >= level.max() * 1e-4)
    return cells[np.minimum(np.arange(len(cells)), heard[-1])].clip(LOWEST_HZ / 2, 5000)


def _presence(share: float, hz: float) -> float:
    """How much to keep of a tone that holds a ``share`` of the hit's energy.

    Any noise has a ridge. A high one must be nearly pure to count, or claps would ping.
    """
    least = np.interp(hz, [350, 700], [0.05, 0.35])
    return float(np.interp(share, [least, least + 0.1], [0, 1]))
