"""The pictures by which a run's samples are shown."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from mnist_express.run import Run


def has_pictures(run: Run) -> bool:
    return run.thumbnails is not None or run.pictures is not None


def unread_samples(run: Run) -> pd.DataFrame:
    """By sample, the `reason` why it was not read, and its `original` picture as a JPEG file.

    Parameters
    ----------
    run : Run
        Only an evaluation of pictures has any.
    """
    none = pd.DataFrame(columns=["sample", "reason", "original"])
    return run.tables.get("unread", none).set_index("sample")


def shown_pictures(run: Run, rows: ArrayLike) -> list[np.ndarray | bytes]:
    """The samples as they look: their thumbnail files, or else their canonical digits.

    A sample that was not read is shown by the picture that it is in.

    Parameters
    ----------
    run : Run
        Predictions with pictures.
    rows : array-like of shape (n_rows,)
        Row numbers in the run.
    """
    rows = np.asarray(rows, int)
    if run.thumbnails is not None:
        places = rows if run.picture_rows is None else run.picture_rows[rows]
        return [run.thumbnails[place] for place in places]
    pictures: list[np.ndarray | bytes] = list(run.pictures_of(rows))
    if len(unread := np.flatnonzero(run.unread[rows])):
        originals = unread_samples(run).original
        for place in unread:
            pictures[place] = originals.get(rows[place]) or pictures[place]
    return pictures
