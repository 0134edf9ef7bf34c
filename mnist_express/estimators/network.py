"""A small softmax network, trained epoch by epoch until its validation loss stops falling."""

from copy import deepcopy
from typing import Self

import numpy as np
from scipy.special import log_softmax
from sklearn.neural_network import MLPClassifier

from mnist_express.estimators.calibration import Temperature, held_out
from mnist_express.estimators.classifier import Assessment, Classifier, class_weights
from mnist_express.estimators.knn import SYNTHETIC_TRUST, NeighborClassifier
from mnist_express.progress import Progress, silent

PATIENCE = 5  # epochs without a better validation loss before training stops
GROWTH = 1.18  # of the batches for each 50,000 samples seen, in place of a falling learning rate
L2 = 0.02  # at the first batch size
NOISE = 0.6  # added to the inputs afresh each epoch; more overfits less, and learns slower
CURVE_SAMPLES = 8000  # training samples on which the training curve is measured


class NetworkClassifier(Classifier):
    """scikit-learn's `MLPClassifier`, with `curves_` by epoch, and neighbours to show."""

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
        Z: np.ndarray,
        y: np.ndarray,
        groups: np.ndarray | None = None,
        progress: Progress = silent,
    ) -> Self:
        groups = np.arange(len(y)) if groups is None else groups
        self.knn = NeighborClassifier(8, search="fast").fit(Z, y, groups)
        self.classes_, y = np.unique(y, return_inverse=True)
        self._scale = np.float32(1 / max(Z[:CURVE_SAMPLES].std(), 1e-9))
        # Only real samples validate; every synthetic style is there to be learned.
        real = np.flatnonzero(groups >= 0)
        kept, checked = (real[rows] for rows in held_out(groups[real], self.random_state, 5000))
        kept = np.r_[kept, np.flatnonzero(groups < 0)]
        weights = class_weights(y, self.balanced)[y] * np.where(groups < 0, SYNTHETIC_TRUST, 1)
        self._learn(Z, y, weights, kept, checked, progress)
        logits = self._logits(Z[checked])
        self._temperature = Temperature(logits, np.empty((len(checked), 0)), y[checked], start=1)
        return self

    def assess(self, Z: np.ndarray) -> Assessment:
        probabilities = self._temperature(self._logits(Z), np.empty((len(Z), 0)))
        return self.knn.assess(Z)._replace(probabilities=probabilities)

    def last_hidden_layer(self, Z: np.ndarray) -> np.ndarray:
        layer = Z * self._scale
        for weights, bias in zip(self._net.coefs_[:-1], self._net.intercepts_[:-1], strict=True):
            layer = np.maximum(layer @ weights + bias, 0)
        return layer

    def _logits(self, Z: np.ndarray) -> np.ndarray:
        logits = self.last_hidden_layer(Z) @ self._net.coefs_[-1] + self._net.intercepts_[-1]
        return logits[:, : len(self.classes_)].astype(float)

    def _learn(
        self,
        Z: np.ndarray,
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
        inputs, weights = Z[kept] * self._scale, weights[kept]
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
                logits = log_softmax(self._logits(Z[rows]), axis=1)
                point[f"{part}_loss"] = -logits[np.arange(len(rows)), y[rows]].mean()
                point[f"{part}_accuracy"] = (logits.argmax(axis=1) == y[rows]).mean()
            self.curves_.append(point)
            self.best_epoch_ = 1 + int(np.argmin([p["validation_loss"] for p in self.curves_]))
            if self.best_epoch_ == epoch:
                best = deepcopy(self._net)
            elif epoch - self.best_epoch_ >= PATIENCE:
                break
        self._net = best
