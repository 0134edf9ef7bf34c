"""What makes a number, a date or a time. It settles marks that look alike, such as 1 and /."""

import re
from itertools import product

import numpy as np

from mnist_express.reading.finder.network import CLASSES, DIGITS, OTHER

RIVAL = 0.003  # a reading of a mark that is less likely than this is not considered
MOST_AMBIGUOUS = 5  # marks in a number whose readings are tried in every combination
RARE = 0.2  # the prior of the rarest forms that are still plainly numbers

_DAY, _YEAR = r"(0?[1-9]|[12]\d|3[01])", r"(\d\d|[12]\d\d\d)"
# Each form with its prior. The first that matches counts.
_FORMS = [
    (rf"{_DAY}([-/.]){_DAY}\2{_YEAR}|{_YEAR}([-/.]){_DAY}\6{_DAY}", 3.0),
    (r"-?\d+([.,]\d+)?[.,]?-?|-?\d{1,3}([.,]\d\d\d)+([.,]\d\d)?[.,]?-?", 1.0),
    (r"\d\d?(:[0-5]\d){1,2}", 1.0),
    (r"\?+|-", 1.0),
    (r"-?[.,]\d+|\d{1,3}/\d{1,4}|\d+:\d+|\d+(\.\d+)+", RARE),
    (r"\d+(-\d+)+", 0.05),
    (r"[\d.,]*\?[\d.,?]*", 0.04),
    (r"\d+([-/]\d+)+", 0.02),
]
FORMS = [(re.compile(pattern), prior) for pattern, prior in _FORMS]
MALFORMED = 0.01
SPACED_THOUSANDS = re.compile(r"-?[1-9]\d?( \d\d\d)+([.,]\d\d)?[.,]?-?")  # `100 101` may be two


def prior(text: str) -> float:
    """How usual a text is among the things that people write, beside a whole number's 1."""
    return next((weight for form, weight in FORMS if form.fullmatch(text)), MALFORMED)


def kinds_of(classes: np.ndarray) -> np.ndarray:
    """The probabilities `(n, CLASSES)` with the ten digits' summed in the first column."""
    return np.add.reduceat(classes, [0, *range(len(DIGITS), len(CLASSES))], axis=1)


def likeliest(classes: np.ndarray) -> tuple[str, np.ndarray]:
    """Read marks with these probabilities `(n, CLASSES)`.

    Returns the text, and for each mark the probability of its kind: a digit, that sign, or `?`.
    """
    best = classes[:, : len(DIGITS)].argmax(axis=1)
    kinds = kinds_of(classes)
    ambiguous, considered = np.argsort(kinds.max(axis=1))[:MOST_AMBIGUOUS].tolist(), kinds > RIVAL
    options = [
        [k for k in ranked[: 2 if place in ambiguous else 1] if considered[place, k]]
        for place, ranked in enumerate(np.argsort(-kinds).tolist())
    ]
    choices, places = np.array(list(product(*options))), np.arange(len(kinds))
    columns = np.where(choices == 0, best, choices + len(DIGITS) - 1)
    texts = ["".join(CLASSES[column] for column in row) for row in columns.tolist()]
    scores = np.log(kinds[places, choices]).sum(axis=1) + np.log([prior(text) for text in texts])
    weights, winner = np.exp(scores - scores.max()), int(scores.argmax())
    covered = [sum(kinds[place, k] for k in own) for place, own in enumerate(options)]
    return texts[winner], weights @ (choices == choices[winner]) / weights.sum() * covered


def is_word(classes: np.ndarray) -> bool:
    """Whether marks are letters rather than digits. Some letters of a word do look like digits."""
    letters = classes[:, CLASSES.index(OTHER)].sum()
    return bool(letters > max(classes[:, : len(DIGITS)].sum(), 0.5))
