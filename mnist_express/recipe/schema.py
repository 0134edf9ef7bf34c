"""The settings of a recipe, and the values that each may take."""

from dataclasses import asdict, dataclass, field, fields
from typing import Any

from mnist_express.errors import InputError
from mnist_express.recipe.options import AUGMENTATIONS

BUILT_IN_DATA = ("mnist", "digits")
FEATURE_COUNTS = {"pixels": 784, "gradients": 290}
DIGITS = tuple(range(10))


def _setting(default: Any, help: str, allowed: Any = None, *, off: bool = False) -> Any:
    """`allowed` is a tuple of choices or a range. With `off`, None is allowed too."""
    return field(default=default, metadata={"help": help, "allowed": allowed, "off": off})


@dataclass(frozen=True)
class Recipe:
    """Everything that decides a model. The defaults are the `textbook` preset."""

    dataset: str = _setting("mnist", "mnist, digits, or the path of your own labelled data.")
    size: int | None = _setting(
        None, "Train on only this many of the real samples.", range(2, 10**7), off=True
    )
    synthetic: int = _setting(0, "Synthetic handwritten digits to add.", range(200_001))
    augment: tuple[str, ...] = _setting(
        (), "Ways to distort copies of each sample.", tuple(AUGMENTATIONS)
    )
    copies: int = _setting(1, "Distorted copies of each sample.", range(1, 11))
    rare: tuple[int, ...] = _setting((), "Digits to make rare in training.", DIGITS)
    rare_percent: int = _setting(2, "Percent of a rare digit's samples to keep.", range(1, 101))
    balance: str = _setting(
        "none", "How to mend imbalance.", ("none", "oversample", "undersample", "weights")
    )
    features: str = _setting("pixels", "What the model looks at.", tuple(FEATURE_COUNTS))
    scaler: str = _setting(
        "minmax",
        "One scale for all features (uniform), or one for each.",
        ("uniform", "minmax", "standard", "none"),
    )
    pca: int | None = _setting(50, "Principal components to keep.", range(1, 10**6), off=True)
    metric: int | None = _setting(
        None, "Learn a metric with this many dimensions.", range(1, 785), off=True
    )
    classifier: str = _setting("knn", "Nearest neighbours or a small network.", ("knn", "mlp"))
    k: int = _setting(5, "Neighbours that vote.", range(1, 10**9))
    weights: str = _setting("uniform", "Whether nearer ones count more.", ("uniform", "distance"))
    distance: str = _setting(
        "euclidean", "How nearness is measured.", ("euclidean", "cosine", "manhattan")
    )
    search: str = _setting("exact", "Search all samples, or only near cells.", ("exact", "fast"))
    second_look: str = _setting("off", "Look again where neighbours disagree.", ("on", "off"))
    epochs: int = _setting(30, "Most passes of the network over the data.", range(1, 1001))
    families: int | None = _setting(
        None, "Predict one of this many families first, then the digit.", range(2, 10), off=True
    )
    seed: int = _setting(0, "Seed of every random choice.", range(2**32))

    def __post_init__(self) -> None:
        for name, setting in SETTINGS.items():
            value, allowed = getattr(self, name), setting.metadata["allowed"]
            if isinstance(setting.default, tuple) and isinstance(value, list | tuple):
                object.__setattr__(self, name, tuple(value))
                valid = all(item in allowed for item in value)
            elif isinstance(allowed, range):
                off = value is None and setting.metadata["off"]
                valid = off or (type(value) is int and value in allowed)
            else:
                valid = isinstance(value, str) and (allowed is None or value in allowed)
            if not valid:
                raise InputError(f"{name} must be {choices(name)}; got {value!r}.")
        if (self.pca or 0) > FEATURE_COUNTS[self.features]:
            raise InputError(
                f"PCA cannot keep {self.pca} components: there are only "
                f"{FEATURE_COUNTS[self.features]} features ({self.features})."
            )

    def changes_from(self, other: Recipe) -> dict[str, Any]:
        """The settings in which this recipe differs from `other`."""
        return {name: v for name, v in asdict(self).items() if v != getattr(other, name)}


SETTINGS = {setting.name: setting for setting in fields(Recipe)}


def choices(name: str) -> str:
    """What a setting takes, in words."""
    allowed, off = SETTINGS[name].metadata["allowed"], SETTINGS[name].metadata["off"]
    if isinstance(allowed, range):
        most = f" to {allowed[-1]:,}" if allowed.stop < 10**6 or name == "seed" else ""
        return f"a whole number from {allowed.start}{most}{', or off' * off}"
    if allowed is None:
        return "text"
    many = isinstance(SETTINGS[name].default, tuple)
    return f"{'any' if many else 'one'} of {', '.join(map(str, allowed))}"
