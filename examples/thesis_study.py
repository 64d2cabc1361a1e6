"""Rerun the thesis's study on a folder: {CAE, CVAE} x {29k, tiny} x three samplers.

    python examples/thesis_study.py FOLDER -o study/

It trains the four models, or with --bundled loads ours, prints one table for each question,
and saves the figures.
"""

import copy
from importlib.util import find_spec
from pathlib import Path

import click
import numpy as np
from matplotlib import pyplot
from scipy.spatial.distance import cdist

from drumvae import DrumVAE, Sound, data, evaluation, files, plots

PRESETS = {"29k-cae": "29k-cae", "29k-cvae": "29k", "tiny-cae": "tiny-cae", "tiny-cvae": "tiny"}
SAMPLERS = ("unconditioned", "global", "class")


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(path_type=Path))
@click.option("-o", "--output", type=click.Path(path_type=Path), default="study")
@click.option("--bundled", is_flag=True, help="Use the bundled weights instead of training.")
@click.option("--toy", is_flag=True, help="Only try the script out: one model, one epoch, PCA.")
def main(folder: Path, output: Path, bundled: bool, toy: bool) -> None:
    library = data.scan(folder)
    library.check()
    output = files.free_folder(output)
    n = 3 if toy else 60
    methods = ["pca"] if toy else ["pca", "tsne", *(["umap"] if find_spec("umap") else [])]
    models = {}
    for name, preset in PRESETS.items():
        if toy and name != "tiny-cvae":
            continue
        if bundled:
            models[name] = DrumVAE.from_pretrained(name, sampler="class")
        else:
            settings = {"epochs": 1} if toy else {}
            models[name] = DrumVAE.from_preset(preset).fit(folder, output=output / name, **settings)

    report = evaluation.evaluate(models, library, n=n)
    held_out = report.yardstick.held_out
    originals = [sound for label in report.row(None).shared for sound in held_out[label]]
    print(f"Reconstruction and sampling by class\n{report}\n")
    table("Features", {name: features(vae, originals) for name, vae in models.items()})
    table(
        "Sounds whose nearest other drum is of their class",
        {name: clustering(vae, methods) for name, vae in models.items()},
    )
    table("Kernel distance, all classes as one", sampling(models, library, 3 * n))

    save(plots.class_counts(library), output / "counts.png")
    save(plots.durations(library), output / "durations.png")
    for name, vae in models.items():
        examples = [held_out[label][0] for label in vae.classes if held_out.get(label)]
        draw(vae, examples, methods, output, name)
    print(f"The figures are in {output}")


def features(vae: DrumVAE, sounds: list[Sound]) -> dict[str, str]:
    """The thesis's own error, and how much detail from band to band a reconstruction keeps."""
    original, rebuilt = vae.analyze(sounds), vae.features(vae.encode(sounds))
    return {
        "MSE": f"{(rebuilt - original).square().mean():.3f}",
        "detail kept": f"{rebuilt.diff(n=2, dim=1).std() / original.diff(n=2, dim=1).std():.0%}",
    }


def clustering(vae: DrumVAE, methods: list[str]) -> dict[str, str]:
    """How well the classes keep apart, among the latents themselves and in each 2-D map."""
    latents = vae.latents
    values, instruments = latents.values.numpy(), latents.instruments.numpy()
    labels, weights = np.array(latents.labels), latents.weights.numpy()
    spaces = {"latents": values} | {name: plots.project(values, method=name) for name in methods}
    shares = {}
    for name, points in spaces.items():
        distances = np.where(instruments[:, None] == instruments, np.inf, cdist(points, points))
        shares[name] = np.average(labels[distances.argmin(axis=1)] == labels, weights=weights)
    shares["chance"] = sum(np.average(labels == one, weights=weights) ** 2 for one in vae.classes)
    return {name: f"{share:.0%}" for name, share in shares.items()}


def sampling(models: dict[str, DrumVAE], library: data.Library, n: int) -> dict[str, dict]:
    """Two of the samplers take no class, so each model's classes are judged together."""
    rows = {}
    for setup in dict.fromkeys(name.partition("-")[0] for name in models):
        names = [name for name in models if name.startswith(setup)]
        variants = {
            f"{name} {s}": with_sampler(models[name], s) for name in names for s in SAMPLERS
        }
        report = evaluation.evaluate(variants, library, n=n, reconstruct=False)
        for name in names:
            rows[name] = {
                sampler: "{:.1f} ({:.1f} to {:.1f})".format(
                    *report.row(f"{name} {sampler}").mean.measures["kernel_distance"]
                )
                for sampler in SAMPLERS
            }
    return rows


def draw(vae: DrumVAE, examples: list[Sound], methods: list[str], output: Path, name: str) -> None:
    save(plots.loss_curves(vae.history), output / f"{name}-loss.png")
    save(plots.reconstructions(vae, examples), output / f"{name}-reconstructions.png")
    save(plots.inversion(vae, examples[-1]), output / f"{name}-inversion.png")
    for method in methods:
        for dimensions in (2, 3):
            figure = plots.latent_map(vae, method=method, dimensions=dimensions)
            save(figure, output / f"{name}-{method}-{dimensions}d.png")
    for sampler in SAMPLERS:
        sounds = vae.sample(n=4, sampler=sampler, seed=0)
        save(plots.sound_grid(vae, sounds), output / f"{name}-{sampler}.png")
        sounds.save(output / f"{name}-{sampler}")


def with_sampler(vae: DrumVAE, sampler: str) -> DrumVAE:
    other = copy.copy(vae)
    other.sampler = sampler
    return other


def table(title: str, rows: dict[str, dict[str, str]]) -> None:
    print(title)
    columns = list(next(iter(rows.values())))
    for name, cells in [("", columns), *((name, row.values()) for name, row in rows.items())]:
        print(f"{name:<10}" + "".join(f"{cell:>24}" for cell in cells))
    print(flush=True)


def save(figure: pyplot.Figure, path: Path) -> None:
    figure.savefig(path)
    pyplot.close(figure)


if __name__ == "__main__":
    main()
