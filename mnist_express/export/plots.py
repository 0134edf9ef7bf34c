"""The HTML report's two charts, as SVG. Rendering those of `charts` would double its time."""

import numpy as np
import pandas as pd
from markupsafe import Markup

from mnist_express.export.formatting import heading
from mnist_express.export.markup import macros

WIDTH, HEIGHT = 520, 260  # of the area between the axes
EVEN_TICKS = np.linspace(0, 1, 6)
ROOT_TICKS = np.array([0, 0.01, 0.05, 0.1, 0.2, 0.4, 0.6, 0.8, 1])


def roc(curve: pd.DataFrame) -> Markup:
    """A `threshold_curve`. A good model's hugs the axis, so a root scale gives that part room."""
    points = _points(np.sqrt(np.r_[0, curve.false_positive_rate]), np.r_[0, curve.recall])
    moved = np.r_[True, np.diff(points, axis=0).any(axis=1)]
    shape = macros("plots").curve(" ".join(f"{x},{y}" for x, y in points[moved].tolist()))
    return _plot(shape, "false_positive_rate", "recall", ROOT_TICKS, np.sqrt(ROOT_TICKS))


def reliability(bins: pd.DataFrame) -> Markup:
    """A dot for each bin, which grows with its samples, and the line of perfect calibration."""
    radii = 3 + 7 * np.log1p(bins.samples) / np.log1p(bins.samples.max())
    dots = zip(_points(bins.confidence, bins.accuracy), radii.round(1), bins.samples, strict=True)
    shape = macros("plots").dots(dots, WIDTH, HEIGHT)
    return _plot(shape, "confidence", "accuracy", EVEN_TICKS, EVEN_TICKS)


def _points(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """The pixel of each pair of shares."""
    return np.c_[WIDTH * x, HEIGHT * (1 - y)].round().astype(int)


def _plot(shape: Markup, x: str, y: str, x_ticks: np.ndarray, x_places: np.ndarray) -> Markup:
    across = zip(x_ticks, _points(x_places, x_places)[:, 0], strict=True)
    down = zip(EVEN_TICKS, _points(EVEN_TICKS, EVEN_TICKS)[:, 1], strict=True)
    return macros("plots").plot(shape, heading(x), heading(y), across, down, WIDTH, HEIGHT)
