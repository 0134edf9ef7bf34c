"""Users' text stays text when a spreadsheet opens one of our CSV files."""

import re


def as_text_cell(value: object) -> object:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    formula = isinstance(value, str) and re.match(r"\s*[=+\-@]|[\t\r]", value)
    return f"'{value}" if formula and not re.fullmatch(r"-[\d.,]*", str(value)) else value
