"""The analysis pages under AppTest. What needs a mouse is in test_analysis_browser.py."""

import ast
import json
import re
import shutil
import subprocess
import sys
from dataclasses import replace
from unittest.mock import patch

import altair
import numpy as np
import pandas as pd
import pytest
from sklearn.neighbors import KNeighborsClassifier

from mnist_express import ErrorReport
from mnist_express.analysis.pictures import unread_samples
from mnist_express.artifacts import Artifacts
from mnist_express.artifacts.manage import share
from mnist_express.export.formatting import percent
from mnist_express.import_predictions import import_predictions
from mnist_express.publish import publish
from mnist_express.recipe import PRESETS
from mnist_express.runs.evaluate import evaluate
from mnist_express.sweep import sweep
from mnist_express.train import train
from tests.drawings import drawn, saved, table_of
from tests.pages import ROOT, opened, press, text_of
from tests.test_names import predictions

ANALYSES = ["errors", "scores", "map", "compare"]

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


@pytest.fixture
def all_kinds(many_runs, monkeypatch):
    monkeypatch.setenv("MNIST_EXPRESS_ARTIFACTS", str(many_runs.root))


@pytest.fixture
def owner(monkeypatch):
    monkeypatch.setenv("MNIST_EXPRESS_OWNER", "local")


def each_tab(page, **query):
    yield (app := opened(page, **query))
    for label in [tab.label for tab in app.tabs][1:]:
        app.query_params["tab"] = label
        assert not app.run().exception
        yield app


@pytest.mark.parametrize(
    "run", [*ODD_FILES, "net", "tree", "pets", "numbers", "folds", "grid", "photos", "texts"]
)
def test_analyses_show_every_kind_of_run(all_kinds, run):
    for page in ANALYSES:
        for app in each_tab(page, run=run, before="plain"):
            assert not app.error and all("chance" in warning.value for warning in app.warning)
            assert "<img src=x" not in text_of(app) and not re.search(r"\bnan\b", words_of(app))


def words_of(app):
    return re.sub("<[^>]*>", " ", text_of(app))


def test_every_chart_meets_the_vega_lite_schema(all_kinds, few_trials):
    visits = [(page, "net") for page in ("errors", "scores", "map", "robustness")]
    visits += [("compare", run) for run in ("tree", "folds", "grid")]
    for page, run in visits:
        apps = each_tab(page, run=run, before="plain")
        specs = {chart.proto.spec for app in apps for chart in app.get("vega_lite_chart")}
        assert specs
        for spec in specs:
            altair.LayerChart.validate(json.loads(spec))


def test_no_answer_waits_for_altair():
    views = (ROOT / f"mnist_express/ui/views/{page}.py" for page in [*ANALYSES, "robustness"])
    statements = [own for view in views for own in ast.parse(view.read_bytes()).body]
    imports = [ast.unparse(own) for own in statements if isinstance(own, ast.ImportFrom)]
    check = "\n".join([*imports, "import sys; sys.exit('altair' in sys.modules)"])
    subprocess.run([sys.executable, "-c", check], check=True)


def test_the_map_is_explored_without_a_pointer_and_encodes_its_pictures_once(stocked):
    app = opened("map", run="pca")
    with patch("mnist_express.ui.components.gallery.data_uri") as encode:
        app.selectbox[-1].set_value(7).run()
    assert app.subheader[0].value == "Around the sample: 24 samples"
    assert f"Sample {stocked.load('pca').ids_of(7)}<" in text_of(app)
    assert not encode.called


def test_labels_are_escaped_in_the_matrix(all_kinds):
    matrix = text_of(opened("errors", run="html")).split('class="mx-matrix')[1]
    assert "&lt;img src=x&gt;" in matrix and "<img src=x" not in matrix


def test_a_score_near_chance_is_said_first_and_samples_go_by_their_ids(store, owner):
    rows = "".join(f"tag-{row},{row % 10},{row // 10}\n" for row in range(100))
    publish(import_predictions(f"id,y_true,y_pred\n{rows}".encode(), "odd", "odd"), store)
    app = opened("errors", run="odd", true="2", predicted="1")
    assert "near or below chance" in app.warning[0].value and "<td>tag-12</td>" in text_of(app)


