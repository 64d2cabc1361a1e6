"""Classes and tags from the paths of files."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from pathlib import PurePath
from typing import NamedTuple

from drumvae import classes
from drumvae.data import words
from drumvae.data.words import Rank

_MIN_IN_OWN_CLASS = 2
_PLAYED_TOGETHER = re.compile(r"(?<![a-z])[a-z]{2}(?:\+[a-z]{2})+(?![a-z])", re.IGNORECASE)


class _Clue(NamedTuple):
    trust: int
    classes: frozenset[str]


def labels(paths: Sequence[PurePath], root: str = "") -> dict[PurePath, str | None]:
    """Give the class of each path, which is relative to a folder whose name is ``root``."""
    above = (root,) if _is_plain(root) else ()
    fitting = {path: _fitting((*above, *path.parent.parts), path.stem) for path in paths}
    files = Counter(folder for path in paths for folder in path.parents)
    unnamed = Counter(folder for path in paths if not fitting[path] for folder in path.parents)

    def label(path: PurePath) -> str | None:
        if fitting[path] == set(classes.TOMS):
            return _tom(path)
        if fitting[path]:
            return min(fitting[path]) if len(fitting[path]) == 1 else None
        # A folder that is mostly named drums is a kit, not a class.
        folder = next((folder for folder in path.parents if not _is_plain(folder.name)), None)
        if folder is None or unnamed[folder] < max(_MIN_IN_OWN_CLASS, files[folder] // 2 + 1):
            return None
        return None if words.COLLECTIONS.intersection(words.split(folder.name)) else folder.name

    return {path: label(path) for path in paths}


def tags(path: PurePath, label: str | None) -> set[str]:
    """Give acoustic or electronic, and for a hi-hat open or closed, where the path tells."""
    names = (path.stem, *reversed(path.parent.parts))
    kinds = [words.CHARACTER_TAGS] + [words.HAT_TAGS] * (label == "hihat")
    return {tag for kind in kinds if (tag := first_of(kind, names))}


def first_of(kinds: Mapping[str, frozenset[str]], names: Iterable[str]) -> str | None:
    """Give the kind that one of its words marks in the first of ``names`` to mark only one."""
    for name in names:
        found = [kind for kind, marks in kinds.items() if marks.intersection(words.split(name))]
        if len(found) == 1:
            return found[0]
    return None


def not_one_shot(path: PurePath) -> str | None:
    """Say why the path marks the file as something other than one hit, if it does."""
    for name in (path.stem, *reversed(path.parent.parts)):
        for codes in _PLAYED_TOGETHER.findall(name):
            if all(classes.standard(code) for code in codes.split("+")):
                return f"several drums at once: {codes}"
    for depth, name in enumerate((path.stem, *reversed(path.parent.parts))):
        found = set(words.split(name))
        if found & words.ONE_SHOTS:
            return None
        if found & words.LOOPS or (depth == 0 and "bpm" in found):
            return f"named as a loop, stem or fill: {name}"
    return None


def _fitting(folders: Sequence[str], stem: str) -> frozenset[str]:
    """Take the classes of the most trusted name, nearest first, and let the others narrow them."""
    clues = [_clue(stem, False), *(_clue(folder, True) for folder in reversed(folders))]
    best, *others = sorted(clues, key=lambda clue: -clue.trust)
    fitting = best.classes
    for clue in others:
        fitting = fitting & clue.classes or fitting
    return fitting


@lru_cache(maxsize=1024)
def _clue(name: str, is_folder: bool) -> _Clue:
    found = words.split(name)
    drums = [words.DRUMS[word] for word in found if word in words.DRUMS]
    if "mic" in found:
        drums = [drum for drum in drums if drum[0] > Rank.HINT]
    holds = str.endswith if is_folder else str.__contains__
    drums += [
        (Rank.HINT, words.DRUMS[drum][1])
        for drum in words.EMBEDDED
        if any(holds(word, drum) for word in found)
    ]
    if not drums:
        return _Clue(-1, frozenset())
    top = max(rank for rank, _ in drums)
    named = [meant for rank, meant in drums if rank == top]
    if is_folder and "&" in found:
        named = [meant for _, meant in drums]
    elif top == Rank.CODE:
        named = named[-1:]  # a maker's or a genre's initials come first, as in CR78_BD
    elif named == [classes.TOMS]:
        named = [
            meant for _, meant in drums if meant[0] in classes.TOMS and len(meant) == 1
        ] or named
    # "Kicks" says more than a code in a file's name does, but "Crash Course Drums" does not.
    sure = top >= Rank.TOM and (not is_folder or _is_plain(name))
    return _Clue(2 if sure else int(top > Rank.HINT), frozenset().union(*named))


def _is_plain(name: str) -> bool:
    """Whether a folder's name has only the usual words, and so no title of its own."""
    return all(word in words.KNOWN or word.isdigit() or word == "&" for word in words.split(name))


def _tom(path: PurePath) -> str:
    for name in (path.stem, *filter(_is_plain, reversed(path.parent.parts))):
        found = words.split(name)
        for size, marks in (*words.TOM_SIZES.items(), ("tom_floor", words.LOW_TOM)):
            if marks.intersection(found):
                return size
    return "tom"
