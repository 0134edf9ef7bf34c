from dataclasses import replace

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy.stats import binomtest
from sklearn import metrics as sk
from sklearn.calibration import calibration_curve

from mnist_express import ErrorReport, InputError
from mnist_express.about import About
from mnist_express.analysis import comparison, confidence, confusions, scores, slices
from mnist_express.analysis import feature_map as maps
from mnist_express.analysis.label_issues import disputed_labels, suspect_labels
from mnist_express.analysis.report import chance_warning, findings
from mnist_express.analysis.robustness import robustness
from mnist_express.run import Run, digit_run

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@st.composite
def runs(draw):
    rng = np.random.default_rng(draw(st.integers(0, 10**6)))
    count, classes = draw(st.integers(1, 120)), draw(st.integers(2, 6))
    true = rng.choice(classes, count, p=rng.dirichlet(np.full(classes, 0.6)))
    votes = rng.integers(1, 7, (count, classes)) + 4 * np.eye(classes)[true]  # so with ties
    shares = votes / votes.sum(axis=1, keepdims=True)
    return Run("run", "import", list(range(classes)), true, shares.argmax(axis=1), shares)


def run_of(true, predicted, name="run", **more):
    return Run(name, "import", list(range(10)), np.array(true), np.array(predicted), **more)


@given(runs())
def test_summary_equals_scikit_learns(run):
    found = scores.summary(run).iloc[0]
    assert found.accuracy == pytest.approx(sk.accuracy_score(run.y_true, run.y_pred))
    assert found.balanced_accuracy == pytest.approx(
        sk.balanced_accuracy_score(run.y_true, run.y_pred)
    )
    assert found.cross_entropy == pytest.approx(
        sk.log_loss(run.y_true, run.probabilities, labels=run.labels)
    )


@given(runs())
def test_classes_and_averages_equal_scikit_learns(run):
    found, averages = scores.per_class(run), scores.averages(run).set_index("average")
    counts = sk.multilabel_confusion_matrix(run.y_true, run.y_pred, labels=run.labels)
    assert np.array_equal(found[["tn", "fp", "fn", "tp"]], counts.reshape(-1, 4))
    rates = ["precision", "recall", "f1"]
    *expected, _ = sk.precision_recall_fscore_support(
        run.y_true, run.y_pred, labels=run.labels, zero_division=np.nan, average=None
    )
    np.testing.assert_allclose(found[rates].T, expected)
    for average in ("macro", "weighted"):
        *expected, _ = sk.precision_recall_fscore_support(run.y_true, run.y_pred, average=average)
        np.testing.assert_allclose(averages.loc[average, rates].astype(float), expected)


def test_ignoring_a_class_does_not_pay():
    macro = scores.averages(run_of([0, 0, 1, 1, 2], [0, 0, 1, 1, 1])).iloc[0]
    assert (macro.precision, macro.recall) == pytest.approx(((1 + 2 / 3 + 0) / 3, 2 / 3))


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_cross_entropy_of_a_certain_error_equals_scikit_learns(dtype):
    shares = np.eye(10, dtype=dtype)[[0, 0]]
    found = scores.summary(run_of([0, 1], [0, 0], probabilities=shares)).cross_entropy[0]
    assert found == pytest.approx(sk.log_loss([0, 1], shares, labels=range(10)))


def test_repeats_are_no_new_samples(digits):
    X, true = digits[0][:200], digits[1][:200]
    predicted = np.where(np.arange(200) % 9, true, (true + 1) % 10)
    once = run_of(true, predicted, pictures=X, keys=np.arange(200))
    rows = np.tile(np.arange(200), 30)
    often = run_of(true[rows], predicted[rows], pictures=X, picture_rows=rows, keys=rows)
    low, high = binomtest(177, 200).proportion_ci(method="wilson")
    found = scores.summary(often).iloc[0]
    assert (found.accuracy_low, found.accuracy_high) == pytest.approx((low, high))
    np.testing.assert_allclose(*(confusions.confusions(run).p_value for run in (once, often)))
    assert not slices.error_by_slice(often).worse.any()
    better = replace(often, y_pred=np.where(rows < 27, often.y_true, often.y_pred))
    assert comparison.mcnemar(often, better).p_value[0] == pytest.approx(0.25)  # 3 fixed of 3


