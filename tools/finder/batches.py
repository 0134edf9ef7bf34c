"""Batches for training: the spare cores make scenes, and each scene is shown several times."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count

import cv2
import numpy as np
import torch
from joblib import cpu_count
from torch import Tensor
from torch.utils.data import DataLoader, IterableDataset, get_worker_info

from tools.finder.glyphs import Glyphs
from tools.finder.scenes import random_scene
from tools.finder.targets import Example, strips

REPEATS = 4  # how often a strip is shown, on average; fewer needs more cores, more overfits
POOL = 1500  # batches are drawn from the strips of so many steps
HEAD_START = 50  # steps whose strips are made before the first


@dataclass
class Strips(IterableDataset):
    glyphs: Glyphs
    seed: list[int]

    def __iter__(self) -> Iterator[Example]:
        cv2.setNumThreads(1)
        rng = np.random.default_rng([*self.seed, get_worker_info().id])
        return strips(random_scene(self.glyphs, rng) for _ in count())


def batches(
    glyphs: Glyphs, size: int, seed: list[int], device: torch.device
) -> Iterator[list[Tensor]]:
    """The planes `(size, planes, h, w)` of an `Example`."""
    fresh = -(-size // REPEATS)
    loader = DataLoader(
        Strips(glyphs, seed),
        batch_size=fresh,
        num_workers=max(cpu_count() - 1, 1),
        pin_memory=device.type == "cuda",
    )
    pools: list[Tensor] = []
    for step, new in enumerate(loader):
        pools = pools or [own.new_empty((POOL, *own.shape), device=device) for own in new]
        for pool, own in zip(pools, new, strict=True):
            pool[step % POOL].copy_(own, non_blocking=True)
        if step >= HEAD_START:
            drawn = torch.randint(min(step + 1, POOL) * fresh, (size,), device=device)
            yield [pool.flatten(0, 1)[drawn].float().permute(0, 3, 1, 2) for pool in pools]
