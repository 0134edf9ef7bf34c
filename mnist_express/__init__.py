"""MNIST Express reads handwritten digits and shows where it goes wrong."""

from typing import TYPE_CHECKING, Any

from mnist_express.errors import InputError

if TYPE_CHECKING:
    from mnist_express.runs.catalog import load_model, load_run

__all__ = ["InputError", "load_model", "load_run"]


def __getattr__(name: str) -> Any:
    # Imported on first use, so that `--help` does not wait for scikit-learn.
    if name in __all__:
        from mnist_express.runs import catalog

        return getattr(catalog, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
