"""Our own model: a fitted Pipeline, with its neighbours and the samples taught since."""

from collections.abc import Sequence
from copy import copy
from typing import Self

import numpy as np
from scipy.special import softmax
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

from mnist_express.errors import InputError
from mnist_express.estimators.calibration import FLOOR, floored
from mnist_express.estimators.classifier import Assessment, Classifier
from mnist_express.estimators.network import NetworkClassifier
from mnist_express.preprocessing import to_digits
from mnist_express.reading.finder.network import DIGITS
from mnist_express.reading.lessons import Lessons
from mnist_express.reading.reader import DOUBTFUL_NOVELTY, Reader
from mnist_express.reading.references import References
from mnist_express.reading.result import Neighbor

# For `express` alone, a digit's probabilities are a product of experts, with these exponents.
MODEL_WEIGHT = 0.55
FINDER_WEIGHT = 1.0
SMOOTHING = 0.01  # added to the model's: at 28×28 a gap can close, and rule out the right digit

# Distances are in units of a held-out digit's median distance to the training set. A mark's novelty
# is 1 at the distance FAR, or where its distance is this share of that to letters and shapes.
FAR = 2.1
FAR_RATIO = 0.95
NOVELTY_WEIGHT = 6.0  # logits against being a digit, for each unit of novelty
TAUGHT = 0.8  # this near to a taught sample, a mark is a digit, and the finder's opinion is ignored


