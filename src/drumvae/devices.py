"""Choosing where to compute."""

import torch

from drumvae.errors import ArgumentError


def choose_device(name: str | torch.device = "auto") -> torch.device:
    """The device called ``name``, checked to be present; "auto" is CUDA, else MPS, else the CPU."""
    present = [f"cuda:{index}" for index in range(torch.cuda.device_count())]
    present += ["mps"] * torch.backends.mps.is_available() + ["cpu"]
    wanted = {"auto": present[0], "cuda": "cuda:0", "mps:0": "mps"}.get(str(name), str(name))
    if wanted not in present:
        raise ArgumentError(
            f"There is no device {str(name)!r} here. Choose from: auto, {', '.join(present)}."
        )
    return torch.device(wanted)
