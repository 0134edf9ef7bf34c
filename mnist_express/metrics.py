"""Scores from true and predicted labels. A score with nothing to divide by is None or NaN."""

from collections.abc import Hashable, Sequence
from math import sqrt
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

Z_95 = 1.959963984540054


def accuracy(y_true: ArrayLike, y_pred: ArrayLike) -> float:
    """The share of predictions that are right; NaN where there are none.

    Parameters
    ----------
    y_true, y_pred : array-like of shape (n,)
        True and predicted labels.

    Returns
    -------
    float
    """
    y_true, y_pred = _paired(y_true, y_pred)
    return float(ratio(np.sum(y_true == y_pred), len(y_true)))


def accuracy_per_class(
    y_true: ArrayLike, y_pred: ArrayLike, labels: Sequence[Hashable]
) -> dict[Any, float | None]:
    """Recall by label; None for a label with no sample.

    Parameters
    ----------
    y_true, y_pred : array-like of shape (n,)
        True and predicted labels.
    labels : sequence
        The labels to score.

    Returns
    -------
    dict
    """
    y_true, y_pred = _paired(y_true, y_pred)
    return {
        label: defined(ratio(np.sum(y_pred[y_true == label] == label), np.sum(y_true == label)))
        for label in _plain(labels)
    }


def compute_confusion_matrix(
    y_true: ArrayLike, y_pred: ArrayLike, labels: Sequence[Hashable] | None = None
) -> np.ndarray:
    """Counts with true labels in rows and predicted ones in columns.

    Parameters
    ----------
    y_true, y_pred : array-like of shape (n,)
        True and predicted labels.
    labels : sequence, optional
        Their order. By default all that occur, sorted.

    Returns
    -------
    ndarray of shape (n_labels, n_labels)
    """
    y_true, y_pred = _paired(y_true, y_pred)
    seen, codes = np.unique(np.r_[y_true, y_pred], return_inverse=True)
    # One more row and column, of zeros, stand for the labels that never occur.
    counts = count_pairs(codes[: len(y_true)], codes[len(y_true) :], len(seen) + 1)
    place = {label: i for i, label in enumerate(seen.tolist())}
    order = [place.get(label, len(seen)) for label in _plain(seen if labels is None else labels)]
    return counts[np.ix_(order, order)]


def weakest_classes(
    cm: ArrayLike, labels: Sequence[Hashable], top_k: int = 3
) -> tuple[dict[Any, float | None], list[tuple[Any, float]]]:
    """Find the classes with the lowest recall.

    Parameters
    ----------
    cm : array-like of shape (n_labels, n_labels)
        A confusion matrix, with true labels in rows.
    labels : sequence
        The label of each row.
    top_k : int, default=3
        The most classes to list.

    Returns
    -------
    recall : dict
        By label; None for a label with no sample.
    weakest : list of (label, recall)
        Worst first.
    """
    cm = np.asarray(cm)
    if cm.shape != (len(labels), len(labels)):
        raise ValueError(f"Expected a matrix with a row and a column a label, got {cm.shape}.")
    recalls = map(defined, ratio(cm.diagonal(), cm.sum(axis=1)))
    recall = dict(zip(_plain(labels), recalls, strict=True))
    known = [(label, value) for label, value in recall.items() if value is not None]
    return recall, sorted(known, key=lambda pair: pair[1])[:top_k]


def count_pairs(true: np.ndarray, predicted: np.ndarray, classes: int) -> np.ndarray:
    """The confusion matrix of labels that are numbered from 0."""
    cells = true.astype(np.intp) * classes + predicted
    return np.bincount(cells, minlength=classes * classes).reshape(classes, classes)


def wilson_interval(hits: float, total: float) -> tuple[float, float]:
    """The 95% interval of a share. Unlike the usual ± formula it holds near 0 and 1."""
    middle = hits + Z_95**2 / 2
    half = Z_95 * sqrt(hits * (total - hits) / total + Z_95**2 / 4)
    return max((middle - half) / (total + Z_95**2), 0), min((middle + half) / (total + Z_95**2), 1)


def ratio(part: ArrayLike, whole: ArrayLike) -> np.ndarray:
    return np.divide(part, np.where(np.asarray(whole) == 0, np.nan, whole))


def defined(value: Any) -> float | None:
    return None if np.isnan(value) else float(value)


def _plain(labels: Any) -> list[Any]:
    return [label.item() if isinstance(label, np.generic) else label for label in labels]


def _paired(y_true: ArrayLike, y_pred: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    y_true, y_pred = np.asarray(y_true), np.asarray(y_pred)
    if y_true.ndim != 1 or y_true.shape != y_pred.shape:
        raise ValueError(
            f"Expected two lists of labels of one length, got shapes {y_true.shape} "
            f"and {y_pred.shape}."
        )
    return y_true, y_pred
