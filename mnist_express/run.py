"""A run: predictions on labelled samples, however they were made."""

import hashlib
import uuid
from dataclasses import KW_ONLY, dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from mnist_express.about import About
from mnist_express.errors import InputError
from mnist_express.metrics import count_pairs
from mnist_express.preprocessing import PIXELS

if TYPE_CHECKING:
    import pandas as pd

Label = int | str

KINDS = {
    "train": "a trained model",
    "sweep": "the winner of a sweep",
    "validate": "a validation",
    "evaluate": "an evaluation",
    "import": "imported predictions",
    "add": "an added model",
}
KINDS_WITH_A_MODEL = ("train", "sweep", "add")
UNREAD = "?"  # the prediction for a digit that was not found, or not as one digit


def new_id() -> str:
    """Caches know a run by its id, so whatever is stored needs one of its own."""
    return uuid.uuid4().hex


@dataclass(frozen=True, eq=False)
class Run:
    name: str
    kind: str
    labels: list[Label]
    y_true: np.ndarray  # (n,), indices into `labels`
    y_pred: np.ndarray
    probabilities: np.ndarray | None = None  # (n, labels), in the precision that they came in
    pictures: np.ndarray | None = None  # (m, 784)
    picture_rows: np.ndarray | None = None  # (n,), where samples share pictures
    keys: np.ndarray | None = None  # (n,), the same for the same sample in any run
    sources: np.ndarray | None = None  # (n,), each sample's file or row
    presence: np.ndarray | None = None  # (2, pictures, 10): which digits are in each, true and read
    about: About = field(default_factory=About)
    id: str = field(default_factory=new_id)
    _: KW_ONLY
    ids: np.ndarray | None = None  # (n,), the user's own index, id or path: numbers or text
    scores: np.ndarray | None = None  # (n, labels), decision scores that are no probabilities
    thumbnails: list[bytes] | None = None  # m PNG or JPEG files, of any size and colour
    embeddings: np.ndarray | None = None  # (n, d)
    metadata: "pd.DataFrame | None" = None  # n rows of the user's other columns
    tables: "dict[str, pd.DataFrame]" = field(default_factory=dict)  # results that needed the model
    data_hash: str | None = None  # of the data's content; a built-in data set's name
    shared: bool = False  # whether visitors may open it
    notice: str = ""  # whether storing it replaced a run or changed its name; not stored

    def __len__(self) -> int:
        return len(self.y_true)

    @cached_property
    def matrix(self) -> np.ndarray:
        return count_pairs(self.y_true, self.y_pred, len(self.labels))

    @cached_property
    def wrong(self) -> np.ndarray:
        return self.y_true != self.y_pred

    @cached_property
    def confidence(self) -> np.ndarray:
        """The probability of each predicted label."""
        return self.needs_probabilities()[np.arange(len(self)), self.y_pred]

    @cached_property
    def unread(self) -> np.ndarray:
        """Which samples got no answer. Their probabilities are equal, and stand for no opinion."""
        if self.about.reading is None or UNREAD not in self.labels:
            return np.zeros(len(self), bool)
        return self.y_pred == self.place_of(UNREAD)

    @property
    def noun(self) -> str:
        """What to call a label. Numbered classes are digits only where their pictures are."""
        numbered = set(self.labels) <= {*range(10), UNREAD}
        return "digit" if numbered and self.pictures is not None else "class"

    def with_about(self, **changes: Any) -> Self:
        """A copy with these fields of `about` changed."""
        return replace(self, about=replace(self.about, **changes))

    def with_notes(self, *notes: str) -> Self:
        """A copy with further notes."""
        return self.with_about(notes=(*self.about.notes, *notes))

    def named(self, places: np.ndarray) -> np.ndarray:
        """The labels, as text, at these indices into `labels`."""
        return np.array([str(label) for label in self.labels], object)[places]

    def ids_of(self, rows: Any) -> Any:
        """What the user knows these samples by: their own ids, or else the rows."""
        return rows if self.ids is None else self.ids[rows]

    def place_of(self, label: Label) -> int:
        """The index of a label in `labels`."""
        names = [str(own) for own in self.labels]
        if str(label) not in names:
            raise InputError(f"The run {self.name} has no label {label!r}.")
        return names.index(str(label))

    def needs_probabilities(self) -> np.ndarray:
        if self.probabilities is None and self.scores is not None:
            raise InputError(
                "This needs probabilities. This run has decision scores, which are no "
                "probabilities."
            )
        if self.probabilities is None:
            raise InputError(
                "This needs probabilities. Add a column p_<label> for each label to the "
                "predictions file, such as p_0 to p_9, or pass probabilities= to ErrorReport."
            )
        return self.probabilities

    def pictures_of(self, rows: Any) -> np.ndarray:
        if self.pictures is None:
            raise InputError(
                "This run has no pictures. Add a column index (the row in MNIST's test set) or "
                "path (a picture's file) to the predictions file, or pass pictures= to "
                "ErrorReport. Paths are opened only by `mnist-express analyze`, not in an "
                "upload."
            )
        return self.pictures[rows if self.picture_rows is None else self.picture_rows[rows]]

    def sample(self, most: int) -> np.ndarray:
        """The rows of a fixed random sample of the run, in order."""
        return np.sort(np.random.default_rng(0).permutation(len(self))[:most])


def digit_run(
    name: str,
    kind: str,
    X: np.ndarray,
    y: np.ndarray,
    probabilities: np.ndarray,
    about: About | None = None,
) -> Run:
    """The run of a model's ten probabilities on canonical digits."""
    return Run(
        name,
        kind,
        labels=list(range(10)),
        y_true=y,
        y_pred=probabilities.argmax(axis=1),
        probabilities=probabilities,
        pictures=X,
        keys=array_keys(X),
        about=about or About(),
    )


def array_keys(X: np.ndarray) -> np.ndarray:
    """The `file_key` of each digit's bytes."""
    rows = np.ascontiguousarray(X).reshape(-1, PIXELS)
    digests = b"".join([hashlib.sha256(row).digest()[:8] for row in rows])
    return np.frombuffer(digests, ">u8").astype(np.uint64)


def file_key(content: bytes) -> int:
    """A 64-bit hash, by which the same sample is recognised in different runs."""
    return int.from_bytes(hashlib.sha256(content).digest()[:8])
