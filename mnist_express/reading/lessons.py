"""Taught samples, which sway the answers near them without any refitting."""

from typing import NamedTuple, Self

import numpy as np

from mnist_express.estimators.calibration import floored
from mnist_express.preprocessing import PIXELS

# Nearness is the distance to a lesson over the distance of both to the training set, so a lesson
# reaches far among odd shapes and hardly at all among ordinary digits. Forces are in logits.
FORCE = 5.0
REACH_ALONE = 2.0  # short, so that one wrong lesson spoils nothing
REACH_TOGETHER = 3.0  # with lessons for all ten digits, which keep one another in check
TWIN_REACH = 0.8  # this near, a lesson overrules any certainty
TWIN_FORCE = 50.0
CONFLICT = 1.2  # nearer lessons are one shape; higher would drop right lessons of an odd hand


class Lessons(NamedTuple):
    pictures: np.ndarray  # (m, 784)
    labels: np.ndarray
    points: np.ndarray  # as the classifier sees them
    oddness: np.ndarray  # each one's distance to the training set
    keys: tuple[int, ...] = ()  # of their files, as a run's keys

    @classmethod
    def none(cls, dimensions: int) -> Self:
        nothing = np.empty(0, int)
        return cls(np.empty((0, PIXELS), np.uint8), nothing, np.empty((0, dimensions)), nothing)

    @property
    def version(self) -> int:
        """Changes whenever the lessons do."""
        return hash((self.pictures.tobytes(), self.labels.tobytes()))

    def adjust(
        self, probabilities: np.ndarray, oddness: np.ndarray, distances: np.ndarray
    ) -> np.ndarray:
        """New probabilities for queries with this `oddness`, at `distances (n, m)` from lessons."""
        digits = np.unique(self.labels)
        reach = np.interp(len(digits), [1, 10], [REACH_ALONE, REACH_TOGETHER])
        near = distances / np.sqrt(np.outer(oddness.clip(0.3), self.oddness.clip(0.3)))
        force = FORCE * (reach - near).clip(0) + TWIN_FORCE * (TWIN_REACH - near).clip(0)
        swayed = probabilities.copy()
        for digit in digits:
            swayed[:, digit] *= np.exp(force[:, self.labels == digit].max(axis=1))
        return floored(swayed / swayed.sum(axis=1, keepdims=True))

    def overruled(self, distances: np.ndarray) -> dict[int, int]:
        """For each lesson whose shape was later taught as another digit, that later lesson.

        The lessons are in the order of teaching, at `distances (m, m)` from one another.
        """
        # Capped, or to a model that finds all of a user's digits odd they would all look alike.
        oddness = self.oddness.clip(0.3, 1)
        clash = distances < CONFLICT * np.sqrt(np.outer(oddness, oddness))
        clash = np.triu(clash & (self.labels[:, None] != self.labels))
        winners = {}
        for lesson in np.flatnonzero(clash.any(axis=1))[::-1].tolist():
            if clash[lesson].any():
                winners[lesson] = int(np.flatnonzero(clash[lesson])[-1])
                clash[:, lesson] = False  # what is overruled overrules nothing
        return winners
