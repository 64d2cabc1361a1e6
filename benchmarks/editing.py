"""How true variations, morphs and controls are, by other estimators than those that make them.

    python benchmarks/editing.py CORPUS -o docs/tables/editing.md
    python benchmarks/editing.py CORPUS --toy

CORPUS is the folder of open-drums. The sources are its test sounds. Realism is two figures of
`drumvae evaluate`, averaged over the classes: the kernel distance from the training sounds, and the
distance to the nearest of them.
"""

import itertools
from collections import defaultdict
from functools import partial
from pathlib import Path

import click
import librosa
import numpy as np
import torch
from scipy import ndimage, signal, stats

from drumvae import DrumVAE, DrumVAEError, Sound, data
from drumvae.classes import family
from drumvae.editing.filtering import HZ, Equaliser
from drumvae.evaluation import Yardstick, describe, describe_all, faults
from drumvae.evaluation.classifiers import ClassListener
from drumvae.evaluation.hearing import LEAD_MS, Hearing
from drumvae.evaluation.pitch import Partial

RATE = 44_100
PITCHED = ("kick", "tom")
SHORTEST_PITCHED_S = 0.15
PLACES = np.array([0.05, 0.275, 0.5, 0.725, 0.95])  # in a class's range
CONTROLS = ("pitch", "decay_s", "brightness", "punch")
AMOUNTS = (0.1, 0.3, 0.6, 1.0)
MELS = librosa.filters.mel(sr=RATE, n_fft=1024, n_mels=40, fmax=16_000, htk=True, norm=None)
K_WEIGHTING = [  # ITU-R BS.1770, for 48 kHz
    [1.53512485958697, -2.69169618940638, 1.19839281085285, 1, -1.69065929318241, 0.73248077421585],
    [1, -2, 1, 1, -1.99004745483398, 0.99007225036621],
]


def mel_power(sound, frames=None):
    audio = np.pad(sound.audio, (0, max((frames or 0) - len(sound.audio), 1024 * (frames is None))))
    return MELS @ np.abs(librosa.stft(audio, n_fft=1024, hop_length=512)) ** 2


def difference_db(first, second):
    """The mean difference of two mel spectrograms, where either is within 60 dB of the loudest."""
    floor = 1e-6 * max(first.max(), second.max())
    levels = 10 * np.log10(np.maximum([first, second], floor))
    return np.abs(levels[0] - levels[1])[np.maximum(first, second) > floor].mean()


