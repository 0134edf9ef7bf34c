"""Which ways of writing a digit does it misread? Error on synthetic digits of each style."""

import zlib

import numpy as np
import pandas as pd

from mnist_express.analysis.protocols import Predictor
from mnist_express.data.synthesis.synthetic import Style, draw, styles
from mnist_express.preprocessing import PIXELS
from mnist_express.progress import Progress, silent

COPIES = 30  # of each style; more steadies the rates, and takes longer
EXPRESS_NOTE = "express has trained on these styles, so its errors here understate real ones."


def style_samples(model: Predictor, progress: Progress = silent) -> pd.DataFrame:
    """The model's answer to synthetic digits in every style of writing.

    Parameters
    ----------
    model : Predictor
        Anything with `predict(X)` for canonical digits.
    progress : callable, optional
        Called with a description and the share of the work that is done.

    Returns
    -------
    DataFrame
        `digit`, `style`, `copy`, `predicted` and `wrong`, with a row for each picture.
    """
    rows = [(*key, copy) for key in _digit_styles() for copy in range(COPIES)]
    table = pd.DataFrame(rows, columns=["digit", "style", "copy"])
    predicted = []
    for digit, samples in table.groupby("digit"):
        progress(f"Trying the styles of {digit}", samples.index[0] / len(table))
        answers = np.asarray(model.predict(style_pictures(samples))).astype(int)
        predicted.append(pd.Series(answers, samples.index))
    table["predicted"] = pd.concat(predicted)
    return table.assign(wrong=table.predicted != table.digit)


def style_pictures(samples: pd.DataFrame) -> np.ndarray:
    """Draw the pictures of some rows of `style_samples` again.

    Parameters
    ----------
    samples : DataFrame
        Any rows of `style_samples`.

    Returns
    -------
    ndarray of shape (n, 784)
        Canonical digits. A style that this version no longer has is blank.
    """
    known, X = _digit_styles(), np.zeros((len(samples), PIXELS), np.uint8)
    for row, (digit, name, copy) in enumerate(samples[["digit", "style", "copy"]].to_numpy()):
        if style := known.get((digit, name)):
            # Seeded by name: adding a style changes no other, and no recipe draws the same ones.
            X[row] = draw(style, np.random.default_rng([digit, copy, zlib.crc32(name.encode())]))
    return X


def error_by_style(samples: pd.DataFrame) -> pd.DataFrame:
    """The error rate in each style, and its commonest wrong answer.

    Parameters
    ----------
    samples : DataFrame
        From `style_samples`.

    Returns
    -------
    DataFrame
        `digit`, `style`, `samples`, `error_rate`, `read_as` (missing without errors),
        `read_as_rate` and a `sentence`. The worst style comes first.
    """
    rows = []
    for (digit, style), group in samples.groupby(["digit", "style"], sort=False):
        wrong = group.predicted[group.wrong]
        read_as = None if wrong.empty else wrong.mode().iloc[0]
        rate = (wrong == read_as).sum() / len(group)
        which = f'of the {digit}s in the style "{style.replace("-", " ")}"'
        said = f"all {which} correctly" if wrong.empty else f"{rate:.0%} {which} as {read_as}"
        rows.append((digit, style, len(group), group.wrong.mean(), read_as, rate, f"Reads {said}."))
    columns = ["digit", "style", "samples", "error_rate", "read_as", "read_as_rate", "sentence"]
    table = pd.DataFrame(rows, columns=columns).astype({"read_as": "Int64"})
    return table.sort_values("error_rate", ascending=False, kind="stable", ignore_index=True)


def _digit_styles() -> dict[tuple[int, str], Style]:
    return {(int(style.label), style.name): style for style in styles() if style.label.isdigit()}
