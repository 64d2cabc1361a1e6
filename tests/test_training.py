# ruff: noqa: F811 (imported fixtures)
import csv
import os
import shutil
from pathlib import Path

import drums
import numpy as np
import pytest
import small
import soundfile
import torch
from click.testing import CliRunner
from small import QUIET, cache, library, trained  # noqa: F401
from tqdm import tqdm

from drumvae import DrumVAE, Sound, data, frontends
from drumvae.cli import main
from drumvae.errors import ArgumentError, DataError
from drumvae.frontends.log_mel import LogMel
from drumvae.training.cache import FeatureCache, HashedFile
from drumvae.training.examples import Examples
from drumvae.training.trainer import plateau


def write(folder, sounds):
    folder.mkdir(parents=True, exist_ok=True)
    for index, audio in enumerate(sounds):
        soundfile.write(folder / f"{index}.wav", audio, drums.RATE)


def dull_hats(count):
    return [drums.hihat(400 + 150 * i, 0.05 + 0.04 * i, seed=i) for i in range(count)]


def test_training_learns_the_classes(library, trained):
    vae = DrumVAE.from_pretrained(trained)
    assert vae.classes == ("hihat", "kick", "snare")
    assert min(epoch["distance"] for epoch in vae.history) < 0.1 * vae.history[0]["distance"]
    names = ("Kicks", "Snares", "Hats")
    real = torch.stack([vae.analyze(sorted((library / name).iterdir())).mean(0) for name in names])
    for index, name in enumerate(names):
        made = vae.analyze(vae.sample(name, n=5, seed=0)).mean(0)
        assert (real - made).square().sum((1, 2)).argmin() == index


def test_the_seed_decides_the_model_and_the_global_generator_is_left_alone(library):
    before = torch.get_rng_state()
    a, b, c = (small.pipeline().fit(library, epochs=2, seed=seed, **QUIET) for seed in (1, 1, 2))
    assert small.same_weights(a, b) and not small.same_weights(a, c)
    assert torch.equal(before, torch.get_rng_state())


def test_training_stops_early_and_keeps_the_best_epoch(library):
    settings = {"patience": 2, "learning_rate": 0.1, **QUIET}
    vae = small.pipeline().fit(library, epochs=500, **settings)
    best = min(vae.history, key=lambda epoch: epoch["validation"])["epoch"]
    assert best < len(vae.history) < 100
    assert small.same_weights(vae, small.pipeline().fit(library, epochs=best, **settings))


def test_the_rate_halves_on_each_plateau():
    history = [{"validation": loss} for loss in (9, 5, 6, 4.999, 3, 4, 4, 4)]
    assert plateau(history[:2], patience=6) == (0, 0)
    assert plateau(history[:4], patience=6) == (2, 1)
    assert plateau(history, patience=6) == (3, 2)


def test_only_the_train_split_shapes_the_model(library, tmp_path):
    def fit(name, change):
        folder = Path(shutil.copytree(library, tmp_path / name))
        with (folder / "labels.csv").open("w", newline="") as file:
            table = csv.writer(file)
            table.writerow(["path", "class", "split"])
            for path in sorted(folder.glob("*/*.wav")):
                split = {"00": "validation", "01": "test"}.get(path.stem, "train")
                table.writerow([path.relative_to(folder).as_posix(), path.parent.name, split])
        for stem in change:
            soundfile.write(folder / f"Kicks/{stem}.wav", drums.snare(seed=int(stem)), drums.RATE)
        return small.pipeline().fit(folder, epochs=1, shifts=[2], **QUIET)

    plain, tested, validated = fit("a", []), fit("b", ["01"]), fit("c", ["00"])
    assert len(plain.latents) == 18
    assert plain.fingerprint == tested.fingerprint == validated.fingerprint
    assert plain.history == tested.history != validated.history


