"""The labels in a predictions file: which spellings are one label, and which are none at all."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from mnist_express.data.formats.table import Table, column_name
from mnist_express.errors import InputError
from mnist_express.run import Label

MAX_CLASSES = 1000
MAX_LABEL_LENGTH = 100
FOOTER_ROWS = 5  # how far from the end a row may be a footer
STRAY_SHARE = 0.1  # a spelling that is rarer than this, beside the usual one, is a slip
FEWEST_TO_SHARE = 4  # with fewer rows, predictions may share no label with the truth by chance

# One value as PyTorch, TensorFlow and NumPy print it: tensor(7), np.int64(7), [7], b'cat'; or as a
# spreadsheet keeps its zeros: '007, ="007".
_PRINTED = re.compile(
    r"(?:tensor|tf\.Tensor|array|np\.\w+)\(([^,()]+)(?:, \w+=.*)?\)|\[ *([-+\d.]+|'[^']+') *\]"
    r"|b?'([^']+)'|'(\d+)|=\"(.+)\""
)
_WHOLE = re.compile(r"[+-]?((0|[1-9]\d{0,14})([.,]0*)?|\d\.\d+e\+\d\d)", re.ASCII | re.IGNORECASE)
_SUMMARY = re.compile(
    r"(grand |sub|overall |test )?(totals?|sum|count|mean|average|avg|accuracy|overall|summary)"
    r"( ?[:=(].*)?",
    re.IGNORECASE,
)
_TRUTH_VALUES = {"false": 0, "true": 1}


class LabelColumn(NamedTuple):
    codes: np.ndarray  # each row's index in `texts`
    texts: list[str]


def read_labels(
    table: Table, true: int, predicted: int
) -> tuple[LabelColumn, LabelColumn, Callable[[str], Label]]:
    """Both columns, checked, and the function that gives the label which a text spells."""
    _refuse_summary(table, true, predicted)
    truths, answers = LabelColumn(*table.texts(true)), LabelColumn(*table.texts(predicted))
    if max(len(truths.texts), len(answers.texts)) > 4 * MAX_CLASSES:
        raise InputError(
            f"more than the limit of {MAX_CLASSES} classes. Labels, not scores, go here"
        )
    if max(map(len, truths.texts + answers.texts)) > MAX_LABEL_LENGTH:
        raise InputError(f"a label is over the limit of {MAX_LABEL_LENGTH} characters")
    label_of = _label_reader([truths, answers], table.notes)
    known, given = (set(map(label_of, column.texts)) for column in (truths, answers))
    numeric = sum(isinstance(label, int) for label in known | given) >= 2
    _refuse_second_header(table, {true: truths, predicted: answers})
    for column in (truths, answers):
        for place, text in enumerate(column.texts):
            if _is_no_label(label_of(text), known, numeric=numeric):
                table.refuse(column.codes == place, f"{text!r} is no label")
    _refuse_footer(table, truths, answers, label_of)
    mixed = {type(label) for label in known}.isdisjoint(map(type, given))
    if known.isdisjoint(given) and (mixed or len(table) >= FEWEST_TO_SHARE):
        raise InputError(
            f"the columns share no label: {table.headings[true]} has {_listed(known)}, and "
            f"{table.headings[predicted]} has {_listed(given)}. Write both in the same way"
        )
    return truths, answers, label_of


def in_order(labels: set[Label]) -> list[Label]:
    return sorted(labels, key=lambda label: (isinstance(label, str), label))


def _label_reader(columns: list[LabelColumn], notes: list[str]) -> Callable[[str], Label]:
    """7.0 is 7, but 07 is not. Cat is cat, unless the case tells classes apart."""
    spellings, cased = _spellings(columns, notes)
    numbers = {_number(text) for text in spellings} - {None}
    binary = bool(numbers) and numbers <= {0, 1}
    # Where the labels are False and True, the probability of True is also known as p_1.
    truth_values = {
        n: spellings[word] for word, n in _TRUTH_VALUES.items() if word in spellings and not numbers
    }

    def label_of(text: str) -> Label:
        text = _plain(text)
        if (number := _number(text)) is not None:
            return truth_values.get(number, number)
        if binary and text.lower() in _TRUTH_VALUES:
            return _TRUTH_VALUES[text.lower()]
        return text if text.casefold() in cased else spellings.get(text.casefold(), text)

    return label_of


def _spellings(columns: list[LabelColumn], notes: list[str]) -> tuple[dict[str, str], set[str]]:
    """Each case-folded text's commonest spelling, and the texts whose spellings stay apart."""
    counts: dict[str, list[Counter[str]]] = defaultdict(lambda: [Counter() for _ in columns])
    for place, (codes, texts) in enumerate(columns):
        for text, count in zip(map(_plain, texts), np.bincount(codes).tolist(), strict=False):
            counts[text.casefold()][place][text] += count
    totals = {key: sum(own, Counter[str]()) for key, own in counts.items()}
    spellings = {key: max((n, text) for text, n in own.items())[1] for key, own in totals.items()}
    mixed = [key for key, own in totals.items() if len(own) > 1 and key not in _TRUTH_VALUES]
    cased = {key for key in mixed if _is_deliberate(counts[key])}
    if any(len(key) == 1 and max(map(len, counts[key])) > 1 for key in mixed):  # an alphabet
        cased |= {key for key in counts if len(key) == 1}
    for keys, outcome in [
        (set(mixed) - cased, "taken for one"),
        (set(mixed) & cased, "kept apart"),
    ]:
        if groups := ", ".join("/".join(sorted(totals[key])) for key in sorted(keys)):
            notes.append(f"Labels that differ only in case were {outcome}: {groups[:300]}.")
    return spellings, cased


