"""Makes a run of predictions that are held in Python objects."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from PIL import Image

from mnist_express.about import About
from mnist_express.analysis.report import counted
from mnist_express.data.predictions import objects
from mnist_express.data.predictions.pictures import as_batch, value_range, with_arrays, with_files
from mnist_express.data.predictions.probabilities import check_probability_columns
from mnist_express.errors import InputError
from mnist_express.preprocessing import as_numbers
from mnist_express.run import Label, Run
from mnist_express.runs.tensors import without_tensors


def predictions_run(
    y_true: Any,
    y_pred: Any,
    scores: Any,
    labels: Any,
    *,
    name: str,
    logits: bool,
    pictures: Any,
    embeddings: Any,
    metadata: Any,
) -> Run:
    """The run of the arguments of `ErrorReport.from_predictions`."""
    y_true, y_pred, scores, pictures, embeddings, metadata = map(
        without_tensors, (y_true, y_pred, scores, pictures, embeddings, metadata)
    )
    true, true_labels = objects.read_labels(y_true, "y_true")
    if labels is None and isinstance(scores, pd.DataFrame):
        labels = objects.heading_labels(scores, true_labels)
    rows, are_probabilities, notes = len(true), False, list[str]()
    if scores is not None:
        scores, are_probabilities, notes = objects.read_scores(scores, rows, logits=logits)
    elif y_pred is None:
        raise InputError("Pass y_pred, or probabilities= to take the likeliest class.")
    codes, predicted_labels = (
        (None, []) if y_pred is None else objects.read_labels(y_pred, "y_pred", rows)
    )
    true_labels, predicted_labels = objects.unify_booleans(true_labels, predicted_labels)
    columns = None if scores is None else scores.shape[1]
    labels, index = objects.match_labels(true_labels, predicted_labels, labels, columns)

    def indices(own: list[Label]) -> np.ndarray:
        return np.array([index[label] for label in own], np.uint16)

    predicted = scores.argmax(axis=1) if codes is None else indices(predicted_labels)[codes]
    if columns and (unseen := len(labels) - columns):
        lowest = 0 if are_probabilities else scores.min()
        scores = np.pad(scores, [(0, 0), (0, unseen)], constant_values=lowest)
        notes.append(f"The model has no score for {counted(unseen, 'true label')}.")
    run = Run(
        name,
        "import",
        labels,
        indices(true_labels)[true],
        predicted,
        probabilities=scores if are_probabilities else None,
        scores=None if are_probabilities else scores,
        about=About("given in Python", tuple(notes)),
        ids=_ids(y_true),
        embeddings=None
        if embeddings is None
        else objects.as_matrix(embeddings, "embeddings", rows),
        metadata=None if metadata is None else objects.read_metadata(metadata, rows),
    )
    run = check_probability_columns(run)
    return run if pictures is None else _with_pictures(run, pictures)


def _ids(y_true: Any) -> np.ndarray | None:
    """A Series' index, by which the user knows the samples."""
    if not isinstance(y_true, pd.Series):
        return None
    ids = y_true.index.to_numpy()
    return ids if ids.dtype.kind in "iu" else np.array([str(own) for own in y_true.index], object)


def _with_pictures(run: Run, pictures: Any) -> Run:
    if isinstance(pictures, pd.DataFrame):
        pictures = pictures.squeeze("columns")  # one column holds paths, and more hold pixels
    is_list = isinstance(pictures, list | tuple | pd.Series)
    if not is_list:
        pictures = objects.as_array(pictures, "pictures")
    objects.check_length("pictures", len(pictures), len(run))
    if not is_list and (pictures.ndim > 1 or pictures.dtype.kind not in "OU"):
        return with_arrays(run, pictures)
    sources = [_source(picture) for picture in pictures]
    if len({getattr(own, "shape", None) for own in sources}) == 1 and hasattr(sources[0], "shape"):
        return with_arrays(run, np.array(sources))
    sources = _on_one_scale(sources)
    names = [str(own) if isinstance(own, Path) else f"row {n}" for n, own in enumerate(sources)]
    run = with_files(run, sources, names, np.arange(len(run)))
    if len(run.about.problems) == len(run):
        raise InputError(f"None of the pictures can be read. {run.about.problems[0]}")
    if not isinstance(sources[0], Path):
        return run
    return replace(run, sources=np.array([name.encode(errors="replace") for name in names]))


def _on_one_scale(sources: list[Any]) -> list[Any]:
    """Arrays of several sizes as bytes, stretched together as a batch of one size is."""
    scaled = {
        row: as_numbers(own)
        for row, own in enumerate(sources)
        if isinstance(own, np.ndarray) and own.dtype != np.uint8
    }
    if not scaled:
        return sources
    ranges = np.array([value_range(own) for own in scaled.values()])
    return [
        np.interp(scaled[row], [ranges.min(), ranges.max()], [0.5, 255.5]).astype(np.uint8)
        if row in scaled
        else own
        for row, own in enumerate(sources)
    ]


def _source(picture: Any) -> Any:
    if isinstance(picture, str | os.PathLike):
        return Path(picture)
    if isinstance(picture, bytes | Image.Image):
        return picture
    array = objects.as_array(picture, "a picture")
    return as_batch(array[None])[0] if array.ndim == 3 else array  # with the channels last
