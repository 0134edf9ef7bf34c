"""The digits that come with the package, and with scikit-learn."""

import gzip
from importlib.resources import files

import numpy as np

from mnist_express.data.formats.binary import read_idx
from mnist_express.errors import InputError
from mnist_express.preprocessing import PIXELS


def load_mnist(part: str = "test") -> tuple[np.ndarray, np.ndarray]:
    """Return MNIST's pictures `(n, 784)`, from 0 to 255, and labels. Nothing is downloaded.

    Parameters
    ----------
    part : {"test", "train"}, default="test"
        The 10,000 test digits, or the 60,000 for training.
    """
    if part not in ("test", "train"):
        raise InputError(f'The part of MNIST is "test" or "train", got {part!r}.')
    X, y = mnist("t10k" if part == "test" else part)
    return X.copy(), y  # which, unlike the file's bytes, can be written to


def mnist(part: str) -> tuple[np.ndarray, np.ndarray]:
    """The pictures and labels of MNIST's "train" or "t10k" part."""
    X, y = (
        read_idx(gzip.decompress((files(__package__) / "mnist" / f"{part}-{name}").read_bytes()))
        for name in ("images-idx3-ubyte.gz", "labels-idx1-ubyte.gz")
    )
    return X.reshape(-1, PIXELS), y.astype(int)


def small_digits() -> tuple[np.ndarray, np.ndarray]:
    """scikit-learn's 8×8 digits, each pixel a 3×3 block, which keeps the order of distances."""
    from sklearn.datasets import load_digits

    digits = load_digits()
    large = np.kron(digits.images * 15, np.ones((3, 3))).astype(np.uint8)
    return np.pad(large, [(0, 0), (2, 2), (2, 2)]).reshape(-1, PIXELS), digits.target
