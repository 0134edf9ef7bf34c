"""The k-NN classifier: a vote, a second look where the neighbours disagree, and calibration."""

from typing import Self

import numpy as np
from scipy.spatial.distance import cdist

from mnist_express.estimators.calibration import HELD_OUT_MOST, SYNTHETIC, Temperature, held_out
from mnist_express.estimators.classifier import NEAR, Assessment, Classifier, class_weights
from mnist_express.estimators.search import ExactIndex, FastIndex, unit_length
from mnist_express.estimators.threads import in_chunks

NEIGHBORHOOD = 48  # samples in a second look; its cost grows with the cube
KERNEL_SHARPNESS = 1.3
RIDGE = 0.09  # more forgives wrong labels, and blurs fine differences
SYNTHETIC_TRUST = 0.25  # less suits the real samples' writers, more suits everyone else
CHUNK = 512


class NeighborClassifier(Classifier):
    """k-NN. With `search="exact"` and no second look it predicts as scikit-learn's does.

    With `second_look`, a query whose k neighbours disagree is decided by a kernel ridge
    regression on its wider neighbourhood, which weighs neighbours by how they lie around it.
    """

    def __init__(
        self,
        k: int = 5,
        *,
        weights: str = "uniform",
        distance: str = "euclidean",
        search: str = "exact",
        second_look: bool = False,
        balanced: bool = False,
        calibrate: bool = True,
        random_state: int = 0,
    ) -> None:
        self.k = k
        self.weights = weights
        self.distance = distance
        self.search = search
        self.second_look = second_look
        self.balanced = balanced
        self.calibrate = calibrate
        self.random_state = random_state

    def fit(self, Z: np.ndarray, y: np.ndarray, groups: np.ndarray | None = None) -> Self:
        """Fit. `groups` ties copies to their sample, as `calibration.held_out` describes."""
        Z = self._prepared(Z)
        self.classes_, y = np.unique(y, return_inverse=True)
        self._class_weights = class_weights(y, self.balanced)
        groups = np.arange(len(y)) if groups is None else groups
        self.typical_distance_ = 1.0
        evidence, context = np.empty((0, len(self.classes_))), np.empty((0, 3))
        kept, checked = held_out(groups, self.random_state, HELD_OUT_MOST if self._fast else 3000)
        if self.calibrate and len(checked):
            self._remember(Z[kept], y[kept], groups[kept])
            evidence, looked, distances, _ = self._weigh(Z[checked], self.k)
            near = distances[:, :NEAR].mean(axis=1)
            self.typical_distance_ = float(np.median(near[groups[checked] >= 0])) or 1.0
            context = self._context(looked, distances)
        self._temperature = Temperature(evidence, context, y[checked[: len(evidence)]], start=7)
        self._remember(Z, y, groups)
        return self

    @property
    def knn(self) -> Self:
        return self

    def assess(self, Z: np.ndarray, own_groups: np.ndarray | None = None) -> Assessment:
        """Assess queries. Training samples in a query's `own_groups` get no say about it."""
        evidence, looked, distances, rows = self._weigh(self._prepared(Z), self.k, own_groups)
        probabilities = self._temperature(evidence, self._context(looked, distances))
        return Assessment(probabilities, distances / self.typical_distance_, rows)

    def predict_each_k(self, Z: np.ndarray, ks: list[int]) -> list[np.ndarray]:
        """The predictions for each of several k, from one search."""
        Z = self._prepared(Z)
        found = self._neighbors(Z, max(*ks, NEAR), None)
        return [self.classes_[self._decide(Z, k, *found, None)[0].argmax(axis=1)] for k in ks]

    def distances_between(self, A: np.ndarray, B: np.ndarray) -> np.ndarray:
        """Distances `(len(A), len(B))` in the units of `assess`."""
        A, B = self._prepared(A), self._prepared(B)
        if self.distance == "manhattan":
            distances = cdist(A, B, "cityblock")
        else:
            squares = np.einsum("ij,ij->i", A, A)[:, None] + np.einsum("ij,ij->i", B, B)
            distances = np.sqrt(np.maximum(squares - 2 * A @ B.T, 0))
        return distances / self.typical_distance_

    def nearest_of_class(self, z: np.ndarray, label: int) -> tuple[int, float] | None:
        """The row and the distance of the training sample of `label` that is nearest to `z`."""
        rows = np.flatnonzero(self.classes_[self._y] == label)
        if not len(rows):
            return None
        distances = self.distances_between(z[None], self._index.vectors(rows))[0]
        return int(rows[distances.argmin()]), float(distances.min())

    @property
    def _fast(self) -> bool:
        return self.search == "fast" and self.distance != "manhattan"

    def _prepared(self, Z: np.ndarray) -> np.ndarray:
        Z = np.ascontiguousarray(Z, np.float32)
        return unit_length(Z) if self.distance == "cosine" else Z

    def _remember(self, Z: np.ndarray, y: np.ndarray, groups: np.ndarray) -> None:
        self._y, self._groups = y.astype(np.uint8), groups.astype(np.int32)
        metric = "manhattan" if self.distance == "manhattan" else "euclidean"
        self._index: FastIndex | ExactIndex = (
            FastIndex(Z, seed=self.random_state) if self._fast else ExactIndex(Z, metric=metric)
        )

    def _context(self, looked: np.ndarray, distances: np.ndarray) -> np.ndarray:
        far = np.log(np.maximum(distances[:, :NEAR].mean(axis=1) / self.typical_distance_, 0.5))
        return np.column_stack([looked, far * looked, far * ~looked])

    def _weigh(
        self, Z: np.ndarray, k: int, own: np.ndarray | None = None
    ) -> tuple[np.ndarray, ...]:
        """Return the evidence for each class, who got a second look, distances and rows."""
        distances, rows = self._neighbors(Z, max(k, NEAR), own)
        return self._decide(Z, k, distances, rows, own)

    def _decide(
        self, Z: np.ndarray, k: int, distances: np.ndarray, rows: np.ndarray, own: np.ndarray | None
    ) -> tuple[np.ndarray, ...]:
        labels = self._y[rows[:, :k]]
        say = self._class_weights[labels]
        if self.weights == "distance":
            say = say / np.maximum(distances[:, :k], 1e-9)
        evidence = self._sum_by_class(say, labels) / say.sum(axis=1, keepdims=True)
        looked = (labels != labels[:, :1]).any(axis=1) & self.second_look
        if looked.any():
            width, own = rows.shape[1], None if own is None else own[looked]
            far, around = self._neighbors(Z[looked], max(width, NEIGHBORHOOD), own, deep=True)
            distances, rows = distances.copy(), rows.copy()
            distances[looked], rows[looked] = far[:, :width], around[:, :width]
            doubtful, around = Z[looked], around[:, :NEIGHBORHOOD]
            evidence[looked] = in_chunks(
                lambda i: self._kernel_ridge(doubtful[i], around[i]), np.arange(len(around)), 64
            )
        return evidence, looked, distances, rows

    def _neighbors(
        self, Z: np.ndarray, k: int, own: np.ndarray | None, *, deep: bool = False
    ) -> tuple[np.ndarray, np.ndarray]:
        spare = 0 if own is None else int(np.bincount(self._groups[self._groups >= 0]).max())
        wanted = min(k + spare, len(self._y))

        def search(part: np.ndarray) -> np.ndarray:
            return np.stack(self._index.search(part, wanted, deep=deep), axis=1)

        found = in_chunks(search, Z, CHUNK // 8 if deep else CHUNK) if self._fast else search(Z)
        distances, rows = found[:, 0], found[:, 1].astype(np.intp)
        if own is None:
            return distances, rows
        others = np.argsort(self._groups[rows] == own[:, None], axis=1, kind="stable")
        others = others[:, : wanted - spare]
        return np.take_along_axis(distances, others, 1), np.take_along_axis(rows, others, 1)

    def _kernel_ridge(self, Z: np.ndarray, rows: np.ndarray) -> np.ndarray:
        around = self._index.vectors(rows) - Z[:, None]  # (n, m, d), the query at the origin
        products = around @ around.transpose(0, 2, 1)
        to_query = np.einsum("nii->ni", products)
        between = to_query[:, :, None] + to_query[:, None, :] - 2 * products
        scale = -KERNEL_SHARPNESS / np.maximum(between.mean(axis=(1, 2)), 1e-12)[:, None]
        kernel = np.exp(between * scale[:, :, None]) + 1
        labels = self._y[rows]
        trust = np.where(self._groups[rows] == SYNTHETIC, SYNTHETIC_TRUST, 1)
        np.einsum("nii->ni", kernel)[:] += RIDGE / (trust * self._class_weights[labels])
        say = np.linalg.solve(kernel, np.exp(to_query * scale)[:, :, None] + 1)[:, :, 0]
        return self._sum_by_class(say, labels)

    def _sum_by_class(self, say: np.ndarray, labels: np.ndarray) -> np.ndarray:
        classes = len(self.classes_)
        cells = labels + classes * np.arange(len(labels))[:, None]
        return np.bincount(cells.ravel(), say.ravel(), classes * len(labels)).reshape(-1, classes)
