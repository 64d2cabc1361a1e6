import json
import subprocess
import sys
from dataclasses import replace
from functools import partial
from itertools import pairwise

import drums
import numpy as np
import pytest
import soundfile
from click.testing import CliRunner
from scipy import signal

from drumvae import DrumVAE, DrumVAEError, Sound, measures, samplers, storage
from drumvae.cli import main
from drumvae.errors import ArgumentError, AudioError, ModelError
from drumvae.evaluation.hearing import Hearing
from drumvae.evaluation.pitch import Partial

RATE = drums.RATE
KICK = Sound(drums.kick(), RATE, "kick")
SNARE = Sound(drums.snare(), RATE, "snare")
HIHAT = Sound(drums.hihat(), RATE, "hihat")


@pytest.fixture(scope="module")
def vae():
    return DrumVAE.from_pretrained()


@pytest.fixture(scope="module", params=["studio", "29k-cvae"])
def any_vae(request):
    return DrumVAE.from_pretrained(request.param)


def cents(sound, hz):
    return abs(1200 * np.log2(Partial(Hearing(sound)).hz / hz))


def decay_s(sound):
    power = np.abs(signal.hilbert(sound.audio, 2 * len(sound.audio))) ** 2
    power = signal.convolve(power, np.ones(sound.sample_rate // 100), "same")
    return np.flatnonzero(power[: len(sound.audio)] > power.max() * 1e-4)[-1] / sound.sample_rate


def centroid_hz(sound):
    hz, power = signal.welch(np.pad(sound.audio, 1024), sound.sample_rate, nperseg=1024)
    return np.average(hz, weights=np.sqrt(power))


def punch_db(sound):
    return 20 * np.log10(sound.audio[:882].std() / sound.audio[882:4410].std())


def levels_db(sounds):
    """Spectrograms in bands, down to 60 dB below the loudest."""
    frames = max(len(sound.audio) for sound in sounds)
    audio = np.array([np.pad(sound.audio, (0, frames - len(sound.audio))) for sound in sounds])
    power = np.abs(signal.stft(audio, nperseg=1024)[2]) ** 2
    power = np.add.reduceat(power, np.unique(np.geomspace(1, 400, 30).astype(int)), axis=1)
    return 10 * np.log10(power + 1e-6 * power.max())


def difference_db(first, second):
    levels = levels_db([first, second])
    return np.abs(levels[0] - levels[1])[levels.max(0) > levels.min() + 10].mean()


def stereo(rate=48_000):
    """A quiet snare off to the left, after 50 ms of silence."""
    audio = np.pad(drums.snare(rate=rate), (rate // 20, 0))
    return Sound(np.c_[0.5 * audio, 0.2 * audio], rate)


@pytest.mark.parametrize("name", storage.bundled())
def test_a_bundled_models_stored_centroids_are_by_todays_definition(name):
    vae = DrumVAE.from_pretrained(name)
    stored = vae.latents.measures[vae.latents.of("kick"), measures.NAMES.index("centroid_hz")]
    kicks = vae.sample("kick", n=15, seed=0)
    made = np.median([measures.centroid_hz(kick.audio, kick.sample_rate) for kick in kicks])
    assert 0.4 < made / float(stored.median()) < 2.5


def test_amount_zero_returns_the_input(any_vae):
    assert np.array_equal(any_vae.vary(stereo(), amount=0).audio, stereo().audio)


@pytest.mark.parametrize("keep_attack", [False, True])
def test_variations_keep_layout_image_and_timing_and_do_not_clip(any_vae, keep_attack):
    source = stereo()
    for made in any_vae.vary(source, amount=1, n=3, seed=0, keep_attack=keep_attack):
        assert (made.audio.shape, made.sample_rate) == (source.audio.shape, 48_000)
        assert 0.3 < np.abs(made.audio).max() <= np.abs(source.audio).max() * 1.0001
        assert np.abs(made.audio[:2_400]).max() < 1e-5
        np.testing.assert_allclose(made.audio[:, 1], 0.4 * made.audio[:, 0], atol=1e-5)


def test_distance_rises_with_amount_and_variations_differ(any_vae):
    ladder = [any_vae.vary(SNARE, amount=amount, seed=1) for amount in (0.05, 0.1, 0.3, 0.6, 1)]
    distances = [difference_db(SNARE, made) for made in ladder]
    assert distances == sorted(distances)
    assert distances[0] < 1 < 6 < distances[-1]
    made = any_vae.vary(SNARE, n=6, seed=1)
    assert np.mean([difference_db(*pair) for pair in pairwise(made)]) > 2.5


def test_even_a_bare_sine_moves_further_with_amount(vae):
    time = np.arange(RATE // 2) / RATE
    source = Sound(np.sin(2 * np.pi * 50 * time) * 10 ** (-7 * time), RATE, "kick")
    distances = [difference_db(source, vae.vary(source, amount=a, seed=0)) for a in (0.1, 0.5, 1)]
    assert distances == sorted(set(distances))


def test_variations_stay_in_tune(any_vae):
    assert max(cents(made, 55) for made in any_vae.vary(KICK, amount=1, n=4, seed=0)) < 20


def test_keep_attack_changes_only_the_tail(vae):
    made = vae.vary(SNARE, amount=0.6, keep_attack=True, seed=0)
    np.testing.assert_allclose(made.audio[:880], SNARE.audio[:880], atol=1e-5)
    assert difference_db(made, SNARE) > 2


def test_a_variation_is_the_same_whatever_n(vae):
    few, many = (vae.vary(SNARE, n=n, seed=4) for n in (2, 5))
    assert few[1].to_bytes() == many[1].to_bytes()


def test_a_sounds_class_is_given_or_named_or_guessed(vae, tmp_path):
    unnamed = replace(KICK, label=None)
    assert vae.vary(unnamed).label == "kick"
    assert vae.vary(unnamed.save(tmp_path / "Floor Tom 2.wav")).label == "tom_floor"
    assert vae.vary(KICK, label="perc").label == "percussion"


@pytest.mark.parametrize(("label", "pitch", "hz"), [("kick", "A1", 55), ("tom", 130.0, 130)])
def test_samples_are_in_tune(any_vae, label, pitch, hz):
    errors = [cents(made, hz) for made in any_vae.sample(label, n=5, seed=0, pitch=pitch)]
    assert np.median(errors) < 3
    assert max(errors) < 15


@pytest.mark.parametrize(("note", "hz"), [("E1", 41.2), ("F#2", 92.5), ("bb1", 58.27)])
def test_a_gliding_drum_is_tuned_and_keeps_its_decay(vae, note, hz):
    time = np.arange(RATE) / RATE
    phase = 2 * np.pi * 60 * (time + 0.1 * (1 - np.exp(-time / 0.15)))
    source = Sound((np.sin(phase) + 0.2 * np.sin(1.6 * phase)) * 0.7 * 10 ** (-4 * time), RATE)
    made = vae.vary(source, amount=0, pitch=note)
    assert cents(made, hz) < 5
    assert decay_s(made) == pytest.approx(decay_s(source), rel=0.15)
    assert len(made.audio) == len(source.audio)


@pytest.mark.parametrize(("pitch", "name"), [("A1", "kick_A1"), (56, "kick_A1+31")])
def test_the_note_is_in_the_files_name(vae, tmp_path, pitch, name):
    (path,) = vae.sample("kick", n=1, seed=0, pitch=pitch).save(tmp_path)
    assert path.name == f"{name}_001.wav"


@pytest.mark.parametrize("wanted_s", [0.1, 0.35, 1.2])
def test_decay_is_met(any_vae, wanted_s):
    sounds = [any_vae.sample(label, seed=1, decay_s=wanted_s) for label in ("snare", "hihat")]
    sounds += [any_vae.vary(one, seed=1, decay_s=wanted_s) for one in (KICK, SNARE, HIHAT)]
    assert [decay_s(sound) for sound in sounds] == pytest.approx([wanted_s] * 5, rel=0.1)


def test_a_longer_decay_keeps_the_pitch_and_falls_smoothly(vae):
    made = vae.vary(KICK, amount=0, decay_s=1.5)
    assert cents(made, 55) < 10
    peaks_db = 20 * np.log10(np.abs(made.audio[: 75 * 882]).reshape(75, -1).max(1))
    assert np.diff(peaks_db).max() < 0.5


@pytest.mark.parametrize("verb", ["sample", "vary"])
@pytest.mark.parametrize(
    ("control", "estimate", "other"),
    [("brightness", centroid_hz, punch_db), ("punch", punch_db, centroid_hz)],
)
def test_brightness_and_punch_rise_alone(vae, verb, control, estimate, other):
    make = partial(vae.sample, "snare") if verb == "sample" else partial(vae.vary, SNARE, amount=0)
    sounds = [make(seed=2, **{control: value}) for value in (0.1, 0.3, 0.5, 0.7, 0.9)]
    values = [estimate(sound) for sound in sounds]
    assert values == sorted(values)
    assert values[-1] > 1.5 * values[0]
    for kept in (other, decay_s):
        assert np.ptp([kept(sound) for sound in sounds]) < 0.25 * kept(sounds[2])


def test_all_controls_at_once_with_a_sampler_that_knows_none(vae):
    made = vae.sample("kick", seed=0, sampler="class", pitch="G1", decay_s=0.5, brightness=0.6)
    assert cents(made, 49) < 10
    assert decay_s(made) == pytest.approx(0.5, rel=0.1)


def test_a_pitch_without_a_class_picks_pitched_drums(vae):
    labels = {made.label for made in vae.sample(n=6, seed=0, pitch="A2")}
    assert not labels & {"hihat", "crash", "ride", "clap"}


@pytest.mark.parametrize(
    ("label", "options", "words"),
    [
        ("hihat", {"pitch": "A4"}, "no clear pitch"),
        ("kick", {"pitch": "A6"}, "over an octave"),
        ("kick", {"pitch": "H2"}, "a note with its octave"),
        ("kick", {"pitch": float("nan")}, "pitch in Hz"),
        ("kick", {"decay_s": 400}, "decay_s must be"),
        ("kick", {"brightness": "high"}, "brightness must be"),
        ("kick", {"width": 2}, "width must be"),
        ("kick", {"tags": "open"}, "tagged open"),
        ("kick", {"sampler": "global"}, "cannot choose by classes"),
    ],
)
def test_a_stream_refuses_before_it_is_read(vae, label, options, words):
    with pytest.raises(ArgumentError, match=words):
        vae.stream(label, n=2, **options)


def test_controls_that_cannot_be_met_say_so(vae):
    with pytest.raises(ArgumentError, match=r"pitch='A2' cannot be met.*no clear pitch"):
        vae.vary(HIHAT, pitch="A2")
    with pytest.raises(ArgumentError, match=r"punch=0.0 cannot be met.*stops at"):
        vae.vary(Sound(HIHAT.audio[:400], RATE), punch=0)


@pytest.mark.parametrize(("frames", "words"), [(40, "too short"), (31 * RATE, "Cut it")])
def test_sources_of_no_usable_length_are_refused(vae, frames, words):
    with pytest.raises(AudioError, match=words):
        vae.vary(Sound(np.resize(SNARE.audio, frames), RATE))


def test_width_sums_to_the_mono_sound_and_does_not_clip(vae):
    mono = vae.sample("clap", seed=0)
    likeness = []
    for width in (0.3, 1):
        wide = vae.sample("clap", seed=0, width=width).audio
        np.testing.assert_allclose(wide.mean(1), mono.audio, atol=1e-6)
        assert np.abs(wide).max() < 1
        likeness.append(np.corrcoef(wide.T)[0, 1])
    assert 0 < likeness[1] < 0.6 < likeness[0] < 0.97


def test_a_blend_lies_between_its_classes(vae):
    blends = ["kick", {"kick": 0.5, "hihat": 0.5}, "hihat"]
    centroids = [np.median([*map(centroid_hz, vae.sample(b, n=7, seed=0))]) for b in blends]
    assert centroids == sorted(centroids)


@pytest.mark.parametrize("last", [SNARE, HIHAT, Sound(drums.kick(80, 0.9) / 4, RATE)])
def test_a_morph_moves_evenly_between_its_ends(any_vae, last):
    path = any_vae.morph(KICK, last, steps=6)
    assert np.array_equal(path[0].audio, KICK.audio)
    assert np.array_equal(path[-1].audio, last.audio)
    strides = np.linalg.norm(np.diff(levels_db(path), axis=0), axis=(1, 2))
    assert strides.max() < 1.5 * strides.mean()
    loudness_db = 20 * np.log10([measures.loudness(one.audio, RATE) for one in path])
    np.testing.assert_allclose(loudness_db, np.linspace(*loudness_db[[0, -1]], 6), atol=1)
    assert max(np.abs(one.audio).max() for one in path) <= 1


def test_a_morph_glides_in_pitch_and_opposite_polarities_do_not_cancel(vae):
    path = vae.morph(KICK, Sound(-drums.kick(70), RATE), steps=5)
    assert (np.diff([Partial(Hearing(one)).hz for one in path]) > 1).all()
    assert [decay_s(one) for one in path] == pytest.approx([0.4] * 5, rel=0.15)
    assert max(map(centroid_hz, path)) < 1.5 * centroid_hz(KICK)


def test_a_morph_joins_different_rates_and_channels(vae):
    first, middle, last = vae.morph(KICK, stereo(), steps=3)
    assert (first.sample_rate, middle.sample_rate, last.sample_rate) == (RATE, 48_000, 48_000)
    left, right = middle.audio.std(0)
    assert 0.4 * left < right < left


@pytest.mark.parametrize(
    ("swaps", "options"),
    [
        ({}, {"label": {"snare": np.float32(0.7), "clap": 0.3}, "temperature": 0.8, "width": 0.4}),
        ({}, {"label": "tom", "tags": "acoustic", "pitch": "C3", "decay_s": 0.5, "punch": 0.7}),
        ({}, {"label": "kick", "sampler": samplers.create("mixture", {"novelty": 0.9})}),
        ({"sampler": "global"}, {}),
    ],
)
def test_a_sample_is_remade_from_its_file_alone(vae, tmp_path, swaps, options):
    maker = DrumVAE.from_pretrained(**swaps) if swaps else vae
    path = maker.sample(n=3, **options)[2].save(tmp_path / "made.wav")
    assert vae.remake(path).to_bytes() == path.read_bytes()
    assert vae.sampler.arguments["novelty"] != 0.9


def test_edits_are_remade_from_their_files_and_sources(vae, tmp_path):
    first, last = KICK.save(tmp_path / "private.wav"), SNARE.save(tmp_path / "secret.wav")
    varied = vae.vary(first, n=2, keep_attack=True, decay_s=0.3)[1].save(tmp_path / "varied.wav")
    morphed = vae.morph(first, last, steps=4)[2].save(tmp_path / "morphed.wav")
    assert vae.remake(varied, first).to_bytes() == varied.read_bytes()
    assert vae.remake(morphed, first, last).to_bytes() == morphed.read_bytes()
    for word in (b"private", b"secret", tmp_path.name.encode()):
        assert word not in varied.read_bytes() + morphed.read_bytes()
    with pytest.raises(ArgumentError, match="two ends, in order"):
        vae.remake(morphed, last, first)


def test_a_variation_that_keeps_its_attack_can_be_drawn_out(vae):
    for sound in vae.vary(SNARE, amount=1, n=6, keep_attack=True, decay_s=0.6, seed=0):
        assert measures.decay_s(sound.audio, sound.sample_rate) == pytest.approx(0.6, rel=0.06)


def test_remaking_needs_the_same_weights(vae):
    with pytest.raises(ModelError, match="made by the model 'studio'"):
        DrumVAE.from_pretrained("29k-cvae").remake(vae.sample("kick"))


@pytest.mark.parametrize(
    "damage",
    [
        {"verb": "fit"},
        {"index": -1},
        {"seed": None},
        {"sampler": 3},
        {"settings": {"colour": 1}},
        {"settings": {"seed": 1}},
    ],
)
def test_damaged_metadata_is_refused(vae, damage):
    made = vae.sample("kick", seed=0)
    with pytest.raises(DrumVAEError):
        vae.remake(replace(made, info=made.info | damage))


def test_the_commands_add_files_and_replace_none(tmp_path):
    kick, snare = KICK.save(tmp_path / "a.wav"), SNARE.save(tmp_path / "b.wav")
    commands = [
        ["sample", "kick", "--pitch=A1", "--decay=0.3", "--width=0.5", "--rate=48000", "--bits=16"],
        ["vary", kick, "--pitch", "55", "--punch", "0.5", "--keep-attack", "-n", "2"],
        ["morph", kick, snare, "--steps", "3"],
    ]
    for command in commands:
        result = CliRunner().invoke(main, [*map(str, command), "-o", str(tmp_path / "out")])
        assert result.exit_code == 0, result.output
    names = [f"{stem}_00{number}.wav" for stem in ("kick_A1", "morph") for number in (1, 2, 3)]
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == names
    first = soundfile.info(tmp_path / "out" / names[0])
    assert (first.channels, first.samplerate, first.subtype) == (2, 48_000, "PCM_16")


def test_controls_import_nothing_heavy():
    code = (
        "import json, sys; from drumvae import DrumVAE;"
        "DrumVAE.from_pretrained().sample('kick', pitch='A1', decay_s=1, brightness=0.7, width=1);"
        "print(json.dumps(list(sys.modules)))"
    )
    loaded = json.loads(subprocess.check_output([sys.executable, "-c", code]))
    assert not {"scipy", "librosa", "sklearn"} & set(loaded)
