"""The Lesson page, and its experiments against scikit-learn's own figures."""

import html
import re

import numpy as np
import pytest
from PIL import Image, ImageDraw
from playwright.sync_api import expect
from sklearn import metrics as sk
from sklearn.datasets import load_digits
from sklearn.decomposition import PCA
from sklearn.model_selection import StratifiedKFold, cross_validate, train_test_split
from sklearn.neighbors import KNeighborsClassifier

from mnist_express import load_run
from mnist_express.experiments import imbalance, normalisation, overfitting, votes
from mnist_express.experiments.pca import rebuilt
from mnist_express.experiments.small_digits import dataset
from tests import driver
from tests.pages import opened, press, text_of


@pytest.fixture(scope="module")
def small():
    """The 8×8 digits as they come: X, X_test, y, y_test."""
    return train_test_split(*load_digits(return_X_y=True), test_size=0.2, random_state=42)


def sentence(app):
    return html.unescape(re.search(r'class="mx-lead"><b>(.*?)</b>', text_of(app))[1])


def test_step_1_leads_from_accuracy_to_the_pictures(stocked, small):
    X, X_test, y, y_test = small
    predicted = KNeighborsClassifier(3).fit(X, y).predict(X_test)
    nines, wrong = y_test == 9, predicted != y_test
    app = opened("lesson", step="no step")
    assert sentence(app) == (
        f"{sk.accuracy_score(y_test, predicted):.1%} of 360 test digits are read right, yet 9 is "
        f"missed {wrong[nines].sum()} times in {nines.sum()}."
    )
    assert text_of(app).count('mx-is-wrong" title') == wrong.sum()

    def at(level):
        return text_of(app.segmented_control(key="lesson_look").set_value(level).run())

    assert f"</small> {sk.recall_score(nines, predicted == 9):.1%}" in at("Recall")
    assert f"true 9, predicted 9: {sk.confusion_matrix(y_test, predicted)[9, 9]}" in at("Matrix")
    pairs = [f"{a} → {b}" for a, b in zip(y_test[wrong], predicted[wrong], strict=True)]
    assert re.findall(r"<figcaption>(.*?)<", at("Pictures")) == pairs
    assert press(app, "Next: Neighbours").title[0].value == "Why those errors?"
    assert app.query_params["step"] in ("2", ["2"])
    assert press(app, "Previous").title[0].value == "What does a high accuracy hide?"


def test_step_2_votes_as_scikit_learn_does(stocked, small):
    X, X_test, y, y_test = small
    errors = np.flatnonzero(KNeighborsClassifier(3).fit(X, y).predict(X_test) != y_test)
    for k in range(1, votes.MOST_NEIGHBORS + 1):
        knn = KNeighborsClassifier(k).fit(X, y)
        distances, _ = knn.kneighbors(X_test, k + 1)
        clear = np.flatnonzero(distances[:, -2] < distances[:, -1])  # no tie for the last place
        assert np.array_equal(votes.predictions(k)[clear], knn.predict(X_test[clear]))
        counts = [vote.counts for vote in votes.votes(clear, k)]
        np.testing.assert_allclose(counts, k * knn.predict_proba(X_test[clear]))
    app = opened("lesson", step="2")
    assert "wrong on 6 of these 6 digits, and on none of the other 354" in sentence(app)
    wrong = KNeighborsClassifier(7).fit(X, y).predict(X_test) != y_test
    app.slider(key="lesson_k").set_value(7).run()
    assert f"k = 7, the vote goes wrong on {wrong[errors].sum()} of" in sentence(app)
    assert text_of(app).count("mx-verdict mx-is-wrong") == wrong[errors].sum()


@pytest.mark.parametrize("count", [2, 20])
def test_step_3_keeps_what_scikit_learns_pca_keeps(stocked, small, count):
    X, X_test, y, y_test = small
    pca = PCA(count).fit(X)
    knn = KNeighborsClassifier(3)
    before = knn.fit(X, y).predict(X_test) != y_test
    after = knn.fit(pca.transform(X), y).predict(pca.transform(X_test)) != y_test
    ours = rebuilt(dataset().X_test, count).reshape(-1, 28, 28)[:, 2:-2:3, 2:-2:3]
    theirs = (15 * pca.inverse_transform(pca.transform(X_test))).clip(0, 255)
    np.testing.assert_allclose(ours.reshape(-1, 64), theirs, atol=1)
    said = sentence(opened("lesson", step="3").slider(key="lesson_pca").set_value(count).run())
    assert f"keep {pca.explained_variance_ratio_.sum():.1%} of the variance" in said
    assert f"accuracy is {1 - after.mean():.1%}, against {1 - before.mean():.1%}" in said
    moved = re.search(r": (\d+) .* fixed, and (\d+) new", said).groups()
    assert list(map(int, moved)) == [np.sum(before & ~after), np.sum(after & ~before)]


