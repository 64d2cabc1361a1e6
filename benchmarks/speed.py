"""Time every verb, small and large, beside its peers.

    python benchmarks/speed.py --device cpu -o docs/tables

It needs only the bundled weights: its inputs are sounds that `studio` makes. It writes
speed-DEVICE.json and speed-DEVICE.md.
"""

import json
import os
import platform
import shutil
from dataclasses import asdict, dataclass
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory

import click
import inversion
import numpy as np
import timing
import torch
from threadpoolctl import threadpool_limits

from drumvae import DrumVAE, Sound, data, evaluation, frontends, inverters, measures, shaping

PACKAGES = ("drumvae", "torch", "numpy", "librosa", "nnAudio")
DIFFUSION_STEPS = 50
A_SAMPLE = "a studio sample"


@dataclass
class Row:
    task: str
    seconds: float
    megabytes: float | None = None
    ratio: str = ""
    quality: str = ""


class Suite:
    def __init__(self, device, folder, toy):
        self.folder, self.toy = folder, toy
        self.studio = DrumVAE.from_pretrained(device=device)
        self.thesis = DrumVAE.from_pretrained("29k-cvae", device=device)
        self.device = self.studio.device
        rounds = range(self.size(20, 2))
        self.hits = [
            self.studio.sample(c, seed=2027 + i) for i in rounds for c in self.studio.classes
        ]
        self.rows, self.missing = [], []
        self.mels = self.thesis.analyze(self.hits[: self.size(10, 1)]).to(self.device)
        self.librosa = inverters.create("librosa")
        self.librosa.bind(self.thesis.frontend)

    def size(self, full, toy):
        return toy if self.toy else full

    def each(self, run):
        """One hit of each class, since cymbals take longer than kicks."""
        step = len(self.studio.classes)
        return self.hits[run * step % len(self.hits) :][: self.size(step, 2)]

    def time(self, task, call, *, per=1, beside=None, quality="", least=3):
        """Time ``call(run)``, which does ``per`` things, in turns with the peer that is ``beside``.

        A peer is its name, its call, and how many things that does.
        """
        calls, counts = ([call, beside[1]], [per, beside[2]]) if beside else ([call], [per])
        megabytes = timing.added_megabytes(lambda: call(0), self.device)
        for peer in calls[1:]:
            peer(0)
        times = timing.of_calls(calls, self.device, self.size(1.5, 0), least=self.size(least, 1))
        seconds = np.array(times) / np.array(counts)[:, None]
        against = ratio(np.median(seconds[0] / seconds[1]), beside[0]) if beside else ""
        self.rows.append(Row(task, np.median(seconds[0]), megabytes, against, quality))

    def one_of_each_class(self, run):
        return [self.studio.sample(label, seed=run) for label in self.studio.classes]

    def frontends(self):
        audio = torch.stack([self.thesis.frontend.window_of(hit.audio) for hit in self.hits])
        audio = audio.to(self.device)
        ours, theirs = (frontends.create(n).to(self.device) for n in ("log-mel", "log-mel-nnaudio"))
        gap_db = (ours(audio[:8]) - theirs(audio[:8])).abs().max().item() * 10 / np.log(10)
        peer = {
            "beside": ("nnAudio", lambda run: theirs(audio[run % len(audio), None]), 1),
            "quality": f"within {gap_db:.2f} dB of it",
        }
        self.time("`log-mel`", lambda run: ours(audio[run % len(audio), None]), **peer)
        self.time(f"`log-mel`, each of {len(audio)}", lambda _: ours(audio), per=len(audio), **peer)

    def inverters(self):
        results = inversion.compare(self.thesis.frontend, self.mels)
        self.missing += [name for name, result in results.items() if isinstance(result, str)]
        titles = {"librosa": "L", "torchaudio": "torchaudio", "griffin-lim": "`griffin-lim`"}
        timed = {titles[name]: results[name] for name in titles if name not in self.missing}
        for title, (seconds, error, _) in timed.items():
            self.rows.append(Row(title, seconds, quality=f"mel error {error:.3f}"))
        ours = timed.pop("`griffin-lim`")[0]
        self.rows[-1].ratio = "; ".join(ratio(ours / peer[0], name) for name, peer in timed.items())

    def diffusion(self):
        try:
            from audio_diffusion_pytorch import DiffusionModel, UNetV0
        except (ImportError, OSError):
            self.missing.append("tiny-audio-diffusion (audio-diffusion-pytorch)")
            return
        model = DiffusionModel(
            net_t=UNetV0,
            in_channels=2,
            channels=[32, 32, 64, 64, 128, 128, 256, 256],
            factors=[1, 2, 2, 2, 2, 2, 2, 2],
            items=[2, 2, 2, 2, 2, 2, 4, 4],
            attentions=[0, 0, 0, 0, 0, 1, 1, 1],
            attention_heads=8,
            attention_features=64,
        ).to(self.device)
        noise = torch.randn(1, 2, self.size(32_768, 1024), device=self.device)
        self.time(
            "tiny-audio-diffusion",
            lambda run: model.sample(noise, num_steps=self.size(DIFFUSION_STEPS, 1) if run else 1),
            beside=(A_SAMPLE, self.one_of_each_class, len(self.studio.classes)),
            quality="random weights",
            least=1,
        )

    def sampling(self):
        count, mels = self.size(500, 8), self.mels
        librosa = ("L", lambda run: self.librosa.invert(mels[run % len(mels), None], [run]), 1)
        for vae in (self.studio, self.thesis):
            self.time(
                f"`sample`, {vae.name}",
                lambda run, vae=vae: [
                    vae.sample(label, seed=10 * run + again).duration_s
                    for again in range(self.size(10, 1))
                    for label in vae.classes
                ],
                per=self.size(10, 1) * len(vae.classes),
                beside=librosa,
                quality=faults(vae.sample(n=self.size(100, 4), seed=0)),
                least=10,
            )
        self.time(
            f"`sample`, studio, each of {count}",
            lambda run: self.studio.sample(n=count, seed=run),
            per=count,
            beside=librosa,
            quality=faults(self.studio.sample(n=count, seed=1)),
            least=10,
        )

    def verbs(self):
        vae, hits = self.studio, self.hits
        against = {"beside": (A_SAMPLE, self.one_of_each_class, len(vae.classes))}
        pairs = list(zip(self.each(0), self.each(1)[::-1], strict=True))

        def over_classes(task, verb, made=1, **options):
            """Time ``verb(hit, run)``, which makes ``made`` sounds, on one hit of each class."""
            self.time(
                task,
                lambda run: [verb(hit, run) for hit in self.each(run)],
                per=made * len(self.each(0)),
                **options,
            )

        errors = [evaluation.errors(hit, vae.reconstruct(hit, seed=0)) for hit in self.each(0)]
        error = np.mean([each["reconstruction_error_db"] for each in errors])
        over_classes("`encode`", lambda hit, _: vae.encode(hit), quality=f"error {error:.1f} dB")
        self.time(f"`encode`, each of {len(hits)}", lambda _: vae.encode(hits), per=len(hits))
        for n in (1, 8, self.size(64, 9)):
            over_classes(
                "`vary`" + f", each of {n}" * (n > 1),
                lambda hit, run, n=n: vae.vary(hit, n=n, seed=run),
                n,
                quality=faults([one for hit in self.each(0) for one in vae.vary(hit, n=n, seed=0)]),
                **against,
            )
        for steps in (self.size(8, 3), self.size(32, 4)):
            self.time(
                f"`morph`, each of {steps}",
                lambda _, steps=steps: [vae.morph(*pair, steps=steps) for pair in pairs],
                per=steps * len(pairs),
                least=1,
                quality=faults([one for pair in pairs for one in vae.morph(*pair, steps=steps)]),
            )
        over_classes(
            "`sample`, one control",
            lambda hit, run: vae.sample(hit.label, seed=run, brightness=0.7),
            quality=faults(vae.sample(n=self.size(50, 2), seed=0, brightness=0.7)),
            **against,
        )
        controls = {"pitch": "A1", "decay_s": 0.4, "punch": 0.6}
        self.time(
            "`sample`, a kick with three controls",
            lambda run: vae.sample("kick", n=10, seed=run, **controls),
            per=10,
            quality=off_pitch(vae.sample("kick", n=self.size(20, 2), seed=0, **controls), 55),
            **against,
        )
        self.time("`kit`", lambda run: vae.kit(seed=run), quality=kit_faults(vae.kit(seed=0)))
        many = self.size(4, 2)
        self.time(
            f"`kit`, {many} layers of {many}",
            lambda run: vae.kit(seed=run, layers=many, round_robins=many),
        )

    def libraries(self):
        for count in (self.size(200, 40), self.size(2000, 60)):
            folder = self.folder / f"library-{count}"
            for label in self.studio.classes:
                each = count // len(self.studio.classes)
                self.studio.sample(label, n=each, seed=count).save(folder / label, bit_depth=16)
            used = f"{len(data.scan(folder).usable)} usable"
            self.time(f"`scan`, {count} files", lambda _, at=folder: data.scan(at), quality=used)
            self.time(
                f"`fit`, an epoch of {count} cached files",
                lambda _, at=folder: DrumVAE.from_pretrained().fit(
                    at, epochs=1, device=self.device, progress=False
                ),
                least=1,
            )
            n = self.size(count // 20, 4)
            self.time(
                f"`evaluate`, {count} files, n={n}",
                lambda _, at=folder, n=n: evaluation.evaluate(self.studio, at, n=n),
                least=1,
            )

    def commands(self):
        tool = ["-m", "drumvae"]
        base = "`import torch`"
        first, last = (
            self.studio.sample(label, seed=0).save(self.folder / f"{label}.wav")
            for label in ("snare", "clap")
        )
        commands = {
            base: ["-c", "import torch"],
            "`drumvae --help`": [*tool, "--help"],
            "`drumvae list`": [*tool, "list"],
            "`drumvae sample snare`": [*tool, "sample", "snare", "-o", "out"],
            "`drumvae vary -n 8`": [*tool, "vary", first, "-n", 8, "-o", "out"],
            "`drumvae morph`": [*tool, "morph", first, last, "-o", "out"],
            "`drumvae kit`": [*tool, "kit", "kits"],
        }
        costs = timing.of_processes(commands, self.folder, self.size(15, 1))
        for task, cost in costs.items():
            against = f"{cost.seconds / costs[base].seconds:.2f}x {base}" * (task != base)
            self.rows.append(Row(task, *cost, against))
        counts = self.size((1000, 10_000), (10,))
        commands = {f"`drumvae sample -n {n}`": [*tool, "sample", "-n", n] for n in counts}
        with TemporaryDirectory(dir=self.folder) as folder:
            for task, cost in timing.of_processes(commands, folder, 1).items():
                self.rows.append(Row(task, *cost))

    def explorer(self):
        if not shutil.which("chromium"):
            self.missing.append("the explorer (chromium)")
            return
        import explorer_click

        result = explorer_click.measure(clicks=self.size(60, 3))
        self.rows += [
            Row("explorer, ready", result["ready_s"]),
            Row("explorer, click to sound", result["click_to_sound_ms"]["median"] / 1e3),
            Row("explorer, a frame of 10,000 points", result["frame_ms"]["median"] / 1e3),
        ]


def ratio(share, peer):
    """How a time that is ``share`` of a peer's compares with it."""
    if peer == A_SAMPLE:
        return f"{share:,.{0 if share > 20 else 2}f}x {peer}"
    return f"{1 / share:.{0 if 20 * share < 1 else 1}f}x faster than {peer}"


def faults(sounds):
    return f"{sum(bool(evaluation.faults(sound)) for sound in sounds)} of {len(sounds)} faulty"


def kit_faults(kit):
    sounds = [hit for pad in kit.pads for layer in pad.layers for hit in layer]
    return faults(
        [Sound(shaping.PEAK * s.audio / abs(s.audio).max(), s.sample_rate) for s in sounds]
    )


def off_pitch(sounds, hz):
    pitches = np.array([measures.pitch_hz(sound.audio, sound.sample_rate) for sound in sounds])
    return f"at most {np.abs(1200 * np.log2(pitches / hz)).max():.0f} cents off"


def hardware(device):
    if device.type == "cuda":
        return torch.cuda.get_device_name(device)
    info = Path("/proc/cpuinfo")
    lines = info.read_text().splitlines() if info.exists() else []
    names = [line.partition(": ")[2] for line in lines if line.startswith("model name")]
    return f"{names[0] if names else platform.processor()}, {os.cpu_count()} cores"


def markdown(result):
    lines = ["| Task | Time | Peak MB | Ratio | Quality |", "|---|--:|--:|---|---|"]
    for row in (Row(**fields) for fields in result["rows"]):
        time = f"{row.seconds:.2f} s" if row.seconds >= 0.5 else f"{row.seconds * 1e3:.1f} ms"
        memory = "" if row.megabytes is None else f"{row.megabytes:.0f}"
        lines.append(f"| {row.task} | {time} | {memory} | {row.ratio} | {row.quality} |")
    versions = ", ".join(f"{name} {number}" for name, number in result["versions"].items())
    lines += ["", f"{result['hardware']}; threads: {result['threads']}; {versions}."]
    if result["missing"]:
        lines.append(f"Not installed, so not timed: {', '.join(result['missing'])}.")
    return "\n".join(lines) + "\n"


STAGES = (
    *("frontends", "inverters", "diffusion", "sampling"),
    *("verbs", "libraries", "commands", "explorer"),
)


@click.command(help=__doc__)
@click.option("--device", type=click.Choice(["cpu", "cuda", "mps"]), default="cpu")
@click.option("--threads", default=1, show_default=True, help="For us and the peers alike.")
@click.option("--toy", is_flag=True, help="Only check that it runs. The figures mean nothing.")
@click.option("--skip", multiple=True, type=click.Choice(STAGES))
@click.option("-o", "--output", type=click.Path(path_type=Path), default="build")
def main(device, threads, toy, skip, output):
    torch.set_num_threads(threads)
    with TemporaryDirectory() as folder, threadpool_limits(threads):
        os.environ["DRUMVAE_CACHE"] = folder
        suite = Suite(device, Path(folder), toy)
        for stage in STAGES:
            if stage not in skip:
                with torch.set_grad_enabled(stage == "libraries"):
                    getattr(suite, stage)()
    result = {
        "hardware": hardware(suite.device),
        "threads": threads,
        "versions": {"Python": platform.python_version()} | {n: version(n) for n in PACKAGES},
        "missing": suite.missing,
        "rows": [asdict(row) for row in suite.rows],
    }
    output.mkdir(parents=True, exist_ok=True)
    (output / f"speed-{device}.json").write_text(json.dumps(result, indent=1) + "\n")
    (output / f"speed-{device}.md").write_text(markdown(result))
    print(markdown(result))


if __name__ == "__main__":
    main()
