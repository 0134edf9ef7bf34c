"""A recipe says how to build a model. A preset is a named recipe."""

import os
import re
import shlex
from dataclasses import asdict, dataclass, field, fields, replace
from pathlib import Path
from typing import Any, Self

from mnist_express.errors import InputError

BUILT_IN_DATA = ("mnist", "digits")
FEATURE_COUNTS = {"pixels": 784, "gradients": 290}
AUGMENTATIONS = (
    *("rotation", "shift", "scale", "shear", "elastic", "flip"),
    *("contrast", "stroke", "noise", "cutout"),
)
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
    augment: tuple[str, ...] = _setting((), "Ways to distort copies of each sample.", AUGMENTATIONS)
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

    def with_texts(self, **texts: str) -> Self:
        """A copy with settings given as on the command line: `with_texts(k="3", pca="off")`."""
        return replace(self, **{name: parse(name, text) for name, text in texts.items()})

    def changes_from(self, other: "Recipe") -> dict[str, Any]:
        return {name: v for name, v in asdict(self).items() if v != getattr(other, name)}


SETTINGS = {setting.name: setting for setting in fields(Recipe)}

_PLAIN = Recipe(dataset="digits", scaler="uniform", pca=None, k=3)
_EXPRESS = Recipe(
    synthetic=40_000,
    features="gradients",
    scaler="uniform",
    pca=192,
    metric=80,
    k=10,
    weights="distance",
    search="fast",
    second_look="on",
)
PRESETS = {
    "express": _EXPRESS,
    "plain": _PLAIN,
    "pca": replace(_PLAIN, pca=30),
    "textbook": Recipe(),
    "mlp": replace(_EXPRESS, classifier="mlp"),
}


def preset(name: str) -> Recipe:
    if name not in PRESETS:
        raise InputError(f"There is no preset {name!r}. Choose from {', '.join(PRESETS)}.")
    return PRESETS[name]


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


def parse(name: str, text: str) -> Any:
    """A setting's value from its text. `Recipe` refuses what does not fit."""
    word, setting = text.strip().lower(), SETTINGS[name]
    if name == "dataset":
        return word if word in BUILT_IN_DATA else os.path.realpath(os.path.expanduser(text))  # noqa: PTH111 (which raises)
    if isinstance(setting.default, tuple):
        items = [] if word in ("off", "none") else listed(word)
        return tuple(int(item) if item.isdecimal() else item for item in items)
    if setting.metadata["off"] and word in ("off", "none", "all"):
        return None
    return int(word) if re.fullmatch(r"-?\d{1,18}", word) else word


def listed(text: str) -> list[str]:
    """The items of a list as people type it: `1,3,5`, `1 3 5` or `1; 3; 5`."""
    if re.search(r"\d[\s,]0\d", text):
        raise InputError(f"{text!r} is no list of values. Write a large number as in 10000.")
    return re.findall(r"[^\s,;]+", text)


def grid_from(recipe: Recipe, texts: dict[str, str]) -> tuple[Recipe, dict[str, list[Any]]]:
    """Split settings as typed into a recipe and a grid of those that list several values."""
    lists = {
        name: [parse(name, item) for item in listed(text)]
        for name, text in texts.items()
        if name != "dataset"
        and not isinstance(SETTINGS[name].default, tuple)
        and ("," in text or len(listed(text)) > 1)
    }
    recipe = recipe.with_texts(**{name: text for name, text in texts.items() if name not in lists})
    for name, values in lists.items():
        for value in values:
            replace(recipe, **{name: value})
    usual: dict[str, list[Any]] = {"k": [1, 3, 5, 7, 9]} if recipe.classifier == "knn" else {}
    if recipe.pca:
        usual["pca"] = sorted({max(recipe.pca // share, 1) for share in (4, 2, 1)})
    return recipe, lists or {name: values for name, values in usual.items() if name not in texts}


def as_text(value: Any) -> str:
    text = ",".join(map(str, value)) if isinstance(value, tuple | list) else value
    return "off" if text in (None, "") else str(text)


def run_name(preset_name: str, recipe: Recipe) -> str:
    """The preset's name, and a word for each setting that was changed: `plain-k5`."""
    words = [preset_name]
    for name, value in recipe.changes_from(preset(preset_name)).items():
        if name == "dataset":
            words.append(slug(Path(value).stem))
        elif name in ("features", "classifier", "distance", "search"):
            words.append(value)
        elif value is None:
            words.append(f"no{name}")
        else:
            gap = "" if isinstance(value, int) else "-"
            words.append(name.replace("_", "") + gap + as_text(value).replace(",", "+"))
    return "-".join(words)


def slug(text: str) -> str:
    """Text as part of a run's name."""
    return re.sub(r"[^\w+]+", "-", text).strip("-+")[:50] or "data"


def command(verb: str, preset_name: str, recipe: Recipe) -> str:
    """The command line that builds a recipe."""
    words = ["mnist-express", verb, "--preset", preset_name]
    for name, value in recipe.changes_from(preset(preset_name)).items():
        words += [f"--{name.replace('_', '-')}", as_text(value)]
    return shlex.join(words)
