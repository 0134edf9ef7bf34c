"""Someone's fitted classifier, or function from a batch to scores, behind one interface."""

from functools import cached_property
from typing import Any, NamedTuple

import joblib
import numpy as np
import pandas as pd
from sklearn import config_context
from sklearn.base import BaseEstimator

from mnist_express.data.predictions.objects import as_array, read_scores
from mnist_express.data.predictions.pictures import value_range
from mnist_express.errors import InputError, as_input_error
from mnist_express.preprocessing import PIXELS
from mnist_express.run import Label
from mnist_express.runs.tensors import inference, without_tensors

BATCH = 1024  # samples that a function gets at once
DARK_PAPER = 3  # of 255


class Outputs(NamedTuple):
    predicted: Any  # None for a function, whose highest score is its prediction
    scores: np.ndarray | None
    logits: bool  # whether scores that are no probabilities are logits


def outputs_of(estimator: Any, X: Any) -> Outputs:
    """Call the estimator. What it raises is passed on, since its traceback is the user's own."""
    if hasattr(estimator, "classes_"):
        if np.ndim(estimator.classes_[0]):
            raise InputError(
                f"{type(estimator).__name__} was fitted on several columns of labels. Fit it on "
                "one label for each sample."
            )
        predicted = estimator.predict(X)
        with config_context(assume_finite=True):  # `predict` has checked that
            return Outputs(predicted, _classifier_scores(estimator, X), False)
    if isinstance(estimator, BaseEstimator) or not callable(estimator):
        raise InputError(
            f"{type(estimator).__name__} is no fitted classifier. Fit it first, or pass a function "
            "from a batch of X to its scores."
        )
    with inference(estimator) as call:
        starts = range(0, length_of(X), BATCH)
        batches = [without_tensors(call(X[start : start + BATCH])) for start in starts]
    scores = _joined(batches, length_of(X))
    if scores.ndim == 1 and (scores.dtype.kind != "f" or not (scores % 1).any()):
        return Outputs(scores, None, False)  # labels, as from a method `predict`
    sigmoids = scores.dtype.kind == "f" and scores.min() >= 0 and scores.max() <= 1
    decisions = getattr(estimator, "__name__", "") == "decision_function"
    return Outputs(None, scores, not (sigmoids or decisions))


def classes_of(estimator: Any) -> list[Any] | None:
    """The `classes_` of a classifier, also where only one of its methods is given."""
    classes = getattr(getattr(estimator, "__self__", estimator), "classes_", None)
    return None if classes is None else np.asarray(classes).tolist()


def length_of(X: Any) -> int:
    if hasattr(X, "__iter__") and not hasattr(X, "__getitem__") and not hasattr(X, "shape"):
        raise InputError(
            f"X is a {type(X).__name__}, which cannot be cut into batches. Join its batches into "
            "one array or tensor, or pass the model's outputs to from_predictions."
        )
    with as_input_error("X must be an array, a DataFrame, a tensor or a list"):
        return X.shape[0] if hasattr(X, "shape") else len(X)


def row_keys(X: Any) -> np.ndarray:
    """A key for each row, by which two estimators' runs on the same `X` are paired."""
    return np.arange(length_of(X), dtype=np.uint64) + int(joblib.hash(X)[:15], 16)


def holds_pictures(X: Any) -> bool:
    """Whether `X` is a batch of pictures, as far as its shape tells."""
    shape = tuple(getattr(X, "shape", ()))[1:]
    if len(shape) == 3:
        return min(shape[0], shape[2]) in (1, 3, 4) and sorted(shape)[1] >= 8
    return shape == (PIXELS,) or (len(shape) == 2 and min(shape) >= 8)


def has_one_scale(digits: np.ndarray) -> bool:
    """Whether their paper is black. It is grey where each pixel was scaled on its own."""
    return bool(np.median(digits[:BATCH]) < DARK_PAPER)


class DigitPredictor:
    """The estimator as a `Predictor`: canonical digits get the type, shape and scale of its `X`."""

    def __init__(self, estimator: Any, X: Any, labels: list[Label]) -> None:
        self._estimator, self._example, self._labels = estimator, X[:1], np.array(labels)
        self._X = X

    @cached_property
    def _range(self) -> tuple[float, float]:
        return value_range(as_array(without_tensors(self._X), "X"))

    def predict(self, X: np.ndarray) -> np.ndarray:
        example, (black, white) = as_array(without_tensors(self._example), "X"), self._range
        values = black + X.reshape(-1, *example.shape[1:]) / 255 * (white - black)
        batch: Any = (values if example.dtype.kind == "f" else values.round()).astype(example.dtype)
        if isinstance(self._example, pd.DataFrame):
            batch = pd.DataFrame(batch, columns=self._example.columns)
        elif hasattr(self._example, "new_tensor"):
            batch = self._example.new_tensor(batch)
        if hasattr(self._estimator, "classes_"):
            return np.asarray(self._estimator.predict(batch)).astype(int)
        predicted, scores, _ = outputs_of(self._estimator, batch)
        if scores is None:
            return predicted.astype(int)
        scores = read_scores(scores, len(X), logits=False)[0]
        return self._labels[scores.argmax(axis=1)]


def _joined(batches: list[Any], samples: int) -> np.ndarray:
    """What a function gave for each batch, as one array with a row for each sample."""
    try:
        arrays = [as_array(own, "The function's result") for own in batches]
    except InputError:
        raise InputError(
            f"The function gave a {type(batches[0]).__name__} that is not one array. Have it "
            "return only the scores, as in lambda batch: model(batch)[0], or model(batch).logits."
        ) from None
    for array, start in zip(arrays, range(0, samples, BATCH), strict=True):
        expected = (min(BATCH, samples - start), *arrays[0].shape[1:])
        if array.shape != expected:
            raise InputError(
                f"The function gave the shape {array.shape} for the batch X[{start}:"
                f"{start + expected[0]}], not {expected}. Have it return a row for each sample, "
                "with a score for every class, and do not squeeze a batch of one."
            )
    return np.concatenate(arrays)


def _classifier_scores(classifier: Any, X: Any) -> np.ndarray | None:
    if hasattr(classifier, "predict_proba"):
        return classifier.predict_proba(X)
    settings = classifier.get_params() if isinstance(classifier, BaseEstimator) else {}
    by_pairs = any(  # then an SVC has a column for each pair of classes
        name.endswith("decision_function_shape") and value == "ovo"
        for name, value in settings.items()
    )
    if hasattr(classifier, "decision_function") and not by_pairs:
        return classifier.decision_function(X)
    return None