class Model(Reader):
    """A fitted Pipeline that reads pictures, shows neighbours and can be taught.

    Parameters
    ----------
    pipeline : Pipeline
        From `fitting.build_pipeline`, and fitted on digits with pixels from 0 to 255.
    name : str, default="model"
    run_id : str, optional
        The id of the run that the model is stored with.
    references : References, optional
        From `fitting.build_references`. Without them the model shows no neighbours, and judges
        novelty by the distance to its training set alone.
    """

    def __init__(
        self,
        pipeline: Pipeline,
        name: str = "model",
        run_id: str = "",
        *,
        references: References | None = None,
    ) -> None:
        super().__init__(name, run_id)
        self.pipeline, self.references = pipeline, references
        self.classifier, self._digits = pipeline[-1], _digits_of(pipeline)
        self._knn = self.classifier.knn
        if references and len(references.gallery) != self._knn.n_samples_fit_:
            raise InputError(
                f"The references hold {len(references.gallery):,} pictures, but the Pipeline was "
                f"fitted on {self._knn.n_samples_fit_:,}."
            )
        self.lessons = Lessons.none(self.classifier.n_features_in_)

    def needs_references(self) -> References:
        if self.references is None:
            raise InputError(
                "This needs the training pictures. Make the model with "
                "Model(pipeline, references=fitting.build_references(pipeline, X, y))."
            )
        return self.references

    def embed(self, X: np.ndarray) -> np.ndarray:
        """Canonical digits through every step before the classifier."""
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
        """Assess embedded digits, with a probability for each of the ten, adjusted by lessons."""
        assessment = self._assess_untaught(Z)
        probabilities = self._adjusted(assessment.probabilities, Z, assessment)
        return assessment._replace(probabilities=probabilities)

    def neighbors(self, picture: np.ndarray) -> list[Neighbor]:
        """The samples nearest to a digit, among the training set and the taught samples.

        Parameters
        ----------
        picture : ndarray of shape (784,)
            A canonical digit, such as `Digit.picture`.

        Returns
        -------
        list of Neighbor
            Nearest first.
        """
        Z = self.embed(picture[None])
        _, (distances,), (rows,) = self._knn.assess(Z)
        found = [
            self._neighbor(row, distance) for row, distance in zip(rows, distances, strict=True)
        ]
        lessons = zip(
            self.lessons.labels, self._to_lessons(Z)[0], self.lessons.pictures, strict=True
        )
        found += [Neighbor(int(label), float(d), X, "taught") for label, d, X in lessons]
        return sorted(found, key=lambda neighbor: neighbor.distance)[: len(rows)]

    def nearest_of_class(self, picture: np.ndarray, label: int) -> Neighbor | None:
        """The training sample of the digit `label` that is nearest to one canonical digit."""
        if label not in self._digits:
            return None
        (own_label,) = self.classifier.classes_[self._digits == label]
        return self._neighbor(*self._knn.nearest_of_class(self.embed(picture[None])[0], own_label))

    def taught(self, pictures: Sequence[np.ndarray], labels: Sequence[int]) -> Self:
        """The same model with these canonical digits as its only lessons. Nothing is refitted."""
        if not len(labels):
            return self.with_lessons(Lessons.none(self.classifier.n_features_in_))
        Z = self.embed(X := to_digits(np.array(pictures)))
        return self.with_lessons(Lessons(X, np.array(labels, int), Z, self._knn.assess(Z).distance))

    def with_lessons(self, lessons: Lessons) -> Self:
        """The same model with lessons that it has embedded before."""
        model = copy(self)
        model.lessons = lessons
        return model

    def distance_to_lessons(self, X: np.ndarray) -> np.ndarray:
        return self._to_lessons(self.embed(X)).min(axis=1, initial=np.inf)

    def _to_lessons(self, Z: np.ndarray) -> np.ndarray:
        points = self.lessons.points
        return self._knn.distances_between(Z, points) if len(points) else np.empty((len(Z), 0))

    def _neighbor(self, row: int, distance: float) -> Neighbor:
        gallery = self.needs_references().gallery
        label = int(gallery.labels[row])
        return Neighbor(label, float(distance), gallery[row : row + 1][0], gallery.origin(row))

    def _probabilities(self, X: np.ndarray) -> np.ndarray:
        return self.assess(self.embed(X)).probabilities

    def _classify_marks(
        self, X: np.ndarray, finder_digits: np.ndarray, kinds: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        assessment = self._assess_untaught(Z := self.embed(X))
        digits = assessment.probabilities
        taught = self._to_lessons(Z).min(axis=1, initial=np.inf) < TAUGHT
        if self.name == "express":
            logits = MODEL_WEIGHT * np.log(digits + SMOOTHING) + FINDER_WEIGHT * np.log(
                finder_digits
            )
            digits = np.where(taught[:, None], digits, floored(softmax(logits, axis=1)))
            excess = np.clip(self._novelty(Z, assessment) - DOUBTFUL_NOVELTY, -0.25, 0.5)
            kinds[:, 0] /= np.exp(NOVELTY_WEIGHT * excess)
        if len(self.lessons.labels):  # what is like a taught digit is more likely a digit at all
            boosts = self.lessons.boosts(assessment.distance, self._to_lessons(Z))
            kinds[:, :-1] *= np.exp(boosts.max(axis=1, keepdims=True))
        kinds[taught, 1:] = FLOOR
        return self._adjusted(digits, Z, assessment), kinds, taught

    def _classify_rows(self, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        assessment = self.assess(Z := self.embed(X))
        return assessment.probabilities, self._novelty(Z, assessment)

    def _assess_untaught(self, Z: np.ndarray) -> Assessment:
        assessment = self.classifier.assess(Z)
        return assessment._replace(probabilities=all_ten(assessment.probabilities, self._digits))

    def _adjusted(
        self, probabilities: np.ndarray, Z: np.ndarray, assessment: Assessment
    ) -> np.ndarray:
        if not len(self.lessons.labels):
            return probabilities
        return self.lessons.adjust(probabilities, assessment.distance, self._to_lessons(Z))

    def _novelty(self, Z: np.ndarray, assessment: Assessment) -> np.ndarray:
        distance = np.minimum(assessment.distance, self._to_lessons(Z).min(axis=1, initial=np.inf))
        if self.references is None:
            return distance / FAR
        to_non_digits = self._knn.distance_to_nearest(Z, self.references.non_digits, 3).clip(1e-6)
        return np.maximum(distance / FAR, distance / to_non_digits / FAR_RATIO)


def all_ten(probabilities: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """Probabilities of all ten digits, from those of the digits that a model was trained on."""
    if len(classes) == 10:
        return probabilities
    ten = np.full((len(probabilities), 10), FLOOR)
    ten[:, classes] = probabilities * (1 - FLOOR * (10 - len(classes)))
    return ten


def _digits_of(pipeline: Pipeline) -> np.ndarray:
    """The digit that each class of the Pipeline stands for. Its labels may be text."""
    if not isinstance(classifier := pipeline[-1], Classifier):
        raise InputError(
            f"A Model needs a Pipeline from build_pipeline, but this one ends in "
            f"{type(classifier).__name__}. Export it to ONNX, and use `mnist-express add`."
        )
    check_is_fitted(classifier)
    names = [str(label).removesuffix(".0") for label in classifier.classes_]
    if others := sorted(set(names) - set(DIGITS)):
        raise InputError(f"A Model's labels are the digits 0 to 9, but there is {others[0]!r}.")
    return np.array(names).astype(int)
