"""A kit for the Hydrogen drum machine."""

import gzip
import io
import tarfile
from collections.abc import Mapping, Sequence
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from drumvae import files
from drumvae.errors import ArgumentError
from drumvae.kits.pads import FIRST_NOTE, MAX_VELOCITY, Pad

_MAX_HITS = 16


def archive(name: str, pads: Sequence[Pad], wavs: Mapping[str, bytes]) -> bytes:
    """Pack the pads' files and their description as a ``.h2drumkit``."""
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as tar:
        for file_name, data in {"drumkit.xml": _xml(name, pads), **wavs}.items():
            member = tarfile.TarInfo(f"{_ascii(name)}/{_ascii(file_name)}")
            member.size = len(data)
            tar.addfile(member, io.BytesIO(data))
    return gzip.compress(buffer.getvalue(), compresslevel=1, mtime=0)


def _xml(name: str, pads: Sequence[Pad]) -> bytes:
    # Hydrogen's schema fixes the order of the elements, here and in `_instrument`.
    kit = _element(
        "drumkit_info",
        name=name,
        author="",
        info="Made with drumvae",
        license="undefined license",
        image="",
        imageLicense="undefined license",
    )
    kit.set("xmlns", "http://www.hydrogen-music.org/drumkit")
    ElementTree.SubElement(kit, "componentList").append(
        _element("drumkitComponent", id=0, name="Main", volume=1)
    )
    # A note plays the instrument at its place in the list, so the gaps hold empty ones.
    by_note = {pad.note: pad for pad in pads}
    ElementTree.SubElement(kit, "instrumentList").extend(
        [_instrument(note, by_note.get(note)) for note in range(FIRST_NOTE, max(by_note) + 1)]
    )
    ElementTree.indent(kit)
    return ElementTree.tostring(kit, encoding="utf-8", xml_declaration=True)


def _instrument(note: int, pad: Pad | None) -> Element:
    instrument = _element(
        "instrument",
        id=note - FIRST_NOTE,
        name=files.safe_name(pad.name) if pad else "-",
        volume=1,
        isMuted="false",
        isSoloed="false",
        pan=0,
        pitchOffset=0,
        randomPitchFactor=0,
        gain=1,
        applyVelocity="true",
        filterActive="false",
        filterCutoff=1,
        filterResonance=0,
        Attack=0,
        Decay=0,
        Sustain=1,
        Release=1000,
        muteGroup=1 if pad and pad.is_hihat else -1,
        midiOutChannel=-1,
        midiOutNote=note,
        isStopNote="false",
        sampleSelectionAlgo="ROUND_ROBIN",
        isHihat=-1,
        lower_cc=0,
        higher_cc=127,
    )
    # Hydrogen drops an instrument that has no component, which would move the later ones.
    component = _element("instrumentComponent", component_id=0, gain=1)
    component.extend(_layers(pad) if pad else [])
    instrument.append(component)
    return instrument


def _layers(pad: Pad) -> list[Element]:
    hits = list(pad.hits())
    if len(hits) > _MAX_HITS:
        raise ArgumentError(
            f"Hydrogen holds up to {_MAX_HITS} sounds a pad, and {pad.name!r} has {len(hits)}. "
            "Use fewer layers or round robins."
        )
    layers = []
    for layer, _, file_name in hits:
        low, high = pad.velocities(layer)
        bottom, top = (low - 1) / MAX_VELOCITY, high / MAX_VELOCITY
        layers.append(
            _element(
                "layer", filename=_ascii(file_name), min=bottom, max=top, gain=1 / top, pitch=0
            )
        )
    return layers


def _ascii(name: str) -> str:
    """Hydrogen cannot unpack other names in every locale."""
    stem, dot, suffix = name.partition(".")
    return name if name.isascii() else stem.encode("punycode").decode() + dot + suffix


def _element(tag: str, /, **children: str | float) -> Element:
    element = Element(tag)
    for child, value in children.items():
        ElementTree.SubElement(element, child).text = str(value)
    return element
