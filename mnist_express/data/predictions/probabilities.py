"""The probabilities in a predictions file. They are kept exactly as they are written."""

import re
from collections import defaultdict
from collections.abc import Callable

import numpy as np

from mnist_express.data.formats.table import Table, column_name
from mnist_express.errors import InputError
from mnist_express.run import Label, Run

SUM_TOLERANCE = 0.06  # probabilities that a spreadsheet rounded still sum to about 1
ROUNDED_PLACES = (4, 3, 2, 1)  # with more, even 1,000 classes stay within the tolerance

_PROBABILITY = r"probs?|probas?|probability|probabilities"
_SCORE = rf"{_PROBABILITY}|scores?|conf(idence)?|softmax"
_OWNER = r"(y_?|pred_|predict(ed)?_|y_pred_)?"
_GAP = r"(?: *- +|[ _.:]+|-)"  # which leaves the minus of p_-1 to the label
# p_7, prob 7, proba_class_7, y_prob7, P(7)
_HEADING = re.compile(
    rf"(?P<prefix>{_OWNER}(p|{_PROBABILITY})([ _-]?class)?)"
    rf"({_GAP}(?P<label>.+)|(?P<number>\d+)|[(\[](?P<inside>.+)[)\]])",
    re.IGNORECASE,
)
# Headings whose columns may as well hold something else: 7, class_7, score_7, 7_prob
_LOOSE_HEADINGS = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        r"(?P<label>.+)",
        rf"{_OWNER}({_SCORE})([ _-]?class)?{_GAP}?(?P<label>.+)",
        rf"class{_GAP}?(?P<label>.+)",
        rf"(class{_GAP}?)?(?P<label>.+?){_GAP}(p|{_SCORE})",
    )
]
_LONE_NAME = re.compile(rf"{_OWNER}({_PROBABILITY})|y_?scores?")
_LIKE_SCORES = re.compile(rf"(.*_)?({_SCORE}|logits?)(_.*|\d+)?|class_?\d+")


def probability_columns(
    table: Table, prefix: str | None, seen: set[Label], label_of: Callable[[str], Label]
) -> dict[int, Label]:
    """The label of each column of probabilities. `seen` are the true and predicted labels."""
    columns = _named_by_prefix(table, prefix, seen, label_of)
    if not columns and not prefix:
        columns = _named_loosely(table, seen, label_of)
    columns = columns or _positive_column(table, prefix, seen, label_of)
    if columns:
        return columns
    if prefix:
        raise InputError(
            f"no column is named {prefix} and then a label. Name each column of probabilities "
            f"after its label, as in p_{min(map(str, seen))}"
        )
    if unread := [name for name in table.names if _LIKE_SCORES.fullmatch(name)]:
        table.notes.append(
            f"Not read as probabilities: {', '.join(unread)[:200]}. For that, give each label's "
            f"from 0 to 1, in a column such as p_{min(map(str, seen))}."
        )
    return {}


def _named_by_prefix(
    table: Table, prefix: str | None, seen: set[Label], label_of: Callable[[str], Label]
) -> dict[int, Label]:
    groups: dict[str, dict[int, Label]] = defaultdict(dict)
    for column, heading in enumerate(table.headings):
        if prefix:
            if heading.lower().startswith(prefix.lower()) and len(heading) > len(prefix):
                groups[prefix][column] = label_of(heading[len(prefix) :].strip(" _"))
        elif match := _HEADING.fullmatch(heading):
            label = label_of(match["label"] or match["number"] or match["inside"])
            if (signed := label_of(heading[match.end("prefix") :])) in seen:  # as in p-1
                label = signed
            groups[match["prefix"].lower() + "#" * bool(match["number"])][column] = label
    # p_value is no class, nor is p1 where it stands for the first person.
    numeric = all(isinstance(label, int) for label in seen)
    candidates = [
        {c: label for c, label in group.items() if not numeric or isinstance(label, int)}
        for name, group in groups.items()
        if seen <= set(group.values()) or not name.endswith("#") or _is_lone(group, seen)
    ]
    candidates = [
        group
        for group in candidates
        if any(label in seen or isinstance(label, int) for label in group.values())
    ]
    return max(candidates, key=lambda group: len(seen & set(group.values())), default={})


