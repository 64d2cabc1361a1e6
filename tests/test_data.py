import csv
import json
import os
import shutil
from pathlib import Path, PurePath

import drums
import numpy as np
import pytest
import soundfile
from click.testing import CliRunner
from drums import RATE
from scipy import signal
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import cdist

from drumvae import Sound, data, shaping
from drumvae.cli import main
from drumvae.data import likeness, names
from drumvae.errors import AudioError, DataError

FIELD = Path(__file__).parent / "field_inputs"


def rows(name):
    return list(csv.DictReader((FIELD / name).read_text("utf-8").splitlines()))


def fill(folder, paths):
    """Write a different short hit to each path."""
    for index, path in enumerate(paths):
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        audio = drums.snare(100 + 7 * index, 0.05, seed=index)
        kind = {"ogg": "OGG", "flac": "FLAC"}.get(path.rpartition(".")[2], "WAV")
        with (folder / path).open("wb") as file:
            soundfile.write(file, audio, RATE, format=kind)
    return folder


def by_path(folder, **options):
    entries = data.scan(folder, **options).entries
    return {entry.path.relative_to(folder).as_posix(): entry for entry in entries}


@pytest.mark.parametrize("row", rows("expected.csv"), ids=lambda row: row["file"])
def test_each_field_input_gets_its_result(tmp_path, row):
    path, result = Path(shutil.copy(FIELD / "files" / row["file"], tmp_path)), row["right_result"]
    entries = data.scan(tmp_path).entries
    if result == "ignored silently":
        assert entries == []
    elif result == "refused naming the cause":
        assert row["cause"] in entries[0].skipped
        with pytest.raises(AudioError, match=f"{row['file']}: {row['cause']}"):
            Sound.load(path)
    else:
        assert entries[0].skipped is None
        audio = shaping.prepare(Sound.load(path), RATE)
        assert np.abs(audio).max() == pytest.approx(0.891, abs=0.001)
        if result == "same as reference":
            reference = shaping.prepare(Sound.load(FIELD / "files" / "reference.wav"), RATE)
            near = np.abs(signal.correlation_lags(len(audio), len(reference))) <= 0.002 * RATE
            best = np.abs(signal.correlate(audio, reference)[near]).max()
            assert best >= 0.99 * np.linalg.norm(audio) * np.linalg.norm(reference)


def test_real_naming_styles_give_their_classes(tmp_path):
    expected = {row["path"]: row["class"] or None for row in rows("names.csv")}
    entries = by_path(fill(tmp_path, expected))
    assert {path: entry.label for path, entry in entries.items()} == expected


@pytest.mark.parametrize(
    ("path", "label", "tags"),
    [
        ("cy/cy_831.wav", "ride", []),
        ("ft/ft_398.wav", "tom_floor", []),
        ("ht/1.wav", "tom_high", []),
        ("Toms/Low/1.wav", "tom_floor", []),
        ("Lo-Fi Tom.wav", "tom", []),
        ("hihats/hihat_184.wav", "hihat", []),
        ("Snares/CR78_01.wav", "snare", []),
        ("Crash Course Drums/BD01.wav", "kick", []),
        ("Drum & Bass/01.wav", None, []),
        ("fatkick.wav", "kick", []),
        ("Acoustic/Hats/Open/1.wav", "hihat", ["acoustic", "open"]),
        ("Open Hats/808 hat pedal.wav", "hihat", ["closed", "electronic"]),
        ("Open & Closed Hats/1.wav", "hihat", []),
        ("Conga Open.wav", "percussion", []),
        ("Fruity Loops/One Shots/Kick.wav", "kick", []),
    ],
)
def test_other_paths(tmp_path, path, label, tags):
    [entry] = data.scan(fill(tmp_path, [path])).usable
    assert (entry.label, list(entry.tags)) == (label, tags)


def test_own_folders_become_classes_but_kits_do_not(tmp_path):
    expected = {
        "Zaps/1.wav": "zaps",
        "Zaps/soft/2.wav": "zaps",
        "vendor/zap/1.wav": "zaps",
        "vendor/zap/2.wav": "zaps",
        "vendor/Foley & Noise/door.wav": "foley_noise",
        "vendor/Foley & Noise/keys.wav": "foley_noise",
        "Harbour/kick.wav": "kick",
        "Harbour/snare.wav": "snare",
        "Harbour/odd.wav": None,
        "Harbour/odder.wav": None,
        "Misc/1.wav": None,
        "Misc/2.wav": None,
    }
    entries = by_path(fill(tmp_path, expected))
    assert {path: entry.label for path, entry in entries.items()} == expected


