import os
import shutil
from urllib.parse import urlsplit

import pytest
from filelock import FileLock
from hypothesis import HealthCheck, settings
from PIL import ImageOps
from playwright.sync_api import expect
from typer.testing import CliRunner

from mnist_express import load_model, load_run
from mnist_express.artifacts import Artifacts
from mnist_express.cli.commands import app
from mnist_express.data.built_in import mnist
from tests import driver
from tests.drawings import drawn

# The workers share the cores, and libraries' threads that spin while they wait would slow all.
os.environ.setdefault("OMP_WAIT_POLICY", "passive")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

settings.register_profile(
    "quick",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=40,
    suppress_health_check=[HealthCheck.too_slow, HealthCheck.function_scoped_fixture],
)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def trained(tmp_path_factory, worker_id):
    """An artifacts folder with express, plain and pca. The workers share it, and only read it."""
    own = tmp_path_factory.getbasetemp()
    shared = own if worker_id == "master" else own.parent
    store = Artifacts(shared / "trained")
    with FileLock(shared / "trained.lock"):
        for name in ("express", "plain", "pca"):
            load_run(name, store)
    return store


@pytest.fixture(autouse=True)
def store(tmp_path, monkeypatch):
    """An empty artifacts folder, which is the default one during the test."""
    monkeypatch.setenv("MNIST_EXPRESS_ARTIFACTS", str(tmp_path / "artifacts"))
    monkeypatch.delenv("MNIST_EXPRESS_OWNER", raising=False)
    return Artifacts()


@pytest.fixture
def stocked(store, trained):
    """The default folder, with a copy of the trained runs."""
    shutil.copytree(trained.root, store.root, dirs_exist_ok=True)
    return store


@pytest.fixture(scope="session")
def model(trained):
    return load_model("express", trained)


@pytest.fixture(scope="session")
def express_run(trained):
    return trained.load("express")


@pytest.fixture(scope="session")
def digits():
    return mnist("t10k")


@pytest.fixture
def cli():
    def run(*words, status=0):
        result = CliRunner().invoke(
            app,
            [os.fspath(w) if isinstance(w, os.PathLike) else str(w) for w in words],
            catch_exceptions=False,
        )
        assert result.exit_code == status, result.output
        return result

    return run


def need(program, name):
    if not program:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {name} on the PATH")


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    """Chromium, with a camera that shows the number 386."""
    need(driver.CHROMIUM, "Chromium or Chrome")
    video = tmp_path_factory.mktemp("camera") / "paper.mjpeg"
    ImageOps.pad(drawn("386").convert("RGB"), (640, 480), color="white").save(video, "JPEG")
    camera = ["--use-fake-device-for-media-stream", f"--use-file-for-fake-video-capture={video}"]
    with driver.chromium(*camera, "--use-fake-ui-for-media-stream") as browser:
        yield browser


@pytest.fixture(scope="module")
def folder(trained, tmp_path_factory):
    return shutil.copytree(trained.root, tmp_path_factory.mktemp("served") / "artifacts")


@pytest.fixture(scope="module")
def url(browser, folder):
    with driver.served(folder) as (url, _):
        yield url


@pytest.fixture
def page(browser):
    page = browser.new_page(viewport={"width": 1280, "height": 1000})
    hosts = set()
    page.on("request", lambda request: hosts.add(urlsplit(request.url).hostname))
    yield page
    expect(page.get_by_test_id("stException")).to_have_count(0)
    assert hosts - {None} <= {"127.0.0.1"}
    page.close()
