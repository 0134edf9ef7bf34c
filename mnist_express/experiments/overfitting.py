"""Which score can be trusted? Accuracy on the digits trained on, beside that on held-out ones."""

from functools import cache

import numpy as np
import pandas as pd

from mnist_express.experiments.small_digits import RECIPE, dataset, nearest_neighbors
from mnist_express.validation import make_folds

KS = list(range(1, 31))
FOLDS = 5


@cache
def fold_scores() -> pd.DataFrame:
    """`training` and `validation` accuracy for each `k` and `fold` of the training part."""
    data, rows = dataset(), []
    for fold, (fitted, held_out) in enumerate(make_folds(data.y, "kfold", RECIPE.seed, FOLDS)):
        knn = nearest_neighbors(1, data.X[fitted], data.y[fitted])
        right = np.array(knn.predict_each_k(data.X, KS)) == data.y
        rows += [
            (k, fold, own[fitted].mean(), own[held_out].mean())
            for k, own in zip(KS, right, strict=True)
        ]
    return pd.DataFrame(rows, columns=["k", "fold", "training", "validation"])


def mean_scores() -> pd.DataFrame:
    """The means over the folds, for each `k`."""
    return fold_scores().groupby("k", as_index=False)[["training", "validation"]].mean()


@cache
def final_score() -> tuple[int, float]:
    """The k that validates best, and its accuracy on the test part, which no other k gets."""
    data, means = dataset(), mean_scores()
    k = int(means.k[means.validation.idxmax()])
    return k, nearest_neighbors(k, data.X, data.y).score(data.X_test, data.y_test)


def overfitting_sentence(k: int) -> str:
    row = mean_scores().set_index("k").loc[k]
    return (
        f"With k = {k}, the model scores {row.training:.1%} on the digits that it was trained on, "
        f"and {row.validation:.1%} on those held out."
    )
