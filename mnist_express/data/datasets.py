"""Data sets: the two that are built in, and users' own."""

import re
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from importlib.resources import files as package_files
from pathlib import Path, PurePosixPath

import numpy as np

from mnist_express.data.arrays import Part, canonical_part, read_idx, read_npz, read_pixel_csv
from mnist_express.data.files import Files, local_files, walk
from mnist_express.errors import InputError, about, explained
from mnist_express.imaging.segment import single_digit
from mnist_express.preprocessing import PIXELS
from mnist_express.progress import Progress, silent
from mnist_express.recipe import BUILT_IN_DATA

TEST_SHARE = 0.2

_LABEL = re.compile(r"[0-9 ]*[0-9](_[0-9 ]+)*")
_IDX = re.compile(r"idx\d|ubyte|\.idx", re.IGNORECASE)
_TABLE = re.compile(r"\.(csv|tsv|txt)(\.gz)?$", re.IGNORECASE)
_PICTURE = re.compile(r"\.(png|jpe?g|webp|bmp|gif|tiff?|hei[cf])$", re.IGNORECASE)


@dataclass(frozen=True)
class Dataset:
    title: str
    X: np.ndarray
    y: np.ndarray
    X_test: np.ndarray
    y_test: np.ndarray
    problems: list[str] = field(default_factory=list)  # a line for each file that was unreadable


def mnist(part: str) -> tuple[np.ndarray, np.ndarray]:
    """The pictures and labels of MNIST's "train" or "t10k" part."""
    folder = package_files(__package__) / "mnist"
    X = read_idx((folder / f"{part}-images-idx3-ubyte.gz").read_bytes())
    y = read_idx((folder / f"{part}-labels-idx1-ubyte.gz").read_bytes())
    return X.reshape(-1, PIXELS), y.astype(int)


def load_dataset(name: str, size: int | None = None, progress: Progress = silent) -> Dataset:
    """Load "mnist", "digits" or a path. The split is always the same, so that runs compare."""
    progress("Loading the data", 0)
    if name == "mnist":
        data = Dataset("MNIST", *mnist("train"), *mnist("t10k"))
    elif name == "digits":
        data = _small_digits()
    else:
        with about(name):
            data = _own(Path(name), progress)
    if size is None or size == len(data.y):
        return data
    if size > len(data.y):
        raise InputError(f"size is {size:,}, but there are only {len(data.y):,} training samples.")
    rows = np.sort(evenly_mixed(data.y)[:size])
    return Dataset(data.title, data.X[rows], data.y[rows], data.X_test, data.y_test, data.problems)


def data_version(name: str) -> int:
    """Changes when a file of a data set comes, goes or changes its size."""
    if name in BUILT_IN_DATA:
        return 0
    with explained(f"{name} cannot be opened"):
        sizes = [(str(path), path.stat().st_size) for path in walk(Path(name)) if path.exists()]
    return zlib.crc32(ascii(sizes).encode())


def open_files(path: Path) -> Files:
    """The files of a data set. An IDX file brings its partner of pictures or labels."""
    found = dict.fromkeys([path])
    if path.is_file() and _IDX.search(path.name):
        found |= {p: None for p in path.parent.iterdir() if _idx_set(p.name) == _idx_set(path.name)}
        return {name: read for file in found for name, read in local_files(file).items()}
    return local_files(path)


def array_parts(files: Files) -> list[Part]:
    """The training and test parts of IDX, NPZ or CSV files. Empty where the files are pictures."""
    if len(files) > 20 or any(_PICTURE.search(name) for name in files):
        return []
    parts: list[Part] = []
    if idx := [name for name in files if _IDX.search(PurePosixPath(name).name)]:
        sets: dict[str, dict[bool, np.ndarray]] = {}
        for name in sorted(idx, key=lambda name: "train" not in name.lower()):
            with about(name):
                array = read_idx(files[name]())
            sets.setdefault(_idx_set(name), {})[array.ndim > 1] = array
        if len(sets) > 2 or not all(True in arrays for arrays in sets.values()):
            raise InputError("expected IDX files of images and of labels, named alike")
        parts = [(arrays[True], arrays.get(False)) for arrays in sets.values()]
    elif len(files) == 1:
        ((name, read),) = files.items()
        if name.lower().endswith(".npz"):
            parts = read_npz(read())
        elif _TABLE.search(name):
            parts = [read_pixel_csv(read())]
    return [canonical_part(X, y) for X, y in parts]


