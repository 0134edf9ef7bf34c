"""Makes a run of any classifier's predictions, from a CSV file."""

import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np

from mnist_express.data.arrays import gunzipped
from mnist_express.data.datasets import mnist
from mnist_express.data.files import read_file
from mnist_express.data.table import Table
from mnist_express.errors import InputError
from mnist_express.imaging.segment import single_digit_or_blank
from mnist_express.progress import Progress, silent
from mnist_express.run import Label, Run, array_keys, file_key

MAX_CLASSES = 200
MAX_LABEL_LENGTH = 100
SUM_TOLERANCE = 0.06  # probabilities that a spreadsheet rounded still sum to about 1


def import_predictions(
    content: bytes, name: str, title: str, folder: Path | None = None, progress: Progress = silent
) -> Run:
    """Read columns y_true and y_pred, and optionally p_<label>, and index or path.

    A `path` is relative to `folder`. Without a folder, as for an upload, no path is ever opened.
    """
    progress("Reading the predictions", 0)
    table = Table(
        gunzipped(content),
        lambda names: "y_true" in names and "y_pred" in names,
        "a header line with the columns y_true and y_pred",
        text_columns=("y_true", "y_pred", "path"),
    )
    (true, true_texts), (predicted, predicted_texts) = (
        table.texts(column)
        for column in map(table.find, ("y_true", "y_pred"))
        if column is not None
    )
    headings = {c: table.headings[c][2:] for c, n in enumerate(table.names) if n.startswith("p_")}
    if max(len(true_texts), len(predicted_texts)) > 4 * MAX_CLASSES:
        raise InputError(
            f"more than the limit of {MAX_CLASSES} classes. Labels, not scores, go here"
        )
    label_of = _label_reader([true_texts, predicted_texts, list(headings.values())])
    seen = {label_of(text) for text in true_texts + predicted_texts}
    numeric = sum(isinstance(label, int) for label in seen) >= 2
    for codes, texts in [(true, true_texts), (predicted, predicted_texts)]:
        for place, text in enumerate(texts):
            if label_of(text) == text and _is_no_label(text, true_texts, numeric=numeric):
                table.refuse(codes == place, f"{text!r} is no label")
    if all(isinstance(label, int) for label in seen) or len(headings) < 2:  # p_value is no class
        headings = {c: t for c, t in headings.items() if label_of(t) in seen or t.isdecimal()}
    labels = sorted(seen | set(map(label_of, headings.values())), key=lambda x: (type(x) is str, x))
    if len(labels) > MAX_CLASSES:
        raise InputError(f"{len(labels):,} classes are over the limit of {MAX_CLASSES}")

    def places(texts: list[str]) -> np.ndarray:
        return np.array([labels.index(label_of(text)) for text in texts], np.uint16)

    about = {"data": title, "notes": list[str](), "problems": list[str]()}
    columns = dict(zip(headings, places(list(headings.values())).tolist(), strict=True))
    pictures, rows, keys, sources = _pictures(table, folder, about, progress)
    run = Run(
        name,
        "import",
        labels,
        places(true_texts)[true],
        places(predicted_texts)[predicted],
        _probabilities(table, columns, labels) if columns else None,
        pictures,
        rows,
        keys,
        sources,
        about=about,
    )
    if table.find("index") is not None and sources is None and pictures is not None:
        return _checked_against_mnist(run)
    return run


def _label_reader(columns: list[list[str]]) -> Callable[[str], Label]:
    """7.0 is 7, and Cat is cat. Only where one column has both a and A do those two differ."""
    spellings = {text.casefold(): text for text in sorted(t for column in columns for t in column)}
    letters = [{text for text in column if len(text) == 1} for column in columns]
    cased = any(len({text.casefold() for text in own}) < len(own) for own in letters)

    def label_of(text: str) -> Label:
        if len(text) > MAX_LABEL_LENGTH:
            raise InputError(f"a label is over the limit of {MAX_LABEL_LENGTH} characters")
        if re.fullmatch(r"[+-]?\d{1,15}([.,]0*)?|\d\.\d+e\+\d\d", text, re.ASCII):
            number = float(text.replace(",", "."))
            return int(number) if number.is_integer() else text
        return text if cased and len(text) == 1 else spellings[text.casefold()]

    return label_of


