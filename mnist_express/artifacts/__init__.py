"""Where runs are stored, and how they stay whole."""

from mnist_express.artifacts.store import Artifacts

__all__ = ["Artifacts"]
