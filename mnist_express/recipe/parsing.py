"""From settings as people type them to a recipe, or to a grid of recipes."""

import os
import re
from dataclasses import replace
from typing import Any

from mnist_express.errors import InputError
from mnist_express.recipe.schema import BUILT_IN_DATA, SETTINGS, Recipe


def parse_settings(recipe: Recipe, **texts: str) -> Recipe:
    """A copy of `recipe` with settings parsed from text, such as `k="3"` and `pca="off"`."""
    return replace(recipe, **{name: parse(name, text) for name, text in texts.items()})


def parse(name: str, text: str) -> Any:
    """A setting's value from its text. `Recipe` refuses what does not fit."""
    word, setting = text.strip().lower(), SETTINGS[name]
    if name == "dataset":
        # Path.expanduser raises for an unknown user, where os.path leaves the text as it is.
        return word if word in BUILT_IN_DATA else os.path.realpath(os.path.expanduser(text))  # noqa: PTH111
    if isinstance(setting.default, tuple):
        items = [] if word in ("off", "none") else listed(word)
        return tuple(int(item) if item.isdecimal() else item for item in items)
    if setting.metadata["off"] and word in ("off", "none", "all"):
        return None
    return int(word) if re.fullmatch(r"-?\d{1,18}", word) else word


def listed(text: str) -> list[str]:
    """Split a typed list into its items: `1,3,5`, `1 3 5` or `1; 3; 5`."""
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
    recipe = parse_settings(
        recipe, **{name: text for name, text in texts.items() if name not in lists}
    )
    for name, values in lists.items():
        for value in values:
            replace(recipe, **{name: value})  # raises if the value is not allowed
    usual: dict[str, list[Any]] = {"k": [1, 3, 5, 7, 9]} if recipe.classifier == "knn" else {}
    if recipe.pca:
        usual["pca"] = sorted({max(recipe.pca // share, 1) for share in (4, 2, 1)})
    return recipe, lists or {name: values for name, values in usual.items() if name not in texts}
