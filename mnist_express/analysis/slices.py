"""Error rate by what the handwriting is like: slant, stroke width, proportions and ink."""

import numpy as np
import pandas as pd

from mnist_express.analysis.confusions import SIGNIFICANCE
from mnist_express.analysis.repeats import binomial_tail, distinct_share
from mnist_express.estimators.features import ink_moments
from mnist_express.estimators.threads import in_chunks
from mnist_express.metrics import wilson_interval
from mnist_express.preprocessing import SIDE
from mnist_express.run import Run

# Each trait's five slices, from its lowest fifth to its highest.
SLICES = {
    "slant": ["most to the left", "more left", "middling", "more right", "most to the right"],
    "stroke width": ["thinnest", "thin", "middling", "thick", "thickest"],
    "proportions": ["narrowest", "narrow", "middling", "wide", "widest"],
    "amount of ink": ["least", "little", "middling", "much", "most"],
}


def traits(run: Run) -> pd.DataFrame:
    """For each sample: slant in degrees, stroke width in pixels, width over height, and ink.

    Parameters
    ----------
    run : Run
        Predictions with pictures of digits.
    """
    values = in_chunks(lambda rows: _measure(run.pictures_of(rows)), np.arange(len(run)), 1024)
    return pd.DataFrame(values, columns=list(SLICES))


def slice_numbers(run: Run) -> pd.DataFrame:
    """For each sample and trait, the fifth of the run that it falls into, 0 to 4.

    Parameters
    ----------
    run : Run
        The predictions to analyse.
    """
    return traits(run).apply(lambda v: np.searchsorted(np.quantile(v, [0.2, 0.4, 0.6, 0.8]), v))


def error_by_slice(run: Run) -> pd.DataFrame:
    """Error rate in each fifth of each trait, worst first. `worse` marks those beyond chance.

    Parameters
    ----------
    run : Run
        The predictions to analyse.
    """
    rows, overall, share = [], run.wrong.mean(), distinct_share(run)
    for trait, numbers in slice_numbers(run).items():
        for number in np.unique(numbers):
            wrong = run.wrong[numbers == number]
            errors, total = int(wrong.sum()), len(wrong)
            worse = bool(binomial_tail(errors * share, total * share, overall) * 20 < SIGNIFICANCE)
            name, interval = SLICES[trait][number], wilson_interval(errors * share, total * share)
            rows.append((trait, name, number, total, errors, errors / total, *interval, worse))
    columns = ["trait", "slice", "fifth", "samples", "errors", "error_rate", "low", "high", "worse"]
    table = pd.DataFrame(rows, columns=columns)
    return table.sort_values("error_rate", ascending=False, kind="stable", ignore_index=True)


def _measure(X: np.ndarray) -> np.ndarray:
    _, _, slant, wide, tall = ink_moments(X)
    pictures = X.reshape(-1, SIDE, SIDE) / np.float32(255)
    down, across = pictures[:, 1:, 1:] - pictures[:, :-1, 1:], np.diff(pictures[:, 1:], axis=2)
    ink, outline = pictures.sum(axis=(1, 2)), np.sqrt(down**2 + across**2).sum(axis=(1, 2))
    width = 2 * ink / np.maximum(outline, 1)
    return np.column_stack([-np.degrees(np.arctan(slant)), width, wide / tall, ink])
