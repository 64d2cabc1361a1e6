import drums
import numpy as np
import pytest
from drums import RATE
from hypothesis import given, settings, strategies
from hypothesis.extra.numpy import arrays

from drumvae import Sound
from drumvae.errors import AudioError
from drumvae.shaping import finish, prepare

MS = RATE // 1000
HITS = {"kick": drums.kick(), "snare": drums.snare(), "hihat": drums.hihat()}
FAULTS = {
    "none": lambda audio: audio,
    "late": lambda audio: np.pad(audio, (50 * MS, 0)),
    "offset": lambda audio: np.pad(audio, 50 * MS) + 0.2,
    "quiet": lambda audio: audio * 1e-3,
    "dead air": lambda audio: np.pad(audio, (0, RATE)),
    "cut off": lambda audio: audio[: 60 * MS],
    "starts loud": lambda audio: audio[np.abs(audio).argmax() :],
}


def db(audio):
    return 20 * np.log10(np.abs(audio).max() + 1e-12)


@pytest.mark.parametrize("fault", FAULTS)
@pytest.mark.parametrize("hit", HITS)
def test_a_finished_sound_is_ready_for_a_sampler(hit, fault):
    given = FAULTS[fault](HITS[hit])
    before = given.copy()
    audio = finish(given, RATE)
    np.testing.assert_array_equal(given, before)
    assert audio.dtype == np.float32
    assert db(audio) == pytest.approx(-1, abs=0.001)
    assert abs(audio.mean()) < 1e-6
    assert db(audio[: 2 * MS]) >= -21
    assert audio[0] == 0
    assert db(audio[-MS:]) < -60
    assert db(audio[-40 * MS :]) > -75


def test_an_attack_on_the_first_sample_is_not_softened():
    time = np.arange(RATE // 10) / RATE
    click = np.cos(2 * np.pi * 2_000 * time) * np.exp(-time / 0.002)
    audio = finish(click, RATE)
    attack = audio[audio.argmax() :][:200]
    np.testing.assert_allclose(np.diff(attack), 0.891 * np.diff(click[:200]), atol=0.001)


def test_removing_a_kicks_mean_leaves_its_tail_and_its_tone_alone():
    kick = HITS["kick"]
    assert db(kick.mean()) > -60
    audio = prepare(Sound(kick, RATE), RATE)
    assert db(audio[-55 * MS :].mean()) < -80
    change = np.abs(np.fft.rfft(audio, RATE)) / np.abs(np.fft.rfft(kick, RATE))
    assert np.ptp(20 * np.log10(change[40:120])) < 0.5


def test_a_sound_cut_off_while_loud_dies_away():
    ring = np.sin(2 * np.pi * 3_000 * np.arange(500 * MS) / RATE)
    levels = np.array([db(block) for block in finish(ring, RATE)[: 480 * MS].reshape(-1, 20 * MS)])
    assert levels[:10].min() > -1.5
    assert levels[-1] < -30
    assert np.diff(levels).max() < 0.1
    assert np.diff(levels).min() > -12


@pytest.mark.parametrize("hit", HITS)
def test_preparing_is_stable_and_ignores_leading_silence(hit):
    once = prepare(Sound(np.pad(HITS[hit], (100 * MS, 0)), RATE), RATE)
    later = prepare(Sound(np.pad(HITS[hit], (317 * MS, 0)), RATE), RATE)
    twice = prepare(Sound(once, RATE), RATE)
    assert np.argmax(np.abs(once) > 0.089) == pytest.approx(MS, abs=2)
    for other in (later, twice):
        np.testing.assert_allclose(other[: 100 * MS], once[: 100 * MS], atol=1e-3)


def test_silence_and_nan_are_refused():
    with pytest.raises(AudioError, match="silent"):
        prepare(Sound(np.full(RATE, 0.5), RATE), RATE)
    for audio in ([0, 0], [0, 1e-44], [0, 1, np.nan], [0, 1, np.inf]):
        with pytest.raises(AudioError, match="silence or non-finite"):
            finish(audio, RATE)


@settings(derandomize=True, database=None, deadline=None, max_examples=200)
@given(
    arrays(np.float32, strategies.integers(1, 3_000), elements=strategies.floats(-1, 1, width=32)),
    strategies.sampled_from([1, 1e30]),
    strategies.sampled_from([8_000, RATE]),
)
def test_any_array_is_refused_or_comes_out_at_the_right_level(audio, gain, rate):
    for shape in (
        lambda: finish(gain * audio, rate),
        lambda: prepare(Sound(gain * audio, RATE), rate),
    ):
        try:
            assert db(shape()) == pytest.approx(-1, abs=0.001)
        except AudioError:
            assert np.ptp(audio) < 0.01 or len(audio) < 20
