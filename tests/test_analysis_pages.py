"""The analysis pages under AppTest. What needs a mouse is in test_analysis_browser.py."""

import json
import shutil
from dataclasses import replace

import altair
import numpy as np
import pandas as pd
import pytest
from sklearn.neighbors import KNeighborsClassifier

from mnist_express import ErrorReport
from mnist_express.artifacts import Artifacts
from mnist_express.artifacts.manage import share
from mnist_express.export.formatting import percent
from mnist_express.import_predictions import import_predictions
from mnist_express.publish import publish
from mnist_express.recipe import PRESETS
from mnist_express.train import train
from tests.pages import ROOT, opened, press, text_of
from tests.test_names import predictions

ANALYSES = ["errors", "scores", "confidence", "map", "compare", "labels"]


ODD_FILES = {
    "single": "y_true,y_pred\n3,3\n",
    "perfect": "y_true,y_pred,index,p_7,p_2,p_5\n7,7,0,1,0,0\n2,2,1,0,1,0\n",
    "html": "y_true,y_pred\n<img src=x>,**b**\n**b**,**b**\n",
    "many": "y_true,y_pred\n" + "".join(f"{i},{i // 2}\n" for i in range(150)),
    "lopsided": "y_true,y_pred,p_a,p_b\n" + "a,a,0.9,0.1\n" * 990 + "b,a,0.9,0.1\n" * 10,
}


@pytest.fixture(scope="module")
def many_runs(trained, tmp_path_factory):
    store = Artifacts(tmp_path_factory.mktemp("runs"))
    for folder in (trained.root, ROOT / "tests/format1"):
        shutil.copytree(folder, store.root, dirs_exist_ok=True)
    for name, text in ODD_FILES.items():
        publish(import_predictions(text.encode(), name, name), store)
    rng, y = np.random.default_rng(0), np.arange(60) % 3
    more = {"pictures": rng.random((60, 9, 12, 3)), "metadata": {"site": y}}
    ErrorReport.from_predictions(y, None, rng.normal(size=(60, 3)), **more).save("photos", store)
    ErrorReport.from_predictions(y, y * 0, embeddings=rng.random((60, 4))).save("texts", store)
    train(replace(PRESETS["pca"], classifier="mlp", epochs=3), "net", store)
    train(replace(PRESETS["pca"], families=3), "tree", store)
    for name in store.names():
        share(store, name)
    return store


@pytest.mark.parametrize(
    "run", [*ODD_FILES, "net", "tree", "pets", "numbers", "folds", "grid", "photos", "texts"]
)
def test_analyses_show_every_kind_of_run(many_runs, monkeypatch, run):
    monkeypatch.setenv("MNIST_EXPRESS_ARTIFACTS", str(many_runs.root))
    for page in ANALYSES:
        app = opened(page, run=run, before="plain")
        assert not app.error and all("chance" in warning.value for warning in app.warning)
        assert "<img src=x" not in text_of(app) and "nan" not in text_of(app).split("base64")[0]


def test_every_chart_meets_the_vega_lite_schema(many_runs, monkeypatch):
    monkeypatch.setenv("MNIST_EXPRESS_ARTIFACTS", str(many_runs.root))
    visits = [(page, "net") for page in ("errors", "scores", "confidence", "map")]
    visits += [("compare", run) for run in ("tree", "folds", "grid")]
    for page, run in visits:
        charts = opened(page, run=run, before="plain").get("vega_lite_chart")
        assert charts
        for chart in charts:
            altair.LayerChart.validate(json.loads(chart.proto.spec))


def test_labels_are_escaped_in_the_matrix(many_runs, monkeypatch):
    monkeypatch.setenv("MNIST_EXPRESS_ARTIFACTS", str(many_runs.root))
    matrix = text_of(opened("errors", run="html")).split('class="mx-matrix')[1]
    assert "&lt;img src=x&gt;" in matrix and "<img src=x" not in matrix


