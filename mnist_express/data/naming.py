"""What the name of a file, a folder or an array says about its role in a data set."""

import re
from collections.abc import Iterable
from pathlib import PurePosixPath
from typing import Literal

from mnist_express.errors import InputError

Role = Literal["pictures", "labels"]

_SPLITS = {
    "train": r"train(ing)?",
    "validation": r"val(id(ation)?)?|dev",
    "test": r"test(ing)?|t10k",
}
_ROLES: dict[Role, str] = {
    "labels": r"y|labels?|lbls?|targets?",
    "pictures": r"x|images?|imgs?|pictures|pixels|features|inputs|data",
}
_TRUTH = r"true|(ground)?truths?|gt|actuals?|gold"
_PREDICTIONS = r"y?(preds?|predict(ed|ions?)?|hat|prob(a|s|as|abilit(y|ies))?)|logits|guess(es)?"
_FILLERS = r"ground|idx\d?|u?byte|int|gz|np[yz]|csv|tsv|txt|xlsx|parquet"


def split_of(name: str) -> str:
    """The last of "train", "validation" and "test" that a path names, or ""."""
    named = (s for word in _words(name)[::-1] for s in _SPLITS if re.fullmatch(_SPLITS[s], word))
    return next(named, "")


def role_of(name: str) -> Role | None:
    """Predictions have no role, even where they are named like labels, as y_pred is."""
    if _says(name, _ROLES["labels"]) and not is_predictions(name):
        return "labels"
    if _says(name, _ROLES["pictures"]) and not _says(name, _ROLES["labels"]):
        return "pictures"
    return "labels" if is_truth(name) and not is_predictions(name) else None


def is_truth(name: str) -> bool:
    return _says(name, _TRUTH)


def is_predictions(name: str) -> bool:
    return _says(name, _PREDICTIONS)


def set_of(name: str) -> tuple[str, ...]:
    """What pictures and their labels have in common: X_train.npy goes with y_train.npy."""
    words = _words(PurePosixPath(name).name)
    other = "|".join([*_ROLES.values(), *_SPLITS.values(), _TRUTH, _FILLERS])
    return split_of(name), *(word for word in words if not re.fullmatch(other, word))


def train_and_test(names: Iterable[str]) -> list[str]:
    """Of the names of a data set's parts: the only one, or the training and the test part."""
    names = list(names)
    if len(names) == 1:
        return names
    train, validation, test = ([n for n in names if split_of(n) == split] for split in _SPLITS)
    if not train:  # as with data.csv and test.csv
        train = [name for name in names if not split_of(name)] or validation * bool(test)
    test = test or validation
    if len(train) != 1 or len(test) != 1:
        raise InputError(
            f"there are several sets of pictures ({', '.join(names)[:300]}), and not one for "
            "training and one for testing. Name the one to use"
        )
    return train + test


def _says(name: str, pattern: str) -> bool:
    return any(re.fullmatch(pattern, word) for word in _words(PurePosixPath(name).name))


def _words(name: str) -> list[str]:
    """trainX, X_train and Xtrain all hold the words "x" and "train"."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()
    return re.findall(r"[a-z0-9]+", re.sub(r"(?<![a-z])[xy](?=train|test|val)", r"\g<0> ", spaced))
