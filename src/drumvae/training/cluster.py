"""The processes that share a run under ``torchrun``, or the one process without it."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, distributed, nn

from drumvae.devices import choose_device


@dataclass(frozen=True)
class Cluster:
    """This process's device, and its ``rank`` among ``size`` processes."""

    device: torch.device
    rank: int = 0
    size: int = 1

    @property
    def leads(self) -> bool:
        """Whether this is the process that writes and reports."""
        return self.rank == 0

    def synchronized(self, module: nn.Module) -> nn.Module:
        """The module, with gradients averaged over the processes."""
        return nn.parallel.DistributedDataParallel(module) if self.size > 1 else module

    def total(self, values: Tensor) -> Tensor:
        """The sum of every process's ``values``, which are on its device."""
        if self.size > 1:
            distributed.all_reduce(values)
        return values

    def from_leader(self, value: Any) -> Any:
        """The leader's ``value``. The others need not see its disk."""
        box = [value]
        if self.size > 1:
            distributed.broadcast_object_list(box)
        return box[0]


@contextmanager
def joined(device: str | torch.device) -> Iterator[Cluster]:
    """Join the processes that ``torchrun`` started, each on a GPU of its own if there are any."""
    chosen = choose_device(device)
    if int(os.environ.get("WORLD_SIZE", 1)) == 1:
        yield Cluster(chosen)
        return
    if chosen.type == "cuda":
        chosen = choose_device(f"cuda:{os.environ.get('LOCAL_RANK', 0)}")
        torch.cuda.set_device(chosen)
    else:
        chosen = torch.device("cpu")  # processes cannot share gradients on MPS
    ours = not distributed.is_initialized()
    if ours:
        distributed.init_process_group("nccl" if chosen.type == "cuda" else "gloo")
    try:
        yield Cluster(chosen, distributed.get_rank(), distributed.get_world_size())
    finally:
        if ours:
            distributed.destroy_process_group()
