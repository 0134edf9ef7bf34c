"""A run's joblib file, which is loaded only if it is the one that today's code would write."""

import hashlib
from functools import cache
from pathlib import Path

import cv2
import faiss
import joblib
import numpy as np
import scipy
import sklearn

from mnist_express.artifacts import Artifacts, checksum
from mnist_express.model import Model
from mnist_express.report_file import Report

_SOURCES = ("fitting.py", "preprocessing.py", "recognition/*.py", "data/*.toml")
_DATA_SOURCES = ("data/synthetic.py", "data/distortions.py", "data/training_set.py")


class UnusableModelError(Exception):
    """The message says why, as in "it is missing"."""


@cache
def code_version() -> str:
    """Changes with the libraries, and with our own code that decides what a model is."""
    digest, package = hashlib.sha256(), Path(__file__).parent
    for library in (cv2, faiss, joblib, np, scipy, sklearn):
        digest.update(library.__version__.encode())
    for pattern in _SOURCES + _DATA_SOURCES:
        for path in sorted(package.glob(pattern)):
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
