"""How a run was made. The nested parts are typed dicts, which go into the JSON as they are."""

from dataclasses import dataclass
from typing import Any, NotRequired, TypedDict

from mnist_express.recipe import Recipe


class ReadingScores(TypedDict):
    """How whole pictures were read, as opposed to their single characters."""

    pictures: int
    whole_right: float  # the share of pictures read without any error
    digit_error_rate: float  # edits for each true character
    statuses: dict[str, int]  # pictures by the status of their reading
    wrong_among_ok: float | None


class Validation(TypedDict):
    scheme: str
    test_accuracy: NotRequired[float]  # of hold-out alone
    folds: int
    mean: float
    spread: float | None  # the standard deviation over the folds
    fold_accuracies: list[float] | None


class Sweep(TypedDict):
    settings: list[str]  # the names of those that were varied
    folds: int
    points: list[dict[str, Any]]  # the settings' values, accuracy, spread, ms_per_sample, winner


class HierarchyAccuracy(TypedDict):
    model: str  # "hierarchical" or "flat"
    family: float
    digit: float


class Hierarchy(TypedDict):
    digits: list[int]
    tree: list[list[float]]  # SciPy's linkage matrix
    families: list[list[int]]
    accuracy: list[HierarchyAccuracy]


class Onnx(TypedDict):
    scaling: str  # a key of SCALINGS


@dataclass(frozen=True)
class About:
    """What is known of a run besides its samples. What does not apply to it is None."""

    data: str = ""  # the title of the scored data
    notes: tuple[str, ...] = ()  # what was assumed or left out
    problems: tuple[str, ...] = ()  # a line for each file that could not be read
    predict_seconds: float | None = None

    recipe: Recipe | None = None
    code_version: str | None = None  # of the code that fitted the model
    training_samples: list[int] | None = None  # of each digit
    fit_seconds: float | None = None
    curves: list[dict[str, float]] | None = None  # a network's loss and accuracy in each epoch
    best_epoch: int | None = None
    hierarchy: Hierarchy | None = None
    sweep: Sweep | None = None
    validation: Validation | None = None
    onnx: Onnx | None = None  # how to run a model that the user added

    model: str | None = None  # the name and the id of the run whose model was evaluated
    model_id: str | None = None
    reading: ReadingScores | None = None
