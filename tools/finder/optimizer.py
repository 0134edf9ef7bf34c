"""Muon (Jordan and others, 2024) for the 3×3 kernels, and AdamW for the other weights."""

import torch
from torch import Tensor, nn

MOMENTUM = 0.95
WEIGHT_DECAY = 0.05
UPDATE_RMS = 0.2  # as AdamW's, so that one learning rate serves both


class Optimizer:
    """PyTorch's own Muon works in bfloat16, which takes seconds where a processor lacks it."""

    def __init__(self, network: nn.Module) -> None:
        self._kernels = [p for p in network.parameters() if p.shape[2:] == (3, 3)]
        self._momenta = [torch.zeros_like(kernel) for kernel in self._kernels]
        rest = [p for p in network.parameters() if p.shape[2:] != (3, 3)]
        self._adam = torch.optim.AdamW(rest, weight_decay=0.0, betas=(0.9, 0.99))

    @torch.no_grad()
    def step(self, learning_rate: float) -> None:
        for kernel, momentum in zip(self._kernels, self._momenta, strict=True):
            momentum.lerp_(kernel.grad, 1 - MOMENTUM)
            update = _orthogonalized(kernel.grad.lerp(momentum, MOMENTUM).flatten(1))
            scale = learning_rate * UPDATE_RMS * update.shape[1] ** 0.5
            kernel.mul_(1 - learning_rate * WEIGHT_DECAY).sub_(update.view_as(kernel), alpha=scale)
        self._adam.param_groups[0]["lr"] = learning_rate
        self._adam.step()


def _orthogonalized(matrix: Tensor) -> Tensor:
    """Newton-Schulz steps, which bring each singular value of a wide matrix near to 1."""
    matrix = matrix / matrix.norm().clamp(min=1e-7)
    for _ in range(5):
        gram = matrix @ matrix.T
        polynomial = torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315)
        matrix = torch.addmm(matrix, polynomial, matrix, beta=3.4445)
    return matrix
