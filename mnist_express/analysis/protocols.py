"""What analyses ask of a model. Ours meet these protocols, and so can anyone's."""

from typing import Protocol, runtime_checkable

import numpy as np
from sklearn.pipeline import Pipeline


@runtime_checkable
class Predictor(Protocol):
    def predict(self, X: np.ndarray, /) -> np.ndarray:
        """The digit `(n,)` for each canonical digit `(n, 784)`, from 0 to 255, ink bright."""


@runtime_checkable
class FeatureExtractor(Protocol):
    def features(self, X: np.ndarray, /) -> np.ndarray:
        """The representation `(n, d)` from which the model classifies canonical digits."""


@runtime_checkable
class NeighborSearch(Protocol):
    def distances_to_training_set(self, X: np.ndarray, /) -> np.ndarray:
        """Distances `(n, k)` from canonical digits to their nearest training samples, ascending."""


@runtime_checkable
class HasPipeline(Protocol):
    pipeline: Pipeline
