"""From a recipe to a fitted scikit-learn Pipeline."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler

from mnist_express.data.synthesis.synthetic import synthetic_others
from mnist_express.data.synthesis.training_set import chosen_rows
from mnist_express.errors import InputError
from mnist_express.estimators.classifier import Classifier
from mnist_express.estimators.components import PCA
from mnist_express.estimators.families import FamilyClassifier
from mnist_express.estimators.features import GradientFeatures, PixelFeatures, UniformScaler
from mnist_express.estimators.gallery import Gallery
from mnist_express.estimators.knn import NeighborClassifier
from mnist_express.estimators.metric_learning import LocalMetric
from mnist_express.estimators.network import NetworkClassifier
from mnist_express.estimators.threads import in_chunks
from mnist_express.preprocessing import to_bytes, to_canonical_X
from mnist_express.progress import Progress, part_of, silent
from mnist_express.reading.references import References
from mnist_express.recipe import FEATURE_COUNTS, Recipe

NON_DIGIT_COPIES = 60  # of each letter and shape; more rejects better, and reads slower
PCA_CHUNK = 2000
MAX_K = 1000
MAX_TRAINING_SAMPLES = 1_000_000

_FEATURES = {"pixels": PixelFeatures, "gradients": GradientFeatures}
# The features are a fresh array, so scaling them in place is safe, and halves the memory.
_SCALERS: dict[str, Callable[[], object]] = {
    "uniform": partial(UniformScaler, copy=False),
    "minmax": partial(MinMaxScaler, copy=False),
    "standard": partial(StandardScaler, copy=False),
}
_STEP_TITLES = {
    "features": "Computing features",
    "scaler": "Scaling",
    "pca": "Finding principal components",
    "metric": "Learning the metric",
}


def build_pipeline(recipe: Recipe) -> Pipeline:
    """The recipe's features, scaler, PCA, metric and classifier, as an unfitted Pipeline.

    A Pipeline cannot add or drop samples, so it leaves out the settings that make the training
    set: `dataset`, `size`, `synthetic`, `augment`, `copies`, `rare`, and a `balance` by resampling.
    `train` and `validate` apply those too.

    Parameters
    ----------
    recipe : Recipe

    Returns
    -------
    Pipeline
        Takes canonical digits `(n, 784)`, from 0 to 255, and labels of any type.
    """
    steps: list[tuple[str, object]] = [("features", _FEATURES[recipe.features]())]
    if recipe.scaler != "none":
        steps.append(("scaler", _SCALERS[recipe.scaler]()))
    if recipe.pca:
        steps.append(("pca", PCA(recipe.pca, svd_solver="covariance_eigh")))
    if recipe.metric:
        steps.append(("metric", LocalMetric(recipe.metric, random_state=recipe.seed)))
    return Pipeline([*steps, (recipe.classifier, build_classifier(recipe))])


def build_classifier(recipe: Recipe) -> Classifier:
    balanced = recipe.balance == "weights"
    flat: Classifier
    if recipe.classifier == "mlp":
        flat = NetworkClassifier(epochs=recipe.epochs, balanced=balanced, random_state=recipe.seed)
    else:
        flat = NeighborClassifier(
            recipe.k,
            weights=recipe.weights,
            distance=recipe.distance,
            search=recipe.search,
            second_look=recipe.second_look == "on",
            balanced=balanced,
            random_state=recipe.seed,
        )
    if recipe.families:
        return FamilyClassifier(flat, recipe.families, random_state=recipe.seed)
    return flat


def check_fits(recipe: Recipe, y: np.ndarray) -> None:
    """Refuse a recipe that cannot be fitted on samples with these labels, before any work."""
    synthetic = np.arange(recipe.synthetic) % 10
    rows = chosen_rows(recipe, y, synthetic)
    real, classes = int(np.sum(rows < len(y))), len(np.unique(np.r_[y, synthetic][rows]))
    samples = len(rows) + real * recipe.copies * bool(recipe.augment)
    knn = recipe.classifier == "knn"
    needs_validation = not knn or recipe.families
    refusals = [
        (knn and recipe.k > samples, f"k is {recipe.k:,}, but training has {samples:,} samples."),
        (knn and recipe.k > MAX_K, f"k is {recipe.k:,}, over the limit of {MAX_K:,}."),
        (
            (recipe.pca or 0) > min(samples, FEATURE_COUNTS[recipe.features]),
            f"PCA cannot keep {recipe.pca} components: training has {samples:,} samples.",
        ),
        (
            samples > MAX_TRAINING_SAMPLES,
            f"{samples:,} samples and copies are over the limit of {MAX_TRAINING_SAMPLES:,}.",
        ),
        (
            (recipe.families or 0) > classes,
            f"{recipe.families} families cannot be made of {classes} digits.",
        ),
        (
            needs_validation and len(np.unique(rows[rows < len(y)])) < 50,
            "A network, or families of digits, need at least 50 real samples to validate on.",
        ),
    ]
    for applies, refusal in refusals:
        if applies:
            raise InputError(refusal)


def fit_pipeline(
    recipe: Recipe,
    X: np.ndarray | Gallery,
    y: np.ndarray,
    groups: np.ndarray,
    progress: Progress = silent,
) -> Pipeline:
    """Fit step by step, which lets each step's input be freed, and progress be shown."""
    pipeline = build_pipeline(recipe)
    Z: Any = X
    for done, (name, step) in enumerate(pipeline.steps[:-1]):
        progress(_STEP_TITLES[name], 0.5 * done / len(pipeline))
        if name == "pca":  # one large product would leave BLAS holding 60 MB of buffers
            Z = in_chunks(step.fit(Z).transform, Z, PCA_CHUNK)
        else:
            Z = step.fit_transform(Z, y)
    classifier = pipeline[-1]
    if isinstance(classifier, NetworkClassifier):
        classifier.fit(Z, y, groups, part_of(progress, 0.5, 1))
    else:
        progress("Fitting and calibrating the classifier", 0.6)
        classifier.fit(Z, y, groups)
    return pipeline


def build_references(
    pipeline: Pipeline, X: ArrayLike | Gallery, y: ArrayLike | None = None, *, seed: int = 0
) -> References:
    """What a `Model` needs to show neighbours, and to tell digits from letters and shapes.

    Parameters
    ----------
    pipeline : Pipeline
        From `build_pipeline`, and fitted.
    X : array-like of shape (n, 784), or Gallery
        The pictures that it was fitted on, in the same order.
    y : array-like of shape (n,)
        Their digits. A Gallery has its own.
    seed : int, default=0
        For drawing the letters and shapes.

    Returns
    -------
    References
    """
    if not isinstance(X, Gallery):
        X = to_bytes(to_canonical_X(X))
        if y is None or np.shape(y) != (len(X),):
            raise InputError(f"y must hold the digit of each of the {len(X):,} pictures.")
        X = Gallery.compress(X, np.asarray(y).astype(int), np.zeros(len(X)))
    non_digits = pipeline[:-1].transform(synthetic_others(NON_DIGIT_COPIES, seed))
    return References(X, non_digits.astype(np.float32))
