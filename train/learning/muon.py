"""Muon (Jordan et al. 2024): momentum, with each matrix's step made nearly orthogonal.

Torch has its own from 2.9, but that one multiplies in bfloat16, which most processors do slowly.
"""

from collections.abc import Sequence

import torch
from torch import Tensor

MOMENTUM = 0.9


class Muon:
    def __init__(self, matrices: Sequence[Tensor]) -> None:
        self._matrices, self._momenta = matrices, [torch.zeros_like(each) for each in matrices]

    @torch.no_grad()
    def step(self, learning_rate: float, weight_decay: float) -> None:
        """Take a step, and clear the gradients."""
        for matrix, momentum in zip(self._matrices, self._momenta, strict=True):
            assert matrix.grad is not None
            momentum.mul_(MOMENTUM).add_(matrix.grad)
            step = orthogonal(matrix.grad.add_(momentum, alpha=MOMENTUM))
            matrix.mul_(1 - learning_rate * weight_decay).sub_(step, alpha=learning_rate)
            matrix.grad = None


def orthogonal(matrix: Tensor) -> Tensor:
    """Newton-Schulz steps, which bring each singular value near to 1."""
    if matrix.shape[0] > matrix.shape[1]:  # The smaller Gram matrix is less work.
        return orthogonal(matrix.T).T
    x: Tensor = matrix / (matrix.norm() + 1e-9)
    for _ in range(5):
        gram = x @ x.T
        x = torch.addmm(x, torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315), x, beta=3.4445)
    return x