def _is_no_label(text: str, truths: list[str], *, numeric: bool) -> bool:
    """A repeated header, a spreadsheet's error, a missing number, or a score."""
    if re.fullmatch(r"y[ _]true|#(n/a|[a-z/0]+[!?])", text, re.IGNORECASE):
        return True
    score = re.fullmatch(r"-?\d*[.,]\d+(e-\d+)?", text) and text not in truths
    return bool(score) or (numeric and text.lower() in ("nan", "na", "n/a", "null"))


def _probabilities(table: Table, columns: dict[int, int], labels: list[Label]) -> np.ndarray:
    for place, label in enumerate(labels):
        if (count := list(columns.values()).count(place)) != 1:
            raise InputError(
                f"{'two columns' if count else 'no column'} p_{label}. "
                "Give one probability for every label, or none at all"
            )
    by_label = np.empty((len(labels), len(table)), np.float32)
    for column, place in columns.items():
        values = table.numbers(column)
        if values.min() < 0 or values.max() > 1.0001:
            bad = (values < 0) | (values > 1.0001)
            table.refuse(
                bad, f"p_{labels[place]} is {values[bad][0]:g}, no probability from 0 to 1"
            )
        by_label[place] = values
    sums = by_label.sum(axis=0)
    if (bad := np.abs(sums - 1) > SUM_TOLERANCE).any():
        table.refuse(bad, f"the probabilities sum to {sums[bad][0]:.3g}, not to 1")
    if (rounded := np.abs(sums - 1) > 1e-4).any():
        by_label /= np.where(rounded, sums, 1)
    return by_label.T


def _pictures(
    table: Table, folder: Path | None, about: dict, progress: Progress
) -> tuple[np.ndarray | None, ...]:
    """The pictures, each sample's row among them, and each sample's key and source."""
    path, index = table.find("path"), table.find("index")
    if path is not None and folder is not None:
        rows, names = table.texts(path)
        pictures, keys = np.zeros((len(names), 784), np.uint8), np.zeros(len(names), np.uint64)
        for row, name in enumerate(names):
            progress("Reading the pictures", row / len(names))
            try:
                content = read_file(folder / name.replace("\\", "/"))
                pictures[row], keys[row] = single_digit_or_blank(content), file_key(content)
            except InputError as error:
                about["problems"].append(f"{name}: {error}. Its row counts, without a picture.")
        return pictures, rows, keys[rows], np.array([name.encode() for name in names])[rows]
    if path is not None:
        about["notes"].append(
            "The paths in an uploaded file are not opened. For its pictures, run "
            "`mnist-express analyze` on the file."
        )
    if index is None:
        return None, None, None, None
    X, values = mnist("t10k")[0], table.numbers(index)
    if (bad := (values < 0) | (values >= len(X)) | (values != np.floor(values))).any():
        table.refuse(bad, f"index is {values[bad][0]:g}, no row of MNIST's test set (0 to 9999)")
    return X, values.astype(np.uint16), array_keys(X)[values.astype(int)], None


def _checked_against_mnist(run: Run) -> Run:
    """A column `index` may just count the rows, and would then show the wrong pictures."""
    digits = np.array([label if label in range(10) else -1 for label in run.labels])[run.y_true]
    if np.mean(digits == mnist("t10k")[1][run.picture_rows]) >= 0.5:
        return run
    run.about["notes"].append(
        "The column index was not used: y_true does not match MNIST's test labels at those rows."
    )
    return replace(run, pictures=None, picture_rows=None, keys=None)
