"""The samples that a model compares a query with, besides what its Pipeline holds."""

from typing import NamedTuple

import numpy as np

from mnist_express.estimators.gallery import Gallery


class References(NamedTuple):
    gallery: Gallery  # the training pictures, to show as neighbours
    non_digits: np.ndarray  # (m, d): embedded letters and shapes, for novelty detection
