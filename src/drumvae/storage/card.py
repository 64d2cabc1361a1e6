"""The model card: what a model makes, what it was trained on, and how."""

import re
from dataclasses import asdict

from drumvae.engine import Engine
from drumvae.registry import KINDS
from drumvae.storage.config import Config, Run

ACTIVE_VARIANCE = 0.01

_FRONT_MATTER = "---\nlibrary_name: drumvae\ntags:\n- audio\n- drums\n- autoencoder\n---"
_THESIS_PRESETS = ("29k", "tiny")
_THESIS = (
    "Clara Rivadulla Duró, *Generative music techniques: sample synthesis using autoencoders* "
    "(Master's thesis, UPC, 2024)"
)


def write(config: Config, pipeline: Engine) -> str:
    """The text of ``README.md``."""
    credits = dict.fromkeys(run.credits for run in config.about.runs if run.credits)
    blocks = [
        _FRONT_MATTER,
        f"# {plain(config.name)}",
        f"A drumvae model that makes drum one-shots at {pipeline.sample_rate:,} Hz. "
        f"Its classes: {plain(', '.join(pipeline.classes)) or 'none'}.",
        _thesis(config),
        "With drumvae installed, and this model's name, folder or Hub id for `MODEL`:",
        "```console\ndrumvae sample -n 8 -o sounds/ --model MODEL\n```",
        "## Data" * bool(config.about.runs),
        *(block for run in config.about.runs for block in _data(run)),
        "## Settings",
        _settings(config),
        "## Losses",
        _losses(config, pipeline),
        "## Credits" * bool(credits),
        *credits,
    ]
    return "\n\n".join(filter(None, blocks)) + "\n"


def plain(text: str) -> str:
    """Text that Markdown shows as it is, on one line."""
    return re.sub(r"[\\`*\[\]<>|]", r"\\\g<0>", " ".join(text.split()))


def _thesis(config: Config) -> str:
    setup = (config.about.preset or "").removesuffix("-cae")
    if setup not in _THESIS_PRESETS:
        return ""
    text = (
        f"It uses the `{setup}` set-up of {_THESIS}. The layer sizes are drumvae's own, and so "
        "are the onset trimming and peak normalising of the training sounds."
    )
    if {run.data for run in config.about.runs} == {"open-drums"}:
        text += (
            f" **`{setup}` names the set-up, not the data: this model was trained on openly "
            "licensed recordings, and not on the thesis's data sets.**"
        )
    return text


def _data(run: Run) -> list[str]:
    verb = f"Fine-tuned from {plain(run.base)}" if run.base else "Trained"
    source = f" from {plain(run.data)}" if run.data else ""
    check = f"{run.validation_sounds:,} others" if run.validation_sounds else "the same sounds"
    return [
        f"{verb} on {sum(run.sounds.values()):,} sounds of {run.instruments:,} instruments"
        f"{source}, with seed {run.seed}, and validated on {check}.",
        _table(("class", "sounds"), {name: f"{count:,}" for name, count in run.sounds.items()}),
        f"    {' '.join(run.command.split())}" if run.command else "",
    ]


def _settings(config: Config) -> str:
    rows = {}
    for kind in KINDS:
        part = getattr(config, kind)
        arguments = ", ".join(f"{name}={value}" for name, value in part.arguments.items())
        rows[kind] = f"{part.name} ({arguments})" if arguments else part.name
    for name, value in asdict(config.recipe).items():
        if value != ():
            rows[name] = ", ".join(map(str, value)) if isinstance(value, tuple) else str(value)
    return _table(("setting", "value"), rows)


def _losses(config: Config, pipeline: Engine) -> str:
    rows = {}
    if epochs := [epoch for epoch in config.history if {"train", "validation"} <= epoch.keys()]:
        best = min(epochs, key=lambda epoch: epoch["validation"])
        rows["epoch kept"] = f"{epochs.index(best) + 1} of {len(epochs)}"
        rows["training loss"] = f"{best['train']:.5g}"
        rows["validation loss"] = f"{best['validation']:.5g}"
        if "distance" in best:
            rows["validation distance (the frontend's own, with no KL)"] = f"{best['distance']:.4g}"
    active = int((pipeline.latents.values.var(0, correction=0) > ACTIVE_VARIANCE).sum())
    rows[f"active latents (variance above {ACTIVE_VARIANCE})"] = (
        f"{active} of {pipeline.model.latent_size}"
    )
    return _table(("measure", "value"), rows)


def _table(head: tuple[str, str], rows: dict[str, str]) -> str:
    lines = [head, ("---", "---"), *rows.items()]
    return "\n".join(f"| {plain(left)} | {plain(right)} |" for left, right in lines)
