"""What fine-tuning gains, and what it costs.

    python benchmarks/fine_tuning.py quality CORPUS
    python benchmarks/fine_tuning.py cost CORPUS --files 200 --files 2000 --files 20000

CORPUS is the folder of open-drums. Each command prints a Markdown table.
"""

import csv
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import click
import numpy as np
from scipy import signal

from drumvae import DrumVAE, Sound
from drumvae.evaluation import Reference, describe_all
from drumvae.sound import resample

HELD_OUT_SHARE = 0.25
MIN_HELD_OUT = 3  # instruments, for a class to be scored

corpus_argument = click.argument("corpus", type=click.Path(exists=True, path_type=Path))


@click.group(help=__doc__)
def main():
    pass


def manifest(corpus):
    with (corpus / "manifest.csv").open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def head(*cells):
    row(*cells)
    row(*["---"] * len(cells))


def base_model(corpus, sources, epochs, work):
    """A short-trained studio model without ``sources``, which go to the split that is not read."""
    rows = [{**r, "split": "test"} if r["source"] in sources else r for r in manifest(corpus)]
    work.mkdir(parents=True, exist_ok=True)
    with (work / "labels.csv").open("w", encoding="utf-8", newline="") as file:
        table = csv.DictWriter(file, rows[0])
        table.writeheader()
        table.writerows(rows)
    vae = DrumVAE.from_preset("studio")
    vae.fit(corpus, labels=work / "labels.csv", epochs=epochs, shifts=(), output=work / "base")
    return work / "base"


def divided(rows, source, seed):
    """A source's files as a user's library, shuffled, and that user's held-out instruments."""
    rng = np.random.default_rng(seed)
    own = [r for r in rows if r["source"] == source and r["split"] == "train"]
    held = set()
    for label in sorted({r["class"] for r in own}):
        instruments = sorted({r["instrument"] for r in own if r["class"] == label})
        held.update(rng.permutation(instruments)[: round(HELD_OUT_SHARE * len(instruments))])
    library = [r for r in rng.permutation(own) if r["instrument"] not in held]
    tested = [r for r in rows if r["source"] == source and r["split"] == "test"]
    return library, [r for r in own if r["instrument"] in held] + tested


def tuned(base, corpus, files, epochs):
    """The base model fine-tuned on class folders of ``files``, with no manifest."""
    with TemporaryDirectory() as folder:
        for r in files:
            Path(folder, r["class"]).mkdir(exist_ok=True)
            shutil.copy(corpus / r["path"], Path(folder, r["class"]))
        return DrumVAE.from_pretrained(base).fit(folder, progress=False, epochs=epochs)


class Judge:
    """Scores sounds against real ones, describing each file once."""

    def __init__(self, corpus):
        self.corpus, self.vectors = corpus, {}

    def described(self, rows, label):
        rows = [r for r in rows if r["class"] == label]
        for path in {r["path"] for r in rows} - self.vectors.keys():
            self.vectors[path] = describe_all([Sound.load(self.corpus / path)])[0]
        return np.array([self.vectors[r["path"]] for r in rows]), [r["instrument"] for r in rows]

    def reference(self, rows, label, like=None):
        return Reference(*self.described(rows, label), like=like and self.reference(like, label))


def generated(vae, labels, n):
    return {c: describe_all(vae.sample(c, n=n, seed=0)) for c in labels}


def mean_score(name, references, sounds, weights=None):
    values = [reference.score(*sounds[c])[name].value for c, reference in references.items()]
    return np.average(values, weights=weights)


@main.command()
@corpus_argument
@click.option("--source", default="libre", help="The source that plays the user's library.")
@click.option("--base-epochs", default=60, help="How long to train the model that lacks it.")
@click.option("--draws", default=3, help="How many divisions of the source to average over.")
@click.option("-n", default=100, help="Sounds of each class.")
@click.option("--epochs", type=int, help="Stop fine-tuning after this many.")
@click.option("--work", default="build/fine-tuning", type=click.Path(path_type=Path))
def quality(corpus, source, base_epochs, draws, n, epochs, work):
    """Leave a source out of a base model, then fine-tune on it."""
    base = base_model(corpus, [source], base_epochs, work / source)
    report(corpus, base, source, draws, n, epochs)


