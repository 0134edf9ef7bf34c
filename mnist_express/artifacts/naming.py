"""The rule for names, by which no run is replaced by accident.

Repeating the same work on the same data replaces its run. Other work whose derived name is taken
gets a suffix. A name that the user gives replaces a run of its own kind. A preset's name holds
only that preset.
"""

import re
from contextlib import suppress
from dataclasses import replace
from itertools import count
from typing import Any

import numpy as np

from mnist_express.artifacts.data_hash import samples_hash
from mnist_express.artifacts.layout import check_name
from mnist_express.artifacts.report_file import NewerFormatError
from mnist_express.artifacts.store import Artifacts
from mnist_express.errors import InputError
from mnist_express.recipe import PRESETS, Recipe
from mnist_express.run import KINDS, Run

LONGEST_DERIVED = 150  # bytes, which leaves room for a suffix


def check_given_name(store: Artifacts, name: str, kind: str, recipe: Recipe | None = None) -> None:
    """Refuse a name that belongs to a preset, to another kind of run, or to a newer format."""
    # Whatever its case: on macOS and Windows, Express and express are one file.
    if check_name(name).casefold() in PRESETS and not is_preset(name, kind, recipe):
        raise InputError(
            f"The name {name} belongs to the preset {name.casefold()}, and holds nothing else. "
            "Choose another."
        )
    try:
        held = store.report(name)["kind"]
    except NewerFormatError:
        raise
    except InputError:
        return  # missing or damaged
    if held != kind:
        raise InputError(
            f"The name {name} belongs to {KINDS[held]}, which {KINDS[kind]} may not replace. "
            "Choose another."
        )


def derived_name(store: Artifacts, run: Run) -> str:
    """The name under which this work is stored already, or else a free one like `run.name`."""
    if is_preset(run.name, run.kind, run.about.recipe):
        return run.name
    stem = shortened(run.name)
    for name in store.names():
        if re.fullmatch(rf"{re.escape(stem)}(-\d+)?", name) and holds_same_work(store, name, run):
            return name
    return free_name(stem, store.names())


def free_name(stem: str, taken: list[str]) -> str:
    """`stem`, or the first of `stem-2`, `stem-3`… that is neither taken nor a preset's."""
    used = {name.casefold() for name in [*taken, *PRESETS]}
    names = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
    return next(name for name in names if name.casefold() not in used)


def shortened(name: str) -> str:
    return name.encode()[:LONGEST_DERIVED].decode(errors="ignore").rstrip(". ")


def is_preset(name: str, kind: str, recipe: Recipe | None) -> bool:
    return kind == "train" and name in PRESETS and recipe == PRESETS[name]


def holds_same_work(store: Artifacts, name: str, run: Run) -> bool:
    with suppress(InputError):  # what cannot be read is not known to be the same
        report = store.report(name)
        if report["kind"] == run.kind and report["data_hash"] in (run.data_hash, None):
            return same_work(store.load(name), run)
    return False


def same_work(old: Run, new: Run) -> bool:
    """Whether `new` repeats `old`, so that nothing is lost if it takes its place."""
    if old.kind != new.kind or len(old) != len(new):
        return False
    if new.about.recipe:
        return old.data_hash == new.data_hash and _settings(old) == _settings(new)
    # Without a recipe, what made the predictions is known only by them. A model's own
    # probabilities may differ in their last bits from one time to the next.
    return (
        samples_hash(old) == samples_hash(new)
        and old.about.model == new.about.model
        and _other_columns(old) == _other_columns(new)
        and np.array_equal(old.y_pred, new.y_pred)
        and all(_alike(getattr(old, key), getattr(new, key)) for key in ("probabilities", "scores"))
    )


def _settings(run: Run) -> tuple[Any, ...]:
    """All that was asked for, except where the data lay."""
    recipe, validation = run.about.recipe, dict(run.about.validation or {})
    sweep = run.about.sweep
    return (
        recipe and replace(recipe, dataset=""),
        [validation.get(key) for key in ("scheme", "folds")],
        sweep and {frozenset((key, p[key]) for key in sweep["settings"]) for p in sweep["points"]},
        sweep and sweep["folds"],
    )


def _other_columns(run: Run) -> set[str]:
    return set(() if run.metadata is None else run.metadata)


def _alike(old: np.ndarray | None, new: np.ndarray | None) -> bool:
    if old is None or new is None:
        return old is new
    return np.array_equal(old, new) or np.allclose(old, new, rtol=1e-4, atol=1e-7)  # quick first