def test_training_and_use_prepare_sounds_alike(library, trained):
    vae = DrumVAE.from_pretrained(trained)
    paths = [entry.path for entry in data.scan(library).split("train")]
    assert torch.allclose(vae.encode(paths), vae.latents.values, atol=1e-3)
    assert abs(vae.analyze(paths).mean()) < 1e-3 and abs(vae.analyze(paths).std() - 1) < 1e-3


@pytest.mark.parametrize("count", [1, 3])
def test_a_few_short_unlabelled_files_and_some_bad_ones_still_train(tmp_path, count, capsys):
    write(tmp_path / "x", [drums.snare(200 + 90 * i, 0.02, seed=i) for i in range(count)])
    soundfile.write(tmp_path / "x/quiet.wav", np.zeros(999), drums.RATE)
    (tmp_path / "x/text.wav").write_text("not audio")
    vae = small.pipeline().fit(tmp_path / "x", epochs=2)
    assert vae.classes == () and len(vae.latents) == count
    assert np.isfinite(vae.sample(seed=0).audio).all()
    assert "Skipping 2 files" in capsys.readouterr().err


def test_a_file_that_the_frontend_cannot_analyse_is_named_and_left_out(library, capsys):
    class Fragile(LogMel):
        def analyze(self, audio):
            raw = super().analyze(audio)
            return raw * torch.nan if raw[0, -1, 1] > raw[0, 0, 1] + 5 else raw  # hi-hats

    vae = small.pipeline(Fragile(**small.FRONTEND)).fit(library, epochs=1)
    assert vae.classes == ("kick", "snare")
    assert "03.wav: The frontend gives non-finite features" in capsys.readouterr().err


def test_a_recipe_can_choose_classes(library, capsys):
    vae = small.pipeline().fit(library, epochs=1, classes=["Kicks", "sd", "ride"])
    assert vae.classes == ("kick", "snare")
    assert "Leaving out 8 files (8 hihat)" in capsys.readouterr().err
    assert len(small.pipeline().fit(library, epochs=1, classes=["ride"], **QUIET).classes) == 3


@pytest.mark.parametrize(
    "options",
    [{"epochs": 0}, {"epoch": 2}, {"learning_rate": np.nan}, {"shifts": 3}, {"device": "cuda:99"}],
)
def test_bad_options_are_named(library, options):
    with pytest.raises(ArgumentError, match=next(iter(options))):
        small.pipeline().fit(library, **options)


def test_an_empty_folder_says_why(tmp_path):
    with pytest.raises(DataError, match="no audio files"):
        small.pipeline().fit(tmp_path, output=tmp_path / "model")
    assert not list(tmp_path.iterdir())


def test_the_cache_notices_changed_files_and_settings(tmp_path, cache, monkeypatch):
    path, loads, load = tmp_path / "0.wav", [], Sound.load
    monkeypatch.setattr(Sound, "load", lambda path: loads.append(path) or load(path))

    def features(**settings):
        store = FeatureCache(LogMel(**{**small.FRONTEND, **settings}))
        store.fill(HashedFile.of(path), [])
        return store.features(HashedFile.of(path))

    write(tmp_path, [drums.kick(51)])
    first, stat = features(), path.stat()
    assert torch.equal(features(), first) and len(loads) == 1
    assert not torch.equal(features(sample_rate=22_050), first)
    for entry in cache.rglob(f"{HashedFile.of(path).digest}*"):
        entry.write_bytes(entry.read_bytes()[:8])
    assert torch.equal(features(), first)
    write(tmp_path, [drums.kick(99)])
    os.utime(path, ns=(stat.st_atime_ns, stat.st_mtime_ns))
    assert path.stat().st_size == stat.st_size and not torch.equal(features(), first)


def test_a_shift_of_twelve_semitones_is_an_octave(tmp_path):
    write(tmp_path, [drums.kick(500, sweep=0)])
    frontend = frontends.create("log-mel")
    store, recording = FeatureCache(frontend), HashedFile.of(tmp_path / "0.wav")
    for shift, hz in [(0, 500), (12, 1000), (-12, 250)]:
        view = frontend.view(store.features(recording, shift)[None])
        assert view.hz[view.power[0].sum(1).argmax()] == pytest.approx(hz, rel=0.06)


