"""`ErrorReport` beside its peers, in one run.

skore is no dependency of the project: `uv run --with skore python -m benchmarks.report`.
"""

import argparse

import matplotlib.pyplot as plt
import numpy as np
from scipy.special import softmax
from sklearn import metrics
from sklearn.linear_model import LogisticRegression

from benchmarks.measure import race, report, report_at_most, report_speedup
from mnist_express import ErrorReport, load_mnist
from mnist_express.analysis import scores


def random_predictions(count):
    rng = np.random.default_rng(0)
    y = rng.integers(0, 10, count)
    probabilities = softmax(rng.normal(size=(count, 10)) + 3 * np.eye(10)[y], axis=1)
    return y, probabilities.argmax(axis=1), probabilities


def against_skore(rounds):
    (X_train, y_train), (X, y) = load_mnist("train"), load_mnist("test")
    X = X / 255
    classifier = LogisticRegression(max_iter=300).fit(X_train[:5000] / 255, y_train[:5000])

    def ours():
        return ErrorReport.from_estimator(classifier, X, y).to_html()

    report_at_most("Report of 10,000 MNIST predictions, MB", len(ours().encode()) / 1e6, 5, ".2f")
    try:
        from skore import EstimatorReport
    except ImportError:
        report("That report against skore", "not run: skore is not installed")
        return

    def tables():
        own = EstimatorReport(classifier, X_test=X, y_test=y).metrics
        own.summarize().frame()
        return own.confusion_matrix(), own.roc()

    def plots():
        for display in tables():
            display.plot()
        for number in plt.get_fignums():
            plt.figure(number).canvas.draw()
        plt.close("all")

    plots()  # as with ours, imports and first calls are not timed
    mine, with_plots, without = race(ours, plots, tables, rounds=rounds)
    report_speedup("That report against skore's metrics, matrix and ROC", mine, with_plots, 2)
    report_speedup("The same, with skore drawing nothing", mine, without)


def against_scikit_learn(rounds):
    y, predicted, probabilities = random_predictions(1_000_000)

    def ours():
        run = ErrorReport.from_predictions(y, predicted, probabilities).run
        entropy, areas = scores.summary(run).cross_entropy[0], scores.roc_areas(run).roc_area
        return run.matrix, scores.per_class(run).f1, entropy, areas

    def theirs():
        return (
            metrics.confusion_matrix(y, predicted),
            metrics.precision_recall_fscore_support(y, predicted, average=None)[2],
            metrics.log_loss(y, probabilities),
            metrics.roc_auc_score(y, probabilities, multi_class="ovr", average=None),
        )

    for mine, peers in zip(ours(), theirs(), strict=True):
        np.testing.assert_allclose(mine, peers)
    report_speedup("1,000,000 rows against scikit-learn", *race(ours, theirs, rounds=rounds), 2)


def growth(what, count, side, rounds):
    """With pictures of noise, which compress worst."""
    sizes = []

    def work(count):
        predictions, rng = random_predictions(count), np.random.default_rng(0)
        pictures = rng.integers(0, 256, (count, side, side, 3), np.uint8) if side else None
        return lambda: sizes.append(
            len(ErrorReport.from_predictions(*predictions, pictures=pictures).to_html().encode())
        )

    small, large = race(work(count), work(10 * count), rounds=rounds)
    report_at_most(f"Ten times {count:,} {what}, times the time", large / small, 12, ".1f")
    report_at_most("Its HTML file, MB", max(sizes) / 1e6, 10, ".2f")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    rounds = parser.parse_args().rounds
    plt.switch_backend("agg")
    against_skore(rounds)
    against_scikit_learn(rounds)
    growth("samples", 100_000, None, rounds)
    growth("pictures", 2_000, 48, rounds)
