"""MNIST Express reads handwritten digits and shows where it goes wrong."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from mnist_express.errors import InputError

if TYPE_CHECKING:
    from mnist_express.data.built_in import load_mnist
    from mnist_express.error_report import ErrorReport
    from mnist_express.runs.catalog import load_model, load_run

__all__ = ["ErrorReport", "InputError", "load_mnist", "load_model", "load_run"]

# Imported on first use, so that `--help` does not wait for scikit-learn.
_MODULES = {
    "ErrorReport": "error_report",
    "load_mnist": "data.built_in",
    "load_model": "runs.catalog",
    "load_run": "runs.catalog",
}


def __getattr__(name: str) -> Any:
    if name in _MODULES:
        return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
