"""The NPZ file beside a joblib file, with what the model needs besides its Pipeline."""

from pathlib import Path
from typing import BinaryIO

import numpy as np

from mnist_express.estimators.gallery import Gallery
from mnist_express.reading.references import References


def write_references(references: References, run_id: str, file: BinaryIO) -> None:
    gallery, non_digits = references
    np.savez(file, id=run_id, non_digits=non_digits, allow_pickle=False, **vars(gallery))


def read_references(path: Path, run_id: str) -> References:
    with path.open("rb") as file, np.load(file, allow_pickle=False) as stored:
        arrays = dict(stored)
    if arrays.pop("id") != run_id:
        raise ValueError("they belong to another run")
    non_digits = arrays.pop("non_digits")
    return References(Gallery(**arrays), non_digits)
