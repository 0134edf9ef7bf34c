"""What does accuracy hide? One digit is made rare, in training and in the test alike.

The 8×8 digits are too few for that, so 10,000 of MNIST's are split in halves.
"""

from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np
import pandas as pd

from mnist_express.analysis.scores import per_class
from mnist_express.data.built_in import mnist
from mnist_express.data.synthesis.training_set import chosen_rows
from mnist_express.fitting import build_classifier, build_pipeline
from mnist_express.recipe import Recipe
from mnist_express.run import Run

RARE, PLURAL = 8, "eights"
PERCENTS = (100, 50, 20, 10, 5, 2)  # of its samples that are kept
RECIPE = Recipe(scaler="uniform", pca=30, rare=(RARE,))


class Half(NamedTuple):
    pictures: np.ndarray
    features: np.ndarray
    y: np.ndarray

    def kept(self, percent: int) -> np.ndarray:
        return chosen_rows(replace(RECIPE, rare_percent=percent), self.y, self.y[:0])


@cache
def halves() -> tuple[Half, Half]:
    """The training half and the test half. The PCA is fitted once, on the whole training half."""
    X, y = mnist("t10k")
    embedding = build_pipeline(RECIPE)[:-1].fit(X[::2])
    train, test = (Half(X[i::2], embedding.transform(X[i::2]), y[i::2]) for i in (0, 1))
    return train, test


def training_counts(percent: int) -> np.ndarray:
    train, _ = halves()
    return np.bincount(train.y[train.kept(percent)])


@cache
def rare_run(percent: int, mended: bool) -> Run:
    """The test half's run. `mended` weights the votes so that every digit weighs the same."""
    train, test = halves()
    fitted, scored = train.kept(percent), test.kept(percent)
    classifier = build_classifier(replace(RECIPE, balance="weights" if mended else "none"))
    classifier.set_params(calibrate=False).fit(train.features[fitted], train.y[fitted])
    return Run(
        f"rare{percent}",
        "evaluate",
        list(range(10)),
        test.y[scored],
        classifier.predict(test.features[scored]),
        pictures=test.pictures,
        picture_rows=scored,
    )


@cache
def by_rarity(mended: bool) -> pd.DataFrame:
    """For each `percent`: the `accuracy`, and the rare digit's row of `per_class`."""
    runs = [rare_run(percent, mended) for percent in PERCENTS]
    table = pd.concat(per_class(run).iloc[[RARE]] for run in runs)
    accuracies = [1 - run.wrong.mean() for run in runs]
    return table.assign(percent=PERCENTS, accuracy=accuracies).set_index("percent", drop=False)


def imbalance_sentence(percent: int, mended: bool) -> str:
    row, unmended = by_rarity(mended).loc[percent], by_rarity(False).loc[percent]
    return (
        f"With {percent}% of the {PLURAL}{' and weighted votes' * mended}, accuracy is "
        f"{row.accuracy:.1%}, and {row.tp or 'none'} of the test's {row.support} "
        f"{'is' if row.tp <= 1 else 'are'} found: a recall of {row.recall:.0%}"
        + f", against {unmended.recall:.0%} without the weights" * mended
        + "."
    )
