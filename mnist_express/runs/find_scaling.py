"""Finds the scale of pixels that an ONNX model was trained on, from MNIST's training part."""

from typing import NamedTuple

import numpy as np

from mnist_express.data.built_in import mnist
from mnist_express.errors import InputError
from mnist_express.preprocessing import SIDE
from mnist_express.progress import Progress, silent
from mnist_express.reading.onnx_model import OnnxModel

SAMPLES = 2000  # more separates near scalings better, and takes longer
SAME_LOSS = 0.01  # log losses that differ by less than this count as equal


class Score(NamedTuple):
    accuracy: float
    log_loss: float


def score_scalings(model: OnnxModel, progress: Progress = silent) -> dict[str, Score]:
    """The score with each scaling that the model runs on, in the order of `SCALINGS`."""
    X, y = (part[:SAMPLES] for part in mnist("train"))
    # The model may know these digits by heart, and then overconfidence would cost it nothing. So
    # the loss also counts copies that are moved by a pixel down and to the right.
    X, labels = np.vstack([X, np.roll(X, SIDE + 1, axis=1)]), np.tile(y, 2)
    scores, errors = {}, []
    for done, scaling in enumerate(model.scalings):
        progress(f"Trying the scaling {scaling}", done / len(model.scalings))
        try:
            probabilities = model.with_scaling(scaling).predict_proba(X)
        except InputError as error:  # a wrong scale may overflow, or meet a logarithm
            errors.append(error)
            continue
        loss = -np.log(probabilities[np.arange(len(X)), labels]).mean()
        accuracy = np.mean(probabilities[: len(y)].argmax(axis=1) == y)
        scores[scaling] = Score(float(accuracy), float(loss))
    if not scores:
        raise errors[0]
    return scores


def best_scaling(scores: dict[str, Score]) -> str:
    """The lowest log loss, among the scalings within two standard errors of the best accuracy.

    Accuracy alone cannot decide: a ReLU network gives nearly the same answers for pixels that are
    255 times too large, but is certain of its errors. Of equal losses the first, commoner one wins.
    """
    best = max(score.accuracy for score in scores.values())
    lowest_accuracy = best - 2 * np.sqrt(best * (1 - best) / SAMPLES)
    losses = {name: s.log_loss for name, s in scores.items() if s.accuracy >= lowest_accuracy}
    return next(name for name, loss in losses.items() if loss <= min(losses.values()) + SAME_LOSS)
