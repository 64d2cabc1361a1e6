"""Making a sound on one thread.

Its steps are too small to share out. More threads gain nothing on an idle machine, wait for each
other on a busy one, and make the bytes depend on the number of cores.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import torch
from threadpoolctl import ThreadpoolController


@contextmanager
def single() -> Iterator[None]:
    """Keep torch to the calling thread. Unlike ``set_num_threads``, this affects no other."""
    torch.get_num_threads()  # or a new thread's first use of torch would lift the limit again
    with _openmp().limit(limits=1):
        yield


@cache
def _openmp() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="openmp")
