"""Multiplying by a nearly empty matrix, such as a bank of mel filters."""

import torch
from torch import Tensor, nn

BLOCKS = 4


class Banded(nn.Module):
    """``values @ matrix`` for a matrix whose entries lie along a rising curve.

    It keeps a few dense blocks on that curve, which is faster than a dense or a sparse product.
    """

    def __init__(self, matrix: Tensor) -> None:
        super().__init__()
        rows, columns = matrix.shape
        filled = matrix != 0
        # The shorter side is divided evenly: that of the bands, not of the bins.
        place = torch.arange(columns) if columns < rows else filled.byte().argmax(0).cummax(0)[0]
        widths = (place * BLOCKS // min(rows, columns)).unique_consecutive(return_counts=True)[1]
        self.rows: list[slice] = []
        for index, block in enumerate(matrix.split(widths.tolist(), dim=1)):
            used = block.any(1).nonzero()[:, 0].tolist() or [0]
            self.rows.append(slice(used[0], used[-1] + 1))
            self.register_buffer(str(index), block[self.rows[-1]].contiguous(), persistent=False)

    def forward(self, values: Tensor) -> Tensor:
        flat = values.reshape(-1, values.shape[-1])
        blocks = zip(self.rows, self._buffers.values(), strict=True)
        products = [torch.mm(flat[:, rows], block) for rows, block in blocks]  # type: ignore[arg-type]
        return torch.cat(products, 1).view(*values.shape[:-1], -1)
