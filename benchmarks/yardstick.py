"""Check the evaluation's measures on real sounds: python benchmarks/yardstick.py FOLDER

It draws training sounds of each class, damages them, and scores them against the rest of the
library. Every damage should stand out, and the changes that cannot be heard should not.
"""

import argparse
import io
import time
from collections import Counter

import numpy as np
import soundfile
import soxr
from scipy import signal

from drumvae import Sound, data, evaluation, shaping
from drumvae.evaluation import Reference, describe_all

RATE = 44_100
MAX_DRUMS = 40


def seconds(audio):
    return np.arange(len(audio)) / RATE


def through_vorbis(audio):
    file = io.BytesIO()
    soundfile.write(file, audio, RATE, format="OGG", compression_level=0.2)
    file.seek(0)
    return soundfile.read(file)[0]


def smeared(audio):
    """The same spectrogram with other phases, as a poor inverter leaves it."""
    stft = signal.ShortTimeFFT(signal.windows.hann(1024, sym=False), 256, RATE)
    size = np.abs(stft.stft(np.pad(audio, (0, 1024))))
    phases = np.random.default_rng(0).uniform(0, 2 * np.pi, size.shape)
    return stft.istft(size * np.exp(1j * phases), k1=len(audio))


def wobbling(audio):
    time_s = seconds(audio)
    fine = soxr.resample(audio, RATE, 8 * RATE)
    read_s = time_s + 0.001 * np.sin(2 * np.pi * 8 * time_s)
    return np.interp(read_s * 8 * RATE, np.arange(len(fine)), fine)


CHANGES = {
    "none": lambda a: a,
    "16-bit noise": lambda a: a + np.random.default_rng(0).standard_normal(len(a)) / 2**16,
    "Ogg Vorbis": through_vorbis,
    "20 ms fade-in": lambda a: a * np.minimum(seconds(a) / 0.02, 1),
    "saturation": lambda a: np.tanh(6 * a),
    "low-pass at 3 kHz": lambda a: signal.sosfilt(
        signal.butter(4, 3_000, fs=RATE, output="sos"), a
    ),
    "damping, 100 dB/s": lambda a: a * 10 ** (-5 * seconds(a)),
    "5 semitones up": lambda a: soxr.resample(a, RATE * 2 ** (5 / 12), RATE),
    "vibrato, 85 cents": wobbling,
    "random phases": smeared,
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder")
    library = data.scan(parser.parse_args().folder)
    rng = np.random.default_rng(0)
    scores, faults, spent_s = {name: [] for name in CHANGES}, Counter(), 0.0
    entries = [entry for entry in library.split("train") if entry.label]
    for label in sorted({entry.label for entry in entries}):
        own = [entry for entry in entries if entry.label == label]
        sounds = [Sound(shaping.prepare(Sound.load(one.path), RATE), RATE) for one in own]
        faults.update(name for one in sounds for name in evaluation.faults(one, recorded=True))
        start = time.process_time()
        vectors = describe_all(sounds)
        spent_s += time.process_time() - start

        # One hit each of half the instruments is damaged; the other half is the reference.
        instruments = np.array([entry.instrument for entry in own])
        names, hits = np.unique(instruments, return_index=True)
        chosen = rng.permutation(len(names))[: min(len(names) // 2, MAX_DRUMS)]
        rest = ~np.isin(instruments, names[chosen])
        reference = Reference(vectors[rest], instruments[rest].tolist())
        for name, change in CHANGES.items():
            changed = describe_all(Sound(change(sounds[i].audio), RATE) for i in hits[chosen])
            score = reference.score(changed) | {"told": reference.detectability(changed)}
            scores[name].append([score[key].value for key in ("kernel_distance", "told")])

    print(f"{'':<20}{'distance':>10}{'detected':>10}   (means over the classes)")
    for name, rows in scores.items():
        print(f"{name:<20}" + "".join(f"{value:10.2f}" for value in np.mean(rows, axis=0)))
    print(
        f"Faults in {len(entries)} real sounds:", {name: faults[name] for name in evaluation.FAULTS}
    )
    print(f"Describing a sound takes {1000 * spent_s / len(entries):.1f} ms of CPU time.")


if __name__ == "__main__":
    main()
