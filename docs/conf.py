"""Sphinx settings, and the listening page's sounds, which are made during the build."""

import os
from html import escape
from pathlib import Path

from docutils import nodes
from sphinx.util.docutils import SphinxDirective

from drumvae import DrumVAE, Sound, __version__, data

project = "drumvae"
release = __version__
copyright = "The drumvae developers"
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon", "sphinx_click"]
exclude_patterns = ["_build", "tables"]
myst_heading_anchors = 3
autodoc_member_order = "bysource"
autodoc_typehints = "none"
napoleon_use_ivar = True
html_theme = "furo"
html_title = "drumvae"

PLAYERS = 3


class Listening(SphinxDirective):
    """For each class, the first sounds of seed 0, beside real ones if there is a corpus."""

    def run(self):
        corpus = os.environ.get("DRUMVAE_CORPUS")
        real = data.scan(corpus).split("test") if corpus else []
        models = {
            "thesis": DrumVAE.from_pretrained("29k-cvae", sampler="class", inverter="librosa"),
            "studio": DrumVAE.from_pretrained(),
        }
        html = ""
        for label in models["studio"].classes:
            drums = {entry.instrument: entry.path for entry in real if entry.label == label}
            rows = {"real": [Sound.load(path) for path in list(drums.values())[:PLAYERS]]}
            for name, vae in models.items():
                rows[name] = vae.sample(label, n=PLAYERS, seed=0) if label in vae.classes else []
            html += f"<h3>{escape(label)}</h3><table>"
            for name, sounds in rows.items():
                cells = [self.player(s, f"{name}-{label}-{i}.flac") for i, s in enumerate(sounds)]
                html += f"<tr><th>{name}</th>{''.join(cells)}</tr>" * bool(cells)
            html += "</table>"
        return [nodes.raw("", html, format="html")]

    def player(self, sound, name):
        sound.save(self.config.sounds_folder / name, overwrite=True, bit_depth=16)
        audio = f'<audio controls preload="none" style="width: 13em" src="_sounds/{name}"></audio>'
        return f"<td>{audio}</td>"


def setup(app):
    app.add_config_value("sounds_folder", Path(app.outdir) / "_sounds", "")
    app.add_directive("listening", Listening)