def test_errors_leads_with_the_answer(stocked):
    text = text_of(opened("errors", run="plain"))
    assert "9 is the weakest digit: 3 of 40 were missed." in text
    assert "95% interval 96.41% to 99.23%" in text


@pytest.mark.parametrize(
    ("page", "tab", "advice"),
    [
        ("errors", "Suspect labels", r"p\_\<label"),
        ("errors", "By slice", "other columns"),
        ("scores", "Confidence", r"p\_\<label"),
        ("map", "", "index"),
        ("robustness", "", "needs the model"),
    ],
)
def test_a_page_says_what_a_file_lacks(all_kinds, page, tab, advice):
    assert advice in opened(page, run="many", tab=tab).info[0].value


@pytest.fixture
def few_trials(monkeypatch):
    monkeypatch.setattr("mnist_express.analysis.robustness.SAMPLES", 4)
    monkeypatch.setattr("mnist_express.analysis.styles.COPIES", 1)


def test_robustness_measures_only_what_is_shown_and_the_report_has_it(stocked, few_trials, cli):
    file = stocked.root / "report.html"
    cli("report", "pca", "-o", file)
    assert "What breaks it?" not in file.read_text("utf-8")
    with patch("mnist_express.analysis.robustness.single_digit_or_blank") as normalise:
        normalise.return_value = np.zeros(784, np.uint8)
        assert "of the undistorted are wrong" in opened("robustness", run="pca").markdown[0].value
    assert normalise.call_count == 4 * 8  # undistorted, and one strength of seven distortions
    cli("report", "pca", "-o", file)
    assert "of the undistorted are wrong" in file.read_text("utf-8")


def test_an_estimators_robustness_is_saved_and_shown(store, digits, owner, few_trials):
    X, y = pd.DataFrame(digits[0][:300] / 127.5 - 1).add_prefix("pixel"), digits[1][:300]
    classifier = KNeighborsClassifier(1).fit(X, y.astype(str))
    report = ErrorReport.from_estimator(classifier, X, y.astype(str))
    table = report.save("mine").tables["robustness"].query("not normalised").set_index("distortion")
    undistorted, *_, farthest = table.error_rate["shift"]
    assert undistorted == 0 < farthest  # it gets its own training digits, on its own scale
    assert "s in the style" in text_of(opened("robustness", run="mine", tab="By style of writing"))
    assert "s in the style" in report.to_html()


def test_only_the_owner_is_offered_to_add_a_model(monkeypatch):
    assert "Add model" not in [button.label for button in opened("errors", open="data").button]
    monkeypatch.setenv("MNIST_EXPRESS_OWNER", "local")
    assert "Add model" in [button.label for button in opened("errors", open="data").button]


def test_unpaired_runs_say_so(stocked):
    assert "not paired" in text_of(opened("compare", before="plain", run="express"))


def test_compare_picks_a_run_on_the_same_samples_and_opens_on_pictures(stocked, owner):
    plain = stocked.load("plain")
    publish(replace(plain, name="copy", kind="import"), stocked)
    publish(replace(plain, name="worse", kind="import", y_pred=plain.y_pred * plain.wrong), stocked)
    publish(predictions("newest", "cat,dog"), stocked)
    app = opened("compare", run="worse")
    assert app.selectbox[1].value == "copy" and "copy" in app.query_params["before"]
    assert '<button class="mx-tile' in text_of(app)
    assert "No other run has the samples of express" in text_of(opened("compare", run="express"))


def test_a_visitor_cannot_compare_with_a_private_run(stocked):
    secret = replace(stocked.load("plain"), name="secret", kind="import")
    share(stocked, publish(secret, stocked).name, shared=False)
    app = opened("compare", run="plain", before="secret")
    assert "There is no run secret" in app.warning[0].value
    assert app.selectbox[1].options == ["pca", "express"] and "secret" not in text_of(app)
    assert "not paired" in text_of(app.selectbox[1].select("express").run())
    assert "cannot tell plain from pca" in text_of(press(app, "pca against plain"))


