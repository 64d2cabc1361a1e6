"""Each measure gets worse under the damage that it claims to detect, and ignores the inaudible."""

import pickle

import drums
import numpy as np
import pytest
import soxr
from drums import RATE
from scipy import signal

from drumvae import DrumVAEError, Sound
from drumvae.evaluation import NAMES, Reference, describe, describe_all, errors, faults
from drumvae.evaluation.classifiers import ClassListener
from drumvae.evaluation.defects import starts_upward
from drumvae.evaluation.descriptors import STEPS
from drumvae.evaluation.hearing import Hearing
from drumvae.evaluation.pitch import Partial
from drumvae.evaluation.statistics import Groups


def seconds(audio):
    return np.arange(len(audio)) / RATE


def filtered(audio, kind, hz):
    return signal.sosfilt(signal.butter(4, hz, kind, fs=RATE, output="sos"), audio)


def softened(audio):
    return audio * np.minimum(seconds(audio) / 0.02, 1)


def damped(audio):
    return audio * np.exp(-20 * seconds(audio))


def dulled(audio):
    return filtered(audio, "lowpass", 2_000)


def wobbling(audio):
    time = seconds(audio)
    return np.interp(time + 0.002 * np.sin(2 * np.pi * 8 * time), time, audio)


def transposed(audio, cents=300):
    return soxr.resample(audio, RATE * 2 ** (cents / 1200), RATE)


def fluttering(audio):
    return audio * (1 + 0.8 * np.cos(2 * np.pi * 45 * seconds(audio)))


def ringing(audio):
    time = seconds(audio)
    partials = np.sin(2 * np.pi * np.outer(np.linspace(5_100, 8_900, 30), time)).sum(0)
    return audio + 0.05 * partials * 10 ** (-2 * time / 0.8)


def flammed(audio):
    short = audio * np.exp(-300 * seconds(audio))
    return short + np.roll(short, 500) + np.pad(audio, (1_000, 0))[: len(audio)]


KICK, SNARE, CYMBAL = drums.kick(), drums.snare(), drums.hihat(3_000, decay_s=0.8)


