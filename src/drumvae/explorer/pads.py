"""The page's pads as a `drumvae.kits.Kit`, so that what is heard is what is downloaded."""

import io
import zipfile
from itertools import count
from typing import Any

from drumvae import shaping
from drumvae.errors import ArgumentError
from drumvae.explorer.desk import Desk
from drumvae.explorer.session import MAX_PADS, Pad, Session, Setup
from drumvae.explorer.takes import Take
from drumvae.kits import Kit, balance

KIT_NAME = "drumvae-kit"

_MIN_PADS = 12
_HOME_ROW = ("kick", "snare", "clap", "hihat_closed", "hihat_open", "percussion")
_TOP_ROW = ("tom_floor", "tom_mid", "tom_high", "crash", "ride")


def renew(desk: Desk, session: Session) -> None:
    """Put a new kit on the pads, around those that are locked."""
    made = desk.vae.kit()
    locked = {name: pad for name, pad in session.state().pads.items() if pad.locked and pad.id}
    spare = [name for name in made if name not in locked][: MAX_PADS - len(locked)]
    pads = dict(locked)
    for name in spare:
        take = desk.take(made[name], name, desk.place(made[name]))
        pads[name] = Pad(id=session.hold(take).id)

    order = [name for name in dict.fromkeys([*_HOME_ROW, *_TOP_ROW, *made]) if name in pads]
    size = _MIN_PADS if len(pads) <= _MIN_PADS else MAX_PADS
    for number in count(len(order) + 1):
        if len(pads) == size:
            break
        pads.setdefault(f"pad_{number}", Pad())
    order += sorted(set(pads) - set(order), key=lambda name: (len(name), name))
    session.change(Setup(pads={name: pads[name] for name in order}))


def describe(session: Session) -> list[dict[str, Any]]:
    """Each pad with its card, and its note, peak level and choke as they are in the kit."""
    pads, takes = session.state().pads, _takes(session)
    played = {
        pad.name: {
            "card": takes[pad.name].card,
            "note": pad.note,
            "peak": shaping.peak(pad.layers[0][0].audio),
            "chokes": pad.is_hihat,
        }
        for pad in (_kit(takes).pads if takes else ())
    }
    return [
        {"name": name, "locked": pad.locked, **played.get(name, {})} for name, pad in pads.items()
    ]


def archive(session: Session) -> bytes:
    """A ZIP file of the folder that `drumvae.kits.Kit.save` would write."""
    if not (takes := _takes(session)):
        raise ArgumentError("The pads are empty. Put a sound on one, or make a new kit.")
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as folder:
        for name, content in _kit(takes).to_files(KIT_NAME, hydrogen=True).items():
            folder.writestr(f"{KIT_NAME}/{name}", content)
    return buffer.getvalue()


def _takes(session: Session) -> dict[str, Take]:
    found = {name: session.find(pad.id) for name, pad in session.state().pads.items() if pad.id}
    return {name: take for name, take in found.items() if take}


def _kit(takes: dict[str, Take]) -> Kit:
    return Kit(balance({name: take.sound for name, take in takes.items()}))
