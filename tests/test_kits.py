import os
import shutil
import subprocess
import tarfile
from xml.etree import ElementTree

import drums
import numpy as np
import pysfizz
import pytest
import soundfile
from click.testing import CliRunner
from drums import RATE
from scipy import signal

from drumvae import DrumVAE, Sound, files, shaping
from drumvae.cli import main
from drumvae.errors import ArgumentError, OutputError
from drumvae.kits import Kit, balance, fitting

GENERAL_MIDI = {
    "kick": 36,
    "snare": 38,
    "clap": 39,
    "hihat_closed": 42,
    "tom_floor": 43,
    "hihat_open": 46,
    "tom_mid": 47,
    "crash": 49,
    "tom_high": 50,
    "ride": 51,
    "percussion": 56,
}
KICK, SNARE, HAT = (Sound(audio, RATE) for audio in (drums.kick(), drums.snare(), drums.hihat()))


@pytest.fixture(scope="module")
def vae():
    return DrumVAE.from_pretrained()


@pytest.fixture(scope="module")
def kit(vae):
    return vae.kit(seed=3, round_robins=2, layers=3)


@pytest.fixture(scope="module")
def folder(kit, tmp_path_factory):
    return kit.save(tmp_path_factory.mktemp("kits") / "My kit=é", hydrogen=True)


def sfizz(folder):
    synth = pysfizz.Synth(sample_rate=RATE)
    assert synth.load_sfz_file(next(folder.glob("*.sfz")))
    return synth


def spectrum(sound, length_s=None):
    audio = sound.audio[: length_s and round(length_s * RATE)]
    return np.abs(np.fft.rfft(audio, 4 * RATE)) ** 2


def centroid(sound):
    return np.average(np.arange(2 * RATE + 1) / 4, weights=spectrum(sound))


def test_every_class_is_on_its_general_midi_note(kit, folder):
    assert {pad.name: pad.note for pad in kit.pads} == GENERAL_MIDI
    assert sfizz(folder).playable_keys == list(GENERAL_MIDI.values())


def test_sfizz_plays_each_file_at_its_key_velocity_and_turn(folder):
    synth, gains = sfizz(folder), []
    for name, note in GENERAL_MIDI.items():
        for layer, velocity in enumerate((42, 84, 127), 1):
            for turn in (1, 2):
                wav, _ = soundfile.read(folder / f"{note}_{name}_v{layer}_rr{turn}.wav")
                # The key is released at once, and the whole sound still plays.
                played = synth.render_note(note, velocity, 0.01, len(wav) / RATE + 0.1)[0]
                # sfizz slips by one frame after its first block.
                played = np.delete(played, synth.get_block_size())[: len(wav)]
                gains.append(played @ wav / (wav @ wav))
                assert np.linalg.norm(played / gains[-1] - wav) < 0.02 * np.linalg.norm(wav)
    assert max(gains) / min(gains) < 1.02


def test_the_closed_hat_chokes_the_open_one(tmp_path):
    ringing = Sound(drums.hihat(decay_s=2), RATE)
    sounds = {"open hat": ringing, "closed hat": HAT, "snare": Sound(HAT.audio, RATE)}
    folder = Kit(sounds).save(tmp_path)

    def tail_after(note):
        synth = sfizz(folder)
        synth.render_note(46, 127, 0.01, 0.1)
        return np.abs(synth.render_note(note, 127, 0.01, 0.5)[0, -4_000:]).max()

    assert tail_after(42) < 1e-4 < 0.01 < tail_after(38)


