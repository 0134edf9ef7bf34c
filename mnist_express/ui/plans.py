"""The work that pages hand to a subprocess, which imports this module but not Streamlit."""

import shlex
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from mnist_express.artifacts import Artifacts
from mnist_express.artifacts.naming import check_given_name
from mnist_express.data.datasets import load_dataset
from mnist_express.errors import InputError, as_input_error
from mnist_express.fitting import check_fits
from mnist_express.progress import Progress
from mnist_express.publish import publish
from mnist_express.recipe import BUILT_IN_DATA, Recipe, as_options, run_name
from mnist_express.run import Run
from mnist_express.sweep import Grid, grid_folds, grid_points, sweep
from mnist_express.train import train
from mnist_express.validation import validate, validation_folds


class Outcome(NamedTuple):
    run: str
    before: str | None  # the run to compare it with
    notice: str


@dataclass(frozen=True)
class Plan:
    """One of the commands `train`, `validate` and `sweep`, as the Train page has it."""

    verb: str
    preset: str
    recipe: Recipe
    settings: dict[str, str]  # those that differ from the preset's, as they are typed
    options: dict[str, Any] = field(default_factory=dict)  # of `validate` or `sweep`
    grid: Grid = field(default_factory=dict)
    given_name: str = ""

    @property
    def name(self) -> str:
        ending = {"validate": f"-{self.options.get('scheme')}", "sweep": "-sweep"}
        return self.given_name or run_name(self.preset, self.recipe) + ending.get(self.verb, "")

    @property
    def command(self) -> str:
        named = {"name": self.given_name} if self.given_name else {}
        options = {"preset": self.preset} | self.settings | self.options | named
        return shlex.join(["mnist-express", self.verb, *as_options(options)])

    def check(self, store: Artifacts) -> None:
        """Refuse what cannot work, as far as that shows without reading the user's own data."""
        recipe = self.recipe
        if self.given_name:
            check_given_name(store, self.given_name, self.verb, recipe)
        points = grid_points(recipe, self.grid) if self.verb == "sweep" else []
        if recipe.dataset not in BUILT_IN_DATA:
            with as_input_error("The data's path cannot be used"):
                exists = Path(recipe.dataset).exists()
            if not exists:
                raise InputError(f"There is no file or folder {recipe.dataset}.")
        elif self.verb == "sweep":
            grid_folds(points, _labels(recipe.dataset, recipe.size), recipe.seed, **self.options)
        elif self.verb == "validate":
            validation_folds(recipe, _labels(recipe.dataset, recipe.size), **self.options)
        elif self.settings:
            check_fits(recipe, _labels(recipe.dataset, recipe.size))

    def carry_out(self, store: Artifacts, progress: Progress) -> Outcome:
        recipe, name, derived = self.recipe, self.name, not self.given_name
        if self.verb == "train":
            run = train(recipe, name, store, progress, derived=derived)
        elif self.verb == "validate":
            run = validate(recipe, name, progress=progress, **self.options)
            run = publish(run, store, derived=derived)
        else:
            run = sweep(
                recipe, self.grid, name, store, derived=derived, progress=progress, **self.options
            )
        return Outcome(run.name, self._previous(run, store), run.notice)

    def _previous(self, run: Run, store: Artifacts) -> str | None:
        """The latest other run on the same samples, or else the preset that was changed."""
        for name, report in store.reports()[0].items():
            same = (report["data_hash"], report["samples"]) == (run.data_hash, len(run))
            if same and name != run.name:
                return name
        return self.preset if self.preset != run.name and run.kind != "validate" else None


@lru_cache(maxsize=4)
def _labels(dataset: str, size: int | None) -> np.ndarray:
    return load_dataset(dataset, size).y
