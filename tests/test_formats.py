"""What is stored today reads back, and what earlier versions stored still opens."""

import json
import os
import shutil
import zlib
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from mnist_express import InputError, load_model, load_run
from mnist_express.about import About
from mnist_express.analysis.report import report_metrics
from mnist_express.artifacts.data_hash import samples_hash
from mnist_express.artifacts.manage import share
from mnist_express.publish import publish
from mnist_express.recipe import PRESETS
from mnist_express.run import Run
from mnist_express.samples import stored_samples
from mnist_express.train import train
from tests.drawings import saved

HERE = Path(__file__).parent
ALMOST_1 = 1 - 1e-12  # float32 makes it 1


def full_run(ids):
    """A run with every optional part."""
    return Run(
        "full",
        "import",
        ["cat", "é"],
        np.array([0, 1, 1]),
        np.array([0, 1, 0]),
        np.array([[ALMOST_1, 1e-12], [0.25, 0.75], [0.5, 0.5]]),
        picture_rows=np.array([0, 1, 0]),
        about=About("pets.csv"),
        ids=ids,
        scores=np.array([[9, -9], [-1, 1], [0, 0]], np.float32),
        thumbnails=[saved(Image.new("RGB", (5, 3), "red")), saved(Image.new("L", (2, 7)), "JPEG")],
        embeddings=np.arange(12, dtype=np.float16).reshape(3, 4),
        metadata=pd.DataFrame({"site": ["a", None, "=b"], "age": [1.5, np.nan, 3]}),
        tables={"robustness": pd.DataFrame({"level": [0, 1], "error": [0.1, 0.4]})},
    )


def assert_full(run, ids):
    expected = full_run(ids)
    assert run.ids.tolist() == ids.tolist() and run.thumbnails[0].startswith(b"\x89PNG")
    assert run.probabilities[0, 0] == ALMOST_1
    for key in ("probabilities", "scores", "embeddings", "picture_rows"):
        np.testing.assert_array_equal(getattr(run, key), getattr(expected, key), strict=True)
    pd.testing.assert_frame_equal(run.metadata, expected.metadata)
    pd.testing.assert_frame_equal(run.tables["robustness"], expected.tables["robustness"])


@pytest.mark.parametrize(
    "ids",
    [np.array([2**40, 7, 0]), np.array(["007", "é/a.png", ""]), np.array(["a", "b", "1"], object)],
)
def test_every_part_of_a_run_reads_back(store, ids):
    publish(full_run(ids), store)
    assert_full(store.load("full"), ids)
    assert store.load("full").thumbnails == full_run(ids).thumbnails


def test_format_1_opens_whole(store):
    shutil.copytree(HERE / "format1", store.root)
    reports, problems = store.reports()
    assert not problems
    assert {name: (r["kind"], r["shared"], r["data_hash"]) for name, r in reports.items()} == {
        "small": ("train", True, "digits"),
        "grid": ("sweep", True, "digits"),
        "folds": ("validate", True, "digits"),
        "numbers": ("evaluate", False, None),
        "pets": ("import", False, None),
    }
    for name, report in reports.items():
        run = store.load(name)
        assert report_metrics(run)["confusion_matrix"] == report["confusion_matrix"]
        assert report_metrics(run)["cross_entropy"] == pytest.approx(report["cross_entropy"])
        with np.load(HERE / f"format1/predictions/{name}.npz") as stored:
            assert all(np.array_equal(getattr(run, key), stored[key]) for key in stored)
    assert store.load("pets").labels == ["cat", "dog"]
    share(store, "pets")  # which writes its report in today's format
    assert store.load("pets").shared
    model = load_model("small")  # git holds no pickle, so this rebuilds it from the recipe
    assert store.report("small")["confusion_matrix"] == reports["small"]["confusion_matrix"]
    assert model.lessons.labels.tolist() == [4, 7]


def as_format_1(store, name, **about):
    path = store.path(name, "report")
    report = json.loads(path.read_text())
    del report["data_hash"], report["shared"]
    report["about"] |= {"code_version": "old", **about}
    path.write_text(json.dumps(report | {"format_version": 1}))


@pytest.mark.parametrize("changed", [False, True])
def test_a_format_1_model_is_rebuilt_only_on_untouched_data(store, tmp_path, digits, changed):
    X, y, file = digits[0][:60], digits[1][:60], tmp_path / "mine.npz"
    np.savez(file, X=X, y=y)
    os.utime(file, (0, 0))
    run = train(replace(PRESETS["plain"], dataset=str(file)), "mine")
    sizes = zlib.crc32(ascii([(str(file), file.stat().st_size)]).encode())
    as_format_1(store, "mine", data_version=sizes)
    if changed:
        np.savez(file, X=X, y=y[::-1])
        with pytest.raises(InputError, match="has changed"):
            load_model("mine")
    else:
        share(store, "mine")
        assert np.array_equal(load_model("mine").predict(run.pictures), run.y_pred)
        assert store.report("mine")["shared"]


def test_a_run_that_format_1_let_into_a_presets_name_is_moved_aside(store):
    shutil.copytree(HERE / "format1", store.root)
    for file in ("report", "predictions"):
        store.path("small", file).rename(store.path("plain", file))
    assert load_run("plain").about.recipe.size is None
    assert store.load("plain-2").about.recipe.size == 100


def test_format_2_opens_whole(store):
    shutil.copytree(HERE / "format2", store.root)
    run = store.load("full")
    assert_full(run, np.array(["007", "é/a.png", "=c"]))
    assert (run.labels, run.matrix.tolist(), run.shared) == (["cat", "é"], [[1, 0], [1, 1]], True)
    assert run.data_hash == samples_hash(run)
    assert [sample.label for sample in stored_samples().all()] == [7, 4]
