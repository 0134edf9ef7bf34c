"""A run's model file. A joblib file is loaded only if today's code would write the same one."""

import hashlib
import inspect
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path
from typing import BinaryIO
from zipfile import BadZipFile

import cv2
import faiss
import joblib
import numpy as np
import scipy
import sklearn

from mnist_express import estimators, fitting, preprocessing
from mnist_express.artifacts import references_file
from mnist_express.artifacts.references_file import read_references, write_references
from mnist_express.artifacts.report_file import Report
from mnist_express.artifacts.staging import checksum
from mnist_express.artifacts.store import Artifacts
from mnist_express.artifacts.whole_file import Content
from mnist_express.data.synthesis import distortions, synthetic, training_set
from mnist_express.errors import prefix_error
from mnist_express.reading.model import Model
from mnist_express.reading.onnx_model import OnnxModel
from mnist_express.reading.reader import Reader
from mnist_express.recipe import options


class UnusableModelError(Exception):
    """The message says why, as in "is missing"."""


def model_sources() -> list[Path]:
    """Our files that decide what a stored model is. They are found through their modules, so that
    moving one is an import error.
    """
    modules = fitting, preprocessing, distortions, synthetic, training_set, options, references_file
    return [
        *(Path(inspect.getfile(module)) for module in modules),
        *sorted(Path(inspect.getfile(estimators)).parent.rglob("*.py")),
        synthetic.STYLES_FILE,
    ]


@cache
def code_version() -> str:
    """A hash of the libraries' versions and of `model_sources`."""
    digest = hashlib.sha256()
    for library in (cv2, faiss, joblib, np, scipy, sklearn):
        digest.update(library.__version__.encode())
    for path in model_sources():
        digest.update(path.read_bytes())
    return digest.hexdigest()[:16]


def model_files(model: Model, run_id: str) -> dict[str, Content]:
    """The files of a trained model, as `publish` takes them."""
    return {
        "model": partial(joblib.dump, model.pipeline),
        "references": partial(write_references, model.needs_references(), run_id),
    }


def open_model(store: Artifacts, name: str, report: Report) -> Reader:
    try:
        return (_open_added if report["kind"] == "add" else _open_trained)(store, name, report)
    except OSError:
        raise UnusableModelError("is missing") from None


def _open_trained(store: Artifacts, name: str, report: Report) -> Model:
    if report["about"].get("code_version") != code_version():
        raise UnusableModelError("was made by another version")
    with _verified(store.path(name, "model"), report) as file:
        pipeline = joblib.load(file)
    try:
        references = read_references(store.path(name, "references"), report["id"])
    except BadZipFile, EOFError, KeyError, NotImplementedError, ValueError:
        raise UnusableModelError("is damaged") from None
    return Model(pipeline, name, report["id"], references=references)


def _open_added(store: Artifacts, name: str, report: Report) -> OnnxModel:
    """An ONNX file does not depend on our code, so it has no code version to match."""
    scaling = str(report["about"].get("onnx", {}).get("scaling"))
    with _verified(store.path(name, "onnx"), report) as file, prefix_error(f"The model {name}"):
        return OnnxModel(file.read(), scaling, name, report["id"])


@contextmanager
def _verified(path: Path, report: Report) -> Iterator[BinaryIO]:
    with path.open("rb") as file:
        if checksum(file) != report.get("model_checksum"):
            raise UnusableModelError("is damaged")
        file.seek(0)
        yield file
