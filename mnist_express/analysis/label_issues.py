"""Are the labels wrong?"""

import numpy as np
import pandas as pd

from mnist_express.analysis.confusions import samples
from mnist_express.analysis.scores import has_unread
from mnist_express.run import UNREAD, Run


def suspect_labels(run: Run, most: int | None = None) -> pd.DataFrame:
    """Samples ranked by the margin between the likeliest other label and their given one.

    Parameters
    ----------
    run : Run
        Predictions with probabilities.
    most : int, optional
        The largest number of rows to return.
    """
    rows = np.arange(len(run))
    others = run.needs_probabilities().copy()
    of_label = others[rows, run.y_true]
    others[rows, run.y_true] = -1
    suggested = others.argmax(axis=1)
    suspicion = (1 + np.maximum(others[rows, suggested], 0) - of_label.astype(float)) / 2
    if has_unread(run):  # an unread picture is no evidence
        suspicion[run.y_pred == run.place_of(UNREAD)] = 0
    order = np.argsort(-suspicion, kind="stable")[:most]
    return samples(run, order).assign(
        suggested=run.named(suggested[order]),
        label_probability=of_label[order],
        suspicion=suspicion[order],
    )
