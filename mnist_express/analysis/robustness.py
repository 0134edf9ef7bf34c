"""What breaks it? Error as a distortion grows, with and without the normalisation of drawings."""

from collections import Counter
from collections.abc import Sequence
from hashlib import sha256

import numpy as np
import pandas as pd

from mnist_express.analysis.protocols import Predictor
from mnist_express.data.folders import BLANK
from mnist_express.data.synthesis import distortions
from mnist_express.errors import InputError
from mnist_express.estimators.threads import in_chunks
from mnist_express.preprocessing import PIXELS, SIDE
from mnist_express.progress import Progress, silent
from mnist_express.reading.finder.network import SIGNS
from mnist_express.reading.finder.search import single_digit_or_blank
from mnist_express.run import Run

SAMPLES = 300  # more steadies the curves, and is slower
MARGIN = 8  # room around a digit, so that a distortion does not push it out of the picture

# Each distortion, the unit of its strength, and the strengths tried.
TRIALS: dict[str, tuple[distortions.Distortion, str, list[float]]] = {
    "shift": (distortions.shift, "pixels", [0, 2, 4, 6, 9]),
    "rotation": (distortions.rotate, "degrees", [0, 10, 20, 30, 45]),
    "scale": (distortions.scale, "times the size", [0.5, 0.75, 1, 1.4, 1.8]),
    "stroke width": (distortions.thicken, "pixels added", [-1, 0, 1, 2, 3]),
    "broken strokes": (distortions.break_strokes, "gaps", [0, 1, 2, 4, 6]),
    "squeezing": (distortions.squeeze, "times the width or height", [1, 0.8, 0.65, 0.5, 0.35]),
    "noise": (distortions.speckle, "grey levels", [0, 15, 30, 45, 60]),
}
# A strength of each that real handwriting reaches.
MODERATE = {
    "shift": 4,
    "rotation": 20,
    "scale": 0.75,
    "stroke width": 2,
    "broken strokes": 2,
    "squeezing": 0.65,
    "noise": 30,
}

Trial = tuple[str, float]  # a distortion and its strength
UNDISTORTED: Trial = ("shift", 0)
ALL_TRIALS = [(name, level) for name, (_, _, levels) in TRIALS.items() for level in levels]
MODERATE_TRIALS = [UNDISTORTED, *MODERATE.items()]


def distorted(X: np.ndarray, distortion: str, strength: float) -> np.ndarray:
    """Distorted pictures `(n, 44, 44)` of canonical digits; the same ones each time."""
    rng, margins = np.random.default_rng(0), [(0, 0), (MARGIN, MARGIN), (MARGIN, MARGIN)]
    pictures = np.pad(X.reshape(-1, SIDE, SIDE), margins)
    return np.array([TRIALS[distortion][0](picture, strength, rng) for picture in pictures])


def robustness(
    run: Run,
    model: Predictor,
    progress: Progress = silent,
    *,
    trials: Sequence[Trial] = ALL_TRIALS,
    normalised: Sequence[bool] = (True, False),
) -> pd.DataFrame:
    """Error rate and commonest confusions for each distortion and strength.

    Parameters
    ----------
    run : Run
        A sample of its digits is distorted.
    model : Predictor
        Anything with `predict(X)` for canonical digits.
    progress : callable, optional
        Called with a description and the share of the work that is done.
    trials : sequence of (distortion, strength), default=ALL_TRIALS
        A trial's result does not depend on which others are made.
    normalised : sequence of bool, default=(True, False)
        The ways to try. Normalising takes ten times as long as classifying.

    Returns
    -------
    DataFrame
        `distortion`, `strength`, `normalised`, `samples`, `error_rate` and `confusions`. With
        `normalised`, a picture is located and normalised as a drawing is; without, the model
        gets its middle 28×28 pixels.
    """
    rows = run.sample(SAMPLES)
    rows = rows[~np.isin(run.named(run.y_true[rows]), [*SIGNS, BLANK])]
    if not len(rows):
        raise InputError("This needs pictures of digits, and the run has only signs or blanks.")
    X, true = run.pictures_of(rows), run.named(run.y_true[rows])
    table, known = [], dict[tuple[bytes, bool], np.ndarray]()
    for done, (name, strength) in enumerate(trials):
        progress(f"Trying {name}", done / len(trials))
        pictures = distorted(X, name, strength)
        for way in normalised:
            # Most distortions have a strength that does nothing.
            if (key := (sha256(pictures.tobytes()).digest(), way)) not in known:
                known[key] = model.predict(_model_input(pictures, way))
            pairs = zip(true, map(str, known[key]), strict=True)
            errors = Counter(f"{a}→{b}" for a, b in pairs if a != b)
            common = ", ".join(f"{pair} ({count})" for pair, count in errors.most_common(3))
            table.append((name, strength, way, len(X), errors.total() / len(X), common))
    columns = ["distortion", "strength", "normalised", "samples", "error_rate", "confusions"]
    return pd.DataFrame(table, columns=columns)


def moderate_errors(table: pd.DataFrame) -> pd.DataFrame:
    """The rows of `MODERATE_TRIALS`, each with a `label`, and its strength in words as `at`.

    Parameters
    ----------
    table : DataFrame
        From `robustness`.
    """
    rows = [(*UNDISTORTED, "undistorted", "")]
    rows += [(name, own, name, f"{own:g} {TRIALS[name][1]}") for name, own in MODERATE.items()]
    trials = pd.DataFrame(rows, columns=["distortion", "strength", "label", "at"])
    return trials.merge(table.astype({"strength": float}))


def _model_input(pictures: np.ndarray, normalised: bool) -> np.ndarray:
    if normalised:
        return in_chunks(lambda part: np.array([*map(single_digit_or_blank, part)]), pictures, 25)
    return pictures[:, MARGIN:-MARGIN, MARGIN:-MARGIN].reshape(-1, PIXELS)
