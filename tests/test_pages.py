"""Draw, Read and Train under AppTest. What needs a mouse is in test_browser.py."""

import ast
import base64
import multiprocessing
import shlex
import subprocess
import sys
import tomllib
from dataclasses import replace
from types import SimpleNamespace

import pytest
from PIL import Image

from mnist_express import InputError
from mnist_express.about import About
from mnist_express.artifacts.manage import rename, share
from mnist_express.progress import silent
from mnist_express.reading.model import Model
from mnist_express.recipe import AUGMENTATIONS, PRESETS
from mnist_express.train import train
from mnist_express.ui.navigation import PAGES, UNLISTED
from mnist_express.ui.plans import Plan
from mnist_express.ui.state import access
from mnist_express.ui.state.documents import Documents, PageKey, Place
from mnist_express.ui.state.models import get_model, model_names, own_model
from mnist_express.ui.state.runs import get_run, run_names
from tests.drawings import drawn, folder_of, ink_of, saved
from tests.pages import ROOT, opened, press, text_of
from tests.test_data_files import zipped


@pytest.mark.parametrize("page", [page for page in [*PAGES, *UNLISTED] if page != "robustness"])
def test_each_page_opens(stocked, page):
    app = opened(page)
    assert len(app.title) == 1 and not app.error


def test_draw_does_not_wait_for_altair():
    script = ast.parse((ROOT / "mnist_express/ui/views/draw.py").read_text("utf-8"))
    imports = [ast.unparse(line) for line in script.body if isinstance(line, ast.ImportFrom)]
    check = "\n".join([*imports, "import sys; sys.exit('altair' in sys.modules)"])
    subprocess.run([sys.executable, "-c", check], check=True)


def test_the_first_start_trains_before_it_imports_what_pages_need():
    check = """
import sys
from streamlit.testing.v1 import AppTest
from mnist_express import InputError
from mnist_express.ui import building
def refuse(work, progress):
    raise InputError(f"Imported: {'sklearn' in sys.modules}")
building.in_subprocess = refuse
print(AppTest.from_file(sys.argv[1], default_timeout=120).run().error[0].value)
"""
    said = subprocess.check_output([sys.executable, "-c", check, ROOT / "app.py"], text=True)
    assert said == "Imported\\: False\n"


def test_a_missing_model_is_rebuilt_in_a_subprocess(stocked, monkeypatch):
    stocked.path("plain", "model").unlink()
    monkeypatch.setattr("mnist_express.train.train", None)  # in this process alone
    assert get_model("plain").read(drawn("4")).text == "4"


def test_draw_prompts_then_answers(stocked):
    app = opened("draw")
    assert 'data-answer=""' in text_of(app)
    canvas = Image.new("RGBA", Image.fromarray(ink := ink_of("3")).size)
    canvas.putalpha(Image.fromarray(ink))
    data = "data:image/png;base64," + base64.b64encode(saved(canvas)).decode()
    app.session_state["canvas"] = {"drawing": {"raw": {"objects": [{}]}, "data": data}}
    assert 'role="status" data-answer="3"' in text_of(app.run())


def test_draw_offers_models_only_when_two_can_read_pictures(stocked):
    assert not opened("draw").selectbox
    train(replace(PRESETS["textbook"], size=100), "small")
    assert [box.options for box in opened("draw").selectbox] == [["express", "small"], ["small"]]


def test_read_reads_the_shown_page_once(model, monkeypatch):
    documents, read, calls = Documents(), Model.read_picture, []
    monkeypatch.setattr(Model, "read_picture", lambda *given: calls.append(1) or read(*given))
    pages = saved(drawn("4"), "TIFF", save_all=True, append_images=[drawn("72")])
    documents.add("id", "a.tif", pages)
    documents.shown = PageKey("id", 2)
    documents.read(model, silent)
    assert documents.opened(documents.shown, model).reading.text == "72" and len(calls) == 2
    assert documents.results[documents.shown].title == "a.tif, page 2"


def test_a_removed_file_takes_its_corrections_along():
    documents = Documents()
    documents.add("id", "a.png", b"")
    documents.correct(Place(PageKey("id", 1), (0, 0, 9, 9)), "7")
    documents.remove(["id"])
    assert not documents.corrections


@pytest.mark.parametrize("short", [False, True])
def test_an_upload_unloads_the_other_models_only_if_memory_is_short(stocked, monkeypatch, short):
    monkeypatch.setattr("mnist_express.ui.memory.is_short_of_memory", lambda: short)
    express, other = get_model("express"), get_model("pca")
    app = opened("read")
    app.file_uploader[0].set_value([("a.png", saved(drawn("4")), "image/png")]).run()
    assert 'data-answer="4"' in text_of(app)
    assert get_model("express") is express and (get_model("pca") is other) != short


