import csv
import errno
import io
import json
import os
import signal
import socket
import subprocess
import sys
import zipfile
from functools import partial
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import psutil
import pytest

from mnist_express.analysis.presence import digit_presence
from mnist_express.cli.commands import COMMANDS
from tests.drawings import drawn, folder_of, saved
from tests.driver import COMMAND, served


@pytest.mark.parametrize("command", COMMANDS)
def test_help(cli, command):
    assert "--artifacts" in cli(command, "--help").stdout


def test_help_imports_nothing_heavy():
    words = [sys.executable, "-X", "importtime", COMMAND, "train", "--help"]
    imports = subprocess.run(words, capture_output=True, text=True, check=True).stderr
    assert "typer" in imports
    assert not any(name in imports for name in ("sklearn", "streamlit", "numpy"))


def test_reading_a_digit_waits_for_no_tables(stocked, tmp_path):
    drawn("7").save(picture := tmp_path / "7.png")
    words = [sys.executable, "-X", "importtime", COMMAND, "predict", picture]
    imports = subprocess.run(words, capture_output=True, text=True, check=True).stderr
    modules = {line.split("|")[-1].strip() for line in imports.splitlines()}
    assert modules & {"faiss", "pandas", "scipy.signal"} == {"faiss"}


def test_train_as_a_module(store):
    subprocess.run(
        [sys.executable, "-m", "mnist_express.train", "--preset", "plain", "--k", "5"], check=True
    )
    assert store.report("plain-k5")["recipe"]["k"] == 5


@pytest.mark.parametrize(
    "words",
    [
        ["predict"],
        ["predict", "a.png", "--json", "--csv"],
        ["train", "--preset", "best"],
        ["train", "--k", "many"],
        ["train", "--name", "../outside"],
        ["remove", "../outside"],
        ["sweep", "--synthetic", "10,000"],
        ["validate", "--scheme", "guess"],
    ],
)
def test_a_wrong_call_has_status_2(cli, store, words):
    assert cli(*words, status=2).stderr
    assert not store.root.exists()


def test_predict_goes_on_past_bad_files_in_order(cli, stocked, tmp_path):
    folder = tmp_path / "Mes chiffres"
    (folder / "更深").mkdir(parents=True)
    drawn("047").save(folder / "a b.PNG")
    drawn("3").convert("RGB").save(folder / "更深" / "really a JPEG.png", "JPEG")
    for name in (".DS_Store", "Thumbs.db", "notes.png"):
        (folder / name).write_text("no picture")
    (folder / "loop").symlink_to(folder)
    result = cli("predict", tmp_path / "missing.png", folder, "--json", status=1)
    lines = [json.loads(line) for line in result.stdout.splitlines()]
    assert [(line["text"], line["status"]) for line in lines] == [
        ("", "error"),
        ("047", "ok"),
        ("", "error"),
        ("3", "ok"),
    ]
    assert "missing.png: cannot be opened (No such file" in result.stderr
    assert "notes.png: not a PNG" in result.stderr
    digit = lines[1]["digits"][1]
    assert (digit["digit"], sum(digit["probabilities"])) == (4, pytest.approx(1))
    assert digit["box"] == pytest.approx([184, 44, 301, 236], abs=5)


