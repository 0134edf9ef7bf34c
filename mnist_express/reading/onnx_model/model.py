"""Runs a user's ONNX graph on canonical digits."""

from copy import copy
from typing import Any, Self

import numpy as np

from mnist_express.errors import InputError, as_input_error
from mnist_express.preprocessing import PIXELS
from mnist_express.reading.onnx_model.inputs import BATCH, InputFormat, possible_formats
from mnist_express.reading.onnx_model.outputs import find_scores, to_probabilities
from mnist_express.reading.onnx_model.session import open_session
from mnist_express.reading.reader import Reader
from mnist_express.recipe import SCALINGS


class OnnxModel(Reader):
    """A digit classifier from an ONNX file. It has no neighbours, lessons or Pipeline.

    Parameters
    ----------
    content : bytes
        The file.
    scaling : {"0..1", "standardised", "-1..1", "0..255"}, default="0..255"
        The pixels that the graph expects. `runs.add_model` finds it.
    name : str, default="model"
    run_id : str, optional
        The id of the run that the model is stored with.

    Attributes
    ----------
    has_scores : bool
        False for a graph that gives only labels. Each then has a probability of 1.
    """

    def __init__(
        self, content: bytes, scaling: str = "0..255", name: str = "model", run_id: str = ""
    ) -> None:
        super().__init__(name, run_id)
        self._session = open_session(content)
        self._format, self.has_scores = self._probe()
        self.scaling = self._checked(scaling)

    @property
    def scalings(self) -> list[str]:
        """Those that the type of the graph's input can hold."""
        return list(SCALINGS) if self._format.dtype.kind == "f" else ["0..255"]

    def with_scaling(self, scaling: str) -> Self:
        """The same graph, given its pixels on another scale."""
        model = copy(self)
        model.scaling = self._checked(scaling)
        return model

    def _checked(self, scaling: str) -> str:
        if scaling not in self.scalings:
            raise InputError(
                f"for an input of {self._format.dtype}, the scaling must be one of "
                f"{', '.join(self.scalings)}; got {scaling!r}"
            )
        return scaling

    def _probabilities(self, X: np.ndarray) -> np.ndarray:
        unit, mean, deviation = SCALINGS[self.scaling]
        size, parts = self._format.batch or BATCH, []
        for start in range(0, len(X), size):
            pixels = (X[start : start + size] / unit - mean) / deviation
            parts.append(to_probabilities(*self._run(self._format, pixels))[: len(pixels)])
        return np.vstack(parts)

    def _run(self, form: InputFormat, pixels: np.ndarray) -> tuple[list[Any], int]:
        """The graph's outputs, and the number of rows that it was given."""
        with as_input_error("the model fails on 28×28 digits"):
            return self._session.run(None, form.feed(pixels)), form.batch or len(pixels)

    def _probe(self) -> tuple[InputFormat, bool]:
        """The first input format in which the graph answers, and whether it gives scores."""
        errors = []
        for form in possible_formats(self._session.get_inputs()):
            pixels = np.tile(np.arange(PIXELS) % 2, (min(form.batch or 3, 3), 1))
            try:
                outputs, rows = self._run(form, pixels)
                to_probabilities(outputs, rows)
                return form, find_scores(outputs, rows) is not None
            except InputError as error:
                errors.append(error)
        raise errors[0]
