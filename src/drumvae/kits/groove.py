"""Four bars that play every pad of a kit."""

from collections.abc import Sequence
from itertools import cycle

import numpy as np

from drumvae import shaping
from drumvae.kits.pads import CHOKE_S, MAX_VELOCITY, Pad
from drumvae.sound import Sound, resample

_STEP_S = 60 / 104 / 4  # a sixteenth note at 104 beats a minute
_VELOCITIES = {"X": 127, "x": 90, "o": 40}
_PARTS = {
    "kick":         "X.....x.X....... X.....x.X.x..... X.....x.X....... X.....x......... X",
    "snare":        "....X.......X... ....X..o....X..o ....X..o....X... ....X..xX....... .",
    "hihat_closed": "X.x.X.x.X.x.X... X.x.X.x.X.xoX... ................ ................ .",
    "hihat_open":   "..............X. ..............x. ................ ................ .",
    "ride":         "................ ................ X.x.X.x.X.x.X.x. X.x.X.x......... .",
    "clap":         "................ ................ ....X.......X... ....X........... .",
    "percussion":   "................ ...x......X..... ...x......X...x. ................ .",
    "tom_high":     "................ ................ ................ ..........Xx.... .",
    "tom_mid":      "................ ................ ................ ............Xx.. .",
    "tom_floor":    "................ ................ ................ ..............Xx .",
    "crash":        "................ ................ ................ ................ X",
}  # fmt: skip
_PEDAL = 32  # the step at which the foot closes the hi-hat for the ride


def play(pads: Sequence[Pad]) -> Sound:
    """Mix the groove at the first pad's rate, in stereo if any pad is."""
    sounds = [sound for pad in pads for layer in pad.layers for sound in layer]
    rate, stereo = sounds[0].sample_rate, any(sound.audio.ndim == 2 for sound in sounds)
    step = round(_STEP_S * rate)
    parts = _parts(pads)
    chokes = sorted({at for pad, part in parts if pad.is_hihat for at in part} | {_PEDAL})

    hits = []
    for pad, part in parts:
        for turn, (at, velocity) in enumerate(part.items()):
            audio = _hit(pad, velocity, turn, rate)
            if pad.is_hihat and (choke := next((later for later in chokes if later > at), None)):
                left = (choke - at) * step + CHOKE_S * rate - np.arange(len(audio))
                audio *= np.clip(left / (CHOKE_S * rate), 0, 1)[:, None]
            hits.append((at * step, audio))

    mix = np.zeros((max(start + len(audio) for start, audio in hits), 1 + stereo), np.float32)
    for start, audio in hits:
        mix[start : start + len(audio)] += audio
    mix *= shaping.PEAK / max(shaping.peak(mix), 1e-9)
    return Sound(mix if stereo else mix[:, 0], rate)


def _parts(pads: Sequence[Pad]) -> list[tuple[Pad, dict[int, int]]]:
    """Give each pad its velocity by step. A pad with no usual part takes one that is left."""
    left = dict(_PARTS)
    if not any(pad.role == "ride" for pad in pads):
        left["hihat_closed"] = _PARTS["hihat_closed"][:34] + left.pop("ride")[34:]
    own = [left.pop(pad.role or "", None) for pad in pads]
    spare = cycle(left.values() or [_PARTS["percussion"]])
    lines = [(line or next(spare)).replace(" ", "") for line in own]
    return [
        (pad, {at: _VELOCITIES[mark] for at, mark in enumerate(line) if mark != "."})
        for pad, line in zip(pads, lines, strict=True)
    ]


def _hit(pad: Pad, velocity: int, turn: int, rate: int) -> np.ndarray:
    """What a sampler would play: ``(frames, channels)``."""
    layer = (velocity * len(pad.layers) - 1) // MAX_VELOCITY
    sound = pad.layers[layer][turn % len(pad.layers[layer])]
    audio = resample(sound.audio, sound.sample_rate, rate)
    return audio.reshape(len(audio), -1)[:, :2] * (velocity / pad.velocities(layer)[1])
