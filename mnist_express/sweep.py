"""A grid over settings, chosen on validation data. Only the winner meets the test set."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import product
from math import prod
from time import perf_counter
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from mnist_express.about import Sweep
from mnist_express.analysis.report import records
from mnist_express.artifacts import Artifacts
from mnist_express.artifacts.naming import check_given_name
from mnist_express.data.datasets import load_dataset
from mnist_express.data.synthesis.training_set import Digits, synthetic_for, training_set
from mnist_express.errors import InputError
from mnist_express.estimators.knn import NeighborClassifier
from mnist_express.fitting import build_pipeline, check_fits
from mnist_express.progress import Progress, part_of, silent
from mnist_express.recipe import SETTINGS, Recipe, format_setting
from mnist_express.run import Run
from mnist_express.train import train
from mnist_express.validation import Fold, make_folds, run_jobs, workers

Grid = Mapping[str, Sequence[Any]]

MAX_POINTS = 500


def sweep(
    recipe: Recipe,
    grid: Grid,
    name: str,
    store: Artifacts | None = None,
    *,
    derived: bool = False,
    folds: int = 5,
    scheduler: str | None = None,
    progress: Progress = silent,
) -> Run:
    """Score a grid by K-fold, then train, test and store its winner.

    Parameters
    ----------
    recipe : Recipe
        Gives the settings that the grid does not.
    grid : mapping
        The values to try for each setting, such as `{"k": [1, 3, 5]}`.
    name : str
        The run's name.
    store : Artifacts, optional
        The folder of runs, in place of the default one.
    derived : bool, default=False
        Whether the name was made up rather than given by the user; see `publish`.
    folds : int, default=5
    scheduler : str, optional
        The address of a Dask scheduler to run on.
    progress : callable, optional
        Called with a description and the share of the work that is done.

    Returns
    -------
    Run
        The winner's, as stored. `about.sweep` has the score of every point.
    """
    if not derived:
        check_given_name(Artifacts(store), name, "sweep")
    table = score_grid(recipe, grid, folds, scheduler, part_of(progress, 0, 0.8))
    winner = grid_points(recipe, grid)[int(table.accuracy.round(12).argmax())]
    points = table.assign(winner=np.arange(len(table)) == table.accuracy.round(12).argmax())
    scored = Sweep(settings=list(grid), folds=folds, points=records(points))
    progress = part_of(progress, 0.8, 1)
    return train(winner, name, store, progress, derived=derived, kind="sweep", sweep=scored)


def score_grid(
    recipe: Recipe,
    grid: Grid,
    folds: int = 5,
    scheduler: str | None = None,
    progress: Progress = silent,
) -> pd.DataFrame:
    """K-fold accuracy, its spread, and prediction time for each combination of settings."""
    recipes = grid_points(recipe, grid)
    data = load_dataset(recipe.dataset, recipe.size, part_of(progress, 0, 0.02))
    splits = grid_folds(recipes, data.y, recipe.seed, folds)
    # Points that differ only in k and PCA size share their features and their PCA.
    sharing: dict[Recipe, list[Recipe]] = {}
    for point in recipes:
        sharing.setdefault(replace(point, k=1, pca=point.pca and 1), []).append(point)
    with workers(scheduler):
        by_synthetic_set = {(point.synthetic, point.seed): point for point in recipes}
        synthetic = {
            key: synthetic_for(p, part_of(progress, 0.02, 0.1))
            for key, p in by_synthetic_set.items()
        }
        jobs = [
            (points, data.X, data.y, synthetic[points[0].synthetic, points[0].seed], *split)
            for points in sharing.values()
            for split in splits
        ]
        results = run_jobs(_score_fold, jobs, "Fit", part_of(progress, 0.1, 1))
    rows = []
    for point in recipes:
        accuracy, seconds = np.array([result[point] for result in results if point in result]).T
        settings = {name: format_setting(getattr(point, name)) for name in grid}
        scores = {"accuracy": accuracy.mean(), "spread": accuracy.std()}
        rows.append(settings | scores | {"ms_per_sample": 1000 * seconds.sum() / len(data.y)})
    return pd.DataFrame(rows)


def grid_points(recipe: Recipe, grid: Grid) -> list[Recipe]:
    """A recipe for each combination of the grid's values."""
    if not grid:
        raise InputError("There is nothing to sweep. List several values, as in --k 1,3,5.")
    for name in grid:
        if name not in SETTINGS or name in ("dataset", "size"):
            raise InputError(f"{name} cannot be swept: every point must meet the same samples.")
    if not 1 <= (count := prod(map(len, grid.values()))) <= MAX_POINTS:
        raise InputError(f"A grid has 1 to {MAX_POINTS} points; this one has {count:,}.")
    points = (dict(zip(grid, values, strict=True)) for values in product(*grid.values()))
    return list(dict.fromkeys(replace(recipe, **point) for point in points))


def grid_folds(points: list[Recipe], y: np.ndarray, seed: int, folds: int) -> list[Fold]:
    """The K-fold splits, if every point fits on each."""
    splits = make_folds(y, "kfold", seed, folds)
    for point in points:
        check_fits(point, y[min((rows for rows, _ in splits), key=len)])
    return splits


def _score_fold(
    points: list[Recipe],
    X: np.ndarray,
    y: np.ndarray,
    synthetic: Digits,
    train_rows: np.ndarray,
    scored: np.ndarray,
) -> dict[Recipe, tuple[float, float]]:
    """Each point's accuracy and prediction time. Smaller PCAs are slices of the largest."""
    largest = max(points, key=lambda point: point.pca or 0)
    samples = training_set(largest, X[train_rows], y[train_rows], synthetic)
    shared = build_pipeline(replace(largest, metric=None))[:-1]
    train_features = shared.fit_transform(samples.X)
    start = perf_counter()
    queries, results = shared.transform(X[scored]), {}
    preparing = perf_counter() - start
    for size in dict.fromkeys(point.pca for point in points):
        group = [point for point in points if point.pca == size]
        pipeline, Z, Q = build_pipeline(group[0]), train_features[:, :size], queries[:, :size]
        if largest.metric:
            Z, Q = pipeline["metric"].fit_transform(Z, samples.y), pipeline["metric"].transform(Q)
        if isinstance(pipeline[-1], NeighborClassifier):  # one search answers every k
            knn = clone(pipeline[-1]).set_params(calibrate=False).fit(Z, samples.y, samples.groups)
            start = perf_counter()
            answers = knn.predict_each_k(Q, [point.k for point in group])
            seconds = [perf_counter() - start] * len(group)
        else:
            answers, seconds = [], []
            for point in group:
                classifier = build_pipeline(point)[-1].fit(Z, samples.y, samples.groups)
                start = perf_counter()
                answers.append(classifier.predict(Q))
                seconds.append(perf_counter() - start)
        for point, predicted, took in zip(group, answers, seconds, strict=True):
            results[point] = float(np.mean(predicted == y[scored])), preparing + took
    return results
