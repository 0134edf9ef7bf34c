"""The k-NN classifier: a vote, a second look where the neighbours disagree, and calibration."""

from numbers import Integral
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.distance import cdist
from sklearn.utils import check_scalar

from mnist_express.estimators.calibration import HELD_OUT_MOST, SYNTHETIC, Temperature, held_out
from mnist_express.estimators.classifier import NEAR, Assessment, Classifier, class_weights
from mnist_express.estimators.search import ExactIndex, FastIndex, nearest_distances, unit_length
from mnist_express.estimators.threads import in_chunks

NEIGHBORHOOD = 48  # samples in a second look; its cost grows with the cube
KERNEL_SHARPNESS = 0.8
RIDGE = 0.09  # more forgives wrong labels, and blurs fine differences
SYNTHETIC_TRUST = 0.06  # less suits the real samples' writers, more suits everyone else
CHUNK = 512
CHOICES = {
    "weights": ("uniform", "distance"),
    "distance": ("euclidean", "cosine", "manhattan"),
    "search": ("exact", "fast"),
}


class NeighborClassifier(Classifier):
    """k-NN. With `search="exact"` and no second look it predicts as scikit-learn's does.

    With `second_look`, a query whose k neighbours disagree is decided by a kernel ridge
    regression on its wider neighbourhood, which weighs neighbours by how they lie around it.

    Parameters
    ----------
    k : int, default=5
        Neighbours that vote.
    weights : {"uniform", "distance"}, default="uniform"
        Whether a vote is weighted by the inverse of the distance.
    distance : {"euclidean", "cosine", "manhattan"}, default="euclidean"
    search : {"exact", "fast"}, default="exact"
        "fast" is approximate, through an inverted file. Manhattan distance is always exact.
    second_look : bool, default=False
    balanced : bool, default=False
        Whether to weight the votes so that every class has the same total weight.
    calibrate : bool, default=True
        Whether to fit the temperature of the probabilities on held-out samples.
    random_state : int, default=0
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

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Fit. `groups` ties copies to their sample, as `calibration.held_out` describes."""
        check_scalar(self.k, "k", Integral, min_val=1)
        for name, choices in CHOICES.items():
            if (value := getattr(self, name)) not in choices:
                raise ValueError(f"{name} must be one of {', '.join(choices)}; got {value!r}.")
        X, y, groups = self._validate_training_set(X, y, groups)
        X, self.n_samples_fit_ = self._prepared(X), len(X)
        self._class_weights = class_weights(y, self.balanced)
        self.typical_distance_ = 1.0
        evidence, context = np.empty((0, len(self.classes_))), np.empty((0, 3))
        kept, checked = held_out(groups, self.random_state, HELD_OUT_MOST if self._fast else 3000)
        if self.calibrate and len(checked):
            self._build_index(X[kept], y[kept], groups[kept])
            evidence, refined, distances, _ = self._evidence(X[checked], self.k)
            near = distances[:, :NEAR].mean(axis=1)
            self.typical_distance_ = float(np.median(near[groups[checked] >= 0])) or 1.0
            context = self._context(refined, distances)
        self._temperature = Temperature(evidence, context, y[checked[: len(evidence)]], start=7)
        self._build_index(X, y, groups)
        return self

    @property
    def knn(self) -> Self:
        return self

    def assess(self, X: np.ndarray, own_groups: np.ndarray | None = None) -> Assessment:
        """Assess queries. Training samples of a query's own group are not its neighbours."""
        evidence, refined, distances, rows = self._evidence(self._prepared(X), self.k, own_groups)
        probabilities = self._temperature(evidence, self._context(refined, distances))
        return Assessment(probabilities, distances / self.typical_distance_, rows)

    def predict_each_k(self, X: np.ndarray, ks: list[int]) -> list[np.ndarray]:
        """The predictions for each of several k, from one search."""
        X = self._prepared(X)
        found = self._neighbors(X, max(*ks, NEAR), None)
        return [self.classes_[self._decide(X, k, *found, None)[0].argmax(axis=1)] for k in ks]

    def distances_between(self, A: np.ndarray, B: np.ndarray) -> np.ndarray:
        """Distances `(len(A), len(B))` in the units of `assess`."""
        A, B = self._prepared(A), self._prepared(B)
        if self.distance == "manhattan":
            distances = cdist(A, B, "cityblock")
        else:
            squares = np.einsum("ij,ij->i", A, A)[:, None] + np.einsum("ij,ij->i", B, B)
            distances = np.sqrt(np.maximum(squares - 2 * A @ B.T, 0))
        return distances / self.typical_distance_

    def distance_to_nearest(self, A: np.ndarray, B: np.ndarray, k: int) -> np.ndarray:
        """From each row of `A`, the mean distance to the `k` nearest of `B`, in the same units."""
        distances = nearest_distances(self._prepared(A), self._prepared(B), k, self.distance)
        return distances.mean(axis=1) / self.typical_distance_

    def nearest_of_class(self, z: np.ndarray, label: object) -> tuple[int, float]:
        """The row and the distance of the training sample of `label` that is nearest to `z`."""
        rows = np.flatnonzero(self.classes_[self._y] == label)
        distances = self.distances_between(z[None], self._index.vectors(rows))[0]
        return int(rows[distances.argmin()]), float(distances.min())

    @property
    def _fast(self) -> bool:
        return self.search == "fast" and self.distance != "manhattan"

    def _prepared(self, X: np.ndarray) -> np.ndarray:
        X = np.ascontiguousarray(X, np.float32)
        return unit_length(X) if self.distance == "cosine" else X

    def _build_index(self, X: np.ndarray, y: np.ndarray, groups: np.ndarray) -> None:
        self._y = y.astype(np.min_scalar_type(len(self.classes_)))
        self._groups = groups.astype(np.int32)
        metric = "manhattan" if self.distance == "manhattan" else "euclidean"
        self._index: FastIndex | ExactIndex = (
            FastIndex(X, seed=self.random_state) if self._fast else ExactIndex(X, metric=metric)
        )

    def _context(self, refined: np.ndarray, distances: np.ndarray) -> np.ndarray:
        """What the temperature depends on: whether there was a second look, and the distance."""
        far = np.log(np.maximum(distances[:, :NEAR].mean(axis=1) / self.typical_distance_, 0.5))
        return np.column_stack([refined, far * refined, far * ~refined])

    def _evidence(
        self, X: np.ndarray, k: int, own_groups: np.ndarray | None = None
    ) -> tuple[np.ndarray, ...]:
        """Return the evidence for each class, a mask of the second looks, distances and rows."""
        distances, rows = self._neighbors(X, max(k, NEAR), own_groups)
        return self._decide(X, k, distances, rows, own_groups)

    def _decide(
        self,
        X: np.ndarray,
        k: int,
        distances: np.ndarray,
        rows: np.ndarray,
        own_groups: np.ndarray | None,
    ) -> tuple[np.ndarray, ...]:
        labels = self._y[rows[:, :k]]
        vote_weights = self._class_weights[labels]
        if self.weights == "distance":
            vote_weights = vote_weights / np.maximum(distances[:, :k], 1e-9)
        evidence = self._sum_by_class(vote_weights, labels) / vote_weights.sum(
            axis=1, keepdims=True
        )
        refined = (labels != labels[:, :1]).any(axis=1) & self.second_look
        if refined.any():
            width, own_groups = rows.shape[1], None if own_groups is None else own_groups[refined]
            far, around = self._neighbors(
                X[refined], max(width, NEIGHBORHOOD), own_groups, deep=True
            )
            distances, rows = distances.copy(), rows.copy()
            distances[refined], rows[refined] = far[:, :width], around[:, :width]
            doubtful, around = X[refined], around[:, :NEIGHBORHOOD]
            evidence[refined] = in_chunks(
                lambda i: self._kernel_ridge(doubtful[i], around[i]), np.arange(len(around)), 64
            )
        return evidence, refined, distances, rows

    def _neighbors(
        self, X: np.ndarray, k: int, own_groups: np.ndarray | None, *, deep: bool = False
    ) -> tuple[np.ndarray, np.ndarray]:
        # Search for extra neighbours, so that k remain once a query's own group is dropped.
        spare = 0 if own_groups is None else int(np.bincount(self._groups[self._groups >= 0]).max())
        wanted = min(k + spare, len(self._y))

        def search(part: np.ndarray) -> np.ndarray:
            return np.stack(self._index.search(part, wanted, deep=deep), axis=1)

        found = in_chunks(search, X, CHUNK // 8 if deep else CHUNK) if self._fast else search(X)
        distances, rows = found[:, 0], found[:, 1].astype(np.intp)
        if own_groups is None:
            return distances, rows
        others = np.argsort(self._groups[rows] == own_groups[:, None], axis=1, kind="stable")
        others = others[:, : wanted - spare]
        return np.take_along_axis(distances, others, 1), np.take_along_axis(rows, others, 1)

    def _kernel_ridge(self, X: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """Class scores from an RBF kernel ridge regression on each query's neighbours `rows`."""
        around = self._index.vectors(rows) - X[:, None]  # (n, m, d), the query at the origin
        products = around @ around.transpose(0, 2, 1)
        to_query = np.einsum("nii->ni", products)
        between = to_query[:, :, None] + to_query[:, None, :] - 2 * products
        scale = -KERNEL_SHARPNESS / np.maximum(between.mean(axis=(1, 2)), 1e-12)[:, None]
        kernel = np.exp(between * scale[:, :, None]) + 1
        labels = self._y[rows]
        trust = np.where(self._groups[rows] == SYNTHETIC, SYNTHETIC_TRUST, 1)
        np.einsum("nii->ni", kernel)[:] += RIDGE / (trust * self._class_weights[labels])
        vote_weights = np.linalg.solve(kernel, np.exp(to_query * scale)[:, :, None] + 1)[:, :, 0]
        return self._sum_by_class(vote_weights, labels)

    def _sum_by_class(self, vote_weights: np.ndarray, labels: np.ndarray) -> np.ndarray:
        classes = len(self.classes_)
        cells = labels + classes * np.arange(len(labels))[:, None]
        return np.bincount(cells.ravel(), vote_weights.ravel(), classes * len(labels)).reshape(
            -1, classes
        )
