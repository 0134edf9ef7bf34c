"""Stores a run with all that is derived from it."""

from functools import partial

import joblib
from sklearn.pipeline import Pipeline

from mnist_express.analysis.export import confusion_csv, confusion_png
from mnist_express.analysis.report import report_metrics
from mnist_express.artifacts import Artifacts, Writer
from mnist_express.run import Run


def publish(run: Run, store: Artifacts, pipeline: Pipeline | None = None) -> Run:
    files: dict[str, Writer] = {
        "picture": lambda file: file.write(confusion_png(run)),
        "matrix": lambda file: file.write(confusion_csv(run)),
    }
    if pipeline is not None:
        files["model"] = partial(joblib.dump, pipeline)
    return store.save(run, report_metrics(run), files)
