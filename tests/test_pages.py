"""Every page under AppTest. What needs a mouse is in test_browser.py."""

import base64
import shutil
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pytest
from PIL import Image
from streamlit.testing.v1 import AppTest

from mnist_express.artifacts import Artifacts
from mnist_express.import_predictions import import_predictions
from mnist_express.publish import publish
from mnist_express.recipe import PRESETS
from mnist_express.train import train
from mnist_express.ui import markup, session
from mnist_express.ui.navigation import SECTIONS
from tests.drawings import ink_of, saved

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
    train(replace(PRESETS["pca"], classifier="mlp", epochs=3), "net", store)
    train(replace(PRESETS["pca"], families=3), "tree", store)
    return store


def opened(page, **query):
    app = AppTest.from_file(ROOT / "app.py", default_timeout=120)
    app.query_params.update(query)
    app.switch_page(f"mnist_express/ui/views/{page}.py").run()
    assert not app.exception
    return app


def text_of(app):
    return " ".join(element.proto.body for element in app.get("html"))


@pytest.mark.parametrize(
    "page", [page for pages in SECTIONS.values() for page in pages if page != "robustness"]
)
def test_each_page_opens(stocked, page):
    app = opened(page)
    assert len(app.title) == 1 and not app.error


@pytest.mark.parametrize("run", [*ODD_FILES, "net", "tree", "pets", "numbers", "folds", "grid"])
def test_analyses_show_every_kind_of_run(many_runs, monkeypatch, run):
    monkeypatch.setenv("MNIST_EXPRESS_ARTIFACTS", str(many_runs.root))
    for page in ANALYSES:
        app = opened(page, run=run, before="plain")
        assert not app.error and not app.warning
        assert "<img src=x" not in text_of(app) and "nan" not in text_of(app).split("base64")[0]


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


@pytest.mark.parametrize(
    ("mode", "headers", "owner"),
    [
        ("local", {"Host": "127.0.0.1:8501"}, True),
        ("local", {"Host": "[::1]:8501"}, True),
        ("local", {"Host": "digits.example"}, False),
        ("local", {"Host": "localhost", "X-Forwarded-For": "someone"}, False),
        ("", {"Host": "localhost"}, False),
        ("everyone", {"Host": "digits.example"}, True),
    ],
)
def test_who_is_the_owner(monkeypatch, mode, headers, owner):
    monkeypatch.setenv("MNIST_EXPRESS_OWNER", mode)
    monkeypatch.setattr("streamlit.context", SimpleNamespace(headers=headers))
    assert session.is_owner() == owner


def test_both_entries_have_the_same_settings():
    ours, hosted = (
        folder / ".streamlit/config.toml" for folder in (ROOT / "mnist_express/ui", ROOT)
    )
    assert ours.read_text() == hosted.read_text()


@pytest.mark.parametrize(
    ("share", "text"),
    [(0.99999, ">99.9%"), (1, "100.0%"), (1e-7, "<0.1%"), (0, "0.0%"), (float("nan"), "–")],
)
def test_percentages_never_round_to_certainty(share, text):
    assert markup.percent(share) == text
