"""Making sounds to order: samples with controls, variations and morphs.

Inside this package audio is ``[frames]`` or ``[channels, frames]``, and starts at its hit.
"""

from drumvae.editing.morphing import morph
from drumvae.editing.remaking import remake
from drumvae.editing.sampling import sample
from drumvae.editing.varying import vary

__all__ = ["morph", "remake", "sample", "vary"]
