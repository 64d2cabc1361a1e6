"""The bundled models, as a user meets them."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import drums
import numpy as np
import pytest
import soundfile
import torch
from click.testing import CliRunner
from scipy import signal

from drumvae import DrumVAE, DrumVAEError, Sound, storage
from drumvae.cli import main
from drumvae.evaluation.defects import faults, starts_upward

NAMES = ("studio", "29k-cvae", "29k-cae", "tiny-cvae", "tiny-cae")
load = cache(DrumVAE.from_pretrained)


def centroid_hz(sound):
    hz, power = signal.periodogram(sound.audio, sound.sample_rate)
    return np.average(hz, weights=power)


def median(measure, sounds):
    return np.median([measure(sound) for sound in sounds])


@pytest.mark.parametrize("name", NAMES)
def test_every_class_is_ready_for_a_sampler(name):
    vae = load(name)
    for label in vae.classes:
        for sound in vae.sample(label, n=3, seed=0):
            audio = sound.audio
            assert (sound.label, audio.dtype, audio.ndim) == (label, np.float32, 1)
            assert 20 * np.log10(np.abs(audio).max()) == pytest.approx(-1, abs=0.01)
            assert abs(audio.mean()) < 1e-4
            assert np.abs(audio[: sound.sample_rate // 500]).max() > 0.08
            assert max(abs(audio[0]), abs(audio[-1])) < 1e-3


@pytest.mark.parametrize("name", NAMES)
def test_classes_have_their_own_registers(name):
    kick, snare, hihat = (
        median(centroid_hz, load(name).sample(label, n=9, seed=0))
        for label in ("kick", "snare", "hihat")
    )
    assert kick < 200 < snare < hihat
    assert hihat > 3000


@pytest.mark.parametrize("name", NAMES)
def test_bundled_models_are_small_and_credit_their_data(name):
    folder = storage.BUNDLED_FOLDER / name
    assert sum(file.stat().st_size for file in folder.iterdir()) <= (
        8e6 if name == "studio" else 4e6
    )
    assert "DrumGizmo.org" in (folder / "README.md").read_text("utf-8")


def test_studio_sounds_have_no_faults_and_toms_start_upwards():
    assert not [fault for sound in load().sample(n=100, seed=0) for fault in faults(sound)]
    assert sum(map(starts_upward, load().sample("tom", n=40, seed=0))) >= 38


def test_open_hats_last_longer_than_closed_ones():
    opened, closed = (
        median(lambda sound: sound.duration_s, load().sample("hihat", n=15, tags=tag, seed=0))
        for tag in ("open", "closed")
    )
    assert opened > 2 * closed


@pytest.mark.parametrize("name", ["studio", "29k-cvae"])
def test_a_sound_depends_on_its_seed_and_place_alone(name):
    few, many = (load(name).sample("tom", n=n, seed=5) for n in (3, 9))
    assert few[2].to_bytes() == many[2].to_bytes()
    assert load(name).sample("tom", seed=5).to_bytes() == many[0].to_bytes()
    assert len({sound.audio.tobytes() for sound in many}) == 9
    assert len({sound.label for sound in many}) > 1


def test_bytes_do_not_depend_on_the_block_that_a_sound_is_decoded_in():
    vae = load()
    many, latents = vae.sample(n=36, seed=2), vae.latents.values[::40]
    decoded = vae.decode(latents, seed=2)
    for n in (2, 6, 18, 33):
        assert np.array_equal(vae.sample(n=n, seed=2)[-1].audio, many[n - 1].audio)
        assert np.array_equal(vae.remake(many[n]).audio, many[n].audio)
        assert np.array_equal(vae.decode(latents[:n], seed=2)[-1].audio, decoded[n - 1].audio)


def test_bytes_do_not_depend_on_the_number_of_cores_and_thread_counts_stay():
    code = """if True:
        import hashlib, torch, drumvae
        threads, vae = torch.get_num_threads(), drumvae.DrumVAE.from_pretrained()
        sounds = vae.sample(n=20, seed=0)
        sounds = [*sounds, *(vae.vary(sound, seed=0) for sound in sounds[:6])]
        assert torch.get_num_threads() == threads
        print(hashlib.sha256(b"".join(sound.audio.tobytes() for sound in sounds)).hexdigest())
    """
    unlimited = {name: value for name, value in os.environ.items() if "NUM_THREADS" not in name}
    one, every = (
        subprocess.check_output([sys.executable, "-c", code], env=env)
        for env in (os.environ, unlimited)
    )
    assert one == every


def test_threads_share_a_pipeline():
    vae = DrumVAE.from_pretrained()

    def make(seed):
        return vae.sample("snare", seed=seed).to_bytes()

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(make, range(16))) == [make(seed) for seed in range(16)]


def test_global_random_state_is_left_alone():
    state = torch.get_rng_state()
    DrumVAE.from_pretrained().sample()
    assert state.equal(torch.get_rng_state())


@pytest.mark.parametrize("sampler", ["unconditioned", "global"])
def test_samplers_without_classes_give_any_drum(sampler):
    assert load("29k-cvae").sample(sampler=sampler).label is None


def test_reconstruction_is_encode_then_decode_and_keeps_a_kick_s_pitch(tmp_path):
    vae, kick = load(), Sound(drums.kick(62), drums.RATE)
    path = kick.save(tmp_path / "kick.wav")
    latents = vae.encode([path, kick])
    assert latents.shape == (2, vae.model.latent_size)
    rebuilt = vae.reconstruct(path, seed=1)
    assert np.array_equal(rebuilt.audio, vae.decode(latents[0].numpy(), seed=1).audio)
    hz, power = signal.periodogram(rebuilt.audio[2000:], drums.RATE, nfft=2**18)
    assert abs(1200 * np.log2(hz[power.argmax()] / 62)) < 50


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda vae: vae.sample("kazoo"), "snare"),
        (lambda vae: vae.sample("kick", tags="open"), "acoustic, electronic"),
        (lambda vae: vae.sample("kick", tags=None), "tags must"),
        (lambda vae: vae.kit(tags=[808]), "tags must"),
        (lambda vae: vae.sample("kick", n=0), "n must"),
        (lambda vae: vae.sample("kick", seed=-1), "seed must"),
        (lambda vae: vae.sample("kick", temperature=float("nan")), "temperature"),
        (lambda vae: vae.sample({"kick": -1}), "positive weights"),
        (lambda vae: vae.decode([1.0, 2.0]), "shape"),
        (lambda vae: vae.decode(torch.full((vae.model.latent_size,), torch.nan)), "NaN"),
        (lambda vae: vae.encode(np.zeros(100)), "Sound"),
        (lambda vae: vae.encode("missing.wav"), "missing.wav"),
        (lambda vae: setattr(vae, "frontend", "log-mel"), "void"),
        (lambda vae: vae.to("tpu"), "no device"),
        (lambda vae: DrumVAE().sample("kick"), "not trained"),
    ],
)
def test_mistakes_get_clear_errors(call, cause):
    with pytest.raises(DrumVAEError, match=cause):
        call(load())


def test_the_command_saves_sounds_and_never_replaces_them(tmp_path):
    command = ["sample", "Snares", "-n", "2", "-o", str(tmp_path), "--seed", "1"]
    printed = [CliRunner().invoke(main, command).output.split("\n")[:-1] for _ in range(2)]
    assert sorted(printed[0] + printed[1]) == sorted(map(str, tmp_path.iterdir()))
    assert len(set(printed[0] + printed[1])) == 4
    audio, rate = soundfile.read(printed[1][0])
    assert rate == 44_100
    assert np.allclose(audio, load().sample("snare", seed=1).audio, atol=1e-6)


def test_the_command_reports_a_mistake_without_a_traceback(tmp_path):
    result = CliRunner().invoke(main, ["sample", "kazoo", "-o", str(tmp_path / "out")])
    assert (result.exit_code, type(result.exception)) == (1, SystemExit)
    assert "kazoo" in result.output
    assert not (tmp_path / "out").exists()


def test_the_list_says_what_the_thesis_models_were_trained_on():
    lines = CliRunner().invoke(main, ["list"]).output.splitlines()
    assert sum("not on the thesis's data" in line for line in lines) == 4
