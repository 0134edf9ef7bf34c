"""Content hashes, which identify data whatever its path or name."""

import hashlib
import json
from contextlib import suppress
from pathlib import Path

import numpy as np

from mnist_express.data.datasets import open_files
from mnist_express.errors import InputError, prefix_error
from mnist_express.recipe import BUILT_IN_DATA
from mnist_express.run import Run


def dataset_hash(dataset: str) -> str:
    """The SHA-256 of a data set's files. A built-in data set is known by its name."""
    if dataset in BUILT_IN_DATA:
        return dataset
    with prefix_error(dataset):
        files = open_files(Path(dataset))
    digest = hashlib.sha256()
    for name in sorted(files):
        if len(files) > 1:  # then the names hold the labels, or tell the parts apart
            digest.update(json.dumps(name).encode())
        with suppress(InputError):  # the data set's reader names such a file
            digest.update(hashlib.sha256(files[name]()).digest())
    return digest.hexdigest()


def samples_hash(run: Run) -> str:
    """The SHA-256 of a run's samples and their true labels."""
    digest = hashlib.sha256(json.dumps(run.labels).encode())
    for column in (run.y_true, run.keys):
        if column is not None:
            digest.update(column.astype(np.uint64).tobytes())
    if run.ids is not None:
        digest.update(json.dumps(run.ids.tolist(), default=str).encode())
    return digest.hexdigest()
