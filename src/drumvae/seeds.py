"""Every sound's randomness, derived from one seed."""

import secrets

import numpy as np

from drumvae.arguments import whole

# Independent streams, so that a change to one stage leaves the others' randomness alone.
CLASS, LATENT, AUDIO, EDIT, TURN = range(5)


def choose(seed: int | None) -> int:
    """The user's seed, checked, or a new one that can be recorded."""
    return secrets.randbits(31) if seed is None else whole("seed", seed, 0)


def derive(seed: int, index: int, stream: int) -> int:
    """The seed for one stage of sound number ``index``, whatever else is made beside it."""
    return int(np.random.SeedSequence(seed, spawn_key=(index, stream)).generate_state(1)[0])
