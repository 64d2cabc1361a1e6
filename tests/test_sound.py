import io
import os

import drums
import numpy as np
import pytest
import soundfile
from matplotlib import pyplot

from drumvae import DrumVAEError, Sound, Sounds
from drumvae.errors import AudioError
from drumvae.sound import save_each

INFO = {"model": "stüdio", "seed": 3, "note": "A#1", "settings": {"tags": ["open"]}}
KICK = Sound(drums.kick()[:9_999], drums.RATE, "kick", INFO)


@pytest.mark.parametrize(("suffix", "kind"), [(".wav", "WAV"), (".FLAC", "FLAC"), (".aif", "AIFF")])
def test_a_saved_sound_comes_back_with_its_label_and_info(tmp_path, suffix, kind):
    path = KICK.save(tmp_path / f"kick{suffix}")
    assert (soundfile.info(path).format, soundfile.info(path).subtype) == (kind, "PCM_24")
    loaded = Sound.load(path)
    np.testing.assert_allclose(loaded.audio, KICK.audio, atol=2**-24)
    assert (loaded.label, loaded.info) == ("kick", INFO)
    assert loaded.to_bytes(suffix) == path.read_bytes()


@pytest.mark.parametrize("comment", ["Recorded at home", "[1, 2]", '{"drumvae": 1, "label": 2}'])
def test_loading_changes_nothing_and_ignores_other_comments(tmp_path, comment):
    audio = np.random.default_rng(0).uniform(-2, 2, (500, 2)).astype(np.float32)
    with soundfile.SoundFile(tmp_path / "a.wav", "w", 48_000, 2, "FLOAT") as file:
        file.comment = comment
        file.write(audio)
    sound = Sound.load(tmp_path / "a.wav")
    np.testing.assert_array_equal(sound.audio, audio)
    assert (sound.sample_rate, sound.label, sound.info) == (48_000, None, {})


def test_another_rate_and_depth_keep_the_pitch_and_the_headroom():
    data = KICK.to_bytes(sample_rate=48_000, bit_depth=16)
    audio, rate = soundfile.read(io.BytesIO(data))
    assert (rate, soundfile.info(io.BytesIO(data)).subtype) == (48_000, "PCM_16")
    assert np.abs(np.fft.rfft(audio, rate)).argmax() == pytest.approx(55, abs=1)

    noise = Sound(np.random.default_rng(0).choice([-0.89, 0.89], 2_000), 44_100)
    assert np.abs(soundfile.read(io.BytesIO(noise.to_bytes(sample_rate=48_000)))[0]).max() < 0.891


def test_audio_above_full_scale_is_turned_down_not_clipped():
    audio, _ = soundfile.read(io.BytesIO(Sound(3 * KICK.audio, 44_100).to_bytes()))
    np.testing.assert_allclose(audio, KICK.audio / np.abs(KICK.audio).max(), atol=1e-6)


def test_integers_are_scaled():
    assert Sound(np.array([-32_768, 16_384], np.int16), 44_100).audio.tolist() == [-1, 0.5]


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Sound(np.zeros((2, 1_000)), 44_100), "Transpose"),
        (lambda: Sound(np.zeros(0), 44_100), r"\(frames,\)"),
        (lambda: Sound([0.0, np.nan], 44_100), "non-finite"),
        (lambda: Sound("kick.wav", 44_100), "Sound.load"),
        (lambda: Sound(np.zeros(9), 44.1), "sample_rate"),
        (lambda: KICK.to_bytes(".mp3"), r"\.wav, \.flac"),
        (lambda: KICK.to_bytes(bit_depth=12), "16 or 24"),
        (lambda: KICK.to_bytes(sample_rate=0), "sample_rate"),
        (lambda: Sound(np.zeros((9, 12)), 44_100).to_bytes(".flac"), "12 channels"),
        (lambda: Sound(np.zeros(9), 44_100, info={"a": {1}}).to_bytes(), "JSON"),
        (lambda: Sound(np.zeros(9), 44_100, info={"a": "x" * 3_000}).to_bytes(), "must fit"),
    ],
)
def test_bad_arguments_say_what_is_wrong(make, message):
    with pytest.raises(DrumVAEError, match=message):
        make()


@pytest.mark.parametrize("kind", ["WAV", "AIFF", "FLAC", "OGG", "MP3", "RF64", "W64", "CAF", "AU"])
def test_a_truncated_file_is_refused_in_every_format(tmp_path, kind):
    path = tmp_path / "cut.wav"
    soundfile.write(path, drums.snare(decay_s=1), drums.RATE, format=kind)
    assert Sound.load(path).duration_s == pytest.approx(1.8, abs=0.05)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 6 // 10])
    with pytest.raises(AudioError, match=r"cut\.wav: .*(truncated|damaged)"):
        Sound.load(path)


@pytest.mark.parametrize(
    ("shape", "rate", "cause"),
    [
        ((9, 1), 1_000, "1000 Hz"),
        ((9, 33), 8_000, "33 channels"),
        ((2_500_000, 1), 4_000, "10 min"),
    ],
)
def test_files_past_a_limit_are_refused(tmp_path, shape, rate, cause):
    soundfile.write(tmp_path / "a.wav", np.ones(shape, np.int16), rate)
    with pytest.raises(AudioError, match=cause):
        Sound.load(tmp_path / "a.wav")


def test_what_is_not_a_file_is_refused_without_waiting(tmp_path):
    os.mkfifo(tmp_path / "pipe.wav")
    for name, cause in [("pipe.wav", "not a regular file"), ("gone.wav", "no such file")]:
        with pytest.raises(AudioError, match=f"{name}: {cause}"):
            Sound.load(tmp_path / name)


def test_saving_again_gives_more_files_with_safe_names(tmp_path):
    sounds = Sounds([KICK, Sound(KICK.audio, 44_100, "../up"), KICK])
    paths = sounds.save(tmp_path) + sounds[:1].save(tmp_path)
    names = ["kick_A#1_001.wav", "up_001.wav", "kick_A#1_002.wav", "kick_A#1_003.wav"]
    assert paths == [tmp_path / name for name in names]


def test_a_long_run_tries_each_name_once(tmp_path, monkeypatch):
    tried, link = [], os.link
    monkeypatch.setattr(os, "link", lambda draft, path: tried.append(path) or link(draft, path))
    tick = Sound(np.ones(4), 44_100)
    assert list(save_each((tick for _ in range(50)), tmp_path)) == tried


def test_a_notebook_gets_players_and_labels_as_text():
    page = Sounds([Sound(KICK.audio, 44_100, "<b>")] * 2)._repr_html_()
    assert page.count("data:audio/wav;base64,UklGR") == 2
    assert "<b>" not in page


@pytest.mark.parametrize("audio", [KICK.audio, np.ones((3, 2))])
def test_the_plot_has_a_waveform_and_a_spectrogram(audio):
    figure = Sound(audio, 44_100, "$_$").plot()
    figure.canvas.draw()
    assert figure.axes[0].get_xlim() == (0, len(audio) / 44_100)
    assert figure.axes[1].get_ylabel() == "frequency (Hz)"
    pyplot.close(figure)
