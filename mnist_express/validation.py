"""Cross-validation. Everything that is fitted sees only a fold's training part."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import combinations
from math import comb
from time import perf_counter
from typing import Any

import numpy as np
from joblib import Parallel, delayed, effective_n_jobs, parallel_config
from sklearn.base import clone
from sklearn.model_selection import StratifiedKFold

from mnist_express.about import About, Validation
from mnist_express.data.datasets import Dataset, evenly_mixed, load_dataset
from mnist_express.data.synthesis.training_set import Digits, synthetic_for, training_set
from mnist_express.errors import InputError, as_input_error
from mnist_express.fitting import build_pipeline, check_fits, fit_pipeline
from mnist_express.progress import Progress, part_of, silent
from mnist_express.reading.model import all_ten
from mnist_express.recipe import SCHEMES, Recipe
from mnist_express.run import Run, digit_run

Fold = tuple[np.ndarray, np.ndarray]  # rows to train on, and rows to score

VALIDATION_SHARE = 0.2
MAX_REFITS = 500  # of leave-one-out, for classifiers that cannot share one search
METRIC_BLOCKS = 5


def validate(
    recipe: Recipe,
    name: str,
    scheme: str = "kfold",
    *,
    folds: int = 5,
    leave_out: int = 100,
    repeats: int = 20,
    scheduler: str | None = None,
    progress: Progress = silent,
) -> Run:
    """Cross-validate a recipe on its data's training part.

    Parameters
    ----------
    recipe : Recipe
    name : str
        The run's name.
    scheme : {"holdout", "kfold", "leave-k-out", "loo"}, default="kfold"
    folds : int, default=5
        Of "kfold".
    leave_out, repeats : int, default=100 and 20
        Of "leave-k-out": the samples left out, and the most ways to choose them.
    scheduler : str, optional
        The address of a Dask scheduler to run on.
    progress : callable, optional
        Called with a description and the share of the work that is done.

    Returns
    -------
    Run
        The out-of-fold predictions, pooled. Not yet stored; see `publish`.
    """
    data = load_dataset(recipe.dataset, recipe.size, part_of(progress, 0, 0.05))
    splits = validation_folds(recipe, data.y, scheme, folds, leave_out, repeats)
    with workers(scheduler):
        synthetic = synthetic_for(recipe, part_of(progress, 0.05, 0.25))
        progress = part_of(progress, 0.25, 1)
        if not splits:
            rows, notes = np.arange(len(data.y)), [_shared_note(recipe)]
            probabilities, seconds = _leave_one_out(recipe, data, synthetic, progress)
            scores = (probabilities.argmax(axis=1) == data.y).tolist()
        else:
            tests = data.X_test if scheme == "holdout" else data.X_test[:0]
            jobs = [(recipe, data.X, data.y, synthetic, *split, tests) for split in splits]
            results = run_jobs(_predict_fold, jobs, "Fold", progress)
            rows, notes = np.concatenate([scored for _, scored in splits]), []
            probabilities = np.vstack([result[0] for result in results])
            seconds = sum(result[1] for result in results)
            scores = [
                np.mean(result[0].argmax(axis=1) == data.y[scored])
                for result, (_, scored) in zip(results, splits, strict=True)
            ]
            if scheme == "leave-k-out" and len(splits) < comb(len(data.y), leave_out):
                notes.append(f"{len(splits)} of the ways to leave out {leave_out} were sampled.")
            if (distinct := len(np.unique(rows))) < len(rows):
                notes.append(f"The interval counts each of the {distinct:,} samples once.")
    validation = Validation(
        scheme=scheme,
        folds=len(scores),
        mean=float(np.mean(scores)),
        spread=float(np.std(scores)) if len(scores) > 1 else None,
        fold_accuracies=None if scheme == "loo" else list(map(float, scores)),
    )
    if scheme == "holdout":
        validation["test_accuracy"] = float(np.mean(results[0][2] == data.y_test))
    about = About(
        data=f"{data.title}, {scheme} on the training part",
        notes=(*data.notes, *notes),
        problems=tuple(data.problems),
        predict_seconds=seconds,
        recipe=recipe,
        validation=validation,
    )
    run = digit_run(name, "validate", data.X[rows], data.y[rows], probabilities, about)
    return replace(run, ids=rows if data.ids is None else data.ids[rows])


def validation_folds(
    recipe: Recipe,
    y: np.ndarray,
    scheme: str,
    folds: int = 5,
    leave_out: int = 100,
    repeats: int = 20,
) -> list[Fold]:
    """A scheme's splits, if the recipe fits on each. Leave-one-out by one search needs none."""
    one_search = scheme == "loo" and recipe.classifier == "knn" and not recipe.families
    splits = [] if one_search else make_folds(y, scheme, recipe.seed, folds, leave_out, repeats)
    check_fits(recipe, y[min((rows for rows, _ in splits), key=len)] if splits else y[1:])
    return splits


