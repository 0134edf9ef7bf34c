"""Every page under AppTest. What needs a mouse is in test_browser.py."""

import base64
import json
import shutil
import subprocess
import sys
import tomllib
from dataclasses import replace
from pathlib import Path
from threading import Event
from types import SimpleNamespace

import altair
import numpy as np
import pandas as pd
import pytest
from PIL import Image
from sklearn.neighbors import KNeighborsClassifier
from streamlit.testing.v1 import AppTest

from mnist_express import ErrorReport, InputError, load_run
from mnist_express.about import About
from mnist_express.artifacts import Artifacts
from mnist_express.artifacts.manage import rename, share
from mnist_express.export.formatting import percent
from mnist_express.import_predictions import import_predictions
from mnist_express.publish import publish
from mnist_express.recipe import PRESETS
from mnist_express.train import train
from mnist_express.ui.navigation import SECTIONS
from mnist_express.ui.state import access
from mnist_express.ui.state.jobs import Job
from mnist_express.ui.state.models import get_model, model_names, own_model
from mnist_express.ui.state.runs import get_run, run_names
from tests.drawings import folder_of, ink_of, saved
from tests.test_names import predictions

ROOT = Path(__file__).parents[1]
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


def opened(page, **query):
    app = AppTest.from_file(ROOT / "app.py", default_timeout=120)
    app.query_params.update(query)
    app.switch_page(f"mnist_express/ui/views/{page}.py").run()
    assert not app.exception
    return app


def text_of(app):
    """All the HTML of a page, with that of its clickable parts."""
    parts = [element.proto.body for element in app.get("html")]
    clickable = [element.proto for element in app.get("bidi_component")]
    return " ".join(parts + [str(json.loads(part.json)) for part in clickable if part.json])


@pytest.mark.parametrize(
    "page", [page for pages in SECTIONS.values() for page in pages if page != "robustness"]
)
def test_each_page_opens(stocked, page):
    app = opened(page)
    assert len(app.title) == 1 and not app.error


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


def test_draw_does_not_wait_for_altair():
    imports = (ROOT / "mnist_express/ui/views/draw.py").read_text().split("\ntitle")[0]
    check = f"{imports}\nimport sys; sys.exit('altair' in sys.modules)"
    subprocess.run([sys.executable, "-c", check], check=True)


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


def test_draw_prompts_then_answers(stocked):
    app = opened("draw")
    assert 'data-answer=""' in text_of(app)
    canvas = Image.new("RGBA", Image.fromarray(ink := ink_of("3")).size)
    canvas.putalpha(Image.fromarray(ink))
    data = "data:image/png;base64," + base64.b64encode(saved(canvas)).decode()
    app.session_state["canvas"] = {"drawing": {"raw": {"objects": [{}]}, "data": data}}
    assert 'role="status" data-answer="3"' in text_of(app.run())


def test_draw_offers_no_model_of_the_blocky_digits(stocked):
    assert opened("draw").selectbox[0].options == ["express"]


def test_train_refuses_an_impossible_recipe_and_visitors(stocked, monkeypatch):
    app = opened("train")
    assert not app.button and "Visitors cannot train" in app.info[0].value
    monkeypatch.setenv("MNIST_EXPRESS_OWNER", "local")
    app = opened("train").text_input(key="express_pca").set_value("300").run()
    assert "only 290 features" in app.error[0].value and not app.button


def asking(address, **more):
    return {"Host": address, "Origin": f"http://{address}", **more}


@pytest.mark.parametrize(
    ("mode", "headers", "owner"),
    [
        ("local", asking("127.0.0.1:8501"), True),
        ("local", asking("localhost:8501"), True),
        ("local", asking("[::1]:8501"), True),
        ("local", asking("digits.example:8501"), False),
        ("local", asking("192.0.2.7:8501"), False),
        ("local", asking("localhost:8080"), False),
        ("local", asking("localhost:port"), False),
        ("local", asking("localhost:8501", Origin="http://digits.example"), False),
        ("local", asking("localhost:8501", Forwarded="for=someone"), False),
        ("local", {"Host": "localhost:8501"}, False),
        ("", asking("localhost:8501"), False),
        ("everyone", asking("digits.example"), True),
    ],
)
def test_who_is_the_owner(monkeypatch, mode, headers, owner):
    monkeypatch.setenv("MNIST_EXPRESS_OWNER", mode)
    monkeypatch.setattr("streamlit.context", SimpleNamespace(headers=headers))
    assert access.is_owner() == owner


def test_a_visitor_gets_no_private_model_by_any_way(stocked, tmp_path):
    folder = folder_of(tmp_path / "mine", "27" * 5)
    run = train(replace(PRESETS["plain"], dataset=str(folder)), "private")
    scored = replace(run, about=About("mine", model="private", model_id=run.id))
    stocked.path("damaged", "report").write_text("{")
    assert run_names() == (["express", "pca", "plain"], [])
    assert model_names(False) == ["express", "pca", "plain"]
    for name in ("private", "damaged", "missing"):
        for use in (get_run, get_model):
            with pytest.raises(InputError, match=rf"^There is no run {name} here\.$"):
                use(name)
    assert own_model(replace(scored, kind="evaluate")) is None
    rename(stocked, "private", "public")
    share(stocked, "public")
    assert own_model(replace(scored, kind="evaluate")).name == "public"


def press(app, label):
    return next(button for button in app.button if button.label == label).click().run()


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


def test_train_can_start_again_after_any_failure(monkeypatch):
    monkeypatch.setenv("MNIST_EXPRESS_OWNER", "local")
    monkeypatch.setattr("mnist_express.train.train", lambda *a, **k: 1 / 0)
    app = press(opened("train"), "Start")
    assert "ZeroDivisionError" in app.error[0].value and not app.exception
    assert not app.button[0].disabled and not app.run().error


def test_values_of_k_may_be_typed_with_spaces():
    app = opened("train").button_group[-1].set_value("Sweep").run()
    next(box for box in app.text_input if box.label == "Values of k").set_value("1 3 5").run()
    assert "--k 1,3,5 " in app.code[0].value


def test_a_job_that_has_the_turn_can_train_what_a_waiting_job_will(store):
    has_turn, rival_waits = Event(), Event()

    def sweep(progress):
        progress("Fit 1 of 5", 0)
        has_turn.set()
        rival_waits.wait()
        return train(PRESETS["plain"], "plain", store, progress)

    def rebuild(progress):
        return load_run("plain", store, progress=lambda *at: (rival_waits.set(), progress(*at)))

    first = Job(sweep)
    has_turn.wait()
    second = Job(rebuild)
    assert first.future.result(20).id == second.future.result(20).id


def test_both_entries_have_the_same_settings():
    ours, hosted = (
        folder / ".streamlit/config.toml" for folder in (ROOT / "mnist_express/ui", ROOT)
    )
    assert ours.read_text() == hosted.read_text()
    assert tomllib.loads(ours.read_text())["browser"]["serverAddress"]  # or our IP is looked up


@pytest.mark.parametrize(
    ("share", "text"),
    [(0.99999, ">99.9%"), (1, "100.0%"), (1e-7, "<0.1%"), (0, "0.0%"), (float("nan"), "–")],
)
def test_percentages_never_round_to_certainty(share, text):
    assert percent(share) == text