@pytest.mark.parametrize(
    ("claims", "rights", "verdict"),
    [
        ([0.9, 0.9], [0.9, 0.9], "about right"),
        ([0.99, 0.99], [0.975, 0.975], "overconfident"),
        ([0.7, 0.8], [0.8, 0.9], "too modest"),
        ([0.6, 0.95], [0.75, 0.8], "too sure of some answers and too unsure of others"),
    ],
)
def test_there_is_one_verdict_on_confidence(claims, rights, verdict):
    claimed = np.repeat(claims, 2000)
    true = np.concatenate([np.arange(2000) >= 2000 * right for right in rights]).astype(int)
    run = Run("run", "import", [0, 1], true, true * 0, np.c_[claimed, 1 - claimed])
    assert verdict in confidence.confidence_verdict(run)
    assert confidence.confidence_verdict(run) in findings(run)


def test_a_score_near_chance_is_said_first():
    true = np.arange(100) % 10
    for right, near in [(0, True), (17, True), (40, False), (100, False)]:
        run = run_of(true, np.where(np.arange(100) < right, true, (true + 1) % 10))
        assert ("chance, which is 10.0%" in findings(run)[0]) == near
    assert chance_warning(run_of([1, 2], [2, 1])) is None  # too few to tell


def test_the_map_has_errors_in_their_true_share(model, digits):
    X, y = digits
    points = maps.feature_map(run_of(y, y * (np.arange(len(y)) % 5 > 0), pictures=X), model)
    assert points.wrong.mean() == pytest.approx(0.18, abs=0.025)


@given(runs())
def test_curves_equal_scikit_learns(run):
    truth, score = run.y_true == 0, run.probabilities[:, 0]
    assume(0 < truth.sum() < len(run))
    curve = scores.threshold_curve(run, 0)
    false_rate, recall, _ = sk.roc_curve(truth, score, drop_intermediate=False)
    np.testing.assert_allclose(
        curve[["false_positive_rate", "recall"]].T, [false_rate[1:], recall[1:]]
    )
    np.testing.assert_allclose(
        curve.precision[::-1], sk.precision_recall_curve(truth, score)[0][:-1]
    )
    expected = sk.roc_auc_score(truth, score), sk.average_precision_score(truth, score)
    assert scores.curve_areas(curve) == pytest.approx(expected)


@given(runs())
def test_reliability_equals_scikit_learns(run):
    accuracy, claimed = calibration_curve(
        ~run.wrong, run.confidence, n_bins=15, strategy="uniform", pos_label=True
    )
    np.testing.assert_allclose(
        confidence.reliability(run)[["accuracy", "confidence"]].T, [accuracy, claimed]
    )


@given(runs())
def test_each_refusal_threshold_keeps_what_it_says(run):
    for point in confidence.risk_coverage(run).itertuples():
        kept = run.confidence >= point.threshold
        assert (point.share_kept, point.error_rate) == pytest.approx(
            (kept.mean(), run.wrong[kept].mean())
        )


@given(runs(), st.sampled_from([0, 0.01, 0.2, 1]), st.sampled_from(["f4", "f8"]))
def test_the_threshold_for_an_allowed_error_keeps_the_most_that_any_can(run, allowed, dtype):
    run = replace(run, probabilities=run.probabilities.astype(dtype))
    options = [run.confidence >= limit for limit in run.confidence]
    most = max((kept.sum() for kept in options if run.wrong[kept].mean() <= allowed), default=None)
    found = confidence.refusal_thresholds(run, [allowed])
    assert found.kept.tolist() == [most] * (most is not None)
    assert all(np.sum(run.confidence >= limit) == most for limit in found.threshold.tolist())


