"""What does the model see? Its feature space, flattened to two dimensions."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import pandas as pd
from sklearn.decomposition import PCA
from sklearn.neighbors import NearestNeighbors

from mnist_express.analysis.confusions import samples
from mnist_express.analysis.neighbors import feature_source, sample_features
from mnist_express.analysis.protocols import FeatureExtractor, HasPipeline
from mnist_express.run import Run

MAP_SAMPLES = 1500  # more shows finer structure, and slows t-SNE and the browser


def feature_map(
    run: Run, model: FeatureExtractor | None = None, method: str = "pca"
) -> pd.DataFrame:
    """A random sample of the run, placed at `x` and `y` by "pca" or "tsne".

    Parameters
    ----------
    run : Run
        The predictions to analyse.
    model : FeatureExtractor, optional
        The model whose feature space is mapped. By default, the run's own embeddings, pixels or
        scores are.
    method : {"pca", "tsne"}, default="pca"
        The projection to two dimensions.
    """
    rows = run.sample(MAP_SAMPLES)
    features = _features(run, rows, model)
    if method not in ("pca", "tsne"):
        raise ValueError(f'method must be "pca" or "tsne", got {method!r}.')
    if min(features.shape) < 2 or not np.ptp(features, axis=0).any():
        places = np.column_stack([features[:, 0], np.zeros(len(rows))])
    elif method == "pca":
        places = PCA(2, random_state=0).fit_transform(features)
    else:
        from sklearn.manifold import TSNE  # slow to import

        perplexity = min(30, (len(rows) - 1) / 3)
        places = TSNE(perplexity=perplexity, max_iter=500, random_state=0).fit_transform(features)
    return samples(run, rows).assign(wrong=run.wrong[rows], x=places[:, 0], y=places[:, 1])


def map_verdict(run: Run, model: FeatureExtractor | None = None) -> str:
    """Which two labels are most often nearest neighbours, before the map flattens the features.

    Parameters
    ----------
    run, model
        As in `feature_map`.
    """
    rows = run.sample(MAP_SAMPLES)
    true, alike = run.y_true[rows], "to the model" if model else f"by their {feature_source(run)}"
    if len(set(true)) < 2:
        return f"Samples that lie close together are alike {alike}."
    search = NearestNeighbors(n_neighbors=1).fit(_features(run, rows, model))
    nearest = true[search.kneighbors(return_distance=False)[:, 0]]
    mixed = Counter((min(a, b), max(a, b)) for a, b in zip(true, nearest, strict=True) if a != b)
    if not mixed:
        return f"The labels lie apart {alike}: each sample's nearest neighbour has its label."
    (pair, count), *runner_up = mixed.most_common(2)
    first, second = run.named(np.array(pair))
    among = "among " * any(other == count for _, other in runner_up)
    return (
        f"{first} and {second} are {among}the most alike {alike}: {count:,} of "
        f"{np.isin(true, pair).sum():,} have the other as their nearest neighbour."
    )


def points_in(points: pd.DataFrame, x: Sequence[float], y: Sequence[float]) -> pd.DataFrame:
    """The points of a `feature_map` between two values of each axis, the errors first."""
    within = points[points.x.between(*sorted(x)) & points.y.between(*sorted(y))]
    return within.sort_values("wrong", ascending=False, kind="stable")


def points_around(points: pd.DataFrame, sample: int, most: int) -> pd.DataFrame:
    """A sample's point on a `feature_map`, and those nearest to it."""
    places = points.set_index("sample")[["x", "y"]]
    distances = np.linalg.norm(places - places.loc[sample], axis=1)
    return points.iloc[np.lexsort([places.index != sample, distances])[:most]]


def place_on_map(
    points: pd.DataFrame, run: Run, model: FeatureExtractor, pictures: np.ndarray
) -> pd.DataFrame:
    """Where new canonical digits belong on a `feature_map`: the median of their 3 nearest points.

    Parameters
    ----------
    points : DataFrame
        The result of `feature_map`.
    run : Run
        The predictions to analyse.
    model : FeatureExtractor
        The model whose feature space is mapped.
    pictures : ndarray of shape (n_pictures, 784)
        Canonical digits.
    """
    known, new = (
        model.features(run.pictures_of(points["sample"].values)),
        model.features(pictures),
    )
    distances = np.linalg.norm(known - new[:, None], axis=2)
    nearest = distances.argsort(axis=1)[:, :3]
    return pd.DataFrame(np.median(points[["x", "y"]].values[nearest], axis=1), columns=["x", "y"])


def explained_variance(model: HasPipeline) -> pd.DataFrame:
    """The share of variance in each of the model's principal components; empty without PCA.

    Parameters
    ----------
    model : HasPipeline
        A model whose Pipeline may have a step "pca".
    """
    pca = model.pipeline.named_steps.get("pca")
    share = np.array([] if pca is None else pca.explained_variance_ratio_)
    return pd.DataFrame(
        {"component": np.arange(1, len(share) + 1), "share": share, "cumulative": share.cumsum()}
    )


def _features(run: Run, rows: np.ndarray, model: FeatureExtractor | None) -> np.ndarray:
    return model.features(run.pictures_of(rows)) if model else sample_features(run, rows)
