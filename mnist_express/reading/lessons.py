"""Taught samples, which adjust the answers near them without any refitting."""

from typing import NamedTuple, Self

import numpy as np

from mnist_express.estimators.calibration import floored
from mnist_express.preprocessing import PIXELS

# A query's relative distance to a lesson is their distance over the geometric mean of their
# distances to the training set. So a lesson reaches far among unusual shapes, and hardly at all
# among ordinary digits. Within its radius, it adds to the logit of its label.
SLOPE = 5.0  # logits for each unit of relative distance inside the radius
RADIUS_ONE_DIGIT = 2.0  # short, so that one wrong lesson spoils nothing
RADIUS_ALL_DIGITS = 3.0  # with lessons for all ten digits, which keep one another in check
DUPLICATE_RADIUS = 0.8  # this near, a lesson overrules any certainty
DUPLICATE_SLOPE = 50.0
CONFLICT = 1.2  # nearer lessons count as one shape; higher would drop right lessons


class Lessons(NamedTuple):
    pictures: np.ndarray  # (m, 784)
    labels: np.ndarray
    points: np.ndarray  # (m, d), embedded
    outlyingness: np.ndarray  # each one's distance to the training set
    keys: tuple[int, ...] = ()  # of their files, as a run's keys

    @classmethod
    def none(cls, dimensions: int) -> Self:
        nothing = np.empty(0, int)
        return cls(np.empty((0, PIXELS), np.uint8), nothing, np.empty((0, dimensions)), nothing)

    @property
    def version(self) -> int:
        """Changes whenever the lessons do."""
        return hash((self.pictures.tobytes(), self.labels.tobytes()))

    def boosts(self, outlyingness: np.ndarray, distances: np.ndarray) -> np.ndarray:
        """The logits `(n, 10)` that the lessons add, given the queries' `distances (n, m)`."""
        digits = np.unique(self.labels)
        radius = np.interp(len(digits), [1, 10], [RADIUS_ONE_DIGIT, RADIUS_ALL_DIGITS])
        scale = np.sqrt(np.outer(outlyingness.clip(0.3), self.outlyingness.clip(0.3)))
        relative = distances / scale
        each = SLOPE * (radius - relative).clip(0)
        each += DUPLICATE_SLOPE * (DUPLICATE_RADIUS - relative).clip(0)
        boosts = np.zeros((len(distances), 10))
        for digit in digits:
            boosts[:, digit] = each[:, self.labels == digit].max(axis=1)
        return boosts

    def adjust(
        self, probabilities: np.ndarray, outlyingness: np.ndarray, distances: np.ndarray
    ) -> np.ndarray:
        """Probabilities for n queries, with the lessons' boosts."""
        adjusted = probabilities * np.exp(self.boosts(outlyingness, distances))
        return floored(adjusted / adjusted.sum(axis=1, keepdims=True))

    def overruled(self, distances: np.ndarray) -> dict[int, int]:
        """For each lesson whose shape was later taught as another digit, that later lesson.

        The lessons are in the order of teaching, at `distances (m, m)` from one another.
        """
        # Capped at 1, or all of an unusual writer's digits would count as one shape.
        outlyingness = self.outlyingness.clip(0.3, 1)
        clash = distances < CONFLICT * np.sqrt(np.outer(outlyingness, outlyingness))
        clash = np.triu(clash & (self.labels[:, None] != self.labels))
        winners = {}
        for lesson in np.flatnonzero(clash.any(axis=1))[::-1].tolist():
            if clash[lesson].any():
                winners[lesson] = int(np.flatnonzero(clash[lesson])[-1])
                clash[:, lesson] = False  # what is overruled overrules nothing
        return winners