def test_the_scanned_folder_can_name_the_class():
    path = PurePath("01.wav")
    assert names.labels([path], "My Kicks") == {path: "kick"}
    assert names.labels([path], "Crash Course Drums") == {path: None}


def test_what_is_left_out_has_its_reason(tmp_path):
    fill(tmp_path, ["kd/1.wav", "kd+sd/1.wav", "Loops/1.wav", "a.m4a", ".Trash/1.wav"])
    shutil.copy(tmp_path / "kd/1.wav", tmp_path / "copy.wav")
    (tmp_path / "broken.wav").symlink_to("nowhere")
    beat = np.tile(np.pad(drums.kick(decay_s=0.2), (0, 4_000)), 4)
    soundfile.write(tmp_path / "amber.wav", beat, RATE)
    soundfile.write(tmp_path / "echo.wav", beat * 0.01 ** np.linspace(0, 1, len(beat)), RATE)
    assert {path: entry.skipped for path, entry in by_path(tmp_path).items()} == {
        "kd/1.wav": None,
        "echo.wav": None,
        "kd+sd/1.wav": "several drums at once: kd+sd",
        "Loops/1.wav": "named as a loop, stem or fill: Loops",
        "a.m4a": "a format that cannot be read: convert it to WAV",
        "copy.wav": "duplicate: the same audio as kd/1.wav",
        "broken.wav": "no such file or directory",
        "amber.wav": "a loop: four or more hits",
    }


def test_links_are_followed_once_and_never_upwards(tmp_path):
    fill(tmp_path, ["library/Kicks/1.wav", "Snares/1.wav", "beside.wav"])
    library = tmp_path / "library"
    links = {"Kicks/up": library, "above": tmp_path, "alias": "Kicks", "self": "self"}
    for name, target in {**links, "Snares": "../Snares"}.items():
        (library / name).symlink_to(target)
    assert list(by_path(library)) == ["Kicks/1.wav", "Snares/1.wav"]


def test_an_unreadable_folder_is_reported(tmp_path, monkeypatch):
    def scandir(path, real=os.scandir):
        if Path(path).name == "locked":
            raise PermissionError(13, "Permission denied")
        return real(path)

    fill(tmp_path, ["locked/1.wav", "2.wav"])
    monkeypatch.setattr(os, "scandir", scandir)
    assert [entry.skipped for entry in data.scan(tmp_path).entries] == [
        None,
        "folder cannot be read: Permission denied",
    ]


