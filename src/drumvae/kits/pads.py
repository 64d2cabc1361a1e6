"""A kit's pads, and their General MIDI notes."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from drumvae import classes, files
from drumvae.errors import ArgumentError
from drumvae.sound import Sound

NOTES = {
    "kick": 36,
    "snare": 38,
    "clap": 39,
    "hihat_closed": 42,
    "tom_floor": 43,
    "hihat_open": 46,
    "tom_mid": 47,
    "crash": 49,
    "tom_high": 50,
    "ride": 51,
    "percussion": 56,
}
FIRST_NOTE, MAX_VELOCITY, MAX_PADS = 36, 127, 64
CHOKE_S = 0.02  # for one hi-hat to silence another

Layers = Sequence[Sequence[Sound]]


@dataclass(frozen=True)
class Pad:
    """One drum of a kit.

    Attributes
    ----------
    name
        Such as ``"hihat_open"``.
    note
        The MIDI note that plays it.
    role
        The usual drum that it is, as a key of ``NOTES``, or None.
    layers
        From the softest to the hardest, each with its round robins.
    """

    name: str
    note: int
    role: str | None
    layers: Layers

    @property
    def is_hihat(self) -> bool:
        """Whether it chokes the other hi-hats, and they choke it."""
        return self.role in ("hihat_closed", "hihat_open")

    def velocities(self, layer: int) -> tuple[int, int]:
        """The lowest and the highest MIDI velocity that play a layer."""
        count = len(self.layers)
        return MAX_VELOCITY * layer // count + 1, MAX_VELOCITY * (layer + 1) // count

    def hits(self) -> Iterator[tuple[int, int, str]]:
        """Yield each sound's layer, its turn among the round robins, and its file name."""
        for layer, sounds in enumerate(self.layers):
            for turn, sound in enumerate(sounds):
                parts = [str(self.note), files.safe_name(self.name)]
                if note := sound.info.get("note"):
                    parts.append(files.safe_name(str(note)))
                if len(self.layers) > 1:
                    parts.append(f"v{layer + 1}")
                if len(sounds) > 1:
                    parts.append(f"rr{turn + 1}")
                yield layer, turn, "_".join(parts) + ".wav"


def arrange(sounds: Mapping[str, Sound | Layers]) -> tuple[Pad, ...]:
    """Put the usual drums on their General MIDI notes, and the rest on the notes between."""
    spare = [note for note in range(FIRST_NOTE, 128) if note not in NOTES.values()]
    if not 0 < len(sounds) <= MAX_PADS:
        raise ArgumentError(f"A kit has from 1 to {MAX_PADS} pads, not {len(sounds)}.")
    free, pads = dict(NOTES), []
    for name, given in sounds.items():
        layers = _layers(name, given)
        role = _role(name, layers[0][0])
        pads.append(Pad(name, free.pop(role) if role in free else spare.pop(0), role, layers))
    return tuple(sorted(pads, key=lambda pad: pad.note))


def _layers(name: str, given: Sound | Layers) -> Layers:
    layers = [[given]] if isinstance(given, Sound) else given
    if not (
        isinstance(name, str)
        and isinstance(layers, Sequence)
        and 0 < len(layers) <= MAX_VELOCITY
        and all(isinstance(sounds, Sequence) and len(sounds) for sounds in layers)
        and all(isinstance(sound, Sound) for sounds in layers for sound in sounds)
    ):
        raise ArgumentError(
            f"The pad {name!r} needs a text name and a Sound, or a list of velocity layers "
            "that are each a list of Sounds. For a file, use Sound.load."
        )
    return tuple(tuple(sounds) for sounds in layers)


def _role(name: str, sound: Sound) -> str | None:
    bare = re.sub(r"open|closed|\d", "", name.lower())
    label = classes.standard(bare) or classes.standard(sound.label or "")
    if label == "hihat":
        return "hihat_open" if "open" in name.lower() else "hihat_closed"
    return "tom_mid" if label == "tom" else label
