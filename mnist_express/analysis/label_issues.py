"""Are the labels wrong?"""

import numpy as np
import pandas as pd

from mnist_express.analysis.confusions import samples
from mnist_express.run import Run

FIRM = 0.9  # suspicion; lower finds more wrong labels, among more of the model's own errors


def suspect_labels(run: Run, most: int | None = None) -> pd.DataFrame:
    """Samples ranked by the margin between the likeliest other label and their given one.

    Parameters
    ----------
    run : Run
        Predictions with probabilities.
    most : int, optional
        The largest number of rows to return.
    """
    return _ranked(run, np.arange(len(run)), most)


def disputed_labels(run: Run, least: float = FIRM) -> pd.DataFrame:
    """The errors in which the model firmly contradicts the label, as rows of `suspect_labels`.

    Parameters
    ----------
    run : Run
        Predictions with probabilities.
    least : float, default=0.9
        The lowest suspicion. At 0.9, another label leads the given one by 80 points.
    """
    suspects = _ranked(run, np.flatnonzero(run.wrong))
    return suspects[(suspects.suspicion >= least) & (suspects.suspicion > 0.5)]


def _ranked(run: Run, rows: np.ndarray, most: int | None = None) -> pd.DataFrame:
    others, places, true = run.needs_probabilities()[rows], np.arange(len(rows)), run.y_true[rows]
    of_label = others[places, true]
    others[places, true] = -1
    suggested = others.argmax(axis=1)
    suspicion = (1 + np.maximum(others[places, suggested], 0) - of_label.astype(float)) / 2
    suspicion[run.unread[rows]] = 0  # an unread picture is no evidence
    order = np.argsort(-suspicion, kind="stable")[:most]
    return samples(run, rows[order]).assign(
        suggested=run.named(suggested[order]),
        label_probability=of_label[order],
        suspicion=suspicion[order],
    )
