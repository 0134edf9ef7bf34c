"""Every speed target beside its peer, in one run. Name parts to run only those."""

import io
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import faiss
import joblib
import numpy as np
import pandas as pd
from PIL import Image
from sklearn.decomposition import PCA
from sklearn.metrics import classification_report, confusion_matrix
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import MinMaxScaler

from benchmarks.measure import command, race, report, report_at_most, report_speedup
from benchmarks.pages import pen_up
from mnist_express import load_model
from mnist_express.analysis.report import report_metrics
from mnist_express.artifacts import Artifacts
from mnist_express.data.built_in import mnist
from mnist_express.data.datasets import load_dataset
from mnist_express.data.synthesis.examples import example_pictures, photographed, written
from mnist_express.import_predictions import import_predictions
from mnist_express.publish import publish
from mnist_express.recipe import PRESETS, parse_settings
from mnist_express.samples import stored_samples
from mnist_express.sweep import score_grid
from tests.driver import COMMAND

PEER_SCRIPT = """
import sys, joblib, numpy, sklearn
from PIL import Image
digit = numpy.asarray(Image.open(sys.argv[2]).convert("L"), "float32").reshape(1, 784)
print(joblib.load(sys.argv[1]).predict(digit))
"""


def textbook():
    steps = [("scaler", MinMaxScaler()), ("pca", PCA(50)), ("knn", KNeighborsClassifier(5))]
    return Pipeline(steps)


def training(folder):
    took, peak = command("train")
    report_at_most("First training, seconds", took, 60, ".0f")
    report_at_most("First training, MB", peak, 690, ".0f")


def predicting(folder):
    (X, y), test = mnist("train"), mnist("t10k")[0]
    model, peer = load_model(), textbook().fit(X.astype("float32"), y)
    index = faiss.IndexFlatL2(50)
    index.add(peer[:-1].transform(X.astype("float32")))
    for count, targets in [(100, (None, None)), (10_000, (2, 6)), (50_000, (None, None))]:
        digits = np.resize(test, (count, 784))
        floats = digits.astype("float32")
        projected = peer[:-1].transform(floats)  # not counted against FAISS
        ours, exact, plain = race(
            lambda: model.predict(digits),  # noqa: B023
            lambda: index.search(projected, 5),  # noqa: B023
            lambda: peer.predict(floats),  # noqa: B023
            rounds=7 if count <= 10_000 else 1,
        )
        report_speedup(f"predict {count:,} digits, against FAISS", ours, exact, targets[0])
        report_speedup(f"predict {count:,} digits, against scikit-learn", ours, plain, targets[1])
    singles = test[:200, None]
    projected = peer[:-1].transform(test[:200].astype("float32"))[:, None]
    ours, exact, plain = race(
        lambda: [model.predict(digit) for digit in singles],
        lambda: [index.search(digit, 5) for digit in projected],
        lambda: [peer.predict(digit) for digit in singles.astype("float32")],
    )
    report_speedup("One digit, against scikit-learn", ours / 200, plain / 200, 2)
    report_speedup("One digit, against FAISS's search alone", ours / 200, exact / 200)

    joblib.dump(peer, folder / "peer.joblib")
    Image.fromarray(test[0].reshape(28, 28)).save(picture := folder / "one.png")
    theirs = [sys.executable, "-c", PEER_SCRIPT, folder / "peer.joblib", picture]
    ours, plain, helping = race(
        *(
            lambda words=words: subprocess.run(words, check=True, capture_output=True)
            for words in ([COMMAND, "predict", picture], theirs, [COMMAND, "--help"])
        )
    )
    measured = f"{ours / plain:.2f}x its time ({ours:.2f} s, peer {plain:.2f} s)"
    report("predict one.png, whole process", measured, "<= 1.25x", ours <= 1.25 * plain)
    report("--help", f"{helping:.2f} s")


def photos(folder):
    model, rng = load_model(), np.random.default_rng(1)
    for what, text, ruling in [("one digit", "5", 0), ("two lines, ruled", "2027\n314", 260)]:
        ink = np.asarray(Image.fromarray(written(text, 110, 3, rng)).resize((4240, 2832)))
        jpeg = photographed(ink, rng, ruling=ruling)
        assert model.read(jpeg).text == text
        ours, decoding = race(
            lambda jpeg=jpeg: model.read(jpeg),
            lambda jpeg=jpeg: Image.open(io.BytesIO(jpeg)).load(),
        )
        measured = f"{ours / decoding:.2f}x ({1000 * ours:.0f} ms, Pillow {1000 * decoding:.0f} ms)"
        report(f"12-megapixel JPEG, {what}", measured, "<= 2x", ours <= 2 * decoding)
    samples, digit = stored_samples(Artifacts(folder / "taught")), model.read(jpeg).digits[0]
    (took,) = race(lambda: (samples.add(digit.ink, 7), samples.teach(model).predict(digit.picture)))
    report_at_most("A correction takes effect, seconds", took, 0.2, ".3f")


