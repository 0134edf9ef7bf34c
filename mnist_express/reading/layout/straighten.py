"""Coordinates in which a table's rulings are straight, despite tilt, perspective and curl."""

from typing import Self

import numpy as np
from numpy.polynomial.polynomial import polyvander

# Powers of (along, across) by which a ruling may stray. Each depends on the place along it.
TERMS = [(1, 0), (1, 1), (2, 0), (2, 1), (1, 2), (3, 0), (3, 1), (2, 2)]
STIFFNESS = 2e-4  # keeps the higher terms near 0 where the rulings do not settle them
TOLERANCE = 0.04  # in heights of the writing; rulings that stray further from the fit count less
MOST_POINTS = 4000


class Straightening:
    """Maps `(x, y)` to `(u, v)`, such that u is constant down a ruling and v along one."""

    def __init__(self, middle: np.ndarray, extent: float) -> None:
        self._middle, self._extent = middle, extent
        self._weights = np.zeros((2, len(TERMS)))

    def fit(self, axis: int, points: np.ndarray, strokes: np.ndarray, size: float) -> Self:
        """Make coordinate `axis` the same for all `points` with one number in `strokes`."""
        step = 1 + len(points) // MOST_POINTS
        points, strokes = points[::step], np.unique(strokes[::step], return_inverse=True)[1]
        table = np.c_[self._terms(points, axis), points[:, axis]]
        means = np.array([np.bincount(strokes, column) for column in table.T]) / np.bincount(
            strokes
        )
        table -= means.T[strokes]
        A, b, trust = table[:, :-1], table[:, -1], np.ones(len(points))
        ridge = STIFFNESS * len(points) * np.diag([sum(term) ** 2 for term in TERMS])
        for _ in range(5):  # iteratively reweighted least squares, with a Cauchy loss
            self._weights[axis] = np.linalg.solve(A.T * trust @ A + ridge, A.T * trust @ b)
            trust = 1 / (1 + ((b - A @ self._weights[axis]) / (TOLERANCE * size)) ** 2)
            trust /= trust.mean()
        return self

    def __call__(self, points: np.ndarray) -> np.ndarray:
        bends = [self._terms(points, axis) @ self._weights[axis] for axis in (0, 1)]
        return points - np.transpose(bends)

    def inverse(self, straight: np.ndarray) -> np.ndarray:
        points = straight
        for _ in range(12):
            points = points + straight - self(points)
        return points

    def _terms(self, points: np.ndarray, axis: int) -> np.ndarray:
        scaled = np.clip((points - self._middle) / self._extent, -1.3, 1.3)
        across, along = (polyvander(scaled[:, own], 3).T for own in (axis, 1 - axis))
        return np.stack([along[i] * across[j] for i, j in TERMS], axis=1)
