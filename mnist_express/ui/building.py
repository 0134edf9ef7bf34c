"""Has a subprocess train a preset, or rebuild a stored run's model."""

from functools import partial

import mnist_express
from mnist_express.artifacts import Artifacts
from mnist_express.progress import Progress
from mnist_express.ui.worker import in_subprocess


def build(name: str, store: Artifacts, progress: Progress) -> None:
    in_subprocess(partial(_build, name, store), progress)


def _build(name: str, store: Artifacts, progress: Progress) -> None:
    mnist_express.load_model(name, store, taught=False, progress=progress)  # imported on first use