def _is_deliberate(columns: list[Counter[str]]) -> bool:
    """Whether a second spelling is common in one column, or is no lone slip in either."""
    tops = [[*sorted(own.values(), reverse=True), 0, 0][:2] for own in columns]
    common = any(second >= max(2, STRAY_SHARE * first) for first, second in tops)
    return common or all(second > 1 or second == first == 1 for first, second in tops)


def _plain(text: str) -> str:
    while printed := _PRINTED.fullmatch(text):
        text = printed[printed.lastindex or 0].strip(" '")
    return " ".join(unicodedata.normalize("NFC", text).split()).strip("\u200b\ufeff")


def _number(text: str) -> int | None:
    if _WHOLE.fullmatch(text) and (number := float(text.replace(",", "."))).is_integer():
        return int(number)
    return None


def _refuse_second_header(table: Table, columns: dict[int, LabelColumn]) -> None:
    """Files that were joined end to end repeat their header."""
    rows = np.ones(len(table), bool)
    for place, (codes, texts) in columns.items():
        if not (own := [i for i, t in enumerate(texts) if column_name(t) == table.names[place]]):
            return
        rows &= np.isin(codes, own)
    if rows.any():
        table.refuse(rows, f"{table.headings[next(iter(columns))]!r} is no label, but the header")


def _is_no_label(label: Label, truths: set[Label], *, numeric: bool) -> bool:
    """A spreadsheet's error, a missing number, or a score."""
    if not isinstance(label, str):
        return False
    if re.fullmatch(r"#(n/a|[a-z/0]+[!?])", label, re.IGNORECASE):
        return True
    score = re.fullmatch(r"-?\d*[.,]\d+(e-\d+)?|[\d.,]+ ?%", label) and label not in truths
    return bool(score) or (numeric and label.lower() in ("nan", "na", "n/a", "null"))


def _refuse_summary(table: Table, true: int, predicted: int) -> None:
    """A last row that starts with a word such as Total, which no row above it does."""
    for column in {0, true}:
        last = table.last_rows(column, FOOTER_ROWS)
        for text in filter(_SUMMARY.fullmatch, last):
            codes, texts = table.texts(column, required=False)
            once = text in texts and (rows := codes == texts.index(text)).sum() == 1
            if once and not _is_sample(table, int(rows.argmax()), true, predicted):
                table.refuse(rows, f"{text!r} looks like a footer, not a sample. Remove that row")


def _is_sample(table: Table, row: int, true: int, predicted: int) -> bool:
    """Whether one of a row's labels is a word that the other column has too, as no total is."""
    columns = [table.texts(column, required=False) for column in (true, predicted)]
    shared = set.intersection(*({text.casefold() for text in texts} for _, texts in columns))
    cells = (texts[codes[row]].casefold() for codes, texts in columns)
    return any(cell in shared and re.search(r"[^\W\d]", cell) for cell in cells)


def _refuse_footer(
    table: Table, truths: LabelColumn, answers: LabelColumn, label_of: Callable[[str], Label]
) -> None:
    """A last row that is unlike the rest, in any language.

    Its label is a word that no other row has, and stands under numbers or beside the only number.
    """
    true, predicted = ([label_of(text) for text in column.texts] for column in (truths, answers))
    word, value = true[truths.codes[-1]], predicted[answers.codes[-1]]
    if not re.search(r"[^\W\d].", str(word)) or word in predicted:
        return
    numbers = sum(isinstance(label, int) for label in true)
    unlike = numbers > max(1, len(true) - FOOTER_ROWS) or (
        not numbers and isinstance(value, int) and any(label in true for label in predicted)
    )
    if unlike and (rows := truths.codes == truths.codes[-1]).sum() == 1:
        table.refuse(rows, f"{word!r} looks like a footer, not a sample. Remove that row")


def _listed(labels: set[Label]) -> str:
    return ", ".join(map(str, in_order(labels)[:4])) + ", …" * (len(labels) > 4)
