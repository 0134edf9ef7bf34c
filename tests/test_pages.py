"""Draw, Read and Train under AppTest. What needs a mouse is in test_browser.py."""

import base64
import subprocess
import sys
import tomllib
from dataclasses import replace
from threading import Event
from types import SimpleNamespace

import pytest
from PIL import Image

from mnist_express import InputError, load_run
from mnist_express.about import About
from mnist_express.artifacts.manage import rename, share
from mnist_express.recipe import PRESETS
from mnist_express.train import train
from mnist_express.ui.navigation import PAGES, UNLISTED
from mnist_express.ui.state import access
from mnist_express.ui.state.jobs import Job
from mnist_express.ui.state.models import get_model, model_names, own_model
from mnist_express.ui.state.runs import get_run, run_names
from tests.drawings import folder_of, ink_of, saved
from tests.pages import ROOT, opened, press, text_of


@pytest.mark.parametrize("page", [page for page in [*PAGES, *UNLISTED] if page != "robustness"])
def test_each_page_opens(stocked, page):
    app = opened(page)
    assert len(app.title) == 1 and not app.error


def test_draw_does_not_wait_for_altair():
    imports = (ROOT / "mnist_express/ui/views/draw.py").read_text().split("\ntitle")[0]
    check = f"{imports}\nimport sys; sys.exit('altair' in sys.modules)"
    subprocess.run([sys.executable, "-c", check], check=True)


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