@pytest.mark.parametrize(
    ("audio", "damage", "name", "direction"),
    [
        (SNARE, softened, "rise_oct", 1),
        (KICK, softened, "snap_high_db", -1),
        (CYMBAL, lambda audio: np.tanh(8 * audio), "crest_db", -1),
        (CYMBAL, flammed, "bursts_db", 1),
        (SNARE, dulled, "level_4400hz_db", -1),
        (SNARE, dulled, "brightness_attack_oct", -1),
        (CYMBAL, damped, "decay_7000hz_oct", -1),
        (KICK, damped, "fall_25db_oct", -1),
        (CYMBAL, fluttering, "flutter_high_db", 1),
        (CYMBAL, lambda audio: audio + 0.5 * np.roll(audio, RATE // 2), "swell_high_db", 1),
        (KICK, transposed, "pitch_oct", 1),
        (KICK, wobbling, "wobble_oct", 1),
        (KICK, lambda _: drums.kick(sweep=0), "sweep_oct", -1),
        (KICK, lambda audio: audio + drums.kick(64), "beating_db", 1),
        (KICK, lambda audio: audio + drums.kick(170), "purity", -1),
        (CYMBAL, ringing, "ring_5000hz_db", 1),
    ],
)
def test_a_descriptor_follows_its_damage(audio, damage, name, direction):
    change = (describe(Sound(damage(audio), RATE)) - describe(Sound(audio, RATE))) / STEPS
    assert direction * change[NAMES.index(name)] > 2


def noise(audio):
    return np.random.default_rng(0).standard_normal(len(audio))


INAUDIBLE = {
    "16 bits": lambda a: Sound(np.pad(a, (0, RATE)) + noise(np.pad(a, (0, RATE))) / 2**16, RATE),
    "48 kHz": lambda a: Sound(soxr.resample(a, RATE, 48_000), 48_000),
    "codec": lambda a: Sound(np.convolve(a, signal.firwin(255, 16_500, fs=RATE), "same"), RATE),
    "trimmed": lambda a: Sound(a[: np.flatnonzero(np.abs(a) > 4e-4)[-1]], RATE),
    "quiet, inverted and late": lambda a: Sound(np.pad(-0.1 * a, (40, 0)), RATE),
    "after 1.95 s": lambda a: Sound(np.r_[np.pad(a, (0, 2 * RATE))[:86_000], SNARE], RATE),
    "stereo": lambda a: Sound(np.stack([a, a], axis=1), RATE),
}


@pytest.mark.parametrize("change", INAUDIBLE)
@pytest.mark.parametrize("audio", [KICK, SNARE, CYMBAL], ids=["kick", "snare", "cymbal"])
def test_descriptors_ignore_what_cannot_be_heard(audio, change):
    audio = np.pad(audio, (44, 0))
    difference = (describe(INAUDIBLE[change](audio)) - describe(Sound(audio, RATE))) / STEPS
    assert np.abs(difference).max() < 1


@pytest.mark.parametrize("audio", [np.zeros(1), np.zeros(500), np.ones(3), np.ones(3 * RATE)])
@pytest.mark.parametrize("rate", [8_000, RATE])
def test_odd_sounds_get_finite_figures(audio, rate):
    sound = Sound(audio, rate)
    assert np.isfinite(describe(sound)).all()
    assert np.isfinite(list(errors(Sound(KICK, RATE), sound).values())).all()
    assert faults(sound)


@pytest.mark.parametrize("hz", [41.2, 55.0, 180.0])
def test_pitch_is_where_a_sweep_settles(hz):
    found = Partial(Hearing(Sound(drums.kick(hz, decay_s=0.6), RATE))).hz
    assert abs(1200 * np.log2(found / hz)) < 10


def population(count, seed):
    """Descriptors of drums that differ in five ways, as real ones differ in only a few."""
    ways = np.random.default_rng(99).standard_normal((5, len(NAMES))) * 2 * STEPS
    return np.random.default_rng(seed).standard_normal((count, 5)) @ ways


def hits(instruments, counts, seed):
    names = np.repeat(np.arange(len(instruments)), counts)
    scatter = np.random.default_rng(seed).standard_normal((len(names), len(NAMES)))
    return instruments[names] + 0.5 * scatter * STEPS, [f"{seed}-{name}" for name in names]


@pytest.fixture(scope="module")
def reference():
    """Sixty drums, of which ten have two thirds of the files."""
    return Reference(*hits(population(60, 0), [20] * 10 + [2] * 50, 0))


def new_drums(seed, count=100):
    return hits(population(count, seed), 1, seed)[0]


def test_new_drums_from_the_same_source_score_as_real(reference):
    draws = [new_drums(seed) for seed in (1, 2, 3)]
    scores = [reference.score(vectors) for vectors in draws]
    for score in scores:
        assert abs(score["kernel_distance"].value) < 1.5
        assert score["coverage"].value > 0.9
        assert score["copies"].value < 0.02
        assert score["different_of_ten"].value > 9.9
    assert np.mean([reference.detectability(v).value for v in draws]) == pytest.approx(0.5, abs=0.1)


def test_kernel_distance_is_unbiased_with_many_hits_of_few_drums():
    found = [
        Reference(*hits(population(12, seed), 8, seed))
        .score(*hits(population(4, seed + 100), 8, seed + 100))["kernel_distance"]
        .value
        for seed in range(40)
    ]
    # Counting pairs of one drum would add about 15.
    assert abs(np.mean(found)) < 2


def test_more_hits_of_one_drum_change_nothing():
    vectors, names = hits(population(20, 0), 1, 0)
    more = Reference(np.vstack([vectors, *[vectors[:1]] * 50]), names + names[:1] * 50)
    before, after = (one.score(new_drums(1)) for one in (Reference(vectors, names), more))
    for name in ("kernel_distance", "coverage"):
        assert after[name].value == pytest.approx(before[name].value, abs=0.01)


def test_copies_are_counted_and_cannot_be_told_from_real(reference):
    weights = reference.groups.weights
    copies = np.random.default_rng(0).choice(reference.vectors, 100, p=weights)
    score = reference.score(np.vstack([copies[:30], new_drums(1, 70)]))
    assert score["copies"].value == pytest.approx(0.3, abs=0.02)
    assert reference.score(copies)["nearest"].value == 0
    assert reference.detectability(copies).value == pytest.approx(0.5, abs=0.1)


def test_a_generator_of_three_drums_is_found_out(reference):
    few = hits(population(3, 1), 33, 1)[0]
    score = reference.score(few)
    assert score["coverage"].value < 0.5
    assert score["different_of_ten"].value < 7
    assert score["kernel_distance"].low > 5
    assert reference.detectability(few).value > 0.9
    assert reference.detectability(reference.vectors[[0] * 50]).value > 0.9


def test_the_descriptors_that_differ_are_named_with_their_sign(reference):
    vectors = new_drums(1)
    vectors[:, 3] -= 3 * reference.scale[3]
    vectors[:, 7] *= 0.05
    first, second, *_ = reference.giveaways(vectors)
    assert (first.name, second.name) == (NAMES[3], NAMES[7])
    assert first.shift == pytest.approx(-3, abs=0.4)
    assert second.spread < 0.5
    assert reference.detectability(vectors).low > 0.9


def snares(seed, damage=lambda audio: audio):
    rng = np.random.default_rng(seed)
    settings = 2 ** rng.uniform(-0.5, 0.5, (24, 2)) * (190, 0.25)
    return [Sound(damage(drums.snare(*one, seed=rng.integers(2**31))), RATE) for one in settings]


@pytest.mark.parametrize("damage", [softened, damped, dulled])
def test_damaged_sounds_are_further_from_real_ones(damage):
    reference = pickle.loads(pickle.dumps(Reference(snares(0))))
    sound, damaged = reference.score(snares(1)), reference.score(snares(1, damage))
    assert damaged["kernel_distance"].low > sound["kernel_distance"].high
    assert damaged["coverage"].value < sound["coverage"].value


def test_the_listener_names_classes_and_takes_toms_as_one():
    def real(make, *settings):
        return describe_all(Sound(make(x), RATE) for x in settings), Groups(settings)

    listener = ClassListener(
        {
            "snare": real(drums.snare, 150, 170, 190, 210, 230),
            "tom_high": real(drums.kick, 150, 170, 190, 210, 230),
            "tom_floor": real(drums.kick, 70, 80, 90, 100, 110),
        }
    )
    vectors = describe_all([Sound(drums.snare(200), RATE), Sound(drums.kick(200), RATE)])
    assert listener.agrees(vectors, "snare").tolist() == [True, False]
    assert listener.agrees(vectors, "tom_floor").tolist() == [False, True]


def test_too_few_instruments_give_no_interval(reference):
    distance = reference.score(*hits(population(2, 1), 5, 1))["kernel_distance"]
    assert np.isfinite(distance.value) and np.isnan(distance.low)
    assert np.isnan(reference.score(*hits(population(1, 1), 5, 1))["kernel_distance"].value)


def test_bad_arguments_are_refused(reference):
    with pytest.raises(DrumVAEError, match="no sounds"):
        reference.score([])
    with pytest.raises(DrumVAEError, match="one for each"):
        reference.score(new_drums(1), ["a"])
    with pytest.raises(DrumVAEError, match="two different instruments"):
        Reference(new_drums(1, 3), ["a"] * 3)


def stopped(audio, at_s, fade_s):
    return (audio * np.clip((at_s - seconds(audio)) / fade_s, 0, 1))[: round(at_s * RATE) + 1]


@pytest.mark.parametrize(
    ("audio", "expected"),
    [
        (KICK, ()),
        (SNARE, ()),
        (CYMBAL, ()),
        (drums.hihat(decay_s=0.03), ()),
        (stopped(drums.kick(decay_s=30), 0.3, 0.3), ()),  # a synthesizer's straight envelope
        (KICK * 1e-4, ("silent",)),
        (KICK * 1.2, ("clipped",)),
        (np.clip(KICK, -0.6, 0.6), ("clipped",)),
        (KICK[120:], ("clicking",)),
        (KICK + 0.05 * (np.arange(len(KICK)) == 9_000), ("clicking",)),
        (np.pad(SNARE, (200, 0)), ("late",)),
        (stopped(SNARE, 0.1, 0.004), ("cut_off",)),
        (stopped(drums.hihat(decay_s=4), 2, 0.1), ("cut_off",)),
        (np.r_[SNARE, 0.01 * softened(SNARE)], ("comes_back",)),
    ],
    ids=lambda value: "" if isinstance(value, np.ndarray) else "-".join(value) or "sound",
)
def test_faults(audio, expected):
    assert faults(Sound(audio, RATE)) == expected


def test_a_library_s_own_fade_at_two_seconds_is_no_fault():
    assert faults(Sound(stopped(drums.hihat(decay_s=4), 2, 0.03), RATE), recorded=True) == ()


def test_polarity():
    assert starts_upward(Sound(KICK, RATE)) and not starts_upward(Sound(-KICK, RATE))


def error(original, rebuilt, rate=RATE, **options):
    return errors(Sound(original, RATE), Sound(rebuilt, rate), **options)


def test_errors_ignore_level_and_delay():
    assert max(error(SNARE, np.pad(0.3 * SNARE, (60, 0))).values()) < 0.01


def test_each_error_follows_its_damage():
    soft, dull = error(SNARE, softened(SNARE)), error(SNARE, dulled(SNARE))
    assert soft["attack_error_db"] > max(3, soft["long_error_db"])
    assert min(dull[f"{name}_error_db"] for name in ("short", "medium", "long", "whole")) > 5
    tone = drums.kick(300, sweep=0)
    sharp = error(tone, transposed(tone, 100))
    assert sharp["pitch_error_cents"] == pytest.approx(100, abs=3)
    assert sharp["long_error_db"] > 2 * sharp["short_error_db"]


def test_a_short_window_and_a_low_rate_count_only_in_the_whole_error():
    low = soxr.resample(np.pad(CYMBAL, (44, 0))[: RATE * 4 // 10], RATE, 16_000)
    found = error(np.pad(CYMBAL, (44, 0)), low, 16_000, sample_rate=16_000)
    assert found["reconstruction_error_db"] < 0.1 and found["attack_error_db"] < 0.1
    assert found["whole_error_db"] > 5
