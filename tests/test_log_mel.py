import drums
import librosa
import numpy as np
import pytest
import torch

from drumvae import DrumVAEError, inverters
from drumvae.frontends.log_mel import LogMel, NnAudioLogMel


def batch(frontend):
    hits = (drums.kick(), drums.snare(), drums.hihat())
    return torch.stack([frontend.window_of(np.pad(hit, (44, 0))) for hit in hits])


def mel_errors(frontend, inverter, features):
    inverter.bind(frontend)
    rebuilt = frontend(inverter.invert(features, range(len(features))))
    ours, theirs = (frontend.view(each).power.sqrt().flatten(1) for each in (rebuilt, features))
    return (ours - theirs).norm(dim=1) / theirs.norm(dim=1)


@pytest.mark.parametrize("rate", [44_100, 16_000])
def test_the_fft_frontend_equals_nnaudio_and_librosa(rate):
    frontend = LogMel(sample_rate=rate)
    audio = batch(frontend)
    ours = frontend(audio)
    mel = librosa.feature.melspectrogram(y=audio.numpy(), sr=rate, n_fft=2048, hop_length=80)
    assert ours.shape == (3, 128, 256)
    for theirs in (NnAudioLogMel(sample_rate=rate)(audio), torch.from_numpy(np.log(mel + 1e-8))):
        assert (ours - theirs).abs().max() < 0.02  # 0.09 dB, in cells 100 dB down


def test_nnaudio_kernels_are_not_saved():
    frontend = NnAudioLogMel()
    frontend(batch(frontend))
    assert set(frontend.state_dict()) == {"mean", "std"}


def test_fit_standardises():
    frontend = LogMel()
    frontend.fit(frontend.analyze(batch(frontend)))
    features = frontend(batch(frontend))
    assert (features.mean().item(), features.std().item()) == pytest.approx((0, 1), abs=1e-3)


def test_the_view_puts_a_sine_at_its_frequency_and_time():
    frontend = LogMel()
    seconds = torch.arange(frontend.length) / 44_100
    burst = torch.sin(2 * torch.pi * 3000 * seconds) * torch.exp(-(((seconds - 0.2) / 0.02) ** 2))
    (power,), hz, cells = frontend.view(frontend(burst[None]))
    assert hz[power.sum(1).argmax()] == pytest.approx(3000, rel=0.02)
    assert cells[power.sum(0).argmax()] == pytest.approx(0.2, abs=0.002)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [({"n_fft": 256}, "cannot fill 128 mel bands"), ({"hop": 0}, "hop"), ({"n_fft": "x"}, "n_fft")],
)
def test_impossible_settings_are_refused(arguments, cause):
    with pytest.raises(DrumVAEError, match=cause):
        LogMel(**arguments)


def test_our_griffin_lim_matches_the_mel_at_least_as_well_as_librosa():
    frontend = LogMel()
    features = frontend(batch(frontend))
    ours = mel_errors(frontend, inverters.create("griffin-lim"), features)
    theirs = mel_errors(frontend, inverters.create("librosa"), features)
    assert ours.mean() <= theirs.mean() < 0.2


def test_the_torchaudio_route_inverts():
    try:
        inverter = inverters.create("torchaudio")
    except DrumVAEError as error:
        pytest.skip(str(error))
    frontend = LogMel()
    assert mel_errors(frontend, inverter, frontend(batch(frontend))).mean() < 0.3


@pytest.mark.parametrize("arguments", [{"n_fft": 512, "hop": 256, "n_mels": 40, "length": 9001}])
def test_griffin_lim_works_at_other_sizes(arguments):
    frontend = LogMel(**arguments)
    errors = mel_errors(frontend, inverters.create("griffin-lim"), frontend(batch(frontend)))
    assert errors.max() < 0.25
