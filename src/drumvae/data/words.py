"""The words that people use in the names of drum samples and their folders."""

import re
import unicodedata
from enum import IntEnum
from functools import lru_cache

from drumvae.classes import ALIASES, TOMS, key


class Rank(IntEnum):
    """Within one name, only the words of the highest rank count."""

    HINT = 0  # often something else: OH is also a microphone, and a ride has a bell
    FAMILY = 1
    CODE = 2  # may be a maker's initials
    TOM = 3  # may be somebody's name
    NAME = 4
    STROKE = 5  # played on a snare, but not a snare sound


def _set(words: str) -> frozenset[str]:
    return frozenset(key(word) for word in words.split())


_PERCUSSION = _set(
    "agogo bongo cabasa cajon castanet clave conga cowbell cuica darbuka djembe guiro maraca "
    "shaker shekere tabla tamb tambo tambourine timbale triangle udu vibraslap woodblock"
)
_CYMBALS = ("crash", "ride", "hihat")


def _drums() -> dict[str, tuple[Rank, tuple[str, ...]]]:
    drums: dict[str, tuple[Rank, tuple[str, ...]]] = {
        alias: (Rank.CODE if len(alias) == 2 else Rank.NAME, (name,))
        for name, aliases in ALIASES.items()
        for alias in aliases
    }
    for words, rank, classes in (
        (_set("sidestick crossstick sstick xstick"), Rank.STROKE, ("percussion",)),
        (_PERCUSSION, Rank.NAME, ("percussion",)),
        (_set("chh ohh phh hhc hho hhp"), Rank.NAME, ("hihat",)),
        ((*ALIASES["tom"], "tomh", "tomm", "toml"), Rank.TOM, TOMS),
        (ALIASES["percussion"], Rank.CODE, ("percussion",)),
        (_set("drumbass"), Rank.CODE, ("kick",)),
        (_set("cymbal cym cymb"), Rank.FAMILY, _CYMBALS),
        (_set("oh ch ph"), Rank.HINT, ("hihat",)),
        (_set("bell block rim rimshot rs snap stick"), Rank.HINT, ("percussion",)),
    ):
        drums.update(dict.fromkeys(words, (rank, classes)))
    return drums


DRUMS = _drums()
# Distinctive enough to trust inside a longer word, as in "fatkick".
EMBEDDED = ("kick", "snare", "hihat", "clap", "crash", "conga", "bongo", "cowbell", "shaker")

# The first that fits wins: a "high floor tom" is a floor tom, and a "low mid tom" a mid tom.
TOM_SIZES = {
    "tom_floor": _set("floor flr"),
    "tom_mid": _set("mid middle tomm"),
    "tom_high": _set("hi high small tomh"),
}
LOW_TOM = _set("lo low large toml")
HAT_TAGS = {
    "open": _set("open opened opn op oh ohh hho"),
    "closed": _set("closed close clsd cl ch chh hhc pedal foot ph phh hhp tight"),
}
CHARACTER_TAGS = {
    "acoustic": _set("acoustic live"),
    "electronic": _set("electronic electro elec synth analog analogue machine 606 707 808 909"),
}
LOOPS = _set("loop stem fill")
ONE_SHOTS = _set("oneshot hit single")
COLLECTIONS = _set("kit drumkit pack library collection bundle vol volume project session")
# Names of folders that sort sounds without saying what they are.
FILLERS = _set(
    "a aif aiff all and audio b bit bounce c data dataset default download drum dry export extra "
    "favorite favourite file flac folder hard half khz layer long loud med medium misc "
    "miscellaneous mono mp my new ogg old one other processed raw recording rr sample semi set "
    "short shot soft sound stereo stuff take temp test tmp train unlabeled unlabelled unsorted "
    "untitled v val validation various vel wav wet "
    "ambient bottom btm front left mic overhead right room side top"
)
KNOWN = frozenset(DRUMS).union(
    *TOM_SIZES.values(),
    *HAT_TAGS.values(),
    *CHARACTER_TAGS.values(),
    LOW_TOM,
    LOOPS,
    ONE_SHOTS,
    FILLERS,
    _set("bpm lofi hifi"),
)

_PARTS = sorted((word for word in KNOWN if len(word) > 2 or word in DRUMS), key=len, reverse=True)
_TWO_JOINED = re.compile("({0})({0})".format("|".join(_PARTS)))
_WORD = re.compile(r"[A-Z]{2,}s(?![a-z])|[A-Z]+(?![a-z])|[A-Z]?[^\WA-Z\d_]+|\d+|&")


@lru_cache(maxsize=1024)
def split(name: str) -> tuple[str, ...]:
    """Split a name into words: ``"PearlHiHats_2"`` gives pearl, hihat, 2."""
    words: list[str] = []
    for found in _WORD.findall(unicodedata.normalize("NFC", name)):
        word = key(found)
        if words and words[-1] + word in KNOWN:
            words[-1] += word
        elif word not in KNOWN and (joined := _TWO_JOINED.fullmatch(word)):
            words += joined.groups()
        else:
            words.append(word)
    return tuple(words)
