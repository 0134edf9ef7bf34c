"""A run's robustness, measured a part at a time as the page asks for it."""

from functools import partial

import pandas as pd

from mnist_express.analysis.robustness import MODERATE_TRIALS, TRIALS, robustness
from mnist_express.analysis.styles import style_samples
from mnist_express.errors import InputError
from mnist_express.reading.reader import Reader
from mnist_express.recipe import slug
from mnist_express.run import Run
from mnist_express.runs.measured_robustness import MODERATE_TABLES, STYLES_TABLE
from mnist_express.ui.state.models import own_model
from mnist_express.ui.state.results import computed_once


def moderate_trials(run: Run, *, normalised: bool) -> pd.DataFrame:
    """The rows of `robustness` for at least one strength of each distortion."""
    if (stored := run.tables.get("robustness")) is not None:
        return stored[stored.normalised == normalised]
    model = _model_of(run)
    work = partial(robustness, run, model, trials=MODERATE_TRIALS, normalised=[normalised])
    title = "Normalising the distorted digits" if normalised else "Distorting digits"
    return computed_once(run, MODERATE_TABLES[normalised], model, f"{title}, this once", work)


def all_strengths(run: Run, distortion: str) -> pd.DataFrame:
    """The rows of `robustness` for one distortion."""
    if (stored := run.tables.get("robustness")) is not None:
        return stored[stored.distortion == distortion]
    model, trials = _model_of(run), [(distortion, level) for level in TRIALS[distortion][2]]
    work = partial(robustness, run, model, trials=trials)
    return computed_once(run, slug(distortion), model, "Distorting digits, this once", work)


def style_answers(run: Run) -> pd.DataFrame:
    """The table of `style_samples`."""
    if (stored := run.tables.get("style_samples")) is not None:
        return stored
    model, title = _model_of(run), "Writing digits in each style, this once"
    return computed_once(run, STYLES_TABLE, model, title, partial(style_samples, model))


def _model_of(run: Run) -> Reader:
    if (model := own_model(run)) is None:
        raise InputError(
            "This needs the model itself, to show it distorted digits, and this run keeps none. "
            "Choose a trained run, add your model with Your data above, or save a report that "
            "ErrorReport.from_estimator made of 28×28 digits."
        )
    return model
