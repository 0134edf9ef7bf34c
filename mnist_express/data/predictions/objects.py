"""Labels, scores and metadata from Python: lists, arrays, Series, DataFrames and tensors."""

import re
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import softmax

from mnist_express.data.predictions.labels import MAX_CLASSES, MAX_LABEL_LENGTH, in_order
from mnist_express.data.predictions.probabilities import sums_to_one
from mnist_express.errors import InputError, as_input_error
from mnist_express.run import Label


def as_array(values: Any, name: str, rows: int | None = None) -> np.ndarray:
    """The argument `name` as an array, with `rows` rows if that is given."""
    if hasattr(values, "detach"):  # a PyTorch tensor, perhaps with a gradient or on a GPU
        values = values.detach().cpu()
    if hasattr(values, "toarray"):  # a sparse matrix
        values = values.toarray()
    with as_input_error(f"{name} cannot be made an array"):
        array = np.asarray(values)
    if not array.ndim or not len(array):
        raise InputError(f"{name} must be a list or an array with an entry for each sample.")
    check_length(name, len(array), rows)
    return array


def check_length(name: str, length: int, rows: int | None) -> None:
    if rows is not None and length != rows:
        raise InputError(
            f"There are {rows:,} true labels, but {name} has {length:,} rows. "
            "Give one for each sample, in the same order."
        )


def as_matrix(values: Any, name: str, rows: int) -> np.ndarray:
    """Finite floats `(rows, d)`, in the precision that they came in."""
    array = as_array(values, name, rows)
    if array.dtype not in (np.float32, np.float64):
        with as_input_error(f"{name} must hold numbers"):
            array = array.astype(float)
    if not (finite := np.isfinite(array := array.reshape(rows, -1))).all():
        row = np.argwhere(~finite)[0, 0]
        raise InputError(f"{name} has NaN or infinity in row {row}. Mend or drop such samples.")
    return array


def read_scores(values: Any, rows: int, *, logits: bool) -> tuple[np.ndarray, bool, list[str]]:
    """Scores `(rows, classes)`, whether they are probabilities, and a note on what was assumed.

    A single column is the second of two classes'. Values that are no probabilities go through
    softmax if they are `logits` or log-probabilities.
    """
    array = as_array(values, "probabilities", rows)
    if array.dtype.kind == "f" and array.min() == -np.inf:  # the log of 0
        array = array.clip(np.finfo(array.dtype).min)
    scores = as_matrix(array, "probabilities", rows)
    bounded = scores.min() >= 0 and scores.max() <= 1.0001
    if scores.shape[1] == 1:
        scores = np.c_[1 - scores, scores] if bounded else np.c_[-scores / 2, scores / 2]
    if bounded and sums_to_one(scores).all():
        return (scores.clip(0, 1) if scores.max() > 1 else scores), True, []
    if scores.max() <= 0 and sums_to_one(np.exp(scores)).all():
        return np.exp(scores), True, ["The scores were taken for log-probabilities."]
    if logits:
        return softmax(scores, axis=1), True, ["The scores were taken for logits."]
    note = "The scores are no probabilities, so calibration and suspect labels are left out."
    return scores, False, [note]


def read_labels(values: Any, name: str, rows: int | None = None) -> tuple[np.ndarray, list[Label]]:
    """Each sample's index in a list of labels, and that list. One-hot rows give column numbers."""
    array = as_array(values, name, rows)
    if array.dtype.kind == "U" and isinstance(values, list):  # NumPy makes "nan" of a NaN in text
        array = np.array(values, object)
    if array.ndim == 2 and array.shape[1] == 1:
        array = array[:, 0]
    elif array.ndim == 2 and np.isin(array, (0, 1)).all() and (array.sum(axis=1) == 1).all():
        array = array.argmax(axis=1)
    if array.ndim != 1:
        raise InputError(
            f"{name} has shape {array.shape}, and must have one label for each sample. "
            "Pass scores as probabilities=."
        )
    with as_input_error(f"{name} must hold numbers or text"):
        codes, distinct = pd.factorize(array, sort=True)
    if codes.min() < 0:
        raise InputError(f"{name} has no label in row {codes.argmin()}. Drop such samples.")
    labels = [_label(value, name) for value in distinct[: MAX_CLASSES + 1].tolist()]
    _check_count(labels)
    return codes, labels


