"""What each choice in the studio's sampler and inverter is worth: take it away, and measure.

python benchmarks/design.py CORPUS > docs/tables/design.md
"""

from contextlib import ExitStack
from unittest import mock

import click
import numpy as np
import torch

from drumvae import DrumVAE, data, samplers
from drumvae.evaluation import Yardstick
from drumvae.frontends.hit import Hit
from drumvae.frontends.layers import BANDS, FLOOR

CLASSES = ("crash", "hihat", "kick", "ride", "snare", "tom_floor", "tom_high", "tom_mid")
MEASURES = ("kernel_distance", "coverage", "class_accuracy", "detectability", "copies")

layers = Hit.layers


def without_tone(frontend, features):
    """The tone's power goes to the bands, as in a frontend that has only a spectrogram."""
    with mock.patch.object(Hit, "layers", layers):
        power, own = frontend.view(features).power, frontend.layers(features)
    silent = torch.zeros_like(own.levels[:, BANDS:])
    return own._replace(levels=(torch.cat([power, silent], 1) + FLOOR).log())


def mixture(**arguments):
    return samplers.create("mixture", arguments)


# By title: the model, a sampler in place of its own, and names within drumvae to replace.
VARIANTS = {
    "`studio` as it is": ("studio", None, {}),
    "the `class` sampler": ("studio", "class", {}),
    "no class-wide step": ("studio", mixture(reach=0.0), {}),
    "no step at all: training sounds, rebuilt": ("studio", mixture(reach=0.0, novelty=0.0), {}),
    "no preference for typical drums": ("studio", None, {"samplers.mixture.DOUBTFUL_SHARE": 0}),
    "no oscillator": ("studio", None, {"frontends.hit.Hit.layers": without_tone}),
    "no partials: noise only": ("studio", None, {"inverters.shaper.RING_GAIN": 0}),
    "no resonances": ("studio", None, {"inverters.shaper.RIPPLE_GAIN": 0}),
    "no click and no limiter": (
        "studio",
        None,
        {"inverters.carriers._CLICK_SHARE": 0, "inverters.tone_noise.LIMITING": 0},
    ),
    "no release for trimmed tails": ("studio", None, {"inverters.tone_noise.RELEASE": 1000}),
    "`29k-cvae` with the `class` sampler": ("29k-cvae", "class", {}),
    "`29k-cvae` with the `mixture` sampler": ("29k-cvae", "mixture", {}),
}


@click.command(help=__doc__)
@click.argument("corpus")
@click.option("-n", "count", default=100, help="Sounds of each class.")
def main(corpus, count):
    yardstick = Yardstick(data.scan(corpus), split="validation")
    print("| | Distance | Coverage | Accuracy | Detected | Copies | Faults |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    for title, (model, sampler, changes) in VARIANTS.items():
        vae = DrumVAE.from_pretrained(model, sampler=sampler)
        with ExitStack() as stack:
            for name, value in changes.items():
                stack.enter_context(mock.patch(f"drumvae.{name}", value))
            verdicts = [yardstick.judge(vae.sample(c, n=count, seed=1), c) for c in CLASSES]
        values = [[verdict.measures[name].value for name in MEASURES] for verdict in verdicts]
        distance, coverage, accuracy, detected, copies = np.clip(values, 0, None).mean(0)
        faults = sum(sum(verdict.faults.values()) for verdict in verdicts)
        cells = f"{distance:.2f} | {coverage:.2f} | {accuracy:.1%} | {detected:.2f} | {copies:.1%}"
        print(f"| {title} | {cells} | {faults} |", flush=True)


if __name__ == "__main__":
    main()