def documents(folder):
    page = Image.open(io.BytesIO(example_pictures()["table.jpg"])).resize((2000, 1350))
    sheet = Image.new("RGB", (2480, 3508), (230, 226, 214))  # A4 at 300 dpi
    sheet.paste(page, (240, 400))
    for count in (10, 100):
        sheet.save(
            folder / f"{count}.pdf",
            save_all=True,
            append_images=[sheet] * (count - 1),
            resolution=300,
        )
    load_model()
    (few, little), (many, much) = (
        command("predict", folder / f"{n}.pdf", "--tables", folder / f"{n}.xlsx") for n in (10, 100)
    )
    measured = f"{many / few:.1f}x ({few:.1f} s, {many:.1f} s)"
    report("A PDF of 100 pages against one of 10", measured, "<= 11x", many <= 11 * few)
    report("  memory", f"{little:.0f} MB, {much:.0f} MB", "about equal", much < 1.2 * little)


def scaling(folder):
    X, y = mnist("train")
    for count in (2_000, 20_000):
        for row in range(count):
            (label := folder / f"pictures{count}" / str(y[row])).mkdir(parents=True, exist_ok=True)
            Image.fromarray(X[row].reshape(28, 28)).save(label / f"{row}.png")
    load_model()
    cases = {
        "train": [("train", "--size", n, "--synthetic", n * 2 // 3) for n in (6_000, 60_000)],
        "predict": [("predict", folder / f"pictures{n}") for n in (2_000, 20_000)],
        "evaluate": [("evaluate", folder / f"pictures{n}") for n in (2_000, 20_000)],
    }
    for name, (small, large) in cases.items():
        (few, little), (many, much) = command(*small), command(*large)
        measured = f"{many / few:.1f}x ({few:.1f} s, {many:.1f} s)"
        report(f"Ten times the samples in {name}", measured, "<= 12x", many <= 12 * few)
        if name != "train":
            measured = f"{little:.0f} MB, {much:.0f} MB"
            report(
                "  memory for 2,000 and 20,000 files", measured, "about equal", much < 1.2 * little
            )


def analysing(folder):
    rng, rows = np.random.default_rng(0), 1_000_000
    true = rng.integers(10, size=rows)
    predicted = np.where(rng.random(rows) < 0.95, true, rng.integers(10, size=rows))
    shares = rng.dirichlet(np.ones(10), rows).round(6)
    tables = {
        "digits": {"y_true": true, "y_pred": predicted},
        "words": {"y_true": np.char.add("class", true.astype(str))}
        | {"y_pred": np.char.add("class", predicted.astype(str))},
        "probabilities": {"y_true": true, "y_pred": predicted}
        | {f"p_{digit}": shares[:, digit] for digit in range(10)},
    }
    path = folder / "predictions.csv"

    def peer():
        table = pd.read_csv(path)
        classification_report(table.y_true, table.y_pred)
        confusion_matrix(table.y_true, table.y_pred)

    def read():
        return import_predictions(path.read_bytes(), "many", path.name)

    for what, columns in tables.items():
        pd.DataFrame(columns).to_csv(path, index=False)
        publish(read(), Artifacts())  # start-up: imports and fonts
        whole, computing, theirs = race(
            lambda: publish(read(), Artifacts()), lambda: report_metrics(read()), peer, rounds=3
        )
        report_speedup(f"analyze 1,000,000 rows of {what}", whole, theirs, 2)
        report_speedup("  without drawing the PNG and storing the run", computing, theirs)


def validating(folder):
    recipe, grid = (
        parse_settings(PRESETS["textbook"], size="10000"),
        {"k": [1, 3, 5, 7, 9], "pca": [20, 50, 80]},
    )
    data, found = load_dataset("mnist", 10_000), {}
    search = GridSearchCV(
        textbook(),
        {"knn__n_neighbors": grid["k"], "pca__n_components": grid["pca"]},
        cv=StratifiedKFold(5, shuffle=True, random_state=0),
        refit=False,
    )
    ours, theirs = race(
        lambda: found.update(score_grid(recipe, grid)),
        lambda: search.fit(data.X.astype("float32"), data.y),
        rounds=1,
    )
    report_speedup("Sweep of 15 points, against GridSearchCV", ours, theirs, 5)
    gap = np.abs(found["accuracy"] - search.cv_results_["mean_test_score"]).max()
    report_at_most("  largest difference in their scores", round(gap, 9), 0, ".4f")
    for preset in ("textbook", "express"):
        took, _ = command("validate", "--preset", preset, "--scheme", "loo")
        report_at_most(f"Leave-one-out of {preset} on 60,000, seconds", took, 60, ".0f")


PARTS = [training, predicting, pen_up, photos, documents, scaling, analysing, validating]

if __name__ == "__main__":
    scratch = Path(tempfile.mkdtemp())
    os.environ["MNIST_EXPRESS_ARTIFACTS"] = str(scratch / "artifacts")
    try:
        for part in PARTS:
            if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
                part(scratch)
    finally:
        shutil.rmtree(scratch)
