"""The probabilities in a predictions file. They are kept exactly as they are written."""

import re
from collections import defaultdict
from collections.abc import Callable

import numpy as np

from mnist_express.data.formats.table import Table
from mnist_express.errors import InputError
from mnist_express.run import Label, Run

SUM_TOLERANCE = 0.06  # probabilities that a spreadsheet rounded still sum to about 1

# p_7, prob 7, proba_class_7, y_prob7, P(7)
_HEADING = re.compile(
    r"(?P<prefix>(y_|pred_|predict_)?(p|probs?|probas?|probability|probabilities)([ _-]?class)?)"
    r"([ _.:-]+(?P<label>.+)|(?P<number>\d+)|[(\[](?P<inside>.+)[)\]])",
    re.IGNORECASE,
)


def probability_columns(
    table: Table, prefix: str | None, seen: set[Label], label_of: Callable[[str], Label]
) -> dict[int, Label]:
    """The label of each column of probabilities. `seen` are the true and predicted labels."""
    groups: dict[str, dict[int, Label]] = defaultdict(dict)
    for column, heading in enumerate(table.headings):
        if prefix:
            if heading.lower().startswith(prefix.lower()) and len(heading) > len(prefix):
                groups[prefix][column] = label_of(heading[len(prefix) :].strip(" _"))
        elif match := _HEADING.fullmatch(heading):
            label = label_of(match["label"] or match["number"] or match["inside"])
            groups[match["prefix"].lower() + "#" * bool(match["number"])][column] = label
    if prefix and not groups:
        raise InputError(f"no column's name starts with {prefix}")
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
    if candidates:
        return max(candidates, key=lambda group: len(seen & set(group.values())))
    return {} if prefix else _named_by_label(table, seen, label_of)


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
    sums = by_label.sum(axis=0)
    if (bad := np.abs(sums - 1) > SUM_TOLERANCE).any():
        table.refuse(bad, f"the probabilities sum to {sums[bad][0]:.3g}, not to 1")
    return by_label.T


def _is_lone(group: dict[int, Label], seen: set[Label]) -> bool:
    return len(group) == 1 and len(seen | set(group.values())) == 2


def _named_by_label(
    table: Table, seen: set[Label], label_of: Callable[[str], Label]
) -> dict[int, Label]:
    """Columns that are headed by a label alone, as in DataFrame(proba, columns=classes)."""
    numeric = all(isinstance(label, int) for label in seen)
    labels = {column: label_of(heading) for column, heading in enumerate(table.headings)}
    columns = {c: x for c, x in labels.items() if x in seen or (numeric and isinstance(x, int))}
    if len(columns) < 2 or not seen <= set(columns.values()):
        return {}
    try:
        read_probabilities(table, columns, list(columns.values()), [])
    except InputError:  # then they are something else, such as scores or pixels
        return {}
    return columns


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