@pytest.mark.skipif(not shutil.which("h2cli"), reason="needs Hydrogen's h2cli")
def test_hydrogen_accepts_the_kit(folder, tmp_path):
    # Left to itself, Hydrogen looks for the machine's audio and MIDI servers.
    (tmp_path / ".hydrogen").mkdir()
    (tmp_path / ".hydrogen" / "hydrogen.conf").write_text(
        "<hydrogen_preferences><audio_engine><audio_driver>Fake</audio_driver>"
        "<midi_driver><driverName>None</driverName></midi_driver>"
        "</audio_engine></hydrogen_preferences>"
    )
    environment = {"PATH": os.environ["PATH"], "HOME": str(tmp_path), "TMPDIR": str(tmp_path)}

    def h2cli(*arguments):
        run = subprocess.run(
            ["h2cli", *arguments], env=environment, capture_output=True, timeout=60
        )
        return run.stdout.decode(errors="replace").strip().splitlines()[-1]

    packed = folder / "My_kit_é.h2drumkit"
    with tarfile.open(packed) as tar:
        [xml] = [tar.extractfile(name).read() for name in tar.getnames() if name.endswith(".xml")]
    (tmp_path / "broken").mkdir()
    (tmp_path / "broken" / "drumkit.xml").write_bytes(xml.replace(b"isMuted", b"muted"))
    assert h2cli("--check", packed).endswith("is valid")
    assert not h2cli("--check", tmp_path / "broken").endswith("is valid")

    # Saved again by Hydrogen itself, every drum is still at its place.
    h2cli("--upgrade", packed, "--target", tmp_path / "again")
    with tarfile.open(next((tmp_path / "again").iterdir())) as tar:
        [again] = [tar.extractfile(name).read() for name in tar.getnames() if name.endswith(".xml")]
    names = [one.findtext("{*}name") for one in ElementTree.XML(again).find("{*}instrumentList")]
    assert {name: 36 + place for place, name in enumerate(names) if name != "-"} == GENERAL_MIDI


def test_hydrogen_finds_each_drum_at_its_note(folder):
    with tarfile.open(folder / "My_kit_é.h2drumkit") as tar:
        [root] = {name.partition("/")[0] for name in tar.getnames()}
        xml = ElementTree.parse(tar.extractfile(f"{root}/drumkit.xml"))
        instruments = xml.find("{*}instrumentList")
        for name, note in GENERAL_MIDI.items():
            instrument = instruments[note - 36]
            assert instrument.findtext("{*}muteGroup") == ("1" if "hihat" in name else "-1")
            names = [element.text for element in instrument.findall(".//{*}filename")]
            assert names == sorted(path.name for path in folder.glob(f"{note}_{name}_*"))
            packed = tar.extractfile(f"{root}/{names[0]}").read()
            assert packed == (folder / names[0]).read_bytes()


@pytest.mark.parametrize("seed", range(3))
def test_a_kit_hangs_together(vae, seed):
    kit = vae.kit(seed=seed)
    floor, mid, high = (spectrum(kit[f"tom_{size}"]).argmax() for size in ("floor", "mid", "high"))
    assert 1.3 * floor < 1.14 * mid < high

    closed, opened = kit["hihat_closed"], kit["hihat_open"]
    assert closed.duration_s < 0.7 * opened.duration_s
    assert np.corrcoef(spectrum(closed, 0.02), spectrum(opened, 0.02))[0, 1] > 0.7

    energy = {name: spectrum(sound, 0.2).sum() for name, sound in kit.items()}
    assert energy["hihat_closed"] < energy["ride"] < energy["snare"] < 2 * energy["kick"]
    assert max(np.abs(sound.audio).max() for sound in kit.values()) == pytest.approx(0.891, 1e-3)


def test_softer_hits_are_quieter_and_darker_and_round_robins_differ(kit):
    for pad in kit.pads:
        soft, medium, hard = (layer[0] for layer in pad.layers)
        assert centroid(soft) < centroid(medium) < centroid(hard)
        assert np.abs(soft.audio).max() < np.abs(medium.audio).max() < np.abs(hard.audio).max()
        first, second = (sound.audio[:2_000] for sound in pad.layers[-1])
        assert not np.allclose(first, second, atol=1e-5)


def test_a_file_says_how_to_make_its_kit_again(vae, folder):
    info = Sound.load(folder / "38_snare_v2_rr2.wav").info
    again = vae.kit(seed=info["seed"], **info["settings"]).to_files(folder.name, hydrogen=True)
    assert again == {path.name: path.read_bytes() for path in folder.iterdir()}


def test_layers_do_not_change_the_drums_but_the_character_does(vae, kit):
    np.testing.assert_array_equal(vae.kit(seed=3)["snare"].audio, kit["snare"].audio)
    one, other = (vae.kit(seed=3, tags=tag)["snare"].audio for tag in ("acoustic", "electronic"))
    assert not np.array_equal(one, other)


