"""Builds a training set: real and synthetic samples, resampled by class, and augmented copies."""

from typing import NamedTuple

import numpy as np

from mnist_express.data.synthesis.distortions import augmented
from mnist_express.data.synthesis.synthetic import synthetic_digits
from mnist_express.estimators.calibration import SYNTHETIC
from mnist_express.estimators.gallery import ORIGINS
from mnist_express.progress import Progress, part_of, silent
from mnist_express.recipe import Recipe

Digits = tuple[np.ndarray, np.ndarray]


class TrainingSet(NamedTuple):
    X: np.ndarray
    y: np.ndarray
    groups: np.ndarray  # the row of the real sample that each came from, or SYNTHETIC
    origins: np.ndarray  # indices into ORIGINS: real, synthetic or augmented


def synthetic_for(recipe: Recipe, progress: Progress = silent) -> Digits:
    return synthetic_digits(recipe.synthetic, recipe.seed, progress)


def chosen_rows(recipe: Recipe, y: np.ndarray, synthetic_y: np.ndarray) -> np.ndarray:
    """Indices into the real labels followed by the synthetic ones.

    The digits in `recipe.rare` are subsampled, and then all are resampled by `recipe.balance`.
    """
    rng, labels = np.random.default_rng(recipe.seed), np.r_[y, synthetic_y]
    by_digit = {digit: rng.permutation(np.flatnonzero(labels == digit)) for digit in np.unique(y)}
    for digit in by_digit.keys() & set(recipe.rare):
        by_digit[digit] = by_digit[digit][: -(-len(by_digit[digit]) * recipe.rare_percent // 100)]
    if recipe.balance in ("oversample", "undersample"):
        count = (max if recipe.balance == "oversample" else min)(map(len, by_digit.values()))
        by_digit = {digit: np.resize(rows, count) for digit, rows in by_digit.items()}
    unseen = np.flatnonzero(~np.isin(labels, y))  # digits that only synthetic samples show
    return np.sort(np.concatenate([*by_digit.values(), unseen]))


def training_set(
    recipe: Recipe,
    X: np.ndarray,
    y: np.ndarray,
    synthetic: Digits | None = None,
    progress: Progress = silent,
) -> TrainingSet:
    """Build from real samples. Pass `synthetic` digits to reuse them, as across folds."""
    extra_X, extra_y = synthetic or synthetic_for(recipe, part_of(progress, 0, 0.8))
    rows = chosen_rows(recipe, y, extra_y)
    real, extra = rows[rows < len(y)], rows[rows >= len(y)] - len(y)
    copies = recipe.copies if recipe.augment else 0
    counts = [len(real), len(extra), copies * len(real)]
    pictures = np.empty((sum(counts), X.shape[1]), np.uint8)
    parts = np.split(pictures, np.cumsum([len(real), len(extra), *[len(real)] * copies]))
    np.take(X, real, axis=0, out=parts[0], mode="clip")
    np.take(extra_X, extra, axis=0, out=parts[1], mode="clip")
    rng = np.random.default_rng(recipe.seed)
    for copy in range(copies):
        progress("Distorting copies", 0.8 + 0.2 * copy / copies)
        parts[2 + copy][:] = augmented(parts[0], recipe.augment, rng)
    return TrainingSet(
        pictures,
        np.r_[y[real], extra_y[extra], np.tile(y[real], copies)],
        np.r_[real, np.full(len(extra), SYNTHETIC), np.tile(real, copies)],
        np.repeat(np.arange(len(ORIGINS)), counts),
    )
