"""The names of drum classes, and the other ways in which people write them."""

import re
import unicodedata
from collections.abc import Collection
from difflib import get_close_matches
from functools import lru_cache

from drumvae.errors import ArgumentError

TOMS = ("tom_high", "tom_mid", "tom_floor")

# Written without case, separators or plurals, as `key` leaves them.
ALIASES = {
    "kick": ("kick", "bd", "kd", "kik", "kck", "bassdrum", "kickdrum", "bdrum", "kdrum"),
    "snare": ("snare", "sd", "sn", "snr", "snaredrum"),
    "hihat": ("hihat", "hh", "hat", "highhat", "hhat"),
    "tom_high": ("tomhigh", "ht", "tomhi", "hitom", "hightom"),
    "tom_mid": ("tommid", "mt", "midtom", "middletom", "mediumtom"),
    "tom_floor": ("tomfloor", "ft", "lt", "floortom", "lowtom", "lotom", "tomlow", "tomlo"),
    "tom": ("tom", "tomtom"),
    "crash": ("crash", "cr", "crsh", "crashcymbal", "splash", "china"),
    "ride": ("ride", "rd", "cy", "ridecymbal"),
    "clap": ("clap", "cp", "clp", "handclap"),
    "percussion": ("percussion", "perc"),
}
_CLASS_OF = {alias: name for name, aliases in ALIASES.items() for alias in aliases}


@lru_cache(1024)
def key(name: str) -> str:
    """Reduce a name to what its spellings share: ``"Hi-Hats"`` and ``"hihat"`` are equal."""
    letters = re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", name).casefold()) or name
    return re.sub(r"(?<=sh|ss|ch)es$|(?<=.x)es$|(?<=.[^s])s$", "", letters)


def standard(name: str) -> str | None:
    """Return the usual class that ``name`` stands for, or None if it is not one of them."""
    return _CLASS_OF.get(key(name))


def family(label: str) -> str:
    """Return the class that a listener would name: toms overlap in pitch, so they are one."""
    return "tom" if label in TOMS else label


def resolve(name: str, known: Collection[str]) -> tuple[str, ...]:
    """Find the classes among ``known`` that ``name`` means: one, or several for ``"tom"``.

    Raises
    ------
    ArgumentError
        If there is none. The message lists the known classes.
    """
    if not isinstance(name, str):
        raise ArgumentError(f"A class is given by its name, such as 'kick', not as {name!r}.")
    meaning = _meaning(name)
    if name in known and meaning != "tom":
        return (name,)
    wanted = ("tom", *TOMS) if meaning == "tom" else (meaning,)
    if found := tuple(label for label in known if _meaning(label) in wanted):
        return found
    if not known:
        raise ArgumentError(f"Unknown class {name!r}: this model has no classes, so give none.")
    near = get_close_matches(name.casefold(), list(known), n=1)
    hint = f" Did you mean {near[0]!r}?" if near else ""
    raise ArgumentError(f"Unknown class {name!r}.{hint} The classes are: {', '.join(known)}.")


def _meaning(name: str) -> str:
    return standard(name) or key(name)
