"""How long work reports where it is."""

from collections.abc import Callable

Progress = Callable[[str, float], None]  # what is being done, and the share of all work done


def silent(doing: str, share: float) -> None:
    """Report nothing."""


def part_of(progress: Progress, start: float, end: float) -> Progress:
    """Progress for a step that takes the whole from share `start` to share `end`."""
    return lambda doing, share: progress(doing, start + share * (end - start))
