"""A small softmax network, trained epoch by epoch until its validation loss stops falling."""

from copy import deepcopy
from numbers import Integral
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import log_softmax
from sklearn.neural_network import MLPClassifier
from sklearn.utils import check_scalar

from mnist_express.estimators.calibration import Temperature, held_out
from mnist_express.estimators.classifier import Assessment, Classifier, class_weights
from mnist_express.estimators.knn import NeighborClassifier
from mnist_express.progress import Progress, silent

PATIENCE = 5  # epochs without a better validation loss before training stops
GROWTH = 1.18  # batch size factor per 50,000 samples seen, in place of learning rate decay
L2 = 0.02  # at the first batch size
NOISE = 0.6  # added to the inputs afresh each epoch; more overfits less, and learns slower
SYNTHETIC_WEIGHT = 0.25  # in the loss; less suits the real samples' writers, more everyone else
CURVE_SAMPLES = 8000  # training samples on which the training curve is measured


class NetworkClassifier(Classifier):
    """scikit-learn's `MLPClassifier`, with `curves_` by epoch, and neighbours to show.

    Parameters
    ----------
    hidden : tuple of int, default=(384, 96)
        The size of each hidden layer.
    epochs : int, default=30
        The most passes over the data. Training stops early once the validation loss stops falling.
    balanced : bool, default=False
        Whether to weight the samples so that every class has the same total weight.
    random_state : int, default=0
    """

    def __init__(
        self,
        hidden: tuple[int, ...] = (384, 96),
        *,
        epochs: int = 30,
        balanced: bool = False,
        random_state: int = 0,
    ) -> None:
        self.hidden = hidden
        self.epochs = epochs
        self.balanced = balanced
        self.random_state = random_state

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        groups: ArrayLike | None = None,
        progress: Progress = silent,
    ) -> Self:
        """Fit. `groups` ties copies to their sample, as `calibration.held_out` describes."""
        check_scalar(self.epochs, "epochs", Integral, min_val=1)
        X, y, groups = self._validate_training_set(X, y, groups)
        self.knn_ = NeighborClassifier(8, search="fast").fit(X, self.classes_[y], groups)
        self._scale = np.float32(1 / max(X[:CURVE_SAMPLES].std(), 1e-9))
        # Only real samples are held out, so that the network trains on every synthetic one.
        real = np.flatnonzero(groups >= 0)
        kept, checked = (real[rows] for rows in held_out(groups[real], self.random_state, 5000))
        kept = np.r_[kept, np.flatnonzero(groups < 0)]
        checked = checked if len(checked) else kept  # too few samples to hold any out
        weights = class_weights(y, self.balanced)[y] * np.where(groups < 0, SYNTHETIC_WEIGHT, 1)
        self._learn(X, y, weights, kept, checked, progress)
        logits = self._logits(X[checked])
        self._temperature = Temperature(logits, np.empty((len(checked), 0)), y[checked], start=1)
        return self

    @property
    def knn(self) -> NeighborClassifier:
        return self.knn_

    def assess(self, X: np.ndarray) -> Assessment:
        probabilities = self._temperature(self._logits(X), np.empty((len(X), 0)))
        return self.knn.assess(X)._replace(probabilities=probabilities)

    def last_hidden_layer(self, X: np.ndarray) -> np.ndarray:
        layer = X * self._scale
        for weights, bias in zip(self._net.coefs_[:-1], self._net.intercepts_[:-1], strict=True):
            layer = np.maximum(layer @ weights + bias, 0)
        return layer

    def _logits(self, X: np.ndarray) -> np.ndarray:
        logits = self.last_hidden_layer(X) @ self._net.coefs_[-1] + self._net.intercepts_[-1]
        return logits[:, : len(self.classes_)].astype(float)

    def _learn(
        self,
        X: np.ndarray,
        y: np.ndarray,
        weights: np.ndarray,
        kept: np.ndarray,
        checked: np.ndarray,
        progress: Progress,
    ) -> None:
        rng = np.random.default_rng(self.random_state)
        batch = min(256, max(len(kept) // 16, 1))
        self._net = MLPClassifier(
            self.hidden,
            learning_rate_init=0.002,
            random_state=np.random.RandomState(self.random_state),
        )
        inputs, weights = X[kept] * self._scale, weights[kept]
        outputs = np.arange(max(len(self.classes_), 3))  # two classes would get no softmax
        parts = {"train": rng.permutation(kept)[:CURVE_SAMPLES], "validation": checked}
        self.curves_: list[dict[str, float]] = []
        for epoch in range(1, self.epochs + 1):
            progress(f"Training the network, epoch {epoch}", epoch / self.epochs)
            noisy = rng.standard_normal(inputs.shape, np.float32) * np.float32(NOISE) + inputs
            growth = min(GROWTH ** ((epoch - 1) * min(len(kept) / 50_000, 1)), len(kept) / batch)
            # scikit-learn divides alpha by the batch size.
            self._net.set_params(batch_size=int(batch * growth), alpha=L2 * growth)
            self._net.partial_fit(noisy, y[kept], weights.astype(np.float32), classes=outputs)
            if not self._net.n_iter_:  # scikit-learn turns Ctrl-C into a warning
                raise KeyboardInterrupt
            point: dict[str, float] = {"epoch": epoch}
            for part, rows in parts.items():
                logits = log_softmax(self._logits(X[rows]), axis=1)
                point[f"{part}_loss"] = -logits[np.arange(len(rows)), y[rows]].mean()
                point[f"{part}_accuracy"] = (logits.argmax(axis=1) == y[rows]).mean()
            self.curves_.append(point)
            self.best_epoch_ = 1 + int(np.argmin([p["validation_loss"] for p in self.curves_]))
            if self.best_epoch_ == epoch:
                best = deepcopy(self._net)
            elif epoch - self.best_epoch_ >= PATIENCE:
                break
        self._net = best