def holds_arrays(path: Path) -> bool:
    return bool(
        re.search(r"\.(npz|[ct]sv(\.gz)?)$|images.*(idx\d|ubyte)", path.name, re.IGNORECASE)
    )


def labelled(part: Part) -> tuple[np.ndarray, np.ndarray]:
    X, y = part
    if y is None:
        raise InputError("there are pictures but no labels. `predict` reads unlabelled data")
    return X, y


def labelled_pictures(files: Files, problems: list[str]) -> Iterator[tuple[str, str]]:
    """Each file's name and label, from its subfolder. Files with no label go to `problems`."""
    depth = _wrapper_depth(files)
    if not any(_label(name, depth) for name in files):
        raise InputError(
            "expected a subfolder for each label (such as 7/a.png), or an IDX, NPZ or CSV file. "
            "Where there are folders train and test, name one of them"
        )
    for name in files:
        if label := _label(name, depth):
            yield name, label
        elif _PICTURE.search(name):
            problems.append(f"{name}: not in a subfolder that is named by its digits")


def _label(name: str, depth: int) -> str | None:
    folders = name.split("/")[depth:-1]
    return folders[0].replace(" ", "") if folders and _LABEL.fullmatch(folders[0]) else None


def _wrapper_depth(files: Files) -> int:
    """How many folders lie around the labels' folders, as when a folder is zipped whole."""
    folders = [name.split("/")[:-1] for name in files if _PICTURE.search(name)]
    depth = 0
    while len(names := {folder[depth] for folder in folders if len(folder) > depth}) == 1:
        inner = [folder[depth + 1] for folder in folders if len(folder) > depth + 1]
        if _LABEL.fullmatch(min(names)):
            inner = list(filter(_LABEL.fullmatch, inner))
        if len(inner) <= len(folders) / 2:
            break
        depth += 1
    return depth


def _idx_set(name: str) -> str:
    return re.sub(r"images?|labels?|idx\d?|\.gz$|[._-]", "", name.lower())


def _small_digits() -> Dataset:
    """scikit-learn's 8×8 digits, each pixel a 3×3 block, which changes no distance's rank."""
    from sklearn.datasets import load_digits
    from sklearn.model_selection import train_test_split

    digits = load_digits()
    large = np.kron(digits.images * 15, np.ones((3, 3))).astype(np.uint8)
    X = np.pad(large, [(0, 0), (2, 2), (2, 2)]).reshape(-1, PIXELS)
    X, X_test, y, y_test = train_test_split(X, digits.target, test_size=TEST_SHARE, random_state=42)
    return Dataset("scikit-learn's 8×8 digits", X, y, X_test, y_test)


def _own(path: Path, progress: Progress) -> Dataset:
    files, problems = open_files(path), list[str]()
    parts = array_parts(files)
    if len(parts) == 2 and parts[1][1] is not None:
        return Dataset(path.name, *labelled(parts[0]), *labelled(parts[1]))
    X, y = labelled(parts[0]) if parts else _single_digits(files, problems, progress)
    if len(y) < 2:
        raise InputError("; ".join(["training needs at least two readable samples", *problems[:3]]))
    order, tests = evenly_mixed(y), max(round(TEST_SHARE * len(y)), 1)
    train, test = np.sort(order[:-tests]), np.sort(order[-tests:])
    return Dataset(path.name, X[train], y[train], X[test], y[test], problems)


def _single_digits(
    files: Files, problems: list[str], progress: Progress
) -> tuple[np.ndarray, np.ndarray]:
    X, y = [], []
    for done, (name, label) in enumerate(labelled_pictures(files, problems)):
        if len(label) > 1:
            raise InputError(f"training needs single digits, but {name} is labelled {label}")
        progress("Reading the pictures", done / len(files))
        try:
            X.append(single_digit(files[name]()))
            y.append(int(label))
        except InputError as error:
            problems.append(f"{name}: {error}")
    return np.array(X), np.array(y)


def evenly_mixed(y: np.ndarray, seed: int = 0) -> np.ndarray:
    """A fixed shuffle in which every stretch holds the labels in their overall proportions."""
    rng, place = np.random.default_rng(seed), np.empty(len(y))
    for label in np.unique(y):
        count = np.sum(y == label)
        place[y == label] = (rng.permutation(count) + 0.5) / count
    return np.argsort(place, kind="stable")
