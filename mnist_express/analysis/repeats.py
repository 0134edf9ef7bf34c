"""Effective sample sizes: intervals and tests count a sample once, however often it is scored."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import betainc

from mnist_express.run import Run


def distinct_share(run: Run) -> float:
    """Distinct samples over rows. Multiplying a count by it gives the effective count.

    Parameters
    ----------
    run : Run
        The predictions to analyse.
    """
    if run.picture_rows is not None:
        return np.count_nonzero(np.bincount(run.picture_rows)) / len(run)
    validation = run.about.validation
    if run.keys is not None and validation and validation["scheme"] == "leave-k-out":
        return len(np.unique(run.keys)) / len(run)
    return 1.0


def binomial_tail(hits: ArrayLike, tries: ArrayLike, chance: ArrayLike) -> np.ndarray:
    """P(X ≥ hits) for a binomial X, extended to counts that are not integers.

    Parameters
    ----------
    hits, tries : array-like
        The successes and the trials.
    chance : array-like
        The probability of success in one trial.
    """
    hits, tries = np.asarray(hits), np.asarray(tries)
    return np.where(hits == 0, 1.0, betainc(hits, tries - hits + 1, chance))
