"""Which column of a predictions file is which, as the user names them or as people usually do."""

import re
from typing import NamedTuple

from mnist_express.data.formats.table import ID_NAME, INDEX_NAME, NoTable, Table, column_name
from mnist_express.errors import InputError

_OF = r"_?(label|class|digit|value|y)s?"
_TRUE = r"true|truth|ground_?truth|actuals?|gt|gold|expected|observed|real"
_PREDICTED = r"preds?|predict(ed|ions?)?|y_?hat"
# For each role, the names that it goes by. Earlier groups take precedence.
_NAMES = {
    "true": [
        "y_true",
        rf"(y_?|label_|class_)?({_TRUE})({_OF})?|y_?(test|val|valid)|test_(y|labels?)",
        r"labels?|targets?|y",
        r"class|digit",
    ],
    "predicted": ["y_pred", rf"(y_?|label_|class_)?({_PREDICTED})({_OF})?|prediction_label"],
}
_SAMPLE_ROWS = 100  # enough to tell probabilities from labels
_HOW_TO_NAME = "Name them: --true COLUMN --predicted COLUMN"


class Columns(NamedTuple):
    """Headings in a predictions file. Those left out are recognised by their usual names."""

    true: str | None = None
    predicted: str | None = None
    id: str | None = None
    probabilities: str | None = None  # what stands before each label, such as "p_"


class UnclearColumns(InputError):
    """The user has to say which of the `headings` hold the labels."""

    def __init__(self, message: str, headings: list[str]) -> None:
        super().__init__(f"{message}. {_HOW_TO_NAME}")
        self.headings = headings


def read_table(content: bytes, columns: Columns) -> tuple[Table, int, int]:
    """The table, and the indices of its true and predicted labels."""
    given = {"true": columns.true, "predicted": columns.predicted}
    patterns = {
        role: [re.escape(column_name(heading))] if heading else _NAMES[role]
        for role, heading in given.items()
    }
    texts = [*patterns["true"], *patterns["predicted"], ID_NAME.pattern]
    is_text = re.compile("|".join([*texts, re.escape(column_name(columns.id or "id"))])).fullmatch
    wanted = " and ".join(heading or _NAMES[role][0] for role, heading in given.items())
    try:
        table = Table(
            content,
            lambda names: all(_matches(own, names) for own in patterns.values()),
            f"a header line with the columns {wanted}",
            lambda name: bool(is_text(name)),
        )
    except NoTable as error:
        if not error.headings:
            raise
        raise UnclearColumns(str(error), error.headings) from None
    predicted = _only_match(table, "predicted", patterns["predicted"], table.names)
    names = [name for name in table.names if re.fullmatch("|".join(patterns["true"]), name)]
    if len(names) > 1:  # a class may be called true or real, and head its probabilities
        classes = set(map(column_name, table.texts(predicted, required=False)[1]))
        names = [name for name in names if not _holds_scores(table, name, classes)] or names
    true = _only_match(table, "true", patterns["true"], names)
    if true == predicted:
        raise UnclearColumns("the true and the predicted labels need a column each", table.headings)
    return table, true, predicted


def id_column(table: Table, heading: str | None) -> int | None:
    """The column that the user knows the samples by. pandas' index serves if there is no other."""
    if heading:
        if (column := table.find(column_name(heading))) is None:
            raise InputError(f"there is no column {heading}")
        return column
    kinds = [r".*id|idx", "index", "path", ID_NAME.pattern, INDEX_NAME.pattern]
    known = [
        column
        for column, name in enumerate(table.names)
        if (ID_NAME.fullmatch(name) or INDEX_NAME.fullmatch(name)) and table.is_filled(column)
    ]
    return next((c for kind in kinds for c in known if re.fullmatch(kind, table.names[c])), None)


def _matches(patterns: list[str], names: list[str]) -> list[str]:
    found = ([name for name in names if re.fullmatch(pattern, name)] for pattern in patterns)
    return next(filter(None, found), [])


def _holds_scores(table: Table, name: str, classes: set[str]) -> bool:
    """Whether a column has only numbers, and a class for its name or fractions that are none."""
    cells = set(table.last_rows(table.names.index(name), _SAMPLE_ROWS))
    if name == "y_true" or not all(re.fullmatch(r"\d[\d.,eE+-]* ?%?", cell) for cell in cells):
        return False
    fractions = {cell for cell in cells if re.match(r"0[.,]0*[1-9]", cell)}
    return name in classes or (bool(fractions) and fractions.isdisjoint(classes))


def _only_match(table: Table, role: str, patterns: list[str], candidates: list[str]) -> int:
    names = list(dict.fromkeys(_matches(patterns, candidates)))
    if len(names) > 1:
        cause = f"the {role} labels could be in {' or '.join(names)}"
        raise UnclearColumns(cause, table.headings)
    table.find(names[0])  # which refuses two columns of one name
    return table.names.index(names[0])
