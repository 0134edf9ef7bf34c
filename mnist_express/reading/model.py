"""The one way from a picture to an answer."""

from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import softmax
from sklearn.pipeline import Pipeline

from mnist_express.estimators.calibration import FLOOR, floored
from mnist_express.estimators.classifier import Assessment
from mnist_express.estimators.network import NetworkClassifier
from mnist_express.preprocessing import SIDE, to_digits
from mnist_express.reading.finder.characters import Character
from mnist_express.reading.finder.network import DIGITS, OTHER
from mnist_express.reading.finder.search import Writing, find_writing
from mnist_express.reading.lessons import Lessons
from mnist_express.reading.pictures.decode import Picture, Source, decode, pages_of
from mnist_express.reading.result import BLANK, Digit, Neighbor, Reading, Status, lone_reading
from mnist_express.reading.transcribe import Opinion, Opinions, transcribe

# For `express` alone, a digit's probabilities are a product of two experts', with these exponents.
MODEL_WEIGHT = 0.45
FINDER_WEIGHT = 0.8

# Strangeness is 1 where a mark is this far from the digits (in typical distances), or this far
# compared with its distance to letters and shapes.
FAR = 2.1
NEARER_TO_OTHERS = 0.95
ODD = 0.86  # from here on a mark is more likely no digit than the finder says
STRANGENESS_WEIGHT = 6.0  # by so many logits for each unit
TAUGHT = 0.8  # a mark this near to a taught sample is a digit, whatever it looks like
SURE = 0.95  # a row of an array that is less likely than this is "unsure"


