"""The history, the pads and the loop, kept on disk so that they outlive the server."""

import threading
from collections import OrderedDict
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field, ValidationError

from drumvae import files
from drumvae.errors import ArgumentError
from drumvae.explorer.takes import ID_PATTERN, Shelf, Take

MAX_PADS, MAX_HISTORY, STEPS = 16, 500, 16
_MAX_IN_MEMORY = 96

Id = Annotated[str, Field(pattern=ID_PATTERN)]
Name = Annotated[str, Field(min_length=1, max_length=200)]
Lane = Annotated[list[Literal[0, 1, 2]], Field(min_length=STEPS, max_length=STEPS)]


class Pad(BaseModel):
    """A pad's sound, if it has one, and whether a new kit leaves it alone."""

    id: Id | None = None
    locked: bool = False


class Loop(BaseModel):
    """Each pad's steps (0 off, 1 soft, 2 hard), the beats a minute, and the swing in percent."""

    steps: dict[Name, Lane] | None = None
    tempo: int = Field(default=104, ge=40, le=240)
    swing: int = Field(default=50, ge=50, le=75)


class Setup(BaseModel):
    """What the page can change."""

    pads: dict[Name, Pad] = Field(default={}, max_length=MAX_PADS)
    loop: Loop = Loop()


class State(Setup):
    """All that is saved besides the sounds. The history runs from the newest."""

    history: list[Id] = []

    @property
    def on_pads(self) -> list[str]:
        return [pad.id for pad in self.pads.values() if pad.id]


class Session:
    """A folder of kept sounds with their `State`, and in memory, the sounds heard last."""

    def __init__(self, folder: Path) -> None:
        self._shelf, self._file = Shelf(folder / "sounds"), folder / "session.json"
        self._recent: OrderedDict[str, Take] = OrderedDict()
        self._lock = threading.RLock()
        state = self.state()
        self._shelf.delete(set(self._shelf.ids()) - {*state.history, *state.on_pads})

    def state(self) -> State:
        """Read the state. It is never cached, since another explorer may share the folder."""
        try:
            return State.model_validate_json(self._file.read_bytes())
        except (OSError, ValidationError):
            return State(history=self._shelf.ids())

    def hold(self, take: Take) -> Take:
        """Remember a sound for a while, in case it is kept. Returns it."""
        with self._lock:
            self._recent[take.id] = take
            self._recent.move_to_end(take.id)
            if len(self._recent) > _MAX_IN_MEMORY:
                self._recent.popitem(last=False)
        return take

    def find(self, id: str) -> Take | None:
        """A sound that was kept, or heard a moment ago."""
        take = self._recent.get(id) or self._shelf.load(id)
        return take and self.hold(take)

    def take(self, id: str) -> Take:
        """As `find`, but an unknown sound is an error."""
        if take := self.find(id):
            return take
        raise ArgumentError("That sound is no longer kept. Pick another.")

    def history(self) -> list[dict[str, Any]]:
        """The cards of the kept sounds, from the newest."""
        cards = (self._shelf.card(id) for id in self.state().history)
        return [card for card in cards if card]

    def keep(self, id: str) -> int:
        """Put a sound at the head of the history, whose oldest may fall off. Returns its length."""
        with self._lock:
            state = self.state()
            self._shelf.save(self.take(id))
            history = list(dict.fromkeys([id, *state.history]))
            state.history = history[:MAX_HISTORY]
            self._save(state)
            self._shelf.delete(set(history[MAX_HISTORY:]) - set(state.on_pads))
            return len(state.history)

    def change(self, setup: Setup) -> None:
        """Replace those fields that were set in ``setup``."""
        with self._lock:
            changes = {field: getattr(setup, field) for field in setup.model_fields_set}
            state = self.state().model_copy(update=changes)
            for pad in setup.pads.values():
                if pad.id:
                    self._shelf.save(self.take(pad.id))
            self._save(state)

    def _save(self, state: State) -> None:
        files.write(self._file, state.model_dump_json().encode(), overwrite=True)