def report(corpus, base, source, draws, n, epochs):
    rows, judge, stock = manifest(corpus), Judge(corpus), DrumVAE.from_pretrained(base)
    lacking = sorted(set(stock.classes) - {r["class"] for r in rows if r["source"] == source})
    others = {c: judge.reference([r for r in rows if r["split"] == "train"], c) for c in lacking}
    stock_sounds, results = generated(stock, stock.classes, n), {}
    for seed in range(draws):
        library, held = divided(rows, source, seed)
        sizes = {
            label: len({r["instrument"] for r in held if r["class"] == label})
            for label in stock.classes
        }
        sizes = {label: size for label, size in sizes.items() if size >= MIN_HELD_OUT}
        targets = {c: judge.reference(held, c, like=library + held) for c in sizes}
        weights = list(sizes.values())
        real = {c: judge.described(library, c) for c in sizes}
        floor = mean_score("kernel_distance", targets, real, weights)
        results.setdefault("the user's own files", []).append([len(library), floor, *[np.nan] * 3])
        for name, files in {"stock": [], "a few": library[:20], "all": library}.items():
            made = stock_sounds
            if files:
                made = generated(tuned(base, corpus, files, epochs), [*sizes, *lacking], n)
            made = {label: (vectors,) for label, vectors in made.items()}
            own = {c: judge.reference(library, c) for c in sizes}
            results.setdefault(f"fine-tuned on {name}" if files else name, []).append(
                [
                    len(files),
                    mean_score("kernel_distance", targets, made, weights),
                    100 * mean_score("copies", own, made, weights),
                    mean_score("different_of_ten", own, made, weights),
                    mean_score("kernel_distance", others, made) if others else np.nan,
                ]
            )
    head("sounds", "files", "distance", "copies, %", "different of ten", "other classes' distance")
    for name, figures in results.items():
        files, *rest = np.mean(figures, axis=0)
        row(name, f"{files:.0f}", *("" if np.isnan(value) else f"{value:.1f}" for value in rest))


def write_variants(corpus, folder, count):
    """Retuned and tilted copies of the training sounds, in class folders."""
    rng = np.random.default_rng(0)
    rows = rng.permutation([r for r in manifest(corpus) if r["split"] == "train"])
    for index in range(count):
        r = rows[index % len(rows)]
        sound = Sound.load(corpus / r["path"])
        rate = sound.sample_rate
        audio = resample(sound.audio, rate * 2 ** rng.uniform(-0.4, 0.4), rate)
        audio = signal.lfilter([1, rng.uniform(-0.8, 0.8)], 1, audio)
        variant = Sound(0.9 * audio / np.abs(audio).max(), rate)
        variant.save(folder / r["class"] / f"{index}.wav", bit_depth=16)


@main.command()
@corpus_argument
@click.option("--files", "counts", multiple=True, default=(200, 2_000), type=int)
@click.option("--epochs", type=int, help="Stop after this many, for a quicker look at memory.")
def cost(corpus, counts, epochs):
    """Time `drumvae train` from command to saved model, with nothing cached. Unix only."""
    head("files", "epochs", "wall time, s", "CPU time, s", "peak memory, MB")
    for count in counts:
        with TemporaryDirectory() as work:
            write_variants(corpus, Path(work, "Samples"), count)
            line = [sys.executable, "-m", "drumvae", "train", "Samples", "-o", "mine"]
            line += ["--epochs", str(epochs)] if epochs else []
            start = time.perf_counter()
            process = subprocess.Popen(
                line, cwd=work, env=os.environ | {"DRUMVAE_CACHE": work}, stdout=sys.stderr
            )
            _, status, usage = os.wait4(process.pid, 0)
            wall_s = time.perf_counter() - start
            if status:
                raise click.ClickException(f"Training on {count} files failed.")
            done = len(DrumVAE.from_pretrained(Path(work, "mine")).history)
        megabytes = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
        row(count, done, round(wall_s), round(usage.ru_utime + usage.ru_stime), round(megabytes))


if __name__ == "__main__":
    main()