def test_a_score_near_chance_is_said_first_and_samples_go_by_their_ids(store, monkeypatch):
    monkeypatch.setenv("MNIST_EXPRESS_OWNER", "local")
    rows = "".join(f"tag-{row},{row % 10},{row // 10}\n" for row in range(100))
    publish(import_predictions(f"id,y_true,y_pred\n{rows}".encode(), "odd", "odd"), store)
    app = opened("errors", run="odd", true="2", predicted="1")
    assert "near or below chance" in app.warning[0].value and "<td>tag-12</td>" in text_of(app)


def test_errors_leads_with_the_answer(stocked):
    text = text_of(opened("errors", run="plain"))
    assert "9 is the weakest digit: 3 of 40 were missed." in text
    assert "95% interval 96.41% to 99.23%" in text


@pytest.mark.parametrize(
    ("page", "advice"),
    [("labels", "p\\_\\<label"), ("map", "index"), ("robustness", "needs the model")],
)
def test_a_page_says_what_a_file_lacks(many_runs, monkeypatch, page, advice):
    monkeypatch.setenv("MNIST_EXPRESS_ARTIFACTS", str(many_runs.root))
    assert advice in opened(page, run="single").info[0].value


def test_an_estimators_robustness_is_saved_and_shown(store, digits, monkeypatch):
    monkeypatch.setenv("MNIST_EXPRESS_OWNER", "local")
    monkeypatch.setattr("mnist_express.analysis.robustness.SAMPLES", 4)
    monkeypatch.setattr("mnist_express.analysis.styles.COPIES", 2)
    X, y = pd.DataFrame(digits[0][:300] / 127.5 - 1).add_prefix("pixel"), digits[1][:300]
    classifier = KNeighborsClassifier(1).fit(X, y.astype(str))
    report = ErrorReport.from_estimator(classifier, X, y.astype(str))
    table = report.save("mine").tables["robustness"].query("not normalised").set_index("distortion")
    undistorted, *_, farthest = table.error_rate["shift"]
    assert undistorted == 0 < farthest  # it gets its own training digits, on its own scale
    assert "s in the style" in text_of(opened("robustness", run="mine"))
    assert "s in the style" in report.to_html()


def test_only_the_owner_is_offered_to_add_a_model(monkeypatch):
    assert "Add model" not in [button.label for button in opened("data").button]
    monkeypatch.setenv("MNIST_EXPRESS_OWNER", "local")
    assert "Add model" in [button.label for button in opened("data").button]


def test_unpaired_runs_say_so(stocked):
    assert "not paired" in text_of(opened("compare", before="plain", run="express"))


def test_a_new_run_appears_without_a_restart(stocked):
    app = opened("errors")
    train(PRESETS["plain"], "later")
    assert "later" in app.run().selectbox[0].options


def test_a_run_is_renamed_and_removed_and_both_are_undone(store, monkeypatch):
    monkeypatch.setenv("MNIST_EXPRESS_OWNER", "local")
    run = publish(predictions("pets", "cat,dog"), store)
    app = opened("runs").selectbox[0].select("pets").run()
    app.text_input[0].set_value("../x")
    assert "cannot name a run" in press(app, "Rename").error[0].value
    app.text_input[0].set_value("animals")
    press(app, "Rename").toggle[0].set_value(True).run()
    assert store.names() == ["animals"] and store.report("animals")["shared"]
    assert press(app, "Remove").selectbox[0].value is None and store.names() == []
    press(press(app, "Undo"), "Undo")
    assert store.names() == ["pets"] and store.load("pets").id == run.id


@pytest.mark.parametrize(
    ("share", "text"),
    [(0.99999, ">99.9%"), (1, "100.0%"), (1e-7, "<0.1%"), (0, "0.0%"), (float("nan"), "–")],
)
def test_percentages_never_round_to_certainty(share, text):
    assert percent(share) == text