def heading_labels(scores: pd.DataFrame, true: list[Label]) -> list[Label] | None:
    """The headings of a table of scores, if they are the labels."""
    headings = [_label(str(heading), "probabilities") for heading in scores.columns]
    return headings if len(headings) > 1 and set(true) <= set(headings) else None


def unify_booleans(true: list[Label], predicted: list[Label]) -> tuple[list[Label], list[Label]]:
    """False and True as 0 and 1 where the other list has those, as after `scores > 0.5`."""
    numbers: dict[Label, Label] = {"False": 0, "True": 1, 0: 0, 1: 1}
    if (seen := {*true, *predicted}) <= numbers.keys() and seen & {0, 1}:
        return [numbers[label] for label in true], [numbers[label] for label in predicted]
    return true, predicted


def match_labels(
    true: list[Label], predicted: list[Label], given: Any, columns: int | None
) -> tuple[list[Label], dict[Label, int]]:
    """The run's labels, and the index in them of each true or predicted value.

    They start with the `given` labels, in the order of the `columns` of scores. Where the values
    are class numbers, `given` may name them.
    """
    seen = {*true, *predicted}
    if predicted and {type(x) for x in true}.isdisjoint(map(type, predicted)) and given is None:
        raise InputError(
            f"y_true has labels such as {true[0]!r}, and y_pred such as {predicted[0]!r}. "
            "Write both in the same way, or name the class numbers with labels=."
        )
    if given is not None:
        labels = [_label(value, "labels") for value in as_array(given, "labels").tolist()]
    elif columns not in (None, len(seen)) and seen <= set(range(columns or 0)):
        labels = list(range(columns or 0))
    else:  # text sorts as text, even "10" before "2", as it does in scikit-learn's classes_
        complete = [own for own in (true, predicted) if len(own) == len(seen) == len(set(own))]
        labels = list(complete[0]) if complete else in_order(seen)
    if len(set(labels)) < len(labels):
        raise InputError("labels names a class twice. Give each once.")
    if columns not in (None, len(labels)):
        raise InputError(
            f"probabilities has {columns:,} columns, for {len(labels):,} classes. "
            "Pass labels= with the class of each column, such as estimator.classes_."
        )
    index = {label: number for number, label in enumerate(labels)}
    if all(isinstance(label, str) for label in labels):  # then numbers may stand for them
        index |= {number: number for number in range(len(labels))}
    unknown = in_order(seen - index.keys())
    if stray := [x for x in unknown if x in predicted or index.keys().isdisjoint(true)]:
        raise InputError(f"labels lacks {stray[0]!r}. List every class, as y_true writes it.")
    index |= {label: number for number, label in enumerate(unknown, len(labels))}
    labels += unknown  # true classes that the model never saw
    _check_count(labels)
    return labels, index


def read_metadata(values: Any, rows: int) -> pd.DataFrame:
    """Columns of numbers or text, from a DataFrame, a Series or a dict of columns."""
    with as_input_error("metadata must be a DataFrame, or a dict of columns of one length"):
        table = pd.DataFrame(values).reset_index(drop=True).rename(columns=str)
    check_length("metadata", len(table), rows)
    if table.columns.has_duplicates:
        raise InputError("metadata has two columns of one name. Rename one.")
    kept = table.select_dtypes(["number", "datetime", "datetimetz"]).columns
    return table.astype(dict.fromkeys(table.columns.difference(kept), "str"))


def _label(value: Any, name: str) -> Label:
    value = value.item() if hasattr(value, "item") else value
    if isinstance(value, float) and not value.is_integer():
        raise InputError(f"{name} has {value:g}, which is no label. Pass scores as probabilities=.")
    if isinstance(value, int | float) and not isinstance(value, bool):
        return int(value)
    text = value.decode(errors="replace") if isinstance(value, bytes) else str(value)
    text = text.encode(errors="backslashreplace").decode()  # a folder's name may be no Unicode
    if len(text) > MAX_LABEL_LENGTH:
        raise InputError(f"{name} has a label of over {MAX_LABEL_LENGTH} characters. Shorten it.")
    return int(text) if re.fullmatch(r"0|-?[1-9][0-9]{0,14}", text) else text  # as in a CSV file


def _check_count(labels: list[Label]) -> None:
    if len(labels) > MAX_CLASSES:
        raise InputError(f"There are more than {MAX_CLASSES:,} classes. Merge the rare ones.")