@pytest.mark.parametrize(("balance", "share"), [(0, 1 / 10), (0.5, 1 / 4), (1, 1 / 2)])
def test_balance_weighs_instruments_against_files(library, balance, share):
    paths = sorted(library.rglob("*.wav"))[:10]
    entries = [data.Entry(path, instrument=str(path == paths[0])) for path in paths]
    store = FeatureCache(LogMel(**small.FRONTEND))
    examples = Examples(entries, store, shifts=[1], balance=balance, bar=tqdm(disable=True))
    rows, copies = examples.draw(200, torch.Generator().manual_seed(0)).T
    assert (rows == 0).float().mean() == pytest.approx(share, abs=0.006)
    assert set(rows.tolist()) == set(range(10)) and set(copies.tolist()) == {0, 1}


def test_fine_tuning_learns_the_users_classes_and_keeps_the_rest(trained, tmp_path):
    write(tmp_path / "Hats", dull_hats(8))
    write(tmp_path / "zaps", [drums.kick(700 + 200 * i, 0.1, sweep=i) for i in range(3)])
    stock, tuned = DrumVAE.from_pretrained(trained), DrumVAE.from_pretrained(trained)
    tuned.fit(tmp_path, epochs=60, patience=60, learning_rate=0.01, **QUIET)
    assert tuned.classes == ("hihat", "kick", "snare", "zaps") and tuned.name == "untitled"
    assert torch.equal(tuned.frontend.mean, stock.frontend.mean)

    def gap(a, b):
        return (a.mean(0) - b.mean(0)).square().mean()

    def made(vae, label):
        return vae.features(vae.latents.values[vae.latents.of(label)])

    hats = stock.analyze(sorted((tmp_path / "Hats").iterdir()))
    assert gap(made(tuned, "hihat"), hats) < 0.25 * gap(made(stock, "hihat"), hats)
    between_classes = gap(made(stock, "kick"), made(stock, "snare"))
    assert gap(made(tuned, "kick"), made(stock, "kick")) < 0.05 * between_classes


def test_one_file_of_a_class_gives_varied_sounds(trained, tmp_path):
    write(tmp_path / "Kicks", [drums.kick(70)])
    vae = DrumVAE.from_pretrained(trained).fit(tmp_path, epochs=1, **QUIET)
    kicks = vae.latents.values[vae.latents.of("kick")]
    assert len(kicks.unique(dim=0)) > 1
    assert torch.allclose(kicks[0], vae.encode(tmp_path / "Kicks/0.wav"), atol=1e-4)


def test_unlabelled_files_join_the_class_that_they_sound_like(trained, tmp_path):
    write(tmp_path / "x", [drums.kick(62, 0.33)])
    stock = DrumVAE.from_pretrained(trained)
    vae = DrumVAE.from_pretrained(trained).fit(tmp_path / "x", epochs=1, **QUIET)
    assert vae.latents.of("kick").sum() == stock.latents.of("kick").sum() + 1
    assert len(vae.latents) == len(stock.latents) + 1


def test_the_command_leaves_a_model_a_plot_and_previews(library, trained, tmp_path):
    folder = Path(shutil.copytree(library, tmp_path / "Samples"))
    output = folder / "mine"
    line = ["train", str(folder), "-o", str(output), "--from", str(trained), "--epochs", "2"]
    result = CliRunner().invoke(main, line)
    assert result.exit_code == 0, result.output
    assert "Epoch 2" in result.stderr and len(DrumVAE.from_pretrained(output).history) == 2
    assert (output / "training/losses.png").read_bytes().startswith(b"\x89PNG")
    previews = {Sound.load(path).label for path in (output / "previews").iterdir()}
    assert previews == {"hihat", "kick", "snare"}
    card = (output / "README.md").read_text(encoding="utf-8")
    assert "drumvae train FOLDER -o MODEL --epochs 2 --from stock\n" in card
    assert CliRunner().invoke(main, [*line, "--preset", "tiny"]).exit_code == 2
