import math

import drums
import numpy as np
import pytest

from drumvae import measures


@pytest.mark.parametrize("rate", [16_000, 44_100, 48_000])
@pytest.mark.parametrize("hz", [41.2, 55.0, 146.8])
def test_pitch_is_where_a_sweep_settles(hz, rate):
    found = measures.pitch_hz(drums.kick(hz, decay_s=0.5, rate=rate), rate)
    assert abs(1200 * math.log2(found / hz)) < 3


def test_noise_has_no_pitch():
    assert math.isnan(measures.pitch_hz(drums.hihat(), drums.RATE))


@pytest.mark.parametrize("make", [drums.kick, drums.hihat])
@pytest.mark.parametrize("decay_s", [0.2, 0.9])
def test_decay_is_the_time_to_fall_40_db(make, decay_s):
    assert measures.decay_s(make(decay_s=decay_s), drums.RATE) == pytest.approx(decay_s, rel=0.05)


def test_centroid_lies_between_two_equal_tones():
    time = np.arange(drums.RATE) / drums.RATE
    audio = np.sin(2 * np.pi * 1_000 * time) + np.sin(2 * np.pi * 3_000 * time)
    audio *= np.hanning(len(audio))
    assert measures.centroid_hz(audio, drums.RATE) == pytest.approx(2_000, rel=0.01)


def test_centroid_hears_a_kicks_click_more_than_its_pitch():
    def centroid(hz, click):
        audio = drums.kick(hz)
        audio[:441] += click * drums.hihat(2_000)[:441]
        return measures.centroid_hz(audio, drums.RATE)

    assert centroid(110, 0) < 1.2 * centroid(55, 0)
    assert centroid(55, 0.5) > 2 * centroid(55, 0)


def test_punch_compares_the_attack_with_the_body():
    audio = np.sin(2 * np.pi * 1_000 * np.arange(drums.RATE) / drums.RATE)
    audio[round(0.02 * drums.RATE) :] *= 0.1
    assert measures.punch_db(audio, drums.RATE) == pytest.approx(20, abs=0.1)


@pytest.mark.parametrize("length", [0, 1, 5_000])
def test_silence_has_only_its_pitch_undefined(length):
    found = measures.measure(np.zeros(length, np.float32), drums.RATE)
    assert [name for name, value in found.items() if not math.isfinite(value)] == ["pitch_hz"]
