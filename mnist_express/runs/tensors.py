"""PyTorch's tensors and modules, known by their methods, since PyTorch is no dependency."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np


def without_tensors(values: Any) -> Any:
    """The values with arrays in place of tensors, also those in a list or a dict."""
    if isinstance(values, dict):
        return {name: without_tensors(column) for name, column in values.items()}
    if isinstance(values, list | tuple) and values and _is_tensor(values[0]):
        return [without_tensors(value) for value in values]
    if not _is_tensor(values):
        return values
    values = values.detach().cpu()
    numpy_lacks_type = "bfloat16" in str(getattr(values, "dtype", ""))
    return np.asarray(values.float() if numpy_lacks_type else values)


@contextmanager
def inference(estimator: Any) -> Iterator[Any]:
    """The estimator, to be called on batches.

    A module takes arrays too, and is in `eval()` mode meanwhile: in training mode, dropout would
    add errors, and batch normalisation would learn from the test data.
    """
    torch = sys.modules.get("torch")
    if torch is None or not isinstance(estimator, torch.nn.Module):
        yield estimator
        return
    weights = next(estimator.parameters(), torch.empty(0))

    def call(batch: Any) -> Any:
        if isinstance(batch, np.ndarray):
            batch = torch.tensor(batch, dtype=weights.dtype if batch.dtype.kind == "f" else None)
        return estimator(batch.to(weights.device) if _is_tensor(batch) else batch)

    modes = {module: module.training for module in estimator.modules()}
    estimator.eval()
    try:
        with torch.no_grad():
            yield call
    finally:
        for module, training in modes.items():
            module.training = training


def _is_tensor(value: Any) -> bool:
    return hasattr(value, "detach")