def test_step_4_hides_the_rare_digit_and_mends_it(store):
    (train, test), run = imbalance.halves(), imbalance.rare_run(10, False)
    fitted, scored = train.kept(10), test.kept(10)
    for half, rows in [(train, fitted), (test, scored)]:
        shares = np.bincount(half.y[rows]) / np.bincount(half.y)
        np.testing.assert_allclose(shares, [1] * 8 + [0.1, 1], atol=0.003)
    knn = KNeighborsClassifier(5).fit(train.features[fitted], train.y[fitted])
    assert np.array_equal(run.y_pred, knn.predict(test.features[scored]))
    shares = knn.predict_proba(test.features[scored]) / np.bincount(train.y[fitted])
    eights = test.y[scored] == 8
    low, high = (sk.recall_score(eights, p == 8) for p in (run.y_pred, shares.argmax(axis=1)))

    app = opened("lesson", step="4")
    assert f"accuracy is {sk.accuracy_score(test.y[scored], run.y_pred):.1%}" in sentence(app)
    assert sentence(app).endswith(f"a recall of {low:.0%}.")
    app.toggle(key="lesson_mend").set_value(True).run()
    assert f"a recall of {high:.0%}, against {low:.0%} without" in sentence(app)
    table = imbalance.by_rarity(False)
    assert np.ptp(table.accuracy) < 0.01 and table.recall.is_monotonic_decreasing
    assert low < 0.6 and high > 0.8 and not store.names()


def test_step_5_scores_as_cross_validate_does(small):
    X, X_test, y, y_test = small
    app, folds = opened("lesson", step="5"), StratifiedKFold(5, shuffle=True, random_state=0)
    best, _ = overfitting.final_score()
    final = KNeighborsClassifier(best).fit(X, y).score(X_test, y_test)

    def shares(text):
        return [float(number) / 100 for number in re.findall(r"([\d.]+)%", text)]

    for k in (1, 25):  # a tie in distance may go either way, and moves a digit or so
        theirs = cross_validate(KNeighborsClassifier(k), X, y, cv=folds, return_train_score=True)
        app.slider(key="lesson_fold_k").set_value(k).run()
        means = [theirs[part].mean() for part in ("train_score", "test_score")]
        assert shares(sentence(app)) == pytest.approx(means, abs=0.0015)
        diagram = re.search(r'class="mx-splits".*?</div>', text_of(app), re.DOTALL)[0]
        assert shares(diagram) == pytest.approx([*theirs["test_score"], final], abs=0.004)


@pytest.mark.parametrize(
    ("left", "right", "columns"), [(170, 209, (3, 6)), (0, 39, (0, 3)), (0, 559, (0, 27))]
)
def test_a_shrunken_drawing_keeps_its_place_and_all_its_ink(left, right, columns):
    drawing = Image.new("RGBA", (560, 280))
    ImageDraw.Draw(drawing).rectangle((left, 100, right, 139), "black")
    inked = np.flatnonzero(normalisation.shrunk(drawing).reshape(28, 28).any(axis=0))
    assert (inked.min(), inked.max()) == columns


def test_step_6_leaves_an_mnist_digit_as_it_is(folder, monkeypatch, digits):
    monkeypatch.setenv("MNIST_EXPRESS_ARTIFACTS", str(folder))
    accuracy = np.mean((run := load_run("textbook")).y_pred == run.y_true)
    app = opened("lesson", step="6")
    assert sentence(app) == "Draw one digit."
    app.session_state.drawing.example = 0
    text, (X, y) = text_of(app.run()), digits
    assert sentence(app).endswith("textbook reads 7 either way; express reads 7 either way.")
    assert f"labelled {y[0]}" in text
    assert f"{accuracy:.1%} on MNIST" in text
    shrunk = normalisation.shrunk(app.session_state.drawing.picture())
    assert np.corrcoef(shrunk, X[0])[0, 1] > 0.99


def test_step_6_reads_a_drawing_with_both_models(page, url):
    driver.visit(page, f"{url}/lesson?step=5")
    driver.press(page, "Next: Handwriting")
    expect(page.get_by_text("Draw one digit.")).to_be_visible(timeout=150_000)
    assert page.url.endswith("step=6")
    driver.settle(page)
    driver.draw(page, "7")
    textbook, express = (page.locator(f'[data-model="{name}"]') for name in ("textbook", "express"))
    for normalised in (textbook.last, express.last):
        expect(normalised).to_have_attribute("data-digit", "7")
    as_drawn = textbook.first.get_attribute("data-digit")  # thin, and far to the left
    assert as_drawn != "7"
    expect(page.locator(".mx-lead")).to_contain_text(f"textbook reads {as_drawn} as drawn, but 7")
