"""`export.charts`, imported at the first chart, so that no answer waits for Altair."""

from importlib import import_module
from typing import Any


def __getattr__(name: str) -> Any:
    if name.startswith("_"):  # asked by code that inspects every module
        raise AttributeError(name)
    return getattr(import_module("mnist_express.export.charts"), name)
