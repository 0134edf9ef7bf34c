"""Mangled input ends in a result or in our own error, soon and within bounded memory."""

import json
import time
import tracemalloc
from contextlib import contextmanager, suppress

import cv2
import numpy as np
import pytest

from mnist_express import InputError
from mnist_express.analysis.report import report_metrics
from mnist_express.data.files import uploaded_files
from mnist_express.evaluate import evaluate
from mnist_express.ui.widgets import provenance
from tests.drawings import drawn, saved
from tests.test_data_files import CLEAN, FORMS, imported, zipped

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
    with suppress(InputError):
        yield
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert time.process_time() - start < 20 and peak < 400e6


@pytest.mark.parametrize("form", ["IDX", "NPZ", "Kaggle", "pictures"])
def test_data_sets(model, digits, form):
    pictures = {"a.zip": zipped({"7/a.png": saved(drawn("7", size=0.2, pen=3, margin=8))})}
    files = pictures if form == "pictures" else FORMS[form](digits[0][:2], digits[1][:2])
    for name, content in files.items():
        for bad in mangled(content, 25 if form == "Kaggle" else 100):
            with capped():
                assert len(evaluate(uploaded_files(files | {name: bad}), model, "run", name))


def test_predictions():
    for bad in mangled(CLEAN.encode() + b"7,2,0.5,0.5\n" * 5, 300):
        with capped():
            json.dumps(report_metrics(imported(bad)), allow_nan=False)


@pytest.mark.parametrize("form", ["PNG", "JPEG", "GIF", "BMP", "TIFF", "WEBP"])
def test_picture_files(model, form):
    for bad in mangled(saved(drawn("5", size=0.2, pen=3, margin=8), form), 40):
        with capped():
            json.dumps(model.read(bad).to_dict(), allow_nan=False)


def test_odd_pictures(model):
    rng = np.random.default_rng(0)
    for _ in range(120):
        shape = np.exp(rng.uniform(np.log(8), np.log(600), 2)).astype(int)
        coarse = rng.integers(
            256, size=(*rng.integers(1, 30, 2), rng.choice([1, 3, 4])), dtype="u1"
        )
        pixels = cv2.resize(coarse, shape, interpolation=int(rng.choice([0, 2])))
        pixels = (pixels > rng.integers(256)) if rng.random() < 0.5 else pixels
        with capped():
            json.dumps(model.read(pixels).to_dict(), allow_nan=False)


def test_reports(stocked):
    path = stocked.path("plain", "report")
    whole = json.loads(path.read_text())
    swaps = [{key: value} for key in whole for value in (None, 3, "x", [], [[]], {})]
    swaps += [{"about": whole["about"] | {key: 3}} for key in [*whole["about"], "notes"]]
    for bad in [*mangled(path.read_bytes(), 60), *(json.dumps(whole | s).encode() for s in swaps)]:
        path.write_bytes(bad)
        assert "pca" in stocked.reports()[0]
        with capped():
            assert provenance(run := stocked.load("plain")) and report_metrics(run)
