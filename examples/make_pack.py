"""Make a small sample pack: tuned kicks, snares, wide hats and a kit.

python examples/make_pack.py my-pack/
"""

import sys
from pathlib import Path

from drumvae import DrumVAE

folder = Path(sys.argv[1])
vae = DrumVAE.from_pretrained()

for note in ("E1", "G1", "A1", "C2"):
    vae.sample("kick", n=2, pitch=note, decay_s=0.5, tags="electronic").save(folder / "Kicks")
vae.sample({"snare": 0.7, "clap": 0.3}, n=8).save(folder / "Snares")
for tag in ("open", "closed"):
    vae.sample("hihat", n=4, tags=tag, width=0.5).save(folder / "Hats" / tag)
vae.kit().save(folder / "Kit")
