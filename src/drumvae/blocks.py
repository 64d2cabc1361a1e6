"""Decoding many sounds at once, without any sound's bytes depending on how many there are.

A matrix product rounds differently for each shape and for each place in it. A sound's number
therefore decides its block, and a block is computed whole even if only some of it is wanted.
Blocks start at one sound and double, so that at most half of the work is wasted.
"""

from collections.abc import Callable, Iterator

import torch
from torch import Tensor
from torch.nn.functional import pad


def split(numbers: range, most: int) -> Iterator[range]:
    """The runs of ``numbers`` that share a block of up to ``most``, which is a power of two."""
    start = numbers.start
    while start < numbers.stop:
        stop = min(_around(start, most).stop, numbers.stop)
        yield range(start, stop)
        start = stop


def apply(step: Callable[[Tensor], Tensor], rows: Tensor, first: int, most: int) -> Tensor:
    """``step`` of ``rows`` [sounds, values], which are those of the sounds from ``first`` on."""
    results = []
    for run in split(range(first, first + len(rows)), most):
        block = _around(run.start, most)
        own = rows[run.start - first : run.stop - first]
        before, after = run.start - block.start, block.stop - run.stop
        results.append(step(pad(own, (0, 0, before, after)))[before : before + len(run)])
    return torch.cat(results)


def _around(number: int, most: int) -> range:
    size = min(1 << max(number.bit_length() - 1, 0), most)
    return range(number - number % size, number - number % size + size)
