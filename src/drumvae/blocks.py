"""Decoding many sounds at once, without any sound's bytes depending on how many there are.

A matrix product rounds differently for each shape and for each place in it. A sound's number
therefore decides its block, and a block is computed whole even if only some of it is wanted.
Blocks start at one sound and double, so that at most half of the work is wasted.
"""

from collections.abc import Callable, Iterator

from torch import Tensor
from torch.nn.functional import pad


def split(numbers: range, most: int) -> Iterator[range]:
    """The runs of ``numbers`` that share a block of up to ``most``, which is a power of two."""
    start = numbers.start
    while start < numbers.stop:
        stop = min(_around(start, most).stop, numbers.stop)
        yield range(start, stop)
        start = stop


def whole(step: Callable[[Tensor], Tensor], rows: Tensor, run: range, most: int) -> Tensor:
    """``step`` of the ``rows`` [sounds, values] of one run, each at its place in the block."""
    block = _around(run.start, most)
    before, after = run.start - block.start, block.stop - run.stop
    return step(pad(rows, (0, 0, before, after)))[before : before + len(run)]


def _around(number: int, most: int) -> range:
    size = min(1 << max(number.bit_length() - 1, 0), most)
    return range(number - number % size, number - number % size + size)
