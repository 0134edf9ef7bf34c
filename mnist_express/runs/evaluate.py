"""Scores a model on labelled data, as a run."""

from dataclasses import replace
from time import perf_counter

import numpy as np

from mnist_express.about import About
from mnist_express.analysis.report import counted
from mnist_express.data.arrays import Part, array_parts, labelled_parts
from mnist_express.data.files import Files
from mnist_express.data.folders import picture_parts
from mnist_express.data.table_labels import table_label_files
from mnist_express.errors import InputError
from mnist_express.progress import Progress, silent
from mnist_express.reading.model import Model
from mnist_express.reading.reader import Reader
from mnist_express.run import Run, digit_run
from mnist_express.runs.labelled_readings import read_labelled_cells, read_labelled_numbers
from mnist_express.runs.picture_run import picture_run

# A scored digit this near to a taught one is taken for its duplicate. The unit is a held-out
# digit's median distance to the training set.
SAME_PICTURE = 0.3
ROWS_AT_ONCE = 10_000
CELL_NOTE = "Each cell of a table counts as one picture. Cells of words are not scored."


def evaluate(
    files: Files, model: Reader, name: str, title: str, progress: Progress = silent
) -> Run:
    """Score labelled pictures, or digits in arrays or tables.

    Of data with a training and a test part, only the test part is scored. The model uses its
    taught samples, unless one of them is in the scored data, which would leak its label.

    Parameters
    ----------
    files : Files
        From `data.datasets.open_files`.
    model : Model or OnnxModel
    name, title : str
        The run's name, and what its data is called.
    progress : callable, optional
        Called with a description and the share of the work that is done.

    Returns
    -------
    Run
        Not yet stored; see `publish`.
    """
    run = _score(files, model, name, progress)
    if isinstance(model, Model) and (taught := len(model.lessons.labels)):
        if _holds_a_lesson(run, model):
            run = _score(files, model.taught([], []), name, progress)
            run = run.with_notes("Taught samples were left out, since some are among those scored.")
        else:
            run = run.with_notes(f"The model had {counted(taught, 'taught sample')}.")
    return run.with_about(data=title, model=model.name, model_id=model.run_id)


def predict_with_progress(
    model: Reader, X: np.ndarray, progress: Progress, batch: int = ROWS_AT_ONCE
) -> np.ndarray:
    """`model.predict_proba(X)`, with a report of progress before each batch."""
    probabilities = np.empty((len(X), 10))
    for first in range(0, len(X), batch):
        progress("Predicting", first / len(X))
        probabilities[first : first + batch] = model.predict_proba(X[first : first + batch])
    return probabilities


def _holds_a_lesson(run: Run, model: Model) -> bool:
    if run.keys is not None and np.isin(run.keys, np.array(model.lessons.keys, np.uint64)).any():
        return True
    parts = np.array_split(np.arange(len(run)), -(-len(run) // ROWS_AT_ONCE))
    return any(model.distance_to_lessons(run.pictures_of(p)).min() < SAME_PICTURE for p in parts)


def _score(files: Files, model: Reader, name: str, progress: Progress) -> Run:
    progress("Loading the data", 0)
    notes: list[str] = []
    if arrays := array_parts(files, notes):
        parts = len(arrays := labelled_parts(arrays, notes))
        run = _score_arrays(arrays[-1], model, name, progress)
    else:
        parts = len(folders := picture_parts(files, notes))
        run = _score_pictures(folders[-1], model, name, progress)
    notes += ["Only the test part was scored."] * (parts > 1)
    return run.with_about(notes=(*notes, *run.about.notes))


def _score_arrays(part: Part, model: Reader, name: str, progress: Progress) -> Run:
    X, y = part.X, np.asarray(part.y)
    start = perf_counter()
    probabilities = predict_with_progress(model, X, progress)
    run = digit_run(
        name, "evaluate", X, y, probabilities, About(predict_seconds=perf_counter() - start)
    )
    return replace(run, ids=part.ids)


def _score_pictures(files: Files, model: Reader, name: str, progress: Progress) -> Run:
    problems: list[str] = []
    start, tables = perf_counter(), bool(table_label_files(files))
    read = read_labelled_cells if tables else read_labelled_numbers
    if not (pictures := list(read(files, model, problems, progress))):
        raise InputError("; ".join(["no picture could be read", *problems[:3]]))
    run = picture_run(name, pictures)
    return run.with_about(
        notes=(*[CELL_NOTE] * tables, *run.about.notes),
        problems=tuple(problems),
        predict_seconds=perf_counter() - start,
    )
