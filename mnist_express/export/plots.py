"""The HTML report's two charts, as SVG, which needs no script."""

import numpy as np
import pandas as pd
from markupsafe import Markup

from mnist_express.export.formatting import heading
from mnist_express.export.markup import macros

WIDTH, HEIGHT = 520, 260  # of the area between the axes
TICKS = np.linspace(0, 1, 6)


def roc(curve: pd.DataFrame, corner: float) -> Markup:
    """A `threshold_curve`, on axes that are `corner` long from their best ends."""
    x, y = np.r_[0, curve.false_positive_rate], np.r_[0, curve.recall]
    points = _points((x / corner).clip(max=1), (1 - (1 - y) / corner).clip(0))
    inside = (x <= corner) & (y >= 1 - corner)
    points = points[np.convolve(inside, np.ones(3))[1:-1] > 0]  # and one beyond each end
    moved = np.diff(points, axis=0, prepend=-1).any(axis=1)
    shape = macros("plots").curve(" ".join(f"{x},{y}" for x, y in points[moved].tolist()))
    return _plot(shape, "false_positive_rate", "recall", corner * TICKS, 1 - corner * TICKS[::-1])


def reliability(bins: pd.DataFrame) -> Markup:
    """A dot for each bin, which grows with its samples, and the line of perfect calibration."""
    radii = 3 + 7 * np.log1p(bins.samples) / np.log1p(bins.samples.max())
    dots = zip(_points(bins.confidence, bins.accuracy), radii.round(1), bins.samples, strict=True)
    shape = macros("plots").dots(dots, WIDTH, HEIGHT)
    return _plot(shape, "confidence", "accuracy", TICKS, TICKS)


def _points(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """The pixel of each pair of shares."""
    return np.c_[WIDTH * x, HEIGHT * (1 - y)].round().astype(int)


def _plot(shape: Markup, x: str, y: str, x_ticks: np.ndarray, y_ticks: np.ndarray) -> Markup:
    across, down = (
        zip((f"{100 * tick:.3g}%" for tick in ticks), places, strict=True)
        for ticks, places in zip((x_ticks, y_ticks), _points(TICKS, TICKS).T, strict=True)
    )
    return macros("plots").plot(shape, heading(x), heading(y), across, down, WIDTH, HEIGHT)
