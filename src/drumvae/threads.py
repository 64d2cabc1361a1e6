"""Making a sound on one thread.

Its steps are too small to share out. More threads gain nothing on an idle machine, wait for each
other on a busy one, and make the bytes depend on the number of cores.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import torch
from threadpoolctl import LibController, ThreadpoolController


@contextmanager
def single() -> Iterator[None]:
    """Keep torch to the calling thread. Unlike ``set_num_threads``, this affects no other."""
    torch.get_num_threads()  # or a new thread's first use of torch would lift the limit again
    counts = [(library, library.get_num_threads()) for library in _openmp()]
    try:
        for library, _ in counts:
            library.set_num_threads(1)
        yield
    finally:
        for library, count in counts:
            library.set_num_threads(count)


@cache
def _openmp() -> list[LibController]:
    return ThreadpoolController().select(user_api="openmp").lib_controllers
