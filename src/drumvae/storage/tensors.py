"""Safetensors files of named groups of tensors, with one JSON note."""

import json
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError
from safetensors.torch import load, save
from torch import Tensor

from drumvae.errors import ModelError

Groups = dict[str, dict[str, Tensor]]


def pack(groups: Mapping[str, Mapping[str, Tensor]], note: Any) -> bytes:
    """The bytes of a file whose tensors are called ``group.name``."""
    flat = {
        f"{group}.{name}": tensor.detach().to(
            "cpu", copy=True, memory_format=torch.contiguous_format
        )
        for group, tensors in groups.items()
        for name, tensor in tensors.items()
    }
    return save(flat, metadata={"drumvae": json.dumps(note)})


def read(path: Path) -> tuple[Groups, Any]:
    """What `pack` was given. A group that had no tensors is empty."""
    groups: Groups = defaultdict(dict)
    try:
        data = path.read_bytes()  # safe_open refuses some folder names, and holds the file open
        for key, tensor in load(data).items():
            group, _, name = key.partition(".")
            groups[group][name] = tensor
        header = json.loads(data[8 : 8 + int.from_bytes(data[:8], "little")])
        return groups, json.loads(header["__metadata__"]["drumvae"])
    except (OSError, SafetensorError, KeyError, TypeError, ValueError, RecursionError) as error:
        raise ModelError(f"{path} is missing, damaged or not drumvae's: {error}") from error