def test_an_unread_sample_is_no_answer_with_a_confidence():
    shares = np.array([[0.9, 0.1, 0], [1 / 3] * 3])
    about = About(reading={})
    run = Run(
        "run", "evaluate", [0, 1, "?"], np.array([0, 1]), np.array([0, 2]), shares, about=about
    )
    assert confidence.reliability(run).samples.tolist() == [1]
    assert confidence.risk_coverage(run).share_kept.tolist() == [0.5]
    assert confusions.cell_samples(run).confidence.isna().all()


def test_ties_are_mentioned():
    true = np.repeat(np.arange(10), 10)
    predicted = true.copy()
    predicted[[10, 11, 40, 41, 90]] = 7, 7, 9, 9, 4
    weakest, commonest = findings(run_of(true, predicted))[:2]
    assert weakest == "1 is the weakest class, tied with 4: 2 of 10 were missed."
    assert "1 read as 7 and 4 read as 9. They tie with 2 of 5 errors each" in commonest
    predicted[[11, 41]] = 1, 4
    assert findings(run_of(true, predicted))[1] == "No confusion occurs twice among its 3 errors."


def test_only_firm_errors_dispute_a_label():
    claimed = np.array([0.99, 0.6, 0.97, 0.01, 0.8])  # for class 1, against the label 0
    report = ErrorReport.from_predictions([0] * 5, None, claimed, labels=[0, 1], name="mine")
    assert disputed_labels(report.run)["sample"].tolist() == [0, 2]
    assert "Among its 4 errors, the model firmly contradicts 2 labels" in report.to_html()
    assert "mine: imported predictions." in report.to_html()


def test_all_errors_start_with_the_commonest_confusion():
    errors = confusions.errors_by_confusion(run_of([1, 4, 2, 4, 4], [7, 9, 2, 9, 8]))
    assert errors["sample"].tolist() == [1, 3, 0, 4]


def test_the_zoom_of_a_curve_holds_its_bend():
    true, score = np.arange(200) % 2, np.arange(200) % 2 * 0.8 + 0.1
    score[:4] = 1 - score[:4]  # the bend is at 2% of false positives and 98% recall
    run = Run("run", "import", [0, 1], true, true, np.c_[1 - score, score])
    curve, strict = scores.threshold_curve(run, 1), scores.at_thresholds(run, 1, [0.95])
    assert scores.corner_size(curve) == 0.1 and scores.corner_size(curve, chosen=strict) == 1


def test_a_confusion_recurs_only_beyond_chance():
    true = np.repeat(np.arange(10), 100)
    predicted = true.copy()
    predicted[400:412], predicted[[0, 100, 200, 300]] = 9, 5
    table = confusions.confusions(run_of(true, predicted))
    assert table[["true", "predicted", "count"]].values[0].tolist() == ["4", "9", 12]
    assert table.recurs.tolist() == [True, False, False, False, False]
    tail = binomtest(12, 16, 1 / 90, alternative="greater").pvalue
    assert table.p_value[0] == pytest.approx(
        90 * tail, rel=1e-6, abs=0
    )  # any of 90 cells could be hit


def test_a_cell_lists_its_samples_most_confident_first(express_run):
    cell = confusions.cell_samples(express_run, 1, 1)
    assert set(cell["sample"]) == set(
        np.flatnonzero((express_run.y_true == 1) & ~express_run.wrong)
    )
    assert cell.confidence.is_monotonic_decreasing


def test_findings_name_the_weakest_class_and_hidden_imbalance():
    said = findings(run_of([0] * 96 + [9] * 4, [0] * 99 + [9]))
    assert said[0] == "9 is the weakest class: 3 of 4 were missed."
    assert "62.5%, not 97.0%" in said[2]
    assert findings(run_of([3], [3]))[0].startswith("No errors in 1 sample.")


@given(st.integers(0, 30), st.integers(1, 30))
def test_mcnemar_equals_the_exact_binomial_test(fixed, broken):
    keys, true = np.arange(fixed + broken + 5), np.zeros(fixed + broken + 5, int)
    before = run_of(true, [1] * fixed + [0] * (broken + 5), keys=keys)
    after = run_of(true, ([0] * fixed + [1] * broken + [0] * 5)[::-1], keys=keys[::-1])
    found = comparison.mcnemar(before, after).iloc[0]
    assert (found.fixed, found.broken) == (fixed, broken)
    assert found.p_value == pytest.approx(binomtest(fixed, fixed + broken).pvalue)


