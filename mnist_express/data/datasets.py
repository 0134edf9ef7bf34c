"""Data sets with a training and a test part: the two that are built in, and users' own."""

from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from mnist_express.data.arrays import Part, array_parts, labelled_parts
from mnist_express.data.built_in import mnist, small_digits
from mnist_express.data.files import Files, format_of, local_files
from mnist_express.data.folders import labelled_pictures, picture_parts
from mnist_express.data.formats.detection import Format, is_picture_name, is_table_name
from mnist_express.data.naming import role_of, set_of
from mnist_express.errors import InputError, prefix_error
from mnist_express.progress import Progress, part_of, silent
from mnist_express.reading.finder.search import single_digit

TEST_SHARE = 0.2


@dataclass(frozen=True)
class Dataset:
    title: str
    X: np.ndarray
    y: np.ndarray
    X_test: np.ndarray
    y_test: np.ndarray
    ids: np.ndarray | None = None  # each sample's row, id or path, where that is not its index
    ids_test: np.ndarray | None = None
    problems: list[str] = field(default_factory=list)  # a line for each file that was unreadable
    notes: list[str] = field(default_factory=list)  # what was assumed in reading it


def load_dataset(name: str, size: int | None = None, progress: Progress = silent) -> Dataset:
    """Load "mnist", "digits" or a path. The split is always the same, so that runs compare."""
    progress("Loading the data", 0)
    if name == "mnist":
        data = Dataset("MNIST", *mnist("train"), *mnist("t10k"))
    elif name == "digits":
        data = _small_digits()
    else:
        with prefix_error(name):
            data = _own(Path(name), progress)
    if size is None or size == len(data.y):
        return data
    if size > len(data.y):
        raise InputError(f"size is {size:,}, but there are only {len(data.y):,} training samples.")
    X, y, ids = _chosen(Part(data.X, data.y, data.ids), evenly_mixed(data.y)[:size])
    return replace(data, X=X, y=y, ids=ids)


def open_files(path: Path) -> Files:
    """The files of a data set. For a file of pictures or of labels, the matching file too."""
    files = local_files(path)
    if path.is_dir() or list(files) != [path.name] or not (role := role_of(path.name)):
        return files
    partners = [
        other
        for other in sorted(path.parent.glob("*"))
        if role_of(other.name) not in (None, role) and set_of(other.name) == set_of(path.name)
        if other.is_file() and format_of(other) == format_of(path)
    ]
    return {name: read for file in [path, *partners] for name, read in local_files(file).items()}


def holds_arrays(path: Path) -> bool:
    """Whether a file is one for `array_parts`, rather than a picture or a ZIP of pictures."""
    try:
        form = format_of(path)
        if form == Format.ZIP:
            return 2 * sum(map(is_picture_name, files := local_files(path))) < len(files)
    except InputError:
        return not is_picture_name(path.name)  # the reader will report the cause
    return is_table_name(path.name) if form == Format.TEXT else form != Format.PICTURE


def _small_digits() -> Dataset:
    from sklearn.model_selection import train_test_split

    X, y = small_digits()
    X, X_test, y, y_test, ids, ids_test = train_test_split(
        X, y, np.arange(len(y)), test_size=TEST_SHARE, random_state=42
    )
    return Dataset("scikit-learn's 8×8 digits", X, y, X_test, y_test, ids, ids_test)


def _own(path: Path, progress: Progress) -> Dataset:
    files, problems, notes = open_files(path), list[str](), list[str]()
    if parts := array_parts(files, notes):
        parts = labelled_parts(parts, notes)
    else:
        folders = picture_parts(files, notes)
        parts = [
            _single_digits(
                own, problems, part_of(progress, done / len(folders), (done + 1) / len(folders))
            )
            for done, own in enumerate(folders)
        ]
    if len(parts[0].X) < 2 or not len(parts[-1].X):
        cause = "training needs at least two readable samples, and one to test on"
        raise InputError("; ".join([cause, *problems[:3]]))
    order = evenly_mixed(np.asarray(parts[0].y))
    if len(parts) == 1:
        tests = max(round(TEST_SHARE * len(order)), 1)
        train, test = _chosen(parts[0], order[:-tests]), _chosen(parts[0], order[-tests:])
    else:
        train, test = ((part.X, np.asarray(part.y), part.ids) for part in parts)
    return Dataset(path.name, *train[:2], *test[:2], train[2], test[2], problems, notes)


def _chosen(part: Part, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray | None]:
    """The pictures, labels and ids of some samples, in their old order."""
    rows = np.sort(rows)
    return part.X[rows], np.asarray(part.y)[rows], rows if part.ids is None else part.ids[rows]


def _single_digits(files: Files, problems: list[str], progress: Progress) -> Part:
    X, y, names = [], [], []
    for done, (name, label) in enumerate(labelled_pictures(files, problems)):
        if not label:  # a blank picture shows no digit to learn
            continue
        if len(label) > 1 or not label.isdigit():
            raise InputError(f"training needs single digits, but {name} is labelled {label}")
        progress("Reading the pictures", done / len(files))
        try:
            X.append(single_digit(files[name]()))
            y.append(int(label))
            names.append(name.encode("utf-8", "replace").decode())
        except InputError as error:
            problems.append(f"{name}: {error}")
    return Part(np.array(X), np.array(y), np.array(names, object))


def evenly_mixed(y: np.ndarray, seed: int = 0) -> np.ndarray:
    """A fixed shuffle in which every slice is stratified by label."""
    rng, place = np.random.default_rng(seed), np.empty(len(y))
    for label in np.unique(y):
        count = np.sum(y == label)
        place[y == label] = (rng.permutation(count) + 0.5) / count
    return np.argsort(place, kind="stable")