def read_probabilities(
    table: Table, columns: dict[int, Label], labels: list[Label], notes: list[str]
) -> np.ndarray:
    """`(n, labels)`. Of two labels, one's probability is enough."""
    given = list(columns.values())
    lone = len(given) == 1 and len(labels) == 2
    for label in [] if lone else labels:
        if (count := given.count(label)) != 1:
            raise InputError(
                f"{'two columns' if count else 'no column'} p_{label}. "
                "Give one probability for every label, or none at all"
            )
    single = all(table.is_single_precision(column) for column in columns) and not lone
    by_label = np.empty((len(labels), len(table)), np.float32 if single else float)
    for column, label in columns.items():
        values = table.numbers(column)
        if values.min() < 0 or values.max() > 1.0001:
            bad = (values < 0) | (values > 1.0001)
            name = table.names[column]
            table.refuse(bad, f"{name} is {values[bad][0]:g}, no probability from 0 to 1")
        by_label[labels.index(label)] = values if values.max() <= 1 else values.clip(max=1)
    if lone:
        place = labels.index(given[0])
        by_label[1 - place] = 1 - by_label[place]
        notes.append(f"The probability of {labels[1 - place]} is 1 minus that of {given[0]}.")
    if (bad := ~sums_to_one(by_label.T)).any():
        total = by_label[:, bad.argmax()].sum()
        table.refuse(bad, f"the probabilities sum to {total:.3g}, not to 1")
    return by_label.T


def sums_to_one(shares: np.ndarray) -> np.ndarray:
    """For each row, whether it sums to 1 as nearly as the rounding of all rows allows."""
    sums = shares @ np.ones(shares.shape[1], shares.dtype)
    if (near := np.abs(sums - 1) <= SUM_TOLERANCE).all():
        return near
    error = 0.0  # of one value
    for places in ROUNDED_PLACES:
        if not np.allclose(shares, shares.round(places), rtol=0, atol=1e-6):
            break
        error = 0.5 / 10**places
    least, most = 1 - error * shares.shape[1], 1 + error * np.count_nonzero(shares, axis=1)
    return near | ((sums > max(least, error / 2)) & (sums < most))


def _is_lone(group: dict[int, Label], seen: set[Label]) -> bool:
    return len(group) == 1 and len(seen | set(group.values())) == 2


def _named_loosely(
    table: Table, seen: set[Label], label_of: Callable[[str], Label]
) -> dict[int, Label]:
    """Columns such as those of DataFrame(proba, columns=classes), if their values fit."""
    numeric = all(isinstance(label, int) for label in seen)
    for pattern in _LOOSE_HEADINGS:
        matches = enumerate(map(pattern.fullmatch, table.headings))
        labels = {column: label_of(match["label"]) for column, match in matches if match}
        columns = {c: x for c, x in labels.items() if x in seen or (numeric and isinstance(x, int))}
        if len(columns) < 2 or not seen <= set(columns.values()):
            continue
        try:
            shares = read_probabilities(table, columns, list(columns.values()), [])
        except InputError:  # then they are something else, such as scores or pixels
            continue
        if pattern is _LOOSE_HEADINGS[0]:
            return columns
        if (shares % 1).any():  # or else they may be the true labels, one-hot
            first, *_, last = (table.headings[column] for column in columns)
            table.notes.append(f"The columns {first} to {last} were taken for probabilities.")
            return columns
    return {}


def _positive_column(
    table: Table, heading: str | None, seen: set[Label], label_of: Callable[[str], Label]
) -> dict[int, Label]:
    """One column such as y_prob is the probability of 1, if the other label is 0 or -1."""
    pattern = re.compile(re.escape(column_name(heading))) if heading else _LONE_NAME
    found = [column for column, name in enumerate(table.names) if pattern.fullmatch(name)]
    positive = label_of("1")
    if len(found) != 1 or seen - {label_of("0"), -1} != {positive} or len(seen) != 2:
        return {}
    try:
        values = table.numbers(found[0])
    except InputError:
        return {}
    # Values that never fall below a half are rather the confidence in each row's prediction.
    if not (0 <= values.min() < 0.5 and values.max() <= 1):
        return {}
    table.notes.append(f"{table.headings[found[0]]} was taken for the probability of {positive}.")
    return {found[0]: positive}


def check_probability_columns(run: Run) -> Run:
    """The run, with a note if its columns of probabilities seem to be in the wrong order."""
    if run.probabilities is not None:
        rows = slice(None, None, len(run) // 1000 + 1)
        shares = run.probabilities[rows]
        if np.mean(shares[np.arange(len(shares)), run.y_pred[rows]] < shares.max(axis=1)) > 0.5:
            return run.with_notes(
                "Most predictions are not the label with the highest probability: check that "
                "each column of probabilities is named after its own label."
            )
    return run
