"""A run's joblib file, which is loaded only if it is the one that today's code would write."""

import hashlib
import inspect
from functools import cache
from pathlib import Path

import cv2
import faiss
import joblib
import numpy as np
import scipy
import sklearn

from mnist_express import estimators, fitting, preprocessing
from mnist_express.artifacts.report_file import Report
from mnist_express.artifacts.store import Artifacts, checksum
from mnist_express.data import synthesis
from mnist_express.reading.model import Model


class UnusableModelError(Exception):
    """The message says why, as in "it is missing"."""


@cache
def code_version() -> str:
    """Changes with the libraries, and with our own code that decides what a model is."""
    digest = hashlib.sha256()
    for library in (cv2, faiss, joblib, np, scipy, sklearn):
        digest.update(library.__version__.encode())
    # Found through the modules themselves, so that a moved file is an error and not left out.
    for module in (fitting, preprocessing):
        digest.update(Path(inspect.getfile(module)).read_bytes())
    for package in (estimators, synthesis):
        for path in sorted(Path(inspect.getfile(package)).parent.glob("*.*")):
            digest.update(path.read_bytes())
    return digest.hexdigest()[:16]


def open_model(store: Artifacts, name: str, report: Report) -> Model:
    if report["about"].get("code_version") != code_version():
        raise UnusableModelError("was made by another version")
    try:
        with store.path(name, "model").open("rb") as file:
            if checksum(file) != report.get("model_checksum"):
                raise UnusableModelError("is damaged")
            file.seek(0)
            return Model(joblib.load(file), name, report["id"])
    except OSError:
        raise UnusableModelError("is missing") from None
