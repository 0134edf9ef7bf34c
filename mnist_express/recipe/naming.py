"""From a recipe to text: a run's name, and the options that train it."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from mnist_express.recipe.presets import preset
from mnist_express.recipe.schema import Recipe


def format_setting(value: Any) -> str:
    """A setting's value as it is typed on the command line; the inverse of `parse`."""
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
            words.append(name.replace("_", "") + gap + format_setting(value).replace(",", "+"))
    return "-".join(words)


def slug(text: str) -> str:
    """Text as part of a run's name."""
    return re.sub(r"[^\w+]+", "-", text).strip("-+")[:50] or "data"


def changed_settings(preset_name: str, recipe: Recipe) -> dict[str, str]:
    """The settings in which a recipe differs from a preset, as they are typed."""
    changes = recipe.changes_from(preset(preset_name))
    return {name: format_setting(value) for name, value in changes.items()}


def as_options(values: Mapping[str, object]) -> list[str]:
    """The words of a command line: `{"leave_out": 3}` is `--leave-out 3`."""
    return [
        word
        for name, value in values.items()
        for word in (f"--{name.replace('_', '-')}", str(value))
    ]
