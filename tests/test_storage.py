import errno
import json
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from dataclasses import replace
from itertools import count
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mnist_express import InputError, load_model, load_run
from mnist_express.artifacts import Artifacts, layout, model_file
from mnist_express.artifacts.manage import rename, share
from mnist_express.artifacts.whole_file import write_whole
from mnist_express.recipe import PRESETS
from mnist_express.samples import stored_samples
from mnist_express.train import train
from tests.drawings import folder_of, ink_of
from tests.driver import COMMAND

PLAIN = PRESETS["plain"]

# Dies as if killed, just before its n-th step that changes the disk.
DYING = """
import os, sys
from dataclasses import replace
from mnist_express.recipe import PRESETS
from mnist_express.train import train
import matplotlib.figure, sklearn.datasets, sklearn.model_selection, sklearn.neighbors
from mnist_express.fitting import NON_DIGIT_COPIES, synthetic_others

# Once for all forks. A whole training here would start OpenMP, on which a fork hangs.
synthetic_others(NON_DIGIT_COPIES, 0)

def die_at(step):
    steps = iter(range(99))
    def deadly(act):
        def step_or_die(*a):
            changes = len(set(a)) == len(a)  # a rename to the same name changes nothing
            return os._exit(9) if changes and next(steps) == step else act(*a)
        return step_or_die
    os.fsync, os.replace = deadly(os.fsync), deadly(os.replace)

for line in sys.stdin:
    step, folder = line.strip().split(" ", 1)
    if not os.fork():
        die_at(int(step))
        train(replace(PRESETS["plain"], k=25), "mine", folder)
        os._exit(0)
    print(os.wait()[1], flush=True)
"""


def snapshot(store):
    files = (path for path in store.root.rglob("*") if path.is_file() and ".work" not in path.parts)
    return {path: path.read_bytes() for path in files}


def assert_whole(store, name):
    """The report, the predictions, the matrix file and the model are all of one run."""
    run, report = store.load(name), store.report(name)
    matrix = np.loadtxt(store.path(name, "matrix"), delimiter=",", skiprows=1)[:, 1:]
    assert run.matrix.tolist() == report["confusion_matrix"] == matrix.tolist()
    model = load_model(name, store, taught=False)
    assert model.run_id == run.id and np.array_equal(model.predict(run.pictures), run.y_pred)
    return report["recipe"]["k"]


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_training_killed_at_any_step_leaves_a_whole_run(store, tmp_path):
    train(PLAIN, "mine")
    folders = [shutil.copytree(store.root, tmp_path / str(step)) for step in range(9, 16)]
    steps = "".join(f"{step} {folder}\n" for step, folder in enumerate(folders, 9))
    done = subprocess.run(
        [sys.executable, "-c", DYING], input=steps, text=True, capture_output=True
    )
    assert done.stdout.split() == [str(9 << 8)] * 7
    assert [assert_whole(Artifacts(folder), "mine") for folder in folders] == [3] * 3 + [25] * 4


@pytest.mark.parametrize(("call", "code"), [("fsync", errno.ENOSPC), ("mkdir", errno.EROFS)])
def test_a_full_or_read_only_disk_changes_nothing(cli, store, monkeypatch, call, code):
    train(PLAIN, "plain")
    stored_samples().add(ink_of("7"), 7)
    before = snapshot(store)

    def fail(*arguments, **options):
        raise OSError(code, os.strerror(code))

    monkeypatch.setattr(os, call, fail)
    assert os.strerror(code) in cli("train", "--preset", "plain", status=1).stderr
    with pytest.raises(InputError, match=os.strerror(code)):
        stored_samples().add(ink_of("4"), 4)
    assert snapshot(store) == before
    assert assert_whole(store, "plain") == 3