def test_an_import_of_samples_says_how_many_came_in_and_refuses_a_number(stocked):
    files = {"4/a.png": saved(drawn("4")), "7/b.png": saved(drawn("7"))}
    content = zipped(files | {"4/number.png": saved(drawn("47"))})
    app = opened("samples")
    app.file_uploader[0].set_value(("mine.zip", content, "application/zip"))
    press(app, "Import")
    assert app.success[0].value == "Imported 2 new samples. Left out 1 file."
    assert "it holds 2 digits" in app.warning[0].value


def test_visitors_get_the_command_but_cannot_start_it():
    app = opened("train")
    assert not app.button and "Visitors cannot train" in app.info[0].value
    assert app.code[0].value == "mnist-express train --preset express"


@pytest.fixture
def form(monkeypatch):
    """The owner's Train page, on the preset plain."""
    monkeypatch.setenv("MNIST_EXPRESS_OWNER", "local")
    return filled(opened("train"), preset="plain")


def filled(app, **values):
    """Set controls by their keys, one after the other."""
    for key, value in values.items():
        next(own for own in app.main if getattr(own, "key", "") == key).set_value(value).run()
    return app


def button(app, label):
    return next((own for own in app.button if own.label == label), None)


@pytest.mark.parametrize(
    ("values", "refusal"),
    [
        ({"plain_pca": "900"}, "only 784 features"),
        ({"plain_k": 0}, "k must be a whole number from 1"),
        ({"plain_k": 2000}, "but training has"),
        ({"run_name": "express"}, "belongs to the preset"),
        ({"verb": "Validate", "folds": 1}, "at least 2 folds"),
        ({"verb": "Sweep", "sweep_k": "3"}, "nothing to sweep"),
    ],
)
def test_an_impossible_recipe_cannot_be_started(form, values, refusal):
    assert not button(form, "Start").disabled
    assert refusal in filled(form, **values).error[0].value and button(form, "Start").disabled


def test_an_overlong_path_is_refused(store):
    recipe = replace(PRESETS["plain"], dataset="x" * 300)
    with pytest.raises(InputError):
        Plan("train", "plain", recipe, {}).check(store)


def test_the_command_shown_does_the_same_work_under_the_same_name(form, cli, store):
    filled(form, plain_k=7, plain_size="200", verb="Sweep", sweep_k="1 3 5", folds=2)
    words = shlex.split(form.code[0].value)
    assert words.count("--k") == 1 and "1,3,5" in words
    cli(*words[1:])
    assert store.names() == [form.text_input(key="run_name").placeholder]


def test_a_long_recipe_gets_a_short_name(store):
    changes = {"augment": tuple(AUGMENTATIONS), "rare": tuple(range(9)), "rare_percent": 90}
    changes |= {"size": 100, "balance": "oversample", "weights": "distance", "seed": 10**9}
    plan = Plan(
        "validate", "plain", replace(PRESETS["plain"], **changes), {}, {"scheme": "holdout"}
    )
    plan.check(store)
    assert len(plan.name) > 160 > len(plan.carry_out(store, silent).run)


def test_a_job_is_shown_to_the_owner_on_any_page_until_it_is_cancelled(form, store, monkeypatch):
    press(filled(form, run_name="secret"), "Start")
    assert button(form, "Start").disabled and button(opened("train"), "Start").disabled
    monkeypatch.delenv("MNIST_EXPRESS_OWNER")
    assert not opened("train").get("progress")
    monkeypatch.setenv("MNIST_EXPRESS_OWNER", "local")
    elsewhere = opened("samples")
    assert "Training secret" in elsewhere.get("progress")[0].proto.text
    assert not press(elsewhere, "Cancel").get("progress")
    assert not multiprocessing.active_children() and store.names() == []
    assert not button(form.run(), "Start").disabled


def test_train_can_start_again_after_any_failure(form, monkeypatch):
    monkeypatch.setattr("mnist_express.ui.state.training.in_subprocess", lambda *_: 1 / 0)
    assert "division by zero" in press(form, "Start").run().error[0].value
    assert not button(form, "Start").disabled and not press(form, "Dismiss").error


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


def test_both_entries_have_the_same_settings():
    ours, hosted = (
        folder / ".streamlit/config.toml" for folder in (ROOT / "mnist_express/ui", ROOT)
    )
    assert ours.read_text() == hosted.read_text()
    assert tomllib.loads(ours.read_text())["browser"]["serverAddress"]  # or our IP is looked up