def test_runs_on_different_samples_are_not_paired():
    true = np.repeat(np.arange(10), 10)
    one, other = run_of(true, true, keys=np.arange(100)), run_of(true, true, keys=np.arange(1, 101))
    with pytest.raises(InputError, match="different samples"):
        comparison.mcnemar(one, other)
    assert comparison.pairing(one, run_of(true, true)) is None  # sorted labels prove nothing


def test_predictions_without_pictures_pair_by_their_order(express_run):
    bare = run_of(express_run.y_true, express_run.y_true)
    assert comparison.mcnemar(express_run, bare).fixed[0] == express_run.wrong.sum()


def test_planted_wrong_labels_are_the_first_suspects(express_run):
    planted, labels = np.arange(0, 10_000, 200), express_run.y_true.copy()
    labels[planted] = (labels[planted] + 3) % 10
    suspects = suspect_labels(replace(express_run, y_true=labels), 70)
    assert suspects["sample"].isin(planted).sum() >= 48


def test_the_worst_slice_is_where_the_errors_were_planted(digits):
    X, y = digits[0][:2000], digits[1][:2000]
    inky = X.sum(axis=1) > np.quantile(X.sum(axis=1), 0.8)
    worst = slices.error_by_slice(run_of(y, (y + inky) % 10, pictures=X)).iloc[0]
    assert (worst.trait, worst["slice"], worst.worse) == ("amount of ink", "most", True)


def test_traits_of_a_leaning_bar():
    bar = np.zeros((28, 28), np.uint8)
    for row in range(4, 24):
        bar[row, 18 - row // 2 : 21 - row // 2] = 255
    found = slices.traits(run_of([1], [1], pictures=bar.reshape(1, 784))).iloc[0]
    assert found.slant == pytest.approx(26.6, abs=1.5)
    assert found["amount of ink"] == 60


def test_upside_down_digits_are_out_of_distribution(model, express_run):
    turned = replace(express_run, pictures=express_run.pictures[:, ::-1])
    for run, low, high in [(express_run, 0, 0.03), (turned, 0.15, 1)]:
        assert (
            low
            <= confidence.neighbor_distances(run, model).query("data != 'MNIST'").unusual.mean()
            < high
        )


def test_the_map_names_the_labels_that_mix():
    places = np.array([[0], [1], [50], [51], [60], [62], [90], [93]])
    run = run_of([0, 0, 4, 9, 4, 4, 9, 9], [0] * 8, embeddings=places)
    assert "4 and 9 are the most alike by their embeddings: 2 of 6 have" in maps.map_verdict(run)
    points = maps.feature_map(run)
    assert maps.points_around(points, 4, 3)["sample"].tolist() == [4, 5, 3]


def test_the_map_places_a_digit_among_its_kind(model, express_run):
    points = maps.feature_map(express_run, model)
    ((x, y),) = maps.place_on_map(points, express_run, model, express_run.pictures[[2]]).values
    assert points.true[np.hypot(points.x - x, points.y - y).idxmin()] == "1"


@pytest.mark.parametrize("count", [1, 2, 5])
def test_maps_of_very_few_samples(model, digits, count):
    run = run_of(digits[1][:count], digits[1][:count], pictures=digits[0][:count])
    for method in ("pca", "tsne"):
        assert (
            np.isfinite(maps.feature_map(run, model, method)[["x", "y"]].values).sum() == 2 * count
        )


def test_normalisation_undoes_a_shift_that_breaks_the_bare_model(model, digits):
    X, y = digits[0][:40], digits[1][:40]
    run = digit_run("few", "train", X, y, model.predict_proba(X))
    table = robustness(run, model, trials=[("noise", 30), ("shift", 9)])
    shifted = table.query("distortion == 'shift'").set_index("normalised")
    assert shifted.error_rate[True] < 0.06 < shifted.error_rate[False]
    alone = robustness(run, model, trials=[("shift", 9)], normalised=[False])
    assert alone.confusions.tolist() == [shifted.confusions[False]]