def test_two_trainings_at_once(store):
    words = [COMMAND, "train", "--preset", "plain", "--name", "both", "--k"]
    processes = [subprocess.Popen([*words, k], stdout=subprocess.DEVNULL) for k in ("1", "25")]
    assert [process.wait() for process in processes] == [0, 0]
    assert assert_whole(store, "both") in (1, 25)


def test_two_first_visitors_train_once():
    with ThreadPoolExecutor() as pool:
        first, second = pool.map(load_model, ["plain"] * 2)
    assert first.run_id == second.run_id


def test_a_reader_meets_whole_runs_while_they_are_replaced(store):
    train(PLAIN, "mine")
    with ThreadPoolExecutor() as pool:
        writing = pool.submit(lambda: [train(replace(PLAIN, k=k), "mine") for k in (25, 3, 25)])
        while not wait([writing], timeout=0.01).done:
            run = store.load("mine")
            assert (run.wrong.sum() == 6) == (run.about.recipe.k == 3)
        writing.result()


@pytest.mark.parametrize("fault", ["is missing", "is damaged", "was made by another version"])
def test_an_unusable_model_is_rebuilt(store, monkeypatch, caplog, fault):
    run = train(replace(PLAIN, k=5), "mine")
    path = store.path("mine", "model")
    if fault == "is missing":
        path.unlink()
    elif fault == "is damaged":
        path.write_bytes(path.read_bytes()[:-100] + bytes(100))
    else:
        monkeypatch.setattr(model_file, "code_version", lambda: "new")
        monkeypatch.setattr("mnist_express.train.code_version", lambda: "new")
    assert np.array_equal(load_model("mine").predict(run.pictures), run.y_pred)
    assert f"mine {fault}. Rebuilding" in caplog.text


def test_a_model_whose_data_changed_or_is_gone_says_which(store, tmp_path):
    folder = folder_of(tmp_path / "my digits", "27" * 5)
    train(replace(PLAIN, dataset=str(folder)), "mine")
    store.path("mine", "model").unlink()
    shutil.rmtree(folder / "7")
    with pytest.raises(InputError, match="my digits, has changed"):
        load_model("mine")
    shutil.rmtree(folder)
    with pytest.raises(InputError, match="my digits, is gone"):
        load_model("mine")
    assert len(load_run("mine")) == 2


def test_data_is_known_by_its_content(store, tmp_path, digits):
    X, y, file = digits[0][:60], digits[1][:60], tmp_path / "mine.npz"
    np.savez(file, X=X, y=y)
    run, stat = train(replace(PLAIN, dataset=str(file)), "mine"), file.stat()
    store.path("mine", "model").unlink()
    np.savez(file, X=X, y=(y + 1) % 10)
    os.utime(file, ns=(stat.st_atime_ns, stat.st_mtime_ns))
    before = snapshot(store)
    with pytest.raises(InputError, match=r"mine\.npz, has changed"):
        load_model("mine")
    assert snapshot(store) == before and file.stat().st_size == stat.st_size
    np.savez(file, X=X, y=y)
    share(store, "mine")
    assert np.array_equal(load_model("mine").predict(run.pictures), run.y_pred)
    assert store.report("mine")["shared"]


@contextmanager
def open_in_excel(path, *, after=0):
    """As on Windows, the file cannot be renamed or replaced; but for the first `after` tries."""
    rename, tries = os.replace, count()

    def refusing(source, target):
        if path in (source, target) and next(tries) >= after:
            raise PermissionError(errno.EACCES, "Access is denied", str(source))
        rename(source, target)

    with patch("os.replace", refusing):
        yield


def test_a_run_with_an_open_file_is_left_as_it_is(store):
    train(PLAIN, "mine")
    before = snapshot(store)
    with open_in_excel(store.path("mine", "matrix")):
        for change in (
            lambda: train(replace(PLAIN, k=25), "mine"),
            lambda: store.remove("mine"),
            lambda: rename(store, "mine", "other"),
        ):
            with pytest.raises(InputError, match=r"mine\.csv is open.* mine is unchanged"):
                change()
            assert snapshot(store) == before


