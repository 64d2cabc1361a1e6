"""The three log-mel inverters side by side, at the `29k` settings.

    python benchmarks/inversion.py CORPUS

It inverts the spectrograms of held-out hits, and what 29k-cvae decodes them to, on one thread,
and prints a Markdown table.
"""

import statistics
import time

import click
import torch
from threadpoolctl import threadpool_limits

from drumvae import DrumVAE, DrumVAEError, data, inverters

NAMES = ("librosa", "torchaudio", "griffin-lim")
ATTACK_S = 0.03


def mel_errors(frontend, audio, features):
    """The mean relative L2 error of mel magnitudes: over every frame, and over the attack's."""
    ours, theirs = frontend.view(frontend(audio)), frontend.view(features)
    errors = []
    for frames in (slice(None), theirs.seconds < ATTACK_S):
        made, wanted = (view.power[..., frames].sqrt().flatten(1) for view in (ours, theirs))
        errors.append(((made - wanted).norm(dim=1) / wanted.norm(dim=1)).mean().item())
    return errors


def compare(frontend, features):
    """By inverter: the median seconds a clip and the two errors, or why it cannot be used."""
    ready, results = {}, {}
    for name in NAMES:
        try:
            ready[name] = inverters.create(name)
        except DrumVAEError as error:
            results[name] = str(error)
    times, audio = ({name: [] for name in ready} for _ in range(2))
    for inverter in ready.values():
        inverter.bind(frontend)
        inverter.to(features.device).invert(features[:1], [0])
    for seed, one in enumerate(features.split(1)):
        for name, inverter in ready.items():  # they take turns, so drift hits them all
            start = time.perf_counter()
            audio[name].append(inverter.invert(one, [seed]).cpu())
            times[name].append(time.perf_counter() - start)
    for name in ready:
        errors = mel_errors(frontend, torch.cat(audio[name]).to(features.device), features)
        results[name] = (statistics.median(times[name]), *errors)
    return results


@click.command(help=__doc__)
@click.argument("corpus")
@click.option("-n", "count", default=24, help="How many hits.")
def main(corpus, count):
    vae, library = DrumVAE.from_pretrained("29k-cvae"), data.scan(corpus)
    held_out = library.split("test") or library.split("validation")
    paths = [entry.path for entry in held_out if entry.label in vae.classes]
    paths = paths[:: max(len(paths) // count, 1)][:count]
    inputs = {"held-out hits": vae.analyze(paths), "decoded": vae.features(vae.encode(paths))}
    print("| Spectrograms | Inverter | ms a clip | Times ours | Mel error | Attack error |")
    print("|---|---|--:|--:|--:|--:|")
    for title, features in inputs.items():
        with threadpool_limits(1), torch.inference_mode():
            results = compare(vae.frontend, features)
        for name, result in results.items():
            if isinstance(result, str):
                print(f"| {title} | {name}: {result} | | | | |")
            else:
                seconds, mel, attack = result
                ratio = seconds / results["griffin-lim"][0]
                cells = f"{seconds * 1e3:.1f} | {ratio:.0f} | {mel:.4f} | {attack:.4f}"
                print(f"| {title} | `{name}` | {cells} |")


if __name__ == "__main__":
    torch.set_num_threads(1)
    main()
