"""From whatever a graph returns to a probability for each of the ten digits."""

from typing import Any

import numpy as np
from scipy.special import softmax

from mnist_express.errors import InputError
from mnist_express.estimators.calibration import floored
from mnist_express.reading.finder.network import DIGITS


def to_probabilities(outputs: list[Any], rows: int) -> np.ndarray:
    """Probabilities `(rows, 10)`, from the first output of scores and the first of labels."""
    scores, labels = find_scores(outputs, rows), _find_labels(outputs, rows)
    if scores is None:
        if labels is None:
            shapes = " and ".join(str(np.shape(output)[1:]) for output in outputs)
            raise InputError(
                f"it gives the shape {shapes} for each picture, where a digit classifier gives "
                "ten scores or a label"
            )
        scores = np.eye(10)[labels]
    # Rows from 0 to 1 are probabilities or sigmoids. The others are logits or log-probabilities.
    totals = scores.sum(axis=1, keepdims=True)
    is_share = ((scores >= 0) & (scores <= 1 + 1e-3)).all(axis=1, keepdims=True) & (totals > 0)
    with np.errstate(invalid="ignore", divide="ignore"):
        probabilities = floored(np.where(is_share, scores / totals, softmax(scores, axis=1)))
    if np.isnan(probabilities).any():
        raise InputError("its scores are NaN or infinite")
    if labels is not None:
        _put_first(probabilities, labels)
    return probabilities


def find_scores(outputs: list[Any], rows: int) -> np.ndarray | None:
    for output in outputs:
        if isinstance(output, list) and output and isinstance(output[0], dict):  # a ZipMap
            scores = np.zeros((rows, 10))
            scores[:, _as_digits(list(output[0]))] = [list(row.values()) for row in output]
            return scores
        if _holds(output, 10 * rows, "fiu"):
            return output.reshape(rows, 10).astype(float)
    return None


def _find_labels(outputs: list[Any], rows: int) -> np.ndarray | None:
    found = (output for output in outputs if _holds(output, rows, "iuO"))
    return next((_as_digits(output.ravel().tolist()) for output in found), None)


def _holds(output: Any, size: int, kinds: str) -> bool:
    return isinstance(output, np.ndarray) and output.size == size and output.dtype.kind in kinds


def _as_digits(labels: list[Any]) -> np.ndarray:
    if others := sorted(set(map(str, labels)) - set(DIGITS)):
        raise InputError(f"its classes are not the digits 0 to 9: one is {others[0][:40]!r}")
    return np.array(labels).astype(int)


def _put_first(probabilities: np.ndarray, labels: np.ndarray) -> None:
    """Swap each label's probability with the highest. An SVM's label need not be its likeliest."""
    rows = np.flatnonzero(probabilities.argmax(axis=1) != labels)
    best = probabilities[rows].argmax(axis=1)
    highest = np.nextafter(probabilities[rows, best], 1)  # so that the label also wins a tie
    probabilities[rows, best] = probabilities[rows, labels[rows]]
    probabilities[rows, labels[rows]] = highest
