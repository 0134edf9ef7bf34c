"""scikit-learn's contract, and Pipelines that users fit themselves."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

from mnist_express import InputError
from mnist_express.data.built_in import mnist
from mnist_express.estimators.families import FamilyClassifier
from mnist_express.estimators.features import GradientFeatures, PixelFeatures, UniformScaler
from mnist_express.estimators.knn import NeighborClassifier
from mnist_express.estimators.metric_learning import LocalMetric
from mnist_express.estimators.network import NetworkClassifier
from mnist_express.fitting import build_pipeline, build_references
from mnist_express.reading.model import Model
from mnist_express.recipe import PRESETS

# The checks that GradientFeatures cannot meet, by the number of features that each one feeds it.
NOT_784_PIXELS = {
    f"check_{check}": f"uses {features} features, which are no 28×28 picture"
    for features, checks in {
        2: "estimators_overwrite_params estimators_fit_returns_self readonly_memmap_input "
        "fit_idempotent fit_check_is_fitted n_features_in",
        3: "fit_score_takes_y dont_overwrite_parameters pipeline_consistency estimators_nan_inf "
        "estimators_pickle f_contiguous_array_estimator transformer_data_not_an_array "
        "transformer_general transformer_preserve_dtypes methods_sample_order_invariance "
        "methods_subset_invariance dict_unchanged fit2d_predict1d",
        4: "n_features_in_after_fitting positive_only_tag_during_fit",
        5: "estimators_dtypes transformers_unfitted_stateless",
        10: "dtype_object fit2d_1sample",
    }.items()
    for check in checks.split()
}


class TiledGradientFeatures(GradientFeatures):
    """Repeats any features until they fill a picture, so that those checks do apply."""

    def _validate(self, X, *, reset):
        X = np.abs(PixelFeatures._validate(self, X, reset=reset))
        return X[:, np.arange(784) % X.shape[1]]


EXPECTED_FAILURES = {
    GradientFeatures: NOT_784_PIXELS,
    TiledGradientFeatures: {
        "check_methods_subset_invariance": "BLAS rounds one float32 row differently, by up to 1e-4"
    },
}


@pytest.mark.parametrize(
    "estimator",
    [
        PixelFeatures(),
        GradientFeatures(),
        TiledGradientFeatures(),
        UniformScaler(),
        LocalMetric(),
        NeighborClassifier(),
        NeighborClassifier(search="fast", second_look=True, weights="distance"),
        NetworkClassifier((64,), epochs=6),
        FamilyClassifier(NeighborClassifier(), 2),
    ],
    ids=repr,
)
def test_scikit_learns_checks(estimator):
    expected = EXPECTED_FAILURES.get(type(estimator))
    check_estimator(estimator, expected_failed_checks=expected, on_skip=None)


@pytest.fixture(scope="module")
def openml():
    """Digits as `fetch_openml("mnist_784")` gives them."""
    X, y = (part[:600] for part in mnist("train"))
    frame = pd.DataFrame(X.astype(np.int64), columns=[f"pixel{n + 1}" for n in range(784)])
    return frame, pd.Series(y.astype(str), dtype="category")


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("preset", ["express", "mlp"])
def test_a_dataframe_with_text_labels_scores_as_arrays_do(openml, preset):
    X, y = openml
    pipeline = build_pipeline(replace(PRESETS[preset], epochs=3))
    scores = cross_val_score(pipeline, X, y, cv=2, error_score="raise")
    on_arrays = cross_val_score(pipeline, X.to_numpy(np.uint8), y.to_numpy(int), cv=2)
    assert scores == pytest.approx(on_arrays, abs=0.01) and scores.min() > 0.85


@pytest.mark.parametrize("setting", ["distance", "weights", "search"])
def test_an_unknown_choice_is_refused(setting):
    with pytest.raises(ValueError, match=f"{setting} must be one of .*'minkowski'"):
        NeighborClassifier(**{setting: "minkowski"}).fit(np.eye(9), np.arange(9) % 2)


@pytest.mark.filterwarnings("error")
def test_a_pipeline_that_a_user_fitted_becomes_a_model(openml, digits):
    X, y = (part[openml[1] != "3"] for part in openml)
    pipeline = build_pipeline(PRESETS["express"]).fit(X, y)
    bare, queries = Model(pipeline), digits[0][:200]
    assert bare.predict(queries).astype(str).tolist() == pipeline.predict(queries).tolist()
    assert bare.read(Path(__file__).parents[1] / "docs/example.jpg").text == "0472"
    assert bare.read_canonical(queries[:1])[0].text == "7"
    with pytest.raises(InputError, match="build_references"):
        bare.neighbors(queries[0])

    model = Model(pipeline, references=build_references(pipeline, X, y))
    known = X.to_numpy(np.uint8)[5]
    assert np.array_equal(model.neighbors(known)[0].picture, known)
    assert model.nearest_of_class(known, 8).label == 8
    assert model.nearest_of_class(known, 3) is None
    assert model.taught([queries[0]], [1]).predict(queries[0]) == [1]


def test_what_cannot_become_a_model_says_why(openml):
    X, y = (part[:100] for part in openml)
    with pytest.raises(InputError, match="ends in KNeighborsClassifier"):
        Model(make_pipeline(KNeighborsClassifier()).fit(X, y))
    pipeline = build_pipeline(PRESETS["plain"])
    with pytest.raises(InputError, match="there is 'even'"):
        Model(pipeline.fit(X, np.where(y.astype(int) % 2, "odd", "even")))
    with pytest.raises(InputError, match="hold 50 pictures"):
        Model(pipeline.fit(X, y), references=build_references(pipeline, X[:50], y[:50]))
