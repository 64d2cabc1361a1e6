"""Named set-ups: which parts, which classes, and how to train them."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any

from drumvae.arguments import number, whole
from drumvae.errors import ArgumentError


@dataclass(frozen=True)
class Recipe:
    """How to train.

    Attributes
    ----------
    epochs
        The most passes over the training sounds.
    patience
        Training stops after this many epochs with no better validation loss.
    batch_size, learning_rate, weight_decay
        For AdamW.
    shifts
        Besides each sound, train on copies of it resampled by these many semitones.
    balance
        From 0, where every file counts the same, to 1, where every instrument does.
    classes
        Train on these classes only. Empty for all.
    """

    epochs: int = 150
    patience: int = 15
    batch_size: int = 16
    learning_rate: float = 1e-3
    weight_decay: float = 0.0
    shifts: tuple[float, ...] = ()
    balance: float = 0.0
    classes: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        for name in ("epochs", "patience", "batch_size"):
            whole(name, getattr(self, name), 1, 1_000_000)
        for name, most in (("learning_rate", 1e6), ("weight_decay", 1e6), ("balance", 1.0)):
            number(name, getattr(self, name), 0, most)
        for name in ("shifts", "classes"):
            if not isinstance(values := getattr(self, name), list | tuple):
                raise ArgumentError(f"{name} must be a list, not {values!r}.")
            object.__setattr__(self, name, tuple(values))
        for shift in self.shifts:
            number("A shift", shift, -24.0, 24.0)

    def changed(self, settings: Mapping[str, Any]) -> "Recipe":
        """This recipe with other values for some fields. None leaves a field as it is."""
        known = [each.name for each in fields(self)]
        if unknown := settings.keys() - known:
            raise ArgumentError(f"Unknown setting {min(unknown)!r}. Known: {', '.join(known)}.")
        return replace(self, **{k: value for k, value in settings.items() if value is not None})


@dataclass(frozen=True)
class Preset:
    """Registered names of four parts, their arguments by kind, and a recipe."""

    frontend: str
    model: str
    inverter: str
    sampler: str
    recipe: Recipe
    arguments: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)


_29K = Preset(
    "log-mel",
    "cvae",
    "griffin-lim",
    "class",
    Recipe(classes=("crash", "hihat", "kick", "ride", "snare", "tom_floor", "tom_high", "tom_mid")),
)
_TINY = replace(
    _29K,
    recipe=Recipe(classes=("hihat", "kick", "snare")),
    arguments={"frontend": {"sample_rate": 16_000}},
)
_STUDIO = Preset(
    "hit",
    "temporal-vae",
    "tone-noise",
    "mixture",
    Recipe(
        epochs=1000,
        patience=120,
        batch_size=64,
        learning_rate=1.2e-3,
        weight_decay=0.05,
        shifts=(-4, -2.5, -1, 1, 2.5, 4),
        balance=0.5,
    ),
)

PRESETS = {
    "studio": _STUDIO,
    "29k": _29K,
    "29k-cae": replace(_29K, model="cae"),
    "tiny": _TINY,
    "tiny-cae": replace(_TINY, model="cae"),
}


def preset(name: str) -> Preset:
    """The preset called ``name``."""
    if name not in PRESETS:
        raise ArgumentError(f"Unknown preset {name!r}. Known: {', '.join(PRESETS)}.")
    return PRESETS[name]
