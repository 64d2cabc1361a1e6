"""What each of the page's gestures asks of the pipeline."""

import tempfile
from dataclasses import replace
from functools import cache
from pathlib import Path, PurePath
from typing import Any

import numpy as np

from drumvae import measures, shaping
from drumvae.audiofile import UnusableFile
from drumvae.data import names
from drumvae.editing.controls import Controls
from drumvae.explorer.folder import load_one_shot
from drumvae.explorer.takes import Take
from drumvae.latent_map import LatentMap
from drumvae.pipeline import DrumVAE
from drumvae.sound import Sound

VARIATIONS = 8

_SEED = 0  # one for the whole map, so that a drag changes the drum and not its noise
_NAMED_SHARE = 0.15
_KNOB_PLACES = np.linspace(0, 1, 5)


class Desk:
    """Makes `Take` objects with a pipeline and its map."""

    def __init__(self, vae: DrumVAE) -> None:
        self.vae, self.map = vae, LatentMap(vae.latents)
        self._scales = cache(self._knob_scales)

    def describe(self) -> dict[str, Any]:
        """The model and its islands, for the page to draw."""
        islands = [
            {"label": island.label, "points": island.points.round(4).tolist()}
            for island in self.map.islands
        ]
        return {"name": self.vae.name, "hash": self.vae.fingerprint, "islands": islands}

    def at(self, point: tuple[float, float]) -> Take:
        """The new sound at a point of the map."""
        shares = self.map.shares_at(point)
        first, *others = np.argsort(-shares).tolist()
        label = self.map.islands[first].label
        sound = self.vae.decode(self.map.latent_at(point), seed=_SEED)
        sound = replace(sound, label=label, info=self.vae.provenance(_SEED, 0, point=list(point)))
        blend = [
            (self.map.islands[number].label, shares[number])
            for number in (first, *others[:1])
            if shares[number] > _NAMED_SHARE and self.map.islands[number].label
        ]
        where = {"island": first, "at": point}
        return self.take(sound, label or "drum", where, blend=blend if len(blend) > 1 else None)

    def place(self, sound: Sound) -> dict[str, Any]:
        """The island and the point of a sound that did not come from the map."""
        island, point = self.map.place(self.vae.encode(sound), sound.label)
        return {"island": self.map.islands.index(island), "at": point.round(4).tolist()}

    def upload(self, name: str, content: bytes) -> Take:
        """A file that was dropped on the page. Its name is only ever shown, never opened."""
        shown = PurePath(PurePath(name).name or "sound")
        with tempfile.TemporaryDirectory() as folder:
            (path := Path(folder, "upload")).write_bytes(content)
            try:
                sound = load_one_shot(path, names.labels([shown])[shown])
            except UnusableFile as error:
                raise UnusableFile(Path(shown), error.cause) from None
        return self.take(sound, shown.stem, self.place(sound), own=True)

    def edit(self, base: Take, controls: dict[str, Any]) -> Take:
        """``base`` with its controls set."""
        if not controls:
            return base
        return self._made_from(base, self.vae.vary(base.sound, amount=0, seed=_SEED, **controls))

    def more(self, base: Take, amount: float) -> list[Take]:
        """Variations of ``base``."""
        sounds = self.vae.vary(base.sound, amount=amount, n=VARIATIONS)
        return [self._made_from(base, sound) for sound in sounds]

    def take(
        self, sound: Sound, name: str, where: dict[str, Any], *, own: bool = False, **card: Any
    ) -> Take:
        """A sound with its card. It takes the class of its island, by which the knobs go."""
        sound = replace(sound, label=self.map.islands[where["island"]].label)
        card |= {"island": where["island"], "at": where["at"], "hash": self.vae.fingerprint}
        return Take.of(sound, name, own=own, controls=self._controls(sound), **card)

    def _made_from(self, base: Take, sound: Sound) -> Take:
        card = base.card
        where = card if card["hash"] == self.vae.fingerprint else self.place(sound)
        return self.take(sound, card["name"], where, own=card["own"])

    def _controls(self, sound: Sound) -> dict[str, float | None]:
        """The values of the controls that would leave a sound as it is."""
        mono = shaping.mono(sound.audio)
        own = measures.measure(mono[shaping.start(mono, sound.sample_rate) :], sound.sample_rate)
        scales = self._scales(sound.label)
        return {
            "pitch": None if np.isnan(own["pitch_hz"]) else own["pitch_hz"],
            "decay_s": max(own["decay_s"], 0.001),
            "brightness": float(np.interp(own["centroid_hz"], scales["centroid_hz"], _KNOB_PLACES)),
            "punch": float(np.interp(own["punch_db"], scales["punch_db"], _KNOB_PLACES)),
        }

    def _knob_scales(self, label: str | None) -> dict[str, list[float]]:
        """The measures that brightness and punch stand for in a class, at `_KNOB_PLACES`."""
        targets = [
            Controls(self.vae.latents, None, None, place, place).targets(
                {label: 1} if label else {}
            )
            for place in _KNOB_PLACES
        ]
        return {name: [target[name] for target in targets] for name in targets[0]}
