"""Finding a drum's fundamental: one sinusoid that may sweep, with its phase-locked harmonics."""

from functools import cache
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from drumvae.frontends import grid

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


class Tone(NamedTuple):
    """``hz`` [cells], mean-square ``power`` [harmonics, cells], and the real FFT of the tone."""

    hz: Tensor
    power: Tensor
    spectrum: Tensor


def extract(spectrum: Tensor, length: int) -> Tone:
    """The tone of a hit of ``length`` samples, from the real FFT of the hit and some silence."""
    size = 2 * len(spectrum) - 2
    bins = size // DECIMATION // 2 + 1
    audio = torch.fft.irfft(spectrum[:bins]).numpy()[: length // DECIMATION + 2] / DECIMATION
    seconds = np.arange(len(audio)) / RATE
    ridge_hz = _ridge(_bank(size)(spectrum).numpy())
    phase = _integrate(np.interp(seconds, _SECONDS, ridge_hz))
    for _ in range(2):
        phase = _lock(audio, phase)
    phase = _start_at_zero(audio, phase)

    nodes, phasor = _demodulate(audio, phase)
    phasors, partials = [phasor], _modulate(phasor, nodes, phase)
    rest = audio - partials
    for harmonic in HARMONICS[1:]:
        overtone = _demodulate(rest, phase, harmonic)[1]
        phasors.append(overtone * _locked(overtone, phasor, harmonic))
        if phasors[-1].any():
            partials += _modulate(phasors[-1], nodes, phase, harmonic)
    pool = grid.pooling(size // DECIMATION, 1 / RATE)[: len(audio)].numpy()
    power = np.stack([np.interp(phase, nodes, np.abs(row) ** 2 / 2) for row in phasors])
    power = power.astype(np.float32)
    hz = _contour(np.gradient(phase) * RATE / (2 * np.pi), power[0], pool)

    body_hz = np.exp(np.average(np.log(hz), weights=power[0] @ pool * _PRIOR**2 + 1e-20))
    energy = (spectrum.abs().square().sum() * 2 / size / DECIMATION).item()
    presence = _presence(power.sum() / (energy + 1e-20), body_hz)
    tone = torch.fft.rfft(torch.from_numpy(presence * partials).float(), size // DECIMATION)
    return Tone(
        hz=torch.from_numpy(body_hz * (hz / body_hz) ** presence).float(),
        power=torch.from_numpy(presence**2 * power @ pool).float(),
        spectrum=torch.nn.functional.pad(tone * DECIMATION, (0, len(spectrum) - bins)),
    )


@cache
def _bank(size: int) -> grid.Bank:
    octaves = (torch.fft.rfftfreq(size, 1 / grid.RATE) / LOWEST_HZ).log2()
    away = (octaves - torch.from_numpy(OCTAVES).float()[:, None]) / RIDGE_WIDTH_OCTAVES
    return grid.Bank((-away.square() / 2).exp() * (away.abs() < 4), size)


def _ridge(power: np.ndarray) -> np.ndarray:
    """The path in Hz [cells] that collects most power [bands, cells] and seldom rises."""
    level = np.log(power + 1e-14)
    loudest = power.max(0)
    votes = (level - level.max(0)).clip(-6) * (loudest / (loudest.max() + 1e-20)) ** 0.25
    # Sweeps happen early. Later, a move is a jump to another mode.
    rises = OCTAVES[:, None] - OCTAVES
    cost = np.where(rises > 0, RISE_COST * rises, -FALL_COST * rises) + rises**2 / 2
    score, origins = votes[:, 0], []
    for vote, stiffness in zip(votes.T[1:], 1 + _SECONDS[1:] / 0.015, strict=True):
        options = score - cost * stiffness
        origins.append(options.argmax(1))
        score = options.max(1) + vote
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
    weighted = 2 * audio * np.diff(phase, prepend=0)
    integral = np.cumsum(weighted * np.sin(angle)) + 1j * np.cumsum(weighted * np.cos(angle))
    nodes = np.arange(0, phase[-1] + np.pi / 2, np.pi / 2)
    span = 2 * np.pi * np.maximum(1, np.round(SMOOTHING * nodes / np.pi))
    start = np.maximum(nodes - span / 2, 0)
    phasor = (np.interp(start + span, phase, integral) - np.interp(start, phase, integral)) / span
    return nodes, np.convolve(np.r_[phasor[0], phasor, phasor[-1]], [0.25, 0.5, 0.25], "valid")


def _modulate(
    phasor: np.ndarray, nodes: np.ndarray, phase: np.ndarray, harmonic: int = 1
) -> np.ndarray:
    angle, phasor = (harmonic * phase).astype(np.float32), np.interp(phase, nodes, phasor)
    return phasor.real * np.sin(angle) + phasor.imag * np.cos(angle)


def _lock(audio: np.ndarray, phase: np.ndarray) -> np.ndarray:
    """Move a phase towards that of the audio, keeping it rising and at 0 at the start."""
    nodes, phasor = _demodulate(audio, phase)
    slips = np.angle(phasor[1:] * phasor[:-1].conj()).clip(-0.8, 0.8)
    return np.interp(phase, nodes, nodes + np.r_[0, slips.cumsum()])


def _start_at_zero(audio: np.ndarray, phase: np.ndarray) -> np.ndarray:
    """Bend the first half cycle so that the tone, in one polarity or the other, is sin(phase)."""
    first = np.searchsorted(phase, 4 * np.pi) + 2
    offset = np.angle(_demodulate(audio[:first], phase[:first])[1][0] ** 2) / 2
    return phase + offset * np.minimum(phase / np.pi, 1)


def _locked(overtone: np.ndarray, phasor: np.ndarray, harmonic: int) -> float:
    """1 if an overtone keeps step with the fundamental, down to 0 if it is only near its place."""
    relative = overtone * np.exp(-1j * harmonic * np.angle(phasor)) * np.abs(phasor) ** 0.5
    coherence = np.abs(relative.sum()) / (np.abs(relative).sum() + 1e-20)
    return float(np.interp(coherence, [0.6, 0.85], [0, 1]))


def _contour(hz: np.ndarray, power: np.ndarray, pool: np.ndarray) -> np.ndarray:
    """The frequency in each cell, held from where the tone is too faint to tell it."""
    weight = power**0.5 + 1e-9
    cells = ((hz * weight).astype(np.float32) @ pool + 1e-20) / (weight @ pool + 1e-22)
    level = power @ pool
    heard = np.flatnonzero(level >= level.max() * 1e-4)
    return cells[np.minimum(np.arange(len(cells)), heard[-1])].clip(LOWEST_HZ / 2, 5000)


def _presence(share: float, hz: float) -> float:
    """How much to keep of a tone that holds a ``share`` of the hit's energy.

    Any noise has a ridge. A high one must be nearly pure to count, or claps would ping.
    """
    least = np.interp(hz, [350, 700], [0.05, 0.35])
    return float(np.interp(share, [least, least + 0.1], [0, 1]))
