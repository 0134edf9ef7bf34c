"""Sets the table that was read in a picture against its labels, cell by cell."""

from collections.abc import Iterator

from mnist_express.data.table_labels import Cells
from mnist_express.reading.result import Cell, Reading

NOT_FOUND = Reading("", "unsure", [])


def labelled_cells(labels: Cells, reading: Reading) -> Iterator[tuple[str, str, Reading]]:
    """The name, label and reading of each cell that holds a number or nothing."""
    found = _matching_rows(labels, reading)
    for row, line in enumerate(labels):
        for column, label in enumerate(line):
            own = reading.of_cell(found[row][column]) if found else NOT_FOUND
            if label or (label == "" and found):  # a lost table earns nothing for its empty cells
                yield f"row {row + 1} column {column + 1}", label, own


def _matching_rows(labels: Cells, reading: Reading) -> list[list[Cell]]:
    """The block of cells that agrees best. Labels may leave out a table's headings or margin."""
    height, width = len(labels), len(labels[0])
    blocks = [
        [row[left : left + width] for row in table.rows[top : top + height]]
        for table in reading.tables
        for top in range(len(table.rows) - height + 1)
        for left in range(len(table.rows[0]) - width + 1)
    ]

    def agreement(block: list[list[Cell]]) -> int:
        pairs = (zip(*rows, strict=True) for rows in zip(block, labels, strict=True))
        return sum(cell.text == label for row in pairs for cell, label in row)

    return max(blocks, key=agreement, default=[])
