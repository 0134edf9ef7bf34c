"""What the model answers."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np

if TYPE_CHECKING:
    import pandas as pd

Status = Literal["ok", "unsure", "not_a_digit", "blank"]
BY_DOUBT: tuple[Status, ...] = ("ok", "unsure", "not_a_digit", "blank")
Box = tuple[int, int, int, int]  # left, top, right and bottom, in the picture as it is shown


class Neighbor(NamedTuple):
    label: int
    distance: float  # 1 is typical of a digit that the model has not seen
    picture: np.ndarray  # (784,)
    origin: str  # "real", "synthetic", "augmented" or "taught"


@dataclass(frozen=True, eq=False)
class Digit:
    """One character: a digit, one of `. , - / :`, or `?` for a word or any other mark."""

    character: str
    confidence: float  # the probability of that character
    status: Status
    box: Box
    probabilities: np.ndarray = field(repr=False)  # (10,), if it is a digit
    picture: np.ndarray = field(repr=False)  # (784,), as the model saw it
    ink: np.ndarray = field(repr=False)  # cropped, before it was normalised

    @property
    def digit(self) -> int | None:
        return int(self.character) if self.character.isdigit() else None

    @property
    def guesses(self) -> list[int]:
        """All ten digits, the likeliest first."""
        return np.argsort(-self.probabilities, kind="stable").tolist()

    def to_dict(self) -> dict[str, Any]:
        return {
            "digit": self.digit,
            "character": self.character,
            "confidence": float(f"{self.confidence:.8g}"),
            "status": self.status,
            "probabilities": [float(f"{p:.8g}") for p in self.probabilities],
            "box": list(self.box),
        }


@dataclass(frozen=True, eq=False)
class Cell:
    """A place in a table. It is `blank` if nothing is written there, and `?` if words are."""

    text: str
    status: Status
    box: Box
    # How it looks, grey and upright, unless it is `ok` or `blank`.
    crop: np.ndarray | None = field(default=None, repr=False, kw_only=True)

    def to_dict(self) -> dict[str, Any]:
        return {"text": self.text, "status": self.status, "box": list(self.box)}


@dataclass(frozen=True, eq=False)
class Number(Cell):
    """Characters that belong together. It is `ok` only if none is likely wrong, lost or added."""

    digits: list[Digit] = field(repr=False)


@dataclass(frozen=True, eq=False)
class Table:
    box: Box
    rows: list[list[Cell]]  # all of one length

    def to_frame(self) -> "pd.DataFrame":
        """The cells' texts, so that leading zeros stay. An empty cell is an empty text."""
        import pandas as pd  # slow to import, and reading does not need it

        return pd.DataFrame([[cell.text for cell in row] for row in self.rows])

    def to_dict(self) -> dict[str, Any]:
        return {"box": list(self.box), "rows": [[c.to_dict() for c in row] for row in self.rows]}


@dataclass(frozen=True, eq=False)
class Reading:
    text: str  # lines are joined by a newline, and a line's numbers by a space
    status: Status
    numbers: list[Number]  # in reading order, those in tables too
    tables: list[Table] = field(default_factory=list)
    page: int = 1

    @property
    def digits(self) -> list[Digit]:
        return [digit for number in self.numbers for digit in number.digits]

    @property
    def confidence(self) -> float | None:
        """That of the most doubtful character."""
        return min((digit.confidence for digit in self.digits), default=None)

    def of_cell(self, cell: Cell) -> Reading:
        """The part of the reading that is in one cell."""
        numbers = [number for number in self.numbers if holds(cell.box, number.box)]
        return Reading(cell.text, cell.status, numbers, page=self.page)

    def to_dict(self) -> dict[str, Any]:
        return {
            "page": self.page,
            "text": self.text,
            "status": self.status,
            "digits": [digit.to_dict() for digit in self.digits],
            "numbers": [number.to_dict() for number in self.numbers],
            "tables": [table.to_dict() for table in self.tables],
        }


BLANK = Reading("", "blank", [])


def most_doubtful(statuses: Iterable[Status]) -> Status:
    return max(statuses, key=BY_DOUBT.index)


def enclosing(boxes: Iterable[Box]) -> Box:
    lefts, tops, rights, bottoms = zip(*boxes, strict=True)
    return min(lefts), min(tops), max(rights), max(bottoms)


def holds(outer: Box, inner: Box) -> bool:
    """Whether the middle of one box is in another."""
    x, y = (inner[0] + inner[2]) / 2, (inner[1] + inner[3]) / 2
    return outer[0] <= x <= outer[2] and outer[1] <= y <= outer[3]


def lone_reading(digit: Digit) -> Reading:
    number = Number(digit.character, digit.status, digit.box, [digit])
    return Reading(digit.character, digit.status, [number])