def test_predict_reads_the_pictures_in_a_zip(cli, stocked, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with zipfile.ZipFile("scans.zip", "w") as archive:
        archive.writestr("b/47.png", saved(drawn("47")))
        archive.writestr("a.png", saved(drawn("3")))
        archive.writestr("c.png", b"")
        archive.writestr("__MACOSX/._a.png", b"")
    Path("cut.zip").write_bytes(Path("scans.zip").read_bytes()[:99])
    Path("empty").mkdir()
    result = cli("predict", "scans.zip", "cut.zip", "empty", "--json", status=1)
    lines = map(json.loads, result.stdout.splitlines())
    assert [(line["path"], line["text"]) for line in lines] == [
        ("scans.zip/a.png", "3"),
        ("scans.zip/b/47.png", "47"),
        *[(path, "") for path in ("scans.zip/c.png", "cut.zip", "empty")],
    ]
    assert "cut.zip: not a readable ZIP" in result.stderr and "holds no files" in result.stderr


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a full device")
def test_output_onto_a_full_disk_is_one_line_of_error(stocked, tmp_path):
    drawn("3").save(tmp_path / "a.png")
    with Path("/dev/full").open("w") as full:
        words = [COMMAND, "predict", tmp_path / "a.png", "--csv", "--model", "plain"]
        done = subprocess.run(words, stdout=full, stderr=subprocess.PIPE, text=True)
    assert done.returncode == 1
    assert done.stderr == "Error: the output cannot be written (No space left on device)\n"


def test_a_submission_is_whole_or_untouched(cli, stocked, digits, tmp_path, monkeypatch):
    np.savez(tmp_path / "test.npz", X=digits[0][:2])
    (out := tmp_path / "out" / "submission.csv").parent.mkdir()
    words = ["predict", tmp_path / "test.npz", "--submission", out]
    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", Mock(side_effect=OSError(errno.ENOSPC, "No space")))
        assert "No space" in cli(*words, status=1).stderr and not list(out.parent.iterdir())
        out.write_text("ImageId,Label\n1,9\n")
        cli(*words, status=1)
    assert [path.read_text() for path in out.parent.iterdir()] == ["ImageId,Label\n1,9\n"]
    out.write_text("")
    cli(*words)
    assert out.read_text() == "ImageId,Label\n1,7\n2,2\n"


def test_csv_keeps_zeros_and_defuses_formulas(cli, stocked, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    drawn("007").save("=1+1.png")
    (row,) = csv.DictReader(io.StringIO(cli("predict", "=1+1.png", "--csv").stdout))
    assert (row["path"], row["text"]) == ("'=1+1.png", "007")


def test_kaggle_submission(cli, stocked, digits, tmp_path):
    header = ",".join(f"pixel{i}" for i in range(784))
    np.savetxt(tmp_path / "test.csv", digits[0][:3], "%d", ",", header=header, comments="")
    cli("predict", tmp_path / "test.csv", "--submission", tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_text() == "ImageId,Label\n1,7\n2,2\n3,1\n"
    assert (
        "no submission"
        in cli(
            "predict", tmp_path / "test.csv", "--submission", tmp_path / "test.csv", status=1
        ).stderr
    )
    lines = cli("predict", tmp_path / "test.csv", "--json").stdout.splitlines()
    assert [json.loads(line)["text"] for line in lines] == ["7", "2", "1"]


def test_evaluate_counts_every_best_guess(cli, stocked, tmp_path):
    folder = folder_of(tmp_path / "mine", "2773")
    drawn("4").save(folder / "2" / "wrong.png")
    drawn("77").save(folder / "7" / "two.png")
    (folder / "3" / "empty.png").touch()
    assert "3/empty.png: the file is empty" in cli("evaluate", folder, status=1).stderr
    report = stocked.report("express-on-mine")
    assert (report["samples"], report["errors"], report["labels"][-1]) == (6, 2, "?")
    assert report["accuracy_per_class"]["0"] is None


def test_evaluate_numbers(cli, stocked, tmp_path):
    folder = folder_of(tmp_path / "numbers", ["0472", "12_35"])
    (folder / "986").mkdir()
    drawn("96").save(folder / "986" / "short.png")
    assert "66.67% of 3 wholly right, digit error rate 9.09%" in cli("evaluate", folder).stdout
    presence = digit_presence(stocked.load("express-on-numbers"))
    assert (presence.recall[8], presence.recall[2], presence.support[2]) == (0, 1, 2)


def test_analyze_takes_named_columns_and_says_first_what_is_near_chance(cli, store, tmp_path):
    rows = "".join(f"s{row},{row % 10},{row // 10}\n" for row in range(100))
    (file := tmp_path / "odd.csv").write_text("tag,was,said\n" + rows)
    result = cli("analyze", file, "--true", "was", "--predicted", "said", "--id", "tag")
    assert result.stdout.startswith("10.0% right is near or below chance")
    run = store.load("odd")
    assert (run.ids[12], run.y_true[12], run.y_pred[12]) == ("s12", 2, 1)


def test_a_busy_port_is_named(cli):
    with socket.create_server(("127.0.0.1", 0)) as busy:
        port = busy.getsockname()[1]
        assert f"port {port}" in cli("app", "--no-browser", "--port", port, status=1).stderr


def test_the_app_listens_on_loopback_and_stops_on_ctrl_c(store):
    with served(store.root) as (_, process):
        sockets = psutil.Process(process.pid).net_connections()
        assert {s.laddr.ip for s in sockets if s.status == "LISTEN"} == {"127.0.0.1"}
        process.send_signal(signal.SIGINT)
        assert process.wait(20) == 0


def test_ctrl_c_ends_training_cleanly(store):
    heed = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # a background job ignores it
    options = {"stderr": subprocess.PIPE, "text": True, "preexec_fn": heed}
    with subprocess.Popen([COMMAND, "train"], **options) as process:
        while "synthetic" not in process.stderr.readline():
            assert process.poll() is None
        process.send_signal(signal.SIGINT)
        assert process.stderr.read().endswith("Stopped. What was stored before is unchanged.\n")
    assert process.returncode == 130 and not store.has("express")