@pytest.mark.parametrize(
    ("folders", "sampler", "pads"),
    [
        (("Kicks", "Snares", "Hats"), "class", ["kick", "snare", "hihat_closed", "hihat_open"]),
        (
            ("Toms", "Snares", "zaps"),
            "global",
            ["zaps", "snare", "tom_floor", "tom_mid", "tom_high"],
        ),
        (("1", "2", "3"), "global", [f"drum_{number}" for number in range(1, 9)]),
    ],
)
def test_any_pipeline_makes_a_kit(tmp_path, folders, sampler, pads):
    library = drums.write_library(tmp_path / "library", per_class=2)
    for old, new in zip(("Kicks", "Snares", "Hats"), folders, strict=True):
        (library / old).rename(library / new)
    vae = DrumVAE(sampler=sampler).fit(library, epochs=1, progress=False)
    kit = vae.kit(seed=0, round_robins=2)
    assert list(kit) == pads
    assert len(sfizz(kit.save(tmp_path / "kit")).playable_keys) == len(pads)


def test_own_sounds_find_their_notes_and_their_names_stay_text(tmp_path):
    stereo = Sound(np.stack([SNARE.audio, -SNARE.audio], 1), 48_000, "snare", {"note": "F#3"})
    kit = Kit({"BD": KICK, "Kick 2": KICK, "<region> key=1\n../x": stereo, "Open Hi-Hat": HAT})
    kit.save(tmp_path, sample_rate=48_000, bit_depth=16)
    names = ["36_BD", "37_Kick_2", "38_region_key_1_x_F#3", "46_Open_Hi-Hat", "preview"]
    assert sorted(path.stem for path in tmp_path.glob("*.wav")) == names
    assert sfizz(tmp_path).playable_keys == [36, 37, 38, 46]
    preview = soundfile.info(tmp_path / "preview.wav")
    assert (preview.channels, preview.samplerate, preview.subtype) == (2, 48_000, "PCM_16")


def test_the_preview_plays_every_pad():
    tones = {name: 200 + 150 * index for index, name in enumerate([*GENERAL_MIDI, "a", "b"])}
    kit = Kit({name: Sound(drums.kick(hz, sweep=0), RATE) for name, hz in tones.items()})
    hz, power = signal.welch(kit.preview().audio, RATE, nperseg=RATE // 5)
    for tone in tones.values():
        assert power[hz == tone] > 3 * power[hz == tone + 75]


def test_balance_does_not_depend_on_the_levels_given():
    one = balance({"kick": KICK, "hihat": HAT})
    other = balance({"kick": Sound(KICK.audio / 50, RATE), "hihat": HAT})
    for name in one:
        np.testing.assert_allclose(one[name].audio, other[name].audio, atol=1e-4)


def test_tuning_moves_the_pitch_by_the_interval():
    tom = Sound(drums.kick(100, sweep=0), RATE)
    assert spectrum(fitting.tuned(tom, 7)).argmax() / 4 == pytest.approx(149.8, abs=0.5)


def test_running_the_command_twice_gives_two_kits(tmp_path):
    outputs = [CliRunner().invoke(main, ["kit", str(tmp_path), "--seed", "1"]) for _ in range(2)]
    assert [result.stdout.strip() for result in outputs] == [str(tmp_path), str(tmp_path / "kit-1")]
    assert len(list(tmp_path.rglob("36_kick.wav"))) == len(list(tmp_path.rglob("*.sfz"))) == 2


def test_a_failed_save_leaves_no_half_kit(tmp_path, monkeypatch):
    def write(path, data, real=files.write):
        if path.suffix == ".sfz":
            raise OutputError("full")
        return real(path, data)

    monkeypatch.setattr(files, "write", write)
    with pytest.raises(OutputError):
        Kit({"kick": KICK}).save(tmp_path)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda vae: vae.kit(layers=0), "layers"),
        (lambda vae: vae.kit(round_robins=9), "from 1 to 8"),
        (lambda vae: vae.kit(tags="wooden"), "acoustic"),
        (lambda vae: Kit({}), "from 1 to 64 pads"),
        (lambda vae: Kit({"kick": "kick.wav"}), "Sound.load"),
        (lambda vae: Kit({"kick": [[KICK] * 17]}).to_files(hydrogen=True), "up to 16"),
    ],
)
def test_what_cannot_be_made_says_so(vae, make, message):
    with pytest.raises(ArgumentError, match=message):
        make(vae)


def test_a_tilt_of_6_db_an_octave_is_a_low_pass_of_one_pole():
    hat = Sound(drums.hihat(), drums.RATE)
    pole = np.exp(-2 * np.pi * 2_000 / drums.RATE)
    expected = shaping.finish(signal.lfilter([1], [1, -pole], hat.audio), drums.RATE)
    assert np.allclose(fitting.darkened(hat, 6).audio, expected, atol=1e-4)
