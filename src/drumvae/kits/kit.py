"""A kit, and the files that it is saved as."""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from drumvae import files
from drumvae.files import StrPath
from drumvae.kits import groove, sfz
from drumvae.kits.hydrogen import archive
from drumvae.kits.pads import Layers, arrange
from drumvae.sound import Sound


class Kit(Mapping[str, Sound]):
    """Sounds on General MIDI notes. ``kit["kick"]`` is that pad's hardest hit.

    Parameters
    ----------
    sounds
        By pad name, a sound, or velocity layers from soft to hard that are each a list of round
        robins. The name, such as ``"kick"`` or ``"open hat"``, or else the sound's label, decides
        the note. Levels are kept as they are.
    info
        How to make the kit again. It is saved in the preview.

    Attributes
    ----------
    pads
        Each :class:`Pad`, in the order of the notes.
    """

    def __init__(
        self, sounds: Mapping[str, Sound | Layers], *, info: Mapping[str, Any] | None = None
    ) -> None:
        self.pads = arrange(sounds)
        self.info = dict(info or {})
        self._hardest = {pad.name: pad.layers[-1][0] for pad in self.pads}

    def preview(self) -> Sound:
        """Play a four-bar groove on the kit."""
        return replace(groove.play(self.pads), info=self.info)

    def save(
        self,
        folder: StrPath,
        *,
        hydrogen: bool = False,
        sample_rate: int | None = None,
        bit_depth: int = 24,
    ) -> Path:
        """Write the WAV files, an SFZ file and ``preview.wav``, and return their folder.

        Parameters
        ----------
        folder
            If it holds files already, the kit goes into a new folder inside it.
        hydrogen
            Also write a ``.h2drumkit`` for the Hydrogen drum machine.
        sample_rate, bit_depth
            As for :meth:`drumvae.Sound.save`.
        """
        folder = Path(folder).expanduser()
        with files.writing(folder):
            name = folder.resolve().name
            in_use = any(folder.glob("[!.]*"))
        if in_use:
            name = f"kit-{self.info['seed']}" if "seed" in self.info else "kit"
        contents = self.to_files(
            name, hydrogen=hydrogen, sample_rate=sample_rate, bit_depth=bit_depth
        )
        if not in_use:
            with suppress(files.NameTaken):  # by another process, a moment ago
                return _write(folder, contents)
        return _write(files.free_folder(folder / files.safe_name(name)), contents)

    def to_files(
        self,
        name: str = "kit",
        *,
        hydrogen: bool = False,
        sample_rate: int | None = None,
        bit_depth: int = 24,
    ) -> dict[str, bytes]:
        """Return what :meth:`save` would write into a folder called ``name``, by file name."""

        def wav(sound: Sound) -> bytes:
            return sound.to_bytes(sample_rate=sample_rate, bit_depth=bit_depth)

        name = files.safe_name(name)
        wavs = {
            file_name: wav(pad.layers[layer][turn])
            for pad in self.pads
            for layer, turn, file_name in pad.hits()
        }
        contents = {"preview.wav": wav(self.preview()), **wavs}
        contents[f"{name}.sfz"] = sfz.text(self.pads).encode()
        if hydrogen:
            contents[f"{name}.h2drumkit"] = archive(name, self.pads, wavs)
        return contents

    def __getitem__(self, name: str) -> Sound:
        return self._hardest[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._hardest)

    def __len__(self) -> int:
        return len(self.pads)

    def __repr__(self) -> str:
        return f"<Kit: {', '.join(self)}>"

    def _repr_html_(self) -> str:
        return "".join(sound._repr_html_() for sound in (self.preview(), *self.values()))


def _write(folder: Path, contents: Mapping[str, bytes]) -> Path:
    """Write every file, or take back those written so far."""
    with ExitStack() as undo:
        for name, data in contents.items():
            undo.callback(files.write(folder / name, data).unlink)
        undo.pop_all()
    return folder
