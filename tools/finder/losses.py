"""How far the network's maps are from their targets, and from a teacher's answers."""

import torch
from torch import Tensor
from torch.nn import functional as F

from mnist_express.reading.finder.network import CLASSES

LOSS_WEIGHTS = {
    **{"centers": 1, "classes": 3, "offsets": 3, "ink": 8, "rulings": 6},
    **{"writing": 2, "sizes": 1.5, "turns": 0.8, "light": 0.4},
}


def losses(outputs: tuple[Tensor, ...], batch: list[Tensor]) -> dict[str, Tensor]:
    full, half, quarter = (output.float() for output in outputs)
    _, _, inside, ink = batch[0].unbind(1)
    centers, dx, dy, _, _, graded, inked = batch[1].unbind(1)
    label, labelled, writing, size, turns, light = batch[2].unbind(1)

    def mean(loss: Tensor, weights: Tensor) -> Tensor:
        return (loss * weights).sum() / (weights.sum() + 1)

    def binary(logits: Tensor, truth: Tensor) -> Tensor:
        return F.binary_cross_entropy_with_logits(logits, truth, reduction="none")

    def categorical(logits: Tensor, truth: Tensor) -> Tensor:
        return F.cross_entropy(logits, truth.long(), reduction="none", label_smoothing=0.002)

    # The focal loss of CenterNet: near misses cost little, and easy pixels next to nothing.
    peaks, heat = (centers == 1).float(), half[:, 0].sigmoid()
    focus = torch.where(centers == 1, 1 - heat, heat * (1 - centers) ** 2) ** 2
    dark = inside * (1 - F.interpolate(light[:, None], scale_factor=4.0)[:, 0])
    rest = quarter[:, len(CLASSES) :]
    return {
        "centers": (binary(half[:, 0], peaks) * focus * graded).sum() / (peaks.sum() + 1),
        "classes": mean(categorical(quarter[:, : len(CLASSES)], label), labelled),
        "offsets": mean((half[:, 1] - dx).abs() + (half[:, 2] - dy).abs(), inked),
        "ink": mean(binary(full[:, 0], ink), dark),
        "rulings": mean(binary(half[:, 3:], batch[1][:, 3:5]).mean(1), graded),
        "writing": mean(binary(rest[:, 0], writing), inside[:, ::4, ::4]),
        "sizes": mean((rest[:, 1] - size).abs(), writing * (-size).exp().clamp(max=3)),
        "turns": mean(categorical(rest[:, 2:6], turns), writing * (size > -1)),
        "light": mean(binary(rest[:, 6], light), writing),
    }


def distillation_loss(logits: Tensor, teachers: Tensor, batch: list[Tensor]) -> Tensor:
    """The cross-entropy with a teacher's probabilities, at the cells that have a label."""
    labelled = batch[2][:, 1]
    loss = F.cross_entropy(logits, teachers.softmax(dim=1), reduction="none")
    return (loss * labelled).sum() / (labelled.sum() + 1)