def test_a_file_opened_during_the_commit_follows_later(store):
    train(PLAIN, "mine")
    with open_in_excel(store.path("mine", "matrix"), after=1):
        with pytest.raises(InputError, match="mine is stored, but"):
            train(replace(PLAIN, k=25), "mine")
        assert store.load("mine").about.recipe.k == load_model("mine").classifier.k == 25
    assert assert_whole(store, "mine") == 25


def test_a_renamed_run_is_whole_and_leaves_nothing_behind(store):
    run, created = train(PLAIN, "mine"), store.report("mine")["created"]
    train(PLAIN, "other")
    for taken, cause in [("other", "already"), ("Express", "preset")]:
        with pytest.raises(InputError, match=cause):
            rename(store, "mine", taken)
    rename(store, "mine", "best")
    assert assert_whole(store, "best") == 3
    assert (store.load("best").id, store.report("best")["created"]) == (run.id, created)
    assert not list(store.root.glob("*/*mine.*[!k]"))  # all but its lock


def test_predictions_of_another_run_are_refused(store):
    for name in ("mine", "other"):
        train(PLAIN, name)
    shutil.copy(store.path("other", "predictions"), store.path("mine", "predictions"))
    with pytest.raises(InputError, match="belong to another run"):
        store.load("mine")


@given(st.binary(), st.binary(), st.booleans())
def test_a_file_is_whole_or_untouched(tmp_path, old, new, fails):
    def write(file):
        file.write(new)
        if fails:
            raise KeyboardInterrupt

    (path := tmp_path / "file").write_bytes(old)
    with suppress(KeyboardInterrupt):
        write_whole(path, write)
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [old if fails else new]


def test_writing_keeps_links_and_permissions_and_replaces_no_pipe(tmp_path):
    (file := tmp_path / "file").touch(0o600)
    (link := tmp_path / "link").symlink_to(file)
    write_whole(link, b"new")
    assert link.is_symlink() and (file.read_bytes(), file.stat().st_mode & 0o777) == (b"new", 0o600)
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(OSError, match="not a regular file"):
        write_whole(tmp_path / "pipe", b"new")


def test_a_damaged_report_is_named_and_passed_over(stocked):
    stocked.path("pca", "report").write_text("{")
    reports, (problem,) = stocked.reports()
    assert set(reports) == {"express", "plain"} and "report_pca.json is damaged" in problem


def test_a_newer_format_is_refused_and_untouched(cli, store):
    train(PLAIN, "plain")
    store.path("plain", "report").write_text(json.dumps({"format_version": 3}))
    before = snapshot(store)
    for words in (["train", "--preset", "plain"], ["predict", "a.png", "--model", "plain"]):
        assert "has format 3" in cli(*words, status=1).stderr
    assert snapshot(store) == before


def test_a_run_is_replaced_only_by_its_own_kind(cli, store, tmp_path):
    train(PLAIN, "mine")
    (file := tmp_path / "a.csv").write_text("y_true,y_pred\n1,1\n")
    assert "belongs to a trained model" in cli("analyze", file, "--name", "mine", status=1).stderr
    assert assert_whole(store, "mine") == 3


@pytest.mark.parametrize(
    "name", ["../x", "a/b", "a\\b", "/tmp/x", "..", ".", "", "x\n", "c:x", "x" * 300]
)
def test_a_name_cannot_reach_outside(name):
    for use in (load_model, load_run, lambda name: train(PLAIN, name)):
        with pytest.raises(InputError, match="cannot name a run"):
            use(name)


def test_the_current_folder_is_never_searched(tmp_path, monkeypatch):
    monkeypatch.delenv("MNIST_EXPRESS_ARTIFACTS")
    (tmp_path / "artifacts").mkdir()
    monkeypatch.chdir(tmp_path)
    assert layout.default_folder() == Path(__file__).resolve().parents[1] / "artifacts"
