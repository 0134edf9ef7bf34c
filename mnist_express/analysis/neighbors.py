"""Which samples are alike? By the run's own embeddings, pixels or scores, without any model."""

import cv2
import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist

from mnist_express.analysis.confusions import samples
from mnist_express.analysis.pictures import has_pictures, shown_pictures
from mnist_express.analysis.scores import class_scores
from mnist_express.errors import InputError
from mnist_express.run import Run

PIXEL_SIDE = 16  # thumbnails are compared at this size
CANDIDATES = 10_000  # samples among which neighbours are sought; more is slower


def feature_source(run: Run) -> str:
    """What `sample_features` compares: "embeddings", "pixels" or "scores".

    Parameters
    ----------
    run : Run
        Predictions with any of the three.
    """
    if run.embeddings is not None:
        return "embeddings"
    if has_pictures(run):
        return "pixels"
    if run.probabilities is not None or run.scores is not None:
        return "scores"
    raise InputError(
        "This needs embeddings, pictures or scores. Pass them to ErrorReport, or add a column "
        "index or path, or columns p_<label>, to the predictions file."
    )


def sample_features(run: Run, rows: np.ndarray) -> np.ndarray:
    """A vector for each sample, from the run's `feature_source`.

    Parameters
    ----------
    run : Run
        Predictions with embeddings, pictures or scores.
    rows : ndarray of shape (n_rows,)
        Row numbers in the run.
    """
    if run.embeddings is not None:
        features = run.embeddings[rows]
    elif feature_source(run) == "scores":
        features = class_scores(run)[rows]
    elif run.pictures is not None:
        features = run.pictures_of(rows)
    else:
        features = np.array([_pixels(bytes(file)) for file in shown_pictures(run, rows)])
    return features.astype(np.float32)


def nearest_samples(run: Run, sample: int, most: int = 10) -> pd.DataFrame:
    """The other samples nearest to one, with their Euclidean `distance`, nearest first.

    Parameters
    ----------
    run : Run
        Predictions with embeddings, pictures or scores. Of more than 10,000, a random sample is
        searched.
    sample : int
        A row number in the run.
    most : int, default=10
        The largest number of rows to return.
    """
    rows = run.sample(CANDIDATES)
    rows = rows[rows != sample]
    features = sample_features(run, np.r_[sample, rows])
    distances = cdist(features[:1], features[1:])[0]
    nearest = np.argsort(distances, kind="stable")[:most]
    return samples(run, rows[nearest]).assign(distance=distances[nearest])


def _pixels(file: bytes) -> np.ndarray:
    if not file:  # the picture could not be read
        return np.zeros(3 * PIXEL_SIDE**2, np.uint8)
    picture = cv2.imdecode(np.frombuffer(file, np.uint8), cv2.IMREAD_COLOR)
    return cv2.resize(picture, (PIXEL_SIDE, PIXEL_SIDE), interpolation=cv2.INTER_AREA).ravel()
