import json
from dataclasses import replace

import numpy as np
import pytest
from distributed import LocalCluster
from scipy.stats import binomtest
from sklearn.decomposition import PCA
from sklearn.model_selection import (
    GridSearchCV,
    LeaveOneOut,
    StratifiedKFold,
    cross_val_predict,
    cross_val_score,
)
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler

from mnist_express import InputError
from mnist_express.analysis.scores import summary
from mnist_express.data.datasets import load_dataset
from mnist_express.fitting import build_pipeline
from mnist_express.recipe import PRESETS
from mnist_express.sweep import score_grid
from mnist_express.validation import SCHEMES, make_folds, validate
from tests.driver import free_port

TEXTBOOK = replace(PRESETS["textbook"], size=1000)
FOLDS = StratifiedKFold(5, shuffle=True, random_state=0)


@pytest.fixture(scope="module")
def data():
    return load_dataset("mnist", 1000)


def scikit_learns():
    return make_pipeline(MinMaxScaler(), PCA(50, svd_solver="full"), KNeighborsClassifier())


def test_k_fold_equals_cross_val_score(data):
    about = validate(TEXTBOOK, "folds").about.validation
    ours = about["fold_accuracies"]
    assert (about["mean"], about["spread"]) == pytest.approx((np.mean(ours), np.std(ours)))
    assert ours == cross_val_score(scikit_learns(), data.X, data.y, cv=FOLDS).tolist()
    assert ours == cross_val_score(build_pipeline(TEXTBOOK), data.X, data.y, cv=FOLDS).tolist()


def test_a_sweep_equals_grid_search(data):
    grid = {"kneighborsclassifier__n_neighbors": [1, 4], "pca__n_components": [10, 30]}
    search = GridSearchCV(scikit_learns(), grid, cv=FOLDS, refit=False).fit(data.X, data.y)
    ours = score_grid(TEXTBOOK, {"k": [1, 4], "pca": [10, 30]})
    np.testing.assert_allclose(ours.accuracy, search.cv_results_["mean_test_score"])


def test_leave_one_out_equals_refitting():
    run = validate(replace(PRESETS["plain"], dataset="mnist", size=150), "loo", "loo")
    expected = cross_val_predict(
        KNeighborsClassifier(3), run.pictures / 1, run.y_true, cv=LeaveOneOut()
    )
    assert np.array_equal(run.y_pred, expected)
    assert "shares one scaler" in run.about.notes[0]


@pytest.mark.parametrize("scheme", SCHEMES)
def test_shuffled_labels_score_a_tenth(scheme, digits, tmp_path):
    y = np.random.default_rng(0).permutation(digits[1][:1000])
    np.savez(tmp_path / "shuffled.npz", X=digits[0][:1000], y=y)
    leaky = {"augment": ("shift",), "balance": "oversample", "synthetic": 100, "k": 3}
    recipe = replace(PRESETS["express"], dataset=str(tmp_path / "shuffled.npz"), **leaky)
    run = validate(recipe, "shuffled", scheme, folds=3, leave_out=150, repeats=3)
    assert 0.04 < 1 - run.wrong.mean() < 0.17
    assert len(run) == {"holdout": 160, "leave-k-out": 450}.get(scheme, 800)  # real samples only


def test_leave_k_out_takes_every_way_where_there_are_few():
    folds = make_folds(np.arange(5), "leave-k-out", 0, leave_out=2, repeats=10)
    assert len({tuple(scored) for _, scored in folds}) == 10
    assert all(sorted([*train, *scored]) == [0, 1, 2, 3, 4] for train, scored in folds)


def test_sampled_ways_leave_out_k_different_samples():
    folds = make_folds(np.arange(30), "leave-k-out", 0, leave_out=20, repeats=5)
    assert [(len(train), len(set(scored))) for train, scored in folds] == [(10, 20)] * 5


def test_the_interval_of_leave_k_out_counts_each_sample_once():
    recipe = replace(PRESETS["plain"], dataset="mnist", size=60)
    scores = summary(validate(recipe, "often", "leave-k-out", leave_out=30, repeats=20)).iloc[0]
    low, high = binomtest(round(60 * scores.accuracy), 60).proportion_ci(method="wilson")
    assert scores.accuracy_high - scores.accuracy_low == pytest.approx(high - low, rel=0.03)


def test_holdout_scores_a_fifth_of_each_digit_and_the_test_part(data):
    run = validate(replace(PRESETS["plain"], dataset="mnist", size=1000), "held", "holdout")
    assert np.abs(np.bincount(run.y_true) - np.bincount(data.y) / 5).max() <= 1
    rest = ~np.isin(data.ids, run.ids)
    theirs = KNeighborsClassifier(3).fit(data.X[rest] / 1, data.y[rest])
    assert np.array_equal(run.y_pred, theirs.predict(data.X[~rest] / 1))
    expected = theirs.score(data.X_test / 1, data.y_test)
    assert run.about.validation["test_accuracy"] == pytest.approx(expected, abs=3e-4)


def test_validation_refuses_what_a_fold_cannot_fit():
    with pytest.raises(InputError, match="training has 80 samples"):
        validate(replace(PRESETS["plain"], size=100, k=90), "never")
    with pytest.raises(InputError, match="refit this classifier"):
        validate(replace(PRESETS["mlp"], dataset="digits"), "never", "loo")


def test_the_sweep_command_trains_the_best_point(cli, store):
    printed = cli("sweep", "--preset", "pca", "--k", "1,25", "--pca", "2,30").stdout
    report = json.loads(store.path("pca-sweep", "report").read_text())
    assert (report["recipe"]["k"], report["recipe"]["pca"]) == (1, 30)
    assert len(report["about"]["sweep"]["points"]) == 4 and "<- winner" in printed


def test_a_dask_cluster_gives_the_same_run(cli, store):
    with LocalCluster(
        n_workers=1, threads_per_worker=2, host="127.0.0.1", dashboard_address=None
    ) as cluster:
        cli("validate", "--preset", "pca", "--scheduler", cluster.scheduler_address)
        assert cluster.scheduler.n_tasks >= 1
    assert np.array_equal(store.load("pca-kfold").y_pred, validate(PRESETS["pca"], "here").y_pred)


def test_a_missing_scheduler_is_named(cli):
    address = f"tcp://127.0.0.1:{free_port()}"
    assert address in cli("validate", "--preset", "plain", "--scheduler", address, status=1).stderr
