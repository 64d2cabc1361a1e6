import pytest

from drumvae.classes import resolve
from drumvae.errors import ArgumentError

KNOWN = ("crash", "hihat", "kick", "ride", "snare", "tom_floor", "tom_high", "zaps", "bass")


@pytest.mark.parametrize(
    ("meant", "names"),
    [
        (("kick",), ["kick", "Kicks", "bd", "KD", "bass drum"]),
        (("snare",), ["sd", " Snares "]),
        (("hihat",), ["hi-hat", "Hi Hats", "hh"]),
        (("ride",), ["cy"]),
        (("crash",), ["Crashes"]),
        (("tom_floor",), ["floor tom", "ft", "low-tom"]),
        (("tom_floor", "tom_high"), ["tom", "Toms"]),
        (("zaps",), ["zap", "ZAPS"]),
        (("bass",), ["basses"]),
    ],
)
def test_names_are_forgiven(meant, names):
    assert {resolve(name, KNOWN) for name in names} == {meant}


def test_tom_includes_toms_of_no_size():
    assert resolve("tom", ("tom", "tom_mid", "kick")) == ("tom", "tom_mid")


def test_an_unknown_name_lists_the_known_ones():
    with pytest.raises(ArgumentError, match=r"Did you mean 'snare'.*crash, hihat, kick"):
        resolve("snar", KNOWN)
    with pytest.raises(ArgumentError, match="no classes"):
        resolve("kick", ())