class Model:
    """A fitted Pipeline, and the samples that it has been taught since."""

    def __init__(self, pipeline: Pipeline, name: str = "model", run_id: str = "") -> None:
        self.pipeline, self.name, self.run_id = pipeline, name, run_id
        self.classifier = pipeline[-1]
        self._knn = self.classifier.knn
        self.lessons = Lessons.none(pipeline.others_.shape[1])

    def read(self, source: Source) -> Reading:
        """Read a picture of one page: a path, bytes, an open file, a PIL image or an array."""
        return self.read_picture(decode(source))

    def read_pages(self, source: Source) -> Iterator[Reading]:
        """Read each page of a PDF or TIFF file, one at a time. Any other picture is one page."""
        for number, page in enumerate(pages_of(source), 1):
            yield self.read_picture(page(), number)

    def read_picture(self, picture: Picture, page: int = 1) -> Reading:
        return replace(self.read_writing(find_writing(picture)), page=page)

    def read_writing(self, writing: Writing) -> Reading:
        """The second half of `read`, for those who want to see what the finder found."""
        return transcribe(writing, self.opinions(writing.characters))

    def opinions(self, characters: list[Character]) -> Opinions:
        """What each mark is. The finder says whether it is a digit, and the model which one."""
        if not characters:
            return {}
        classes = np.array([character.classes for character in characters])
        Z = self.embed(np.array([character.canonical for character in characters]))
        assessment = self._assess_untaught(Z)
        digits, is_digit = assessment.probabilities, classes[:, : len(DIGITS)].sum(axis=1)
        kinds = np.c_[is_digit, classes[:, len(DIGITS) :]]
        if self.name == "express":
            seen = np.log(classes[:, : len(DIGITS)])
            digits = floored(softmax(MODEL_WEIGHT * np.log(digits) + FINDER_WEIGHT * seen, axis=1))
            oddness = np.clip(self._strangeness(Z, assessment) - ODD, -0.25, 0.5)
            kinds[:, 0] /= np.exp(STRANGENESS_WEIGHT * oddness)
        kinds[self._to_lessons(Z).min(axis=1, initial=np.inf) < TAUGHT, 1:] = FLOOR
        kinds /= kinds.sum(axis=1, keepdims=True)
        digits = self._with_lessons(digits, Z, assessment)
        classes = np.c_[digits * kinds[:, :1], kinds[:, 1:]]
        return dict(zip(characters, map(Opinion, digits, classes), strict=True))

    def read_canonical(self, X: np.ndarray) -> list[Reading]:
        """A reading for each of the canonical digits `(n, 784)`, which enter untouched."""
        assessment = self.assess(Z := self.embed(X))
        judged = zip(X, assessment.probabilities, self._strangeness(Z, assessment), strict=True)
        return [_row_reading(*row) for row in judged]

    def predict(self, X: ArrayLike) -> np.ndarray:
        """The digit for each row of `X`: `(n, 784)`, 0 to 255 or 0 to 1, ink bright."""
        return self.predict_proba(X).argmax(axis=1)

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        """Calibrated probabilities `(n, 10)` for canonical digits."""
        X = to_digits(X)
        return self.assess(self.embed(X)).probabilities if len(X) else np.empty((0, 10))

    def embed(self, X: np.ndarray) -> np.ndarray:
        """Canonical digits as the classifier sees them."""
        for _, step in self.pipeline.steps[:-1]:
            X = step.transform(X)
        return X

    def features(self, X: np.ndarray) -> np.ndarray:
        """What canonical digits are classified from: `embed`, or a network's last hidden layer."""
        Z, classifier = self.embed(X), getattr(self.classifier, "flat_", self.classifier)
        return classifier.last_hidden_layer(Z) if isinstance(classifier, NetworkClassifier) else Z

    def distances_to_training_set(self, X: np.ndarray) -> np.ndarray:
        """Distances `(n, k)` from canonical digits to their nearest training samples, ascending."""
        return self._knn.assess(self.embed(X)).distances

    def assess(self, Z: np.ndarray) -> Assessment:
        """Assess embedded digits, with a probability for each of the ten and the lessons' say."""
        assessment = self._assess_untaught(Z)
        probabilities = self._with_lessons(assessment.probabilities, Z, assessment)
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
            X = to_digits(np.array(pictures))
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

    def _assess_untaught(self, Z: np.ndarray) -> Assessment:
        assessment = self.classifier.assess(Z)
        probabilities = all_ten(assessment.probabilities, self.classifier.classes_)
        return assessment._replace(probabilities=probabilities)

    def _with_lessons(
        self, probabilities: np.ndarray, Z: np.ndarray, own: Assessment
    ) -> np.ndarray:
        if not len(self.lessons.labels):
            return probabilities
        return self.lessons.adjust(probabilities, own.distance, self._to_lessons(Z))

    def _strangeness(self, Z: np.ndarray, assessment: Assessment) -> np.ndarray:
        distance = np.minimum(assessment.distance, self._to_lessons(Z).min(axis=1, initial=np.inf))
        to_others = np.partition(self._knn.distances_between(Z, self.pipeline.others_), 3)
        to_others = np.maximum(to_others[:, :3].mean(axis=1), 1e-6)
        return np.maximum(distance / FAR, distance / to_others / NEARER_TO_OTHERS)


def all_ten(probabilities: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """Probabilities of all ten digits, from those of the digits that a model was trained on."""
    if len(classes) == 10:
        return probabilities
    ten = np.full((len(probabilities), 10), FLOOR)
    ten[:, classes] = probabilities * (1 - FLOOR * (10 - len(classes)))
    return ten


def _row_reading(picture: np.ndarray, probabilities: np.ndarray, strangeness: float) -> Reading:
    if not picture.any():
        return BLANK
    confidence, refused = float(probabilities.max()), strangeness >= 1
    doubtful = confidence < SURE or strangeness >= ODD
    status: Status = "not_a_digit" if refused else "unsure" if doubtful else "ok"
    character = OTHER if refused else str(probabilities.argmax())
    box, ink = (0, 0, SIDE, SIDE), picture.reshape(SIDE, SIDE)
    return lone_reading(Digit(character, confidence, status, box, probabilities, picture, ink))
