"""The order in which labels are shown."""

import re
from collections.abc import Iterable

import numpy as np


def natural_order(labels: Iterable[str]) -> np.ndarray:
    """Positions that put s2 before s10. Labels that are not sorted as text keep their order."""
    names = list(labels)
    if names != sorted(names):
        return np.arange(len(names))

    def key(place: int) -> list[str | int]:
        parts = re.split(r"([0-9]+)", names[place])
        return [int(part) if odd % 2 else part for odd, part in enumerate(parts)]

    return np.array(sorted(range(len(names)), key=key), int)
