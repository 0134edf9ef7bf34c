"""Temperature scaling: from a classifier's scores to calibrated probabilities."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax

SYNTHETIC = -1
HELD_OUT_SHARE = 0.12
HELD_OUT_MOST = 8000  # of each kind; more steadies the fit and slows training
FLOOR = 1e-7  # no digit is ever impossible


def held_out(groups: np.ndarray, seed: int, most: int = HELD_OUT_MOST) -> tuple[np.ndarray, ...]:
    """Split rows into those to fit on and those to check on, keeping each group on one side.

    A group is a real sample followed by its copies, which are never checked on. Synthetic
    samples have the group `SYNTHETIC`, and are split one by one.
    """
    rng = np.random.default_rng(seed)

    def some(rows: np.ndarray) -> np.ndarray:
        return rng.permutation(rows)[: min(round(len(rows) * HELD_OUT_SHARE), most)]

    names, first = np.unique(groups, return_index=True)
    real, synthetic = some(first[names != SYNTHETIC]), some(np.flatnonzero(groups == SYNTHETIC))
    kept = ~np.isin(groups, groups[real])
    kept[synthetic] = False
    return np.flatnonzero(kept), np.r_[real, synthetic]


def floored(probabilities: np.ndarray) -> np.ndarray:
    """The same rows, still summing to 1, with nothing below `FLOOR`."""
    return probabilities * (1 - FLOOR * probabilities.shape[1]) + FLOOR


class Temperature:
    """Softmax of the evidence, sharpened by `exp(context @ weights)`. Never changes the winner."""

    def __init__(self, evidence: np.ndarray, context: np.ndarray, y: np.ndarray, start: float):
        """Fit on `evidence (n, classes)`, `context (n, d)` and true columns `y`."""
        prior = np.zeros(context.shape[1] + 1)
        prior[0] = np.log(start)
        context = np.column_stack([np.ones(len(y)), context])

        def loss(weights: np.ndarray) -> float:
            logits = evidence * np.exp(np.clip(context @ weights, -5, 5))[:, None]
            log_loss = -log_softmax(logits, axis=1)[np.arange(len(y)), y].sum()
            return (
                log_loss + 2 * np.square(weights - prior).sum()
            )  # a Gaussian prior, for few samples

        self._weights = minimize(loss, prior, method="L-BFGS-B").x

    def __call__(self, evidence: np.ndarray, context: np.ndarray) -> np.ndarray:
        sharpness = np.exp(np.clip(self._weights[0] + context @ self._weights[1:], -5, 5))
        return floored(softmax(evidence * sharpness[:, None], axis=1))
