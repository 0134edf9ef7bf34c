"""The multi-label view of pictures of numbers: which digits are present in each?"""

import numpy as np
import pandas as pd

from mnist_express.analysis.scores import rates
from mnist_express.errors import InputError
from mnist_express.run import Run


def digit_presence(run: Run, threshold: float = 0.5) -> pd.DataFrame:
    """Precision and recall by digit, calling a digit present from a probability of `threshold`.

    Parameters
    ----------
    run : Run
        An evaluation on pictures of whole numbers.
    threshold : float, default=0.5
        The lowest probability at which a digit counts as present.
    """
    if run.presence is None:
        raise InputError("This needs a run made by `evaluate` on pictures of whole numbers.")
    present, found = run.presence[0] > 0, run.presence[1] >= np.float32(threshold)
    tp, fp = (found & present).sum(axis=0), (found & ~present).sum(axis=0)
    table = rates(tp, fp, present.sum(axis=0), len(present))
    table.insert(0, "label", [str(digit) for digit in range(10)])
    return table
