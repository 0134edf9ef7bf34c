"""Mangled input ends in a result or in our own error, soon and within bounded memory.

Each test also needs the whole file read right, and some mangled ones read: refusing all fails.
"""

import json
import time
import tracemalloc
from contextlib import contextmanager, suppress

import cv2
import numpy as np
import pytest

from mnist_express import InputError
from mnist_express.analysis.report import provenance, report_metrics
from mnist_express.data.files import uploaded_files
from mnist_express.runs.evaluate import evaluate
from tests.drawings import drawn, saved
from tests.test_data_files import FORMS, zipped
from tests.test_predictions_files import AS_SAVED, CLEAN, imported

pytestmark = pytest.mark.filterwarnings("ignore")


def mangled(content, count):
    rng = np.random.default_rng(0)
    for _ in range(count):
        data = bytearray(content)
        for _ in range(rng.integers(1, 4)):
            place = int(len(data) * rng.random() ** 3)  # headers matter most
            place = len(data) - place if rng.random() < 0.2 else place
            new = [rng.bytes(1), b"", b"\xff\xff\xff\x7f", b'"', b"\n", b",", b"-", b"9e99"]
            data[place : place + rng.integers(3)] = new[rng.integers(len(new))]
        yield bytes(data[: rng.integers(len(data) + 1)] if rng.random() < 0.1 else data)


@contextmanager
def capped():
    tracemalloc.start()
    start = time.process_time()
    try:
        yield
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert time.process_time() - start < 20 and peak < 400e6


def results(read, inputs):
    """What `read` gives for each of the inputs that it does not refuse."""
    found = []
    for one in inputs:
        with capped(), suppress(InputError):
            found.append(read(one))
    return found


@pytest.mark.parametrize("form", ["IDX", "NPZ", "two NPY files", "Kaggle", "pictures"])
def test_data_sets(model, digits, form):
    picture = saved(drawn("7", size=0.2, pen=3, margin=8))
    pictures = {"a.zip": zipped({"7/a.png": picture, "7/b.png": picture})}
    files = pictures if form == "pictures" else FORMS[form](digits[0][[0, 17]], digits[1][[0, 17]])

    def read(changed):
        return evaluate(uploaded_files(files | changed), model, "run", "file").y_pred.tolist()

    assert read({}) == [7, 7]
    count = 25 if form == "Kaggle" else 60
    assert [7, 7] in results(read, ({n: bad} for n in files for bad in mangled(files[n], count)))


@pytest.mark.parametrize("form", ["CSV", "Parquet", "XLSX"])
def test_predictions(form):
    def read(content):
        metrics = report_metrics(imported(content))
        return json.loads(json.dumps(metrics, allow_nan=False))["confusion_matrix"]

    whole = (CLEAN + "7,2,0.5,0.5\n" * 5).encode() if form == "CSV" else AS_SAVED[form]
    matrix = [[1, 1], [5 if form == "CSV" else 0, 1]]
    assert read(whole) == matrix
    assert matrix in results(read, mangled(whole, 300 if form == "CSV" else 60))


def text_in(model, source):
    return json.loads(json.dumps(model.read(source).to_dict(), allow_nan=False))["text"]


@pytest.mark.parametrize("form", ["PNG", "JPEG", "GIF", "BMP", "TIFF", "WEBP"])
def test_picture_files(model, form):
    whole = saved(drawn("5", size=0.2, pen=3, margin=8), form)
    assert text_in(model, whole) == "5"
    assert results(lambda bad: text_in(model, bad), mangled(whole, 40))


def test_odd_pictures(model):
    rng, read = np.random.default_rng(0), []
    for _ in range(120):
        shape = np.exp(rng.uniform(np.log(8), np.log(600), 2)).astype(int)
        coarse = rng.integers(
            256, size=(*rng.integers(1, 30, 2), rng.choice([1, 3, 4])), dtype="u1"
        )
        pixels = cv2.resize(coarse, shape, interpolation=int(rng.choice([0, 2])))
        pixels = (pixels > rng.integers(256)) if rng.random() < 0.5 else pixels
        read += results(lambda one: text_in(model, one), [pixels])
    assert len(read) > 100


def test_reports(stocked):
    path = stocked.path("plain", "report")
    whole = json.loads(path.read_text())
    swaps = [{key: value} for key in whole for value in (None, 3, "x", [], [[]], {})]
    swaps += [{"about": whole["about"] | {key: 3}} for key in [*whole["about"], "notes"]]

    def read(content):
        path.write_bytes(content)
        assert "pca" in stocked.reports()[0]
        run = stocked.load("plain")
        assert provenance(run)
        return report_metrics(run)["errors"]

    content = path.read_bytes()
    assert read(content) == whole["errors"]
    bad = [*mangled(content, 60), *(json.dumps(whole | swap).encode() for swap in swaps)]
    assert set(results(read, bad)) == {whole["errors"]}