def make_folds(
    y: np.ndarray, scheme: str, seed: int, folds: int = 5, leave_out: int = 100, repeats: int = 20
) -> list[Fold]:
    """The splits of a scheme. K-fold's are `StratifiedKFold(folds, shuffle=True, seed)`'s."""
    scored: Sequence[Any]
    if scheme not in SCHEMES:
        raise InputError(f"scheme must be one of {', '.join(SCHEMES)}; got {scheme!r}.")
    if scheme == "kfold":
        if folds < 2:
            raise InputError(f"K-fold needs at least 2 folds; got {folds}.")
        if folds > (most := np.bincount(y).max()):
            raise InputError(
                f"Cannot make {folds} folds: the commonest digit has {most:,} samples."
            )
        return list(StratifiedKFold(folds, shuffle=True, random_state=seed).split(y, y))
    if scheme == "holdout":
        scored = [evenly_mixed(y, seed)[-max(round(VALIDATION_SHARE * len(y)), 1) :]]
    elif scheme == "loo":
        if len(y) > MAX_REFITS:
            raise InputError(
                f"Leave-one-out would refit this classifier {len(y):,} times. Use k-fold, or a "
                f"size of at most {MAX_REFITS}."
            )
        scored = [[row] for row in range(len(y))]
    elif not 1 <= leave_out < len(y) or not 1 <= repeats <= MAX_REFITS:
        raise InputError(
            f"Leave out 1 to {len(y) - 1:,} samples, 1 to {MAX_REFITS} times; got {leave_out:,} "
            f"and {repeats:,}."
        )
    elif comb(len(y), leave_out) <= repeats:
        scored = list(combinations(range(len(y)), leave_out))
    else:
        rng = np.random.default_rng(seed)
        scored = [rng.choice(len(y), leave_out, replace=False) for _ in range(repeats)]
    return [(np.setdiff1d(np.arange(len(y)), rows), np.sort(rows)) for rows in scored]


@contextmanager
def workers(scheduler: str | None) -> Iterator[None]:
    """Have joblib use a Dask cluster, or else this process, whose libraries use every core."""
    if scheduler is None:
        yield
        return
    try:
        from distributed import Client
    except ImportError:
        raise InputError('--scheduler needs the dask extra: pip install ".[dask]"') from None
    with as_input_error(f"No Dask scheduler answers at {scheduler}"):
        client = Client(scheduler, timeout=5)
    with client:
        with as_input_error(f"The Dask cluster at {scheduler} has no worker"):
            client.wait_for_workers(1, timeout=30)
        with parallel_config("dask", n_jobs=-1):
            yield


def run_jobs[Result](
    work: Callable[..., Result], jobs: list[tuple], noun: str, progress: Progress
) -> list[Result]:
    """Run jobs through joblib, as many at a time as it has workers, reporting between rounds."""
    results: list[Result] = []
    at_once = max(effective_n_jobs(None), 1)
    with Parallel() as parallel:
        for start in range(0, len(jobs), at_once):
            progress(f"{noun} {start + 1} of {len(jobs)}", start / len(jobs))
            results += parallel(delayed(work)(*job) for job in jobs[start : start + at_once])
    return results


def _predict_fold(
    recipe: Recipe,
    X: np.ndarray,
    y: np.ndarray,
    synthetic: Digits,
    train: np.ndarray,
    scored: np.ndarray,
    X_test: np.ndarray,
) -> tuple[np.ndarray, float, np.ndarray]:
    pipeline = fit_pipeline(recipe, *training_set(recipe, X[train], y[train], synthetic)[:3])
    start = perf_counter()
    probabilities = all_ten(pipeline.predict_proba(X[scored]), pipeline.classes_)
    return probabilities, perf_counter() - start, pipeline.predict(X_test) if len(X_test) else y[:0]


def _leave_one_out(
    recipe: Recipe, data: Dataset, synthetic: Digits, progress: Progress
) -> tuple[np.ndarray, float]:
    """One search, in which neither a sample nor its copies may vote for it."""
    samples = training_set(recipe, data.X, data.y, synthetic)
    progress("Computing features", 0)
    unsupervised, pipeline = (
        build_pipeline(replace(recipe, metric=None))[:-1],
        build_pipeline(recipe),
    )
    Z = unsupervised.fit_transform(samples.X)
    probabilities, seconds = np.empty((len(data.y), 10)), 0.0
    # A learned metric sees labels, so each block of samples gets one that has not seen theirs.
    blocks = np.array_split(np.arange(len(data.y)), METRIC_BLOCKS if recipe.metric else 1)
    for block in filter(len, blocks):
        project: Callable[[np.ndarray], np.ndarray] = np.asarray
        if recipe.metric:
            outside = ~np.isin(samples.groups, block)
            project = clone(pipeline["metric"]).fit(Z[outside], samples.y[outside]).transform
        knn = clone(pipeline[-1]).fit(project(Z), samples.y, samples.groups)
        for rows in np.array_split(block, -(-len(block) // 6000)):
            progress("Searching", rows[0] / len(data.y))
            start = perf_counter()
            assessment = knn.assess(project(unsupervised.transform(data.X[rows])), own_groups=rows)
            probabilities[rows] = all_ten(assessment.probabilities, knn.classes_)
            seconds += perf_counter() - start
    return probabilities, seconds


def _shared_note(recipe: Recipe) -> str:
    uses = {"scaler": recipe.scaler != "none", "PCA": bool(recipe.pca)}
    uses |= {"resampling": bool(recipe.rare) or recipe.balance != "none", "calibration": True}
    return (
        f"Leave-one-out shares one {', one '.join(part for part, used in uses.items() if used)}, "
        "fitted on all samples. No sample, nor a copy of it, voted for itself."
    )