def test_near_duplicates_share_a_split(tmp_path):
    rng = np.random.default_rng(0)
    for index in range(20):
        audio = drums.kick(40 * 1.18**index, 0.15)
        soundfile.write(tmp_path / f"{index}_a.wav", audio, RATE)
        soundfile.write(tmp_path / f"{index}_b.ogg", -0.5 * audio, RATE)
        noisy = np.pad(audio, (999, 0)) + 1e-3 * rng.standard_normal(len(audio) + 999)
        soundfile.write(tmp_path / f"{index}_c.wav", signal.resample_poly(noisy, 1, 2), RATE // 2)
    library = data.scan(tmp_path)
    places = {(e.path.stem.split("_")[0], e.instrument, e.split) for e in library.usable}
    assert (len(library.usable), len(places)) == (60, 20)
    assert 6 <= len(library.split("validation")) <= 15


def test_grouping_finds_what_comparing_every_pair_finds():
    points = np.abs(np.random.default_rng(0).standard_normal((900, 5)))
    points /= np.linalg.norm(points, axis=1, keepdims=True)
    count, expected = connected_components(cdist(points, points) < 0.15)
    found = likeness.groups(points)
    assert 50 < count == len(set(found)) == len(set(zip(found, expected, strict=True)))


TABLE = [["path", "class"], ["Kicks/é.wav", "Snares"], ["Loops/a, b.wav", "Zap"]]


@pytest.mark.parametrize(
    ("encoding", "delimiter", "newline", "above"),
    [
        ("utf-8", ",", "\n", ""),
        ("utf-8-sig", ",", "\r\n", ""),
        ("cp1252", ";", "\r\n", "sep=;\r\n"),
        ("utf-16", "\t", "\r\n", ""),
        ("utf-8", ",", "\r", "Table 1\r,\r"),
    ],
)
def test_labels_override_however_they_were_saved(tmp_path, encoding, delimiter, newline, above):
    fill(tmp_path, ["Kicks/é.wav", "Kicks/unlisted.wav", "Loops/a, b.wav"])
    with (tmp_path / "Labels.CSV").open("w", encoding=encoding, newline="") as file:
        file.write(above)
        csv.writer(file, delimiter=delimiter, lineterminator=newline).writerows([*TABLE, ["", ""]])
    assert [entry.label for entry in data.scan(tmp_path).entries] == ["kick", "snare", "zap"]


@pytest.mark.parametrize("written", ["{}/a/é.wav", "a\\é.wav", "./A/e\u0301.WAV", "é.wav"])
def test_labels_find_their_file(tmp_path, written):
    folder = fill(tmp_path / "library", ["a/é.wav"])
    text = f" Label ,File Name\nclap,{written.format(folder)}\nkick,gone.wav\n"
    (tmp_path / "mine.csv").write_text(text, "utf-8")
    entries = by_path(folder, labels=tmp_path / "mine.csv")
    assert entries["a/é.wav"].label == "clap"
    assert entries["gone.wav"].skipped == "no such audio file: line 3 of mine.csv"


def test_a_manifest_gives_tags_instruments_and_splits(tmp_path):
    fill(tmp_path, [f"{number}.wav" for number in range(5)])
    (tmp_path / "manifest.csv").write_text(
        "path,class,articulation,character,instrument,split,tags\n"
        "0.wav,hihat,closed_tight,acoustic,a,test\n"
        "1.wav,hihat,half_open,electronic,b,Val\n"
        "2.wav,hihat,loose,acoustic,c,train\n"
        "3.wav,hihat,pedal,,d,train,Dry; dark\n"
        "4.wav,percussion,open,acoustic,a,\n"
    )
    assert [(e.tags, e.instrument, e.split) for e in data.scan(tmp_path).usable] == [
        (("acoustic", "closed"), "a", "test"),
        (("electronic", "open"), "b", "validation"),
        (("acoustic",), "c", "train"),
        (("closed", "dark", "dry"), "d", "train"),
        (("acoustic",), "a", "test"),
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no header row"),
        ("a/1.wav,kick", "no header row"),
        ("path,class\n,kick", "lists no files"),
        ("path,class\n1.wav,kick", "line 2: 1.wav fits both"),
        ("path,class\nc/1.wav,kick", "No path in"),
        ("path,class\na/1.wav,kick\na/1.wav,snare", "lines 2 and 3 disagree"),
        ("path,class,split\na/1.wav,kick,later", "line 2: the split 'later'"),
        ('path,class\na/1.wav,"kick\nb/1.wav,snare', "quotes"),
    ],
)
def test_unclear_labels_are_refused(tmp_path, text, message):
    (fill(tmp_path, ["a/1.wav", "b/1.wav"]) / "labels.csv").write_text(text)
    with pytest.raises(DataError, match=message):
        data.scan(tmp_path)


def test_the_command_shows_classes_and_skipped_files(tmp_path):
    (fill(tmp_path, ["Kicks/1.wav", "Kicks/2.wav", "odd.wav"]) / "bad.wav").touch()
    shown = CliRunner().invoke(main, ["scan", str(tmp_path)]).stdout
    assert "Skipped bad.wav: empty file" in shown
    assert ["kick", "2", "0.09", "s"] in [line.split()[:4] for line in shown.splitlines()]
    assert json.loads(CliRunner().invoke(main, ["scan", str(tmp_path), "--json"]).stdout) == [
        {"path": "Kicks/1.wav", "class": "kick", "skipped": None},
        {"path": "Kicks/2.wav", "class": "kick", "skipped": None},
        {"path": "bad.wav", "class": None, "skipped": "empty file"},
        {"path": "odd.wav", "class": None, "skipped": None},
    ]


def test_an_empty_result_says_why(tmp_path):
    def failure(folder):
        result = CliRunner().invoke(main, ["scan", str(folder)])
        assert result.exit_code == 1
        return result.stderr

    assert "is not a folder" in failure(tmp_path / "nowhere")
    assert "no audio files" in failure(tmp_path)
    (tmp_path / "a.wav").touch()
    assert "empty file (1)" in failure(tmp_path)