def envelope_db(sound):
    """The analytic signal's power, averaged over 10 ms around each sample."""
    size = 1 << len(sound.audio).bit_length()
    power = np.abs(signal.hilbert(sound.audio, size)[: len(sound.audio)]) ** 2
    power = ndimage.uniform_filter1d(power, RATE // 100, mode="constant")
    return 10 * np.log10(np.maximum(power / power.max(), 1e-12))


def phase_pitch_hz(sound):
    return Partial(Hearing(sound)).hz


def period_pitch_hz(sound, near_hz):
    """The lag, within half an octave of ``near_hz``, at which the body best repeats itself."""
    level_db = envelope_db(sound)
    start, end = (np.flatnonzero(level_db > -fall)[-1] for fall in (6, 30))
    low = signal.sosfiltfilt(signal.butter(4, 1.5 * near_hz, fs=RATE, output="sos"), sound.audio)
    lags = np.arange(round(RATE / near_hz / 2**0.5), round(RATE / near_hz * 2**0.5))
    body = low[start : max(end, start + 2 * lags[-1])]
    body = np.pad(body, (0, max(2 * lags[-1] - len(body), 0)))
    energy = np.cumsum(body**2)
    products = signal.correlate(body, body)[len(body) - 1 + lags]
    likeness = products / np.sqrt(energy[-1 - lags] * (energy[-1] - energy[lags - 1]) + 1e-30)
    best = np.clip(likeness.argmax(), 1, len(lags) - 2)
    before, at, after = likeness[best - 1 : best + 2]
    return RATE / (lags[best] + np.clip((before - after) / 2 / (before - 2 * at + after), -1, 1))


def estimates(sound):
    """Pitch, decay and centroid in octaves, and punch in dB."""
    hearing = Hearing(sound)
    level = hearing.bands.sum(axis=0)[LEAD_MS - 1 :]
    spectrogram = np.abs(librosa.stft(np.pad(sound.audio, (0, 2048))))
    spectrum = np.sqrt((spectrogram**2).sum(axis=1, keepdims=True))
    return np.array(
        [
            np.log2(Partial(hearing).hz),
            np.log2(np.flatnonzero(envelope_db(sound) > -40)[-1] / RATE),
            np.log2(librosa.feature.spectral_centroid(S=spectrum, sr=RATE).item()),
            10 * np.log10(level[:20].mean() / (level[20:100].mean() + 1e-9)),
        ]
    )


def loudness_db(sound):
    audio = librosa.resample(np.pad(sound.audio, (0, RATE)), orig_sr=RATE, target_sr=48_000)
    return 10 * np.log10(np.mean(signal.sosfilt(K_WEIGHTING, audio[:19_200]) ** 2))


def is_pitched(sound):
    return family(sound.label) in PITCHED and estimates(sound)[1] > np.log2(SHORTEST_PITCHED_S)


def cents(hz, other_hz):
    return abs(1200 * np.log2(hz / other_hz))


def share(passed):
    return f"{np.mean(passed):.0%} of {len(passed)}" if len(passed) else "none tried"


class Bench:
    def __init__(self, vae, yardstick, size):
        self.vae, self.size, self.real = vae, size, yardstick.training
        self.instruments = yardstick.held_out_instruments
        self.listener = ClassListener({c: (r.vectors, r.groups) for c, r in self.real.items()})
        self.sources = {c: yardstick.held_out[c] for c in self.real if c in vae.classes}

    def realism(self, described):
        """The kernel distance and the distance to the nearest real sound.

        Rows are (class, source, descriptors), where a source is a seed or a held-out sound's place.
        """
        scores = []
        for label in {row[0] for row in described}:
            _, sources, vectors = zip(*(row for row in described if row[0] == label), strict=True)
            drums = [self.instruments[label][one] if one >= 0 else f"#{one}" for one in sources]
            score = self.real[label].score(np.array(vectors), drums)
            scores.append([score["kernel_distance"].value, score["nearest"].value])
        return "{:.1f} / {:.2f}".format(*np.nanmean(scores, axis=0))

    def each_source(self, count):
        for label, sounds in self.sources.items():
            yield from ((label, number, sound) for number, sound in enumerate(sounds[:count]))

    def variations(self):
        found, described, rng = defaultdict(list), defaultdict(list), np.random.default_rng(0)
        for seed, (label, number, sound) in enumerate(self.each_source(2 * self.size)):
            vary, lead = partial(self.vae.vary, seed=seed), RATE // 20
            found["error"].append(np.abs(vary(sound, amount=0).audio - sound.audio).max())
            strong = vary(Sound(np.pad(sound.audio, (lead, 0)), RATE, label), amount=1).audio
            found["echo"].append(np.abs(strong[:lead]).max())
            found["peak"].append(np.abs(strong).max())

            made, own = vary(sound, n=3), mel_power(sound)
            ladder = [vary(sound, amount=amount) for amount in AMOUNTS]
            found["ladder"].append([difference_db(own, mel_power(one)) for one in ladder])
            pairs = itertools.combinations(map(mel_power, made), 2)
            found["apart"].append(np.mean([difference_db(*pair) for pair in pairs]))
            if is_pitched(sound):
                hz = phase_pitch_hz(sound)
                found["cents"] += [cents(phase_pitch_hz(one), hz) for one in made]
                found["cents at 1"].append(cents(phase_pitch_hz(ladder[-1]), hz))
            found["faults"] += [gains_a_fault(one, sound) for one in made]

            kinds = {"source": [sound], "vary": made, "vary 0.6": [ladder[2]]}
            kinds["eq"] = [random_eq(sound, like, rng) for like in made]
            kinds["eq 0.6"] = [random_eq(sound, ladder[2], rng)]
            vectors = {kind: describe_all(sounds) for kind, sounds in kinds.items()}
            for kind, rows in vectors.items():
                described[kind] += [(label, number, row) for row in rows]
            rows = np.vstack([vectors[kind] for kind in ("source", "vary", "eq")])
            known, *agrees = self.listener.agrees(rows, label)
            if known:
                found["kept"] += agrees[:3]
                found["kept by eq"] += agrees[3:]

        ladder = np.array(found["ladder"])
        distances = ", ".join(f"{db:.1f}" for db in ladder.mean(0))
        yield "largest change of a sample at amount 0", "below 0.001", f"{max(found['error']):g}"
        yield f"distance from the source at amounts {AMOUNTS}", "", f"{distances} dB"
        yield "distance rises at each of those", "all", share((np.diff(ladder) > 0).all(1))
        yield "highest peak at amount 1 (sources: 0.89)", "at most 1", f"{max(found['peak']):.2f}"
        yield "largest sample before the hit", "below 0.001", f"{max(found['echo']):.0e}"
        yield "kicks and toms within 20 cents", "all", share(np.less(found["cents"], 20))
        yield "the same at amount 1", "all", share(np.less(found["cents at 1"], 20))
        yield "mean difference between variations", "3 dB", f"{np.mean(found['apart']):.1f} dB"
        yield "sources for which it is 3 dB or more", "", share(np.greater(found["apart"], 3))
        yield "keep their class", "95%", share(found["kept"])
        yield "the same for random EQ of that strength", "", share(found["kept by eq"])
        yield "gain a fault", "", share(found["faults"])
        yield "realism of the sources", "", self.realism(described["source"])
        for suffix, words in (("", "at the default"), (" 0.6", "at amount 0.6")):
            ours, eq = (self.realism(described[kind + suffix]) for kind in ("vary", "eq"))
            yield f"realism {words} (random EQ)", "below random EQ", f"{ours} ({eq})"

    def morphs(self):
        found, described, rng = defaultdict(list), defaultdict(list), np.random.default_rng(0)
        everyone = [sound for _, _, sound in self.each_source(self.size)]
        for label, number, first in self.each_source(self.size):
            # Every other pair is drawn from all classes.
            pool = [s for s in (everyone if number % 2 else self.sources[label]) if s is not first]
            last = pool[rng.integers(len(pool))]
            path = self.vae.morph(first, last, steps=8)
            ends = zip((path[0], path[-1]), (first, last), strict=True)
            found["ends"].append(all(np.array_equal(a.audio, b.audio) for a, b in ends))
            frames = max(len(sound.audio) for sound in path) + 1024
            power = np.array([mel_power(sound, frames) for sound in path])
            levels = 10 * np.log10(np.maximum(power, 1e-6 * power.max()))
            steps = np.linalg.norm(np.diff(levels, axis=0), axis=(1, 2))
            found["step"].append(steps.max() / steps.mean())
            loud = np.array([loudness_db(sound) for sound in path])
            found["loud"].append(np.abs(loud - np.linspace(loud[0], loud[-1], len(loud))).max())
            if is_pitched(first) and is_pitched(last):
                hz = np.array([phase_pitch_hz(sound) for sound in path])
                outside = [cents(one, np.clip(one, *sorted(hz[[0, -1]]))) for one in hz[1:-1]]
                found["cents"] += outside
                periods = [period_pitch_hz(path[end], hz[end]) for end in (0, -1)]
                if cents(periods, hz[[0, -1]]).max() < 20:
                    found["clear"] += outside
            if last.label == label:
                mix = sum(np.pad(s.audio, (0, frames - len(s.audio))) for s in (first, last))
                for kind, sounds in {"morph": path[3:5], "mix": [Sound(mix / 2, RATE)]}.items():
                    described[kind] += [(label, number, row) for row in describe_all(sounds)]

        yield "ends equal to the inputs", "all", share(found["ends"])
        for name, words, most in (
            ("step", "no step over 1.5 times the mean", 1.5),
            ("loud", "loudness within 1 dB of the line", 1),
        ):
            passed = share(np.less(found[name], most))
            yield f"{words} (the worst)", "all", f"{passed} ({max(found[name]):.2f})"
        yield "pitch between the ends', within 10 cents", "all", share(np.less(found["cents"], 10))
        yield (
            "the same if phase and period agree on the ends",
            "",
            share(np.less(found["clear"], 10)),
        )
        ours, mixed = self.realism(described["morph"]), self.realism(described["mix"])
        yield "realism of the middle steps (a plain mix)", "", f"{ours} ({mixed})"

    def controls(self, verb):
        """Sweep each control over its class's range, for each seed or each source."""
        found = defaultdict(list)
        for label, number, source in self.each_source(self.size):
            make = partial(self.vae.vary, source, amount=0)
            if verb == "sample":
                make, number = partial(self.vae.sample, label, seed=number), -1 - number
            for control in CONTROLS:
                if control != "pitch" or is_pitched(make()):
                    self.sweep(make, control, label, number, found)

        errors = {c: np.array([np.log2(v) - e for *_, v, e in found[c]]) for c in CONTROLS}
        period = found["period"] + [np.inf] * sum(found["pitch", "refused"])
        yield "`pitch` within 10 cents by phase", "95%", share(np.abs(errors["pitch"]) < 10 / 1200)
        yield "`pitch` within 10 cents by period", "95%", share(np.less(period, 10))
        yield "`decay_s` within 10%", "95%", share(np.abs(2 ** -errors["decay_s"] - 1) < 0.1)
        for control in ("brightness", "punch"):
            sweeps = np.array([row[-1] for row in found[control]]).reshape(-1, len(PLACES))
            ranked = [stats.spearmanr(PLACES, sweep)[0] >= 0.95 for sweep in sweeps]
            yield f"`{control}`: sounds with a rank correlation of 0.95", "95%", share(ranked)
            pooled = [[row[1:] for row in found[control] if row[0] == c] for c in self.sources]
            worst = min(stats.spearmanr(pairs, nan_policy="omit")[0] for pairs in pooled)
            yield f"`{control}`: correlation over the worst class", "0.95", f"{worst:.2f}"

        def each(name, form):
            return ", ".join(form(found[control, name]) for control in CONTROLS)

        def percent(passed):
            return f"{np.mean(passed):.0%}"

        yield "refused, for each control in that order", "", each("refused", percent)
        yield "gain a fault", "", each("faults", percent)
        still = each("moves", lambda moves: percent(np.less(moves, 0.25)))
        yield "other measures that move under a quarter of their spread", "", still
        yield (
            "their mean move, in spreads",
            "below 0.25",
            each("moves", lambda m: f"{np.mean(m):.2f}"),
        )
        yield "realism without the control", "", each("plain", self.realism)
        yield "realism with it", "", each("described", self.realism)

    def sweep(self, make, control, label, number, found):
        real = self.vae.latents.measures[self.vae.latents.of(label)].numpy()
        pitch_spread = np.nanstd(np.log2(real[:, 0])) if family(label) in PITCHED else np.nan
        spread = np.r_[pitch_spread, np.log2(real[:, 1:3]).std(axis=0), real[:, 3].std()]
        column, plain = CONTROLS.index(control), make()
        before = estimates(plain)
        found[control, "plain"].append((label, number, describe(plain)))
        values = np.nanquantile(real[:, column], PLACES) if column < 2 else PLACES
        for value in values.tolist():
            try:
                sound = make(**{control: value})
            except DrumVAEError:
                found[control, "refused"].append(True)
                found[control].append((label, value, np.nan))
                continue
            after = estimates(sound)
            moves = np.delete(np.abs(after - before) / spread, column)
            found[control].append((label, value, after[column]))
            found[control, "refused"].append(False)
            found[control, "moves"] += list(moves[np.isfinite(moves)])
            found[control, "faults"].append(gains_a_fault(sound, plain))
            found[control, "described"].append((label, number, describe(sound)))
            if control == "pitch":
                found["period"].append(cents(period_pitch_hz(sound, value), value))


def gains_a_fault(sound, source):
    return bool({*faults(sound, recorded=True)} - {*faults(source, recorded=True)})


def random_eq(sound, like, rng):
    """``sound`` through a smooth random equaliser, as far from it as ``like`` is."""
    curve = ndimage.gaussian_filter1d(rng.standard_normal(len(HZ)), 1)
    equaliser, own = Equaliser(sound.audio, RATE), mel_power(sound)
    wanted_db, scale = difference_db(own, mel_power(like)), 3 / curve.std()
    for _ in range(4):
        audio = equaliser(torch.tensor(scale * curve[None]).float())
        made = Sound(audio * np.abs(sound.audio).max() / np.abs(audio).max(), RATE)
        scale *= wanted_db / difference_db(own, mel_power(made))
    return made


@click.command(help=__doc__)
@click.argument("corpus", type=click.Path(exists=True, path_type=Path))
@click.option("--model", default="studio")
@click.option("--split", type=click.Choice(["test", "validation"]), default="test")
@click.option("--toy", is_flag=True, help="A few sounds only, to see that it runs.")
@click.option("-o", "--output", type=click.File("w", encoding="utf-8"), default="-")
def main(corpus, model, split, toy, output):
    vae = DrumVAE.from_pretrained(model)
    library = data.scan(corpus)
    if toy:
        library = data.Library(
            corpus, [e for e in library.usable if e.label in ("kick", "snare")][::3]
        )
    bench = Bench(vae, Yardstick(library, split=split), 3 if toy else 5)
    sections = {
        "vary": bench.variations(),
        "morph": bench.morphs(),
        "controls on sample": bench.controls("sample"),
        "controls on vary": bench.controls("vary"),
    }
    lines = ["| | figure | aim | measured |", "|---|---|---|---|"]
    for name, rows in sections.items():
        lines += [f"| {'' if i else name} | {' | '.join(row)} |" for i, row in enumerate(rows)]
    click.echo("\n".join(lines), output)


if __name__ == "__main__":
    main()
