"""The one way from a picture to a `Reading`, shared by our models and those that users add."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import replace
from itertools import compress

import numpy as np
from numpy.typing import ArrayLike

from mnist_express.preprocessing import SIDE, to_digits
from mnist_express.reading.finder.characters import Character
from mnist_express.reading.finder.network import CLASSES, DIGITS, OTHER
from mnist_express.reading.finder.search import find_writing
from mnist_express.reading.pictures.decode import Picture, Source, decode, pages_of
from mnist_express.reading.result import BLANK, Digit, Reading, Status, lone_reading
from mnist_express.reading.syntax import kinds_of
from mnist_express.reading.transcribe import Opinion, Opinions, transcribe

SURE = 0.95  # a row of an array whose likeliest digit is less likely than this is "unsure"
DOUBTFUL_NOVELTY = 0.86  # from here on a mark may be no digit; from 1 on it is taken for none
CLEAR_SIGN = 0.98  # the model is not asked about a mark that is so surely a sign
_UNLIKE_DIGITS = [CLASSES.index(sign) for sign in ".,:-"]  # a slash may be a 1


class Reader(ABC):
    """Reads pictures: the finder locates the characters, and a subclass classifies the digits."""

    def __init__(self, name: str, run_id: str) -> None:
        self.name, self.run_id = name, run_id

    def read(self, source: Source) -> Reading:
        """Read a picture of one page.

        Parameters
        ----------
        source : path, bytes, binary file, PIL image or array
            A picture of any size and colour.

        Returns
        -------
        Reading
            Its text and status, with the characters, numbers and tables.
        """
        return self.read_picture(decode(source))

    def read_pages(self, source: Source) -> Iterator[Reading]:
        """Read each page of a PDF or TIFF file, one at a time. Any other picture is one page.

        Parameters
        ----------
        source : path, bytes, binary file, PIL image or array

        Yields
        ------
        Reading
        """
        for number, page in enumerate(pages_of(source), 1):
            yield self.read_picture(page(), number)

    def read_picture(self, picture: Picture, page: int = 1) -> Reading:
        """Read a picture that is already decoded."""
        writing = find_writing(picture)
        return replace(transcribe(writing, self.opinions(writing.characters)), page=page)

    def opinions(self, characters: list[Character]) -> Opinions:
        """What each mark is. The finder says whether it is a digit, and the model which one."""
        if not characters:
            return {}
        classes = np.array([character.classes for character in characters])
        kinds, taught = kinds_of(classes), np.zeros(len(characters), bool)
        digits = classes[:, : len(DIGITS)] / kinds[:, :1]
        if (asked := classes[:, _UNLIKE_DIGITS].sum(axis=1) < CLEAR_SIGN).any():
            X = np.array([character.canonical for character in compress(characters, asked)])
            answers = self._classify_marks(X, digits[asked], kinds[asked])
            digits[asked], kinds[asked], taught[asked] = answers
        kinds /= kinds.sum(axis=1, keepdims=True)
        is_digit, others = kinds[:, :1], kinds[:, 1:]
        classes = np.hstack([digits * is_digit, others])
        opinions = map(Opinion, digits, classes, taught.tolist(), strict=True)
        return dict(zip(characters, opinions, strict=True))

    def read_canonical(self, X: np.ndarray) -> list[Reading]:
        """A reading for each of the canonical digits `(n, 784)`, without the finder."""
        return [_row_reading(*row) for row in zip(X, *self._classify_rows(X), strict=True)]

    def predict(self, X: ArrayLike) -> np.ndarray:
        """Classify digits that are laid out as MNIST's.

        Parameters
        ----------
        X : array-like of shape (n, 784) or (n, 28, 28)
            Pixels from 0 to 255, or from 0 to 1.

        Returns
        -------
        ndarray of shape (n,)
        """
        return self.predict_proba(X).argmax(axis=1)

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        """The probability of each digit, for digits that are laid out as MNIST's.

        Parameters
        ----------
        X : array-like of shape (n, 784) or (n, 28, 28)
            Pixels from 0 to 255, or from 0 to 1.

        Returns
        -------
        ndarray of shape (n, 10)
        """
        X = to_digits(X)
        return self._probabilities(X) if len(X) else np.empty((0, 10))

    @abstractmethod
    def _probabilities(self, X: np.ndarray) -> np.ndarray:
        """Probabilities `(n, 10)` for at least one canonical digit."""

    def _classify_marks(
        self, X: np.ndarray, finder_digits: np.ndarray, kinds: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return the digits' probabilities, `kinds`, and which marks look like a taught sample.

        `kinds` are the finder's odds of a digit, of each sign, and of anything else.
        """
        return self._probabilities(X), kinds, np.zeros(len(X), bool)

    def _classify_rows(self, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Probabilities of the digits, and each row's novelty: how unlike any digit it is."""
        return self._probabilities(X), np.zeros(len(X))


def _row_reading(picture: np.ndarray, probabilities: np.ndarray, novelty: float) -> Reading:
    if not picture.any():
        return BLANK
    confidence, refused = float(probabilities.max()), novelty >= 1
    doubtful = confidence < SURE or novelty >= DOUBTFUL_NOVELTY
    status: Status = "not_a_digit" if refused else "unsure" if doubtful else "ok"
    character = OTHER if refused else str(probabilities.argmax())
    box, ink = (0, 0, SIDE, SIDE), picture.reshape(SIDE, SIDE)
    return lone_reading(Digit(character, confidence, status, box, probabilities, picture, ink))