def test_a_list_of_samples_has_pages(all_kinds):
    app = opened("errors", run="many")
    assert "<td>10</td><td>5</td>" in text_of(app) and "<td>11</td><td>5</td>" not in text_of(app)
    app.session_state["page_cell_149"] = 2
    assert "<td>11</td><td>5</td>" in text_of(app.run())


def test_the_sweeps_table_has_every_point(stocked):
    sweep(PRESETS["plain"], {"k": list(range(1, 16))}, "fifteen", folds=2)
    assert text_of(opened("scores", run="fifteen", tab="Training")).count("<tr><td") == 15


def test_an_allowed_error_gives_a_threshold_and_a_count(store, owner):
    claimed = np.r_[np.full(900, 0.99995), np.full(100, 0.99981)]
    true = (np.arange(1000) < 980).astype(int)
    report = ErrorReport.from_predictions(true, None, claimed)
    report.save("net")
    app = opened("scores", run="net", tab="Confidence").number_input[0].set_value(0.1).run()
    assert "below a confidence of 0.9999.</b> That keeps 900 of 1,000 (90.0%)" in text_of(app)
    assert re.search(r"0\.10%\s+0\.9999\s+900\s", re.sub("<[^>]*>", " ", report.to_html()))


def test_word_labels_are_whole_and_in_natural_order(store, owner):
    names = [f"species {number}" for number in range(1, 13)]
    report = ErrorReport.from_predictions(names, names[::-1])
    report.save("words")
    for html in (text_of(opened("errors", run="words")), report.to_html()):
        assert re.findall("<tr><th>(species [0-9]+)</th>", html) == names


def test_an_unread_picture_shows_its_original_and_the_reason(stocked, model, owner):
    run = evaluate({"27/a.png": lambda: saved(drawn("2"))}, model, "short", "files")
    assert run.named(run.y_pred).tolist() == ["2", "?"]
    publish(run, stocked)
    text = text_of(opened("errors", run="short"))
    assert "No mark was found for it: the whole was read as “2”." in text
    assert 'class="mx-original" src="data:image/jpeg' in text and "Probabilities" not in text
    assert "<span>7 → ?</span></button>" in text  # with no confidence under it


def test_an_unread_character_in_a_table_is_shown_by_its_cell(model):
    sheet = saved(table_of([["12", "34"], ["56", "78"], ["90", "21"]]))
    files = {"a.png": lambda: sheet, "a.csv": lambda: b"12,34\n56,785\n90,21\n"}
    (unread,) = unread_samples(evaluate(files, model, "sheet", "files")).itertuples()
    assert unread.reason.endswith("read as “78”.")
    assert "78" in model.read(unread.original).text and "34" not in model.read(unread.original).text


def test_a_new_run_appears_without_a_restart(stocked):
    app = opened("errors")
    train(PRESETS["plain"], "later")
    assert "later" in app.run().selectbox[0].options


def test_a_run_is_renamed_and_removed_and_both_are_undone(store, owner):
    run = publish(predictions("pets", "cat,dog"), store)
    app = (
        opened("errors", run="pets", open="runs").selectbox(key="managed_run").select("pets").run()
    )
    app.text_input[0].set_value("../x")
    assert "cannot name a run" in press(app, "Rename").error[0].value
    app.text_input[0].set_value("animals")
    press(app, "Rename").toggle[0].set_value(True).run()
    assert store.names() == ["animals"] and store.report("animals")["shared"]
    assert "animals" in app.query_params["run"]
    assert press(app, "Remove").selectbox(key="managed_run").value is None and store.names() == []
    press(press(app, "Undo"), "Undo")
    assert store.names() == ["pets"] and store.load("pets").id == run.id


@pytest.mark.parametrize(
    ("share", "text"),
    [(0.99999, ">99.9%"), (1, "100.0%"), (1e-7, "<0.1%"), (0, "0.0%"), (float("nan"), "–")],
)
def test_percentages_never_round_to_certainty(share, text):
    assert percent(share) == text
