"""The one way from a picture to an answer."""

from collections.abc import Sequence
from copy import copy
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.pipeline import Pipeline

from mnist_express.imaging.decode import Picture, Source, decode
from mnist_express.imaging.ink import find_ink
from mnist_express.imaging.marks import Mark
from mnist_express.imaging.segment import Glyph, segment
from mnist_express.preprocessing import SIDE, to_bytes, to_canonical_X
from mnist_express.reading import BLANK, BY_DOUBT, Digit, Neighbor, Reading, Status
from mnist_express.recognition.calibration import FLOOR
from mnist_express.recognition.classifier import Assessment
from mnist_express.recognition.lessons import Lessons

SURE = 0.95  # a lower confidence is "unsure"; higher makes `ok` righter and rarer

# Strangeness is 1 where a mark is this far from the digits (in typical distances), or this far
# compared with its distance to letters and shapes.
FAR = 2.1
NEARER_TO_OTHERS = 0.95
USUAL = 0.5  # the strangeness of most digits
ODD = 0.86  # from here on a mark is at best "unsure"
CLEARLY_NO_DIGIT = 1.15  # from here on it becomes "?" within a number


class _Verdict(NamedTuple):
    probabilities: np.ndarray
    strangeness: np.ndarray
    to_others: np.ndarray


