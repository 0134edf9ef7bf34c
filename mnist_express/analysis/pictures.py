"""The pictures by which a run's samples are shown."""

import numpy as np
from numpy.typing import ArrayLike

from mnist_express.run import Run


def has_pictures(run: Run) -> bool:
    return run.thumbnails is not None or run.pictures is not None


def shown_pictures(run: Run, rows: ArrayLike) -> list[np.ndarray | bytes]:
    """The samples as they look: their thumbnail files, or else their canonical digits.

    Parameters
    ----------
    run : Run
        Predictions with pictures.
    rows : array-like of shape (n_rows,)
        Row numbers in the run.
    """
    rows = np.asarray(rows, int)
    if run.thumbnails is None:
        return list(run.pictures_of(rows))
    return [
        run.thumbnails[i] for i in (rows if run.picture_rows is None else run.picture_rows[rows])
    ]