class Model:
    """A fitted Pipeline, and the samples that it has been taught since."""

    def __init__(self, pipeline: Pipeline, name: str = "model", run_id: str = "") -> None:
        self.pipeline, self.name, self.run_id = pipeline, name, run_id
        self.classifier = pipeline[-1]
        self._knn = self.classifier.knn
        self.lessons = Lessons.none(pipeline.others_.shape[1])

    def read(self, source: Source) -> Reading:
        """Read the digits in a picture: a path, bytes, a PIL image or an array."""
        picture = decode(source)
        return self.read_ink(find_ink(picture), picture)

    def read_ink(self, ink: np.ndarray, picture: Picture) -> Reading:
        """The second half of `read`, for those who want to see the ink too."""
        glyphs = segment(ink, self._misfit)
        if not glyphs:
            return BLANK
        X = np.array([glyph.mark.canonical for glyph in glyphs])
        zoom = np.tile(np.divide(picture.size, ink.shape[::-1]), 2)
        digits = [
            _digit(glyph, seen, probabilities, strangeness, zoom, alone=len(glyphs) == 1)
            for glyph, seen, probabilities, strangeness in zip(
                glyphs, X, *self._judge(X)[:2], strict=True
            )
        ]
        text = "".join(g.before + d.character for g, d in zip(glyphs, digits, strict=True))
        return Reading(text, max((digit.status for digit in digits), key=BY_DOUBT.index), digits)

    def read_canonical(self, X: np.ndarray) -> list[Reading]:
        """A reading for each of the canonical digits `(n, 784)`, which enter untouched."""
        readings = []
        for picture, probabilities, strangeness in zip(X, *self._judge(X)[:2], strict=True):
            glyph = Glyph(Mark(0, 0, picture.reshape(SIDE, SIDE)))
            digit = _digit(glyph, picture, probabilities, strangeness, np.ones(4), alone=True)
            readings.append(
                Reading(digit.character, digit.status, [digit]) if picture.any() else BLANK
            )
        return readings

    def predict(self, X: ArrayLike) -> np.ndarray:
        """The digit for each row of `X`: `(n, 784)`, 0 to 255 or 0 to 1, ink bright."""
        return self.predict_proba(X).argmax(axis=1)

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        """Calibrated probabilities `(n, 10)` for canonical digits."""
        X = to_bytes(to_canonical_X(X))
        return self.assess(self.embed(X)).probabilities if len(X) else np.empty((0, 10))

    def embed(self, X: np.ndarray) -> np.ndarray:
        """Canonical digits as the classifier sees them."""
        for _, step in self.pipeline.steps[:-1]:
            X = step.transform(X)
        return X

    def assess(self, Z: np.ndarray) -> Assessment:
        """Assess embedded digits, with a probability for each of the ten and the lessons' say."""
        assessment = self.classifier.assess(Z)
        probabilities = all_ten(assessment.probabilities, self.classifier.classes_)
        if len(self.lessons.labels):
            probabilities = self.lessons.sway(
                probabilities, assessment.distance, self._to_lessons(Z)
            )
        return assessment._replace(probabilities=probabilities)

    def neighbors(self, picture: np.ndarray) -> list[Neighbor]:
        """The samples nearest to one canonical digit, nearest first."""
        Z = self.embed(picture[None])
        _, (distances,), (rows,) = self._knn.assess(Z)
        found = [self._neighbor(row, far) for row, far in zip(rows, distances, strict=True)]
        lessons = zip(
            self.lessons.labels, self._to_lessons(Z)[0], self.lessons.pictures, strict=True
        )
        found += [Neighbor(int(label), float(far), X, "taught") for label, far, X in lessons]
        return sorted(found, key=lambda neighbor: neighbor.distance)[: len(rows)]

    def nearest_of_class(self, picture: np.ndarray, label: int) -> Neighbor | None:
        found = self._knn.nearest_of_class(self.embed(picture[None])[0], label)
        return None if found is None else self._neighbor(*found)

    def taught(self, pictures: Sequence[np.ndarray], labels: Sequence[int]) -> Self:
        """The same model with these canonical digits as its only lessons. Nothing is refitted."""
        model = copy(self)
        model.lessons = Lessons.none(self.lessons.points.shape[1])
        if len(labels):
            X = to_bytes(to_canonical_X(np.array(pictures)))
            Z = self.embed(X)
            model.lessons = Lessons(X, np.array(labels, int), Z, self._knn.assess(Z).distance)
        return model

    def distance_to_lessons(self, X: np.ndarray) -> np.ndarray:
        return self._to_lessons(self.embed(X)).min(axis=1, initial=np.inf)

    def _to_lessons(self, Z: np.ndarray) -> np.ndarray:
        return self._knn.distances_between(Z, self.lessons.points)

    def _neighbor(self, row: int, distance: float) -> Neighbor:
        gallery = self.pipeline.gallery_
        label = int(gallery.labels[row])
        return Neighbor(label, float(distance), gallery[row : row + 1][0], gallery.origin(row))

    def _judge(self, X: np.ndarray) -> _Verdict:
        Z = self.embed(X)
        assessment = self.assess(Z)
        distance = np.minimum(assessment.distance, self._to_lessons(Z).min(axis=1, initial=np.inf))
        to_others = np.partition(self._knn.distances_between(Z, self.pipeline.others_), 3)
        to_others = np.maximum(to_others[:, :3].mean(axis=1), 1e-6)
        strangeness = np.maximum(distance / FAR, distance / to_others / NEARER_TO_OTHERS)
        return _Verdict(assessment.probabilities, strangeness, to_others)

    def _misfit(self, X: np.ndarray) -> np.ndarray:
        """How badly each picture fits a digit or, at a price, a letter."""
        probabilities, strangeness, to_others = self._judge(X)
        as_digit = 5 * np.maximum(strangeness - USUAL, 0) - np.log(probabilities.max(axis=1))
        as_other = 1.0 + 5 * np.maximum(to_others / FAR - USUAL, 0)
        return np.minimum(as_digit, as_other)


def all_ten(probabilities: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """Probabilities of all ten digits, from those of the digits that a model was trained on."""
    if len(classes) == 10:
        return probabilities
    ten = np.full((len(probabilities), 10), FLOOR)
    ten[:, classes] = probabilities * (1 - FLOOR * (10 - len(classes)))
    return ten


def _digit(
    glyph: Glyph,
    picture: np.ndarray,
    probabilities: np.ndarray,
    strangeness: float,
    zoom: np.ndarray,
    *,
    alone: bool,
) -> Digit:
    mark, confidence = glyph.mark, float(probabilities.max())
    refused = glyph.sign or strangeness >= (1 if alone else CLEARLY_NO_DIGIT)
    doubtful = confidence < SURE or strangeness >= ODD or mark.cut
    status: Status = "not_a_digit" if refused else "unsure" if doubtful else "ok"
    left, top, right, bottom = np.array([mark.left, mark.top, mark.right, mark.bottom]) * zoom
    return Digit(
        None if refused and not alone else int(probabilities.argmax()),
        confidence,
        status,
        (int(left), int(top), int(np.ceil(right - 1e-6)), int(np.ceil(bottom - 1e-6))),
        probabilities,
        picture,
        mark.ink,
    )
