"""Sets the table that was read in a picture against its labels, cell by cell."""

from collections.abc import Iterator

from mnist_express.data.table_labels import Cells
from mnist_express.reading.result import Box, Reading, Table

NOT_FOUND = Reading("", "unsure", [])


def labelled_cells(
    labels: Cells, reading: Reading
) -> Iterator[tuple[str, str, Reading, Box | None]]:
    """The name, label, reading and box of each cell that holds a number or nothing."""
    table, top, left = _best_place(labels, reading)
    for row, line in enumerate(labels, top):
        for column, label in enumerate(line, left):
            cell = table.rows[row][column] if table else None
            own = reading.of_cell(cell) if cell else NOT_FOUND
            if label or (label == "" and table):  # a lost table earns nothing for its empty cells
                yield f"row {row + 1} column {column + 1}", label, own, cell.box if cell else None


def _best_place(labels: Cells, reading: Reading) -> tuple[Table | None, int, int]:
    """The table, row and column where the labels agree best: they leave out the headings."""
    places = [
        (table, top, left)
        for table in reading.tables
        for top in range(len(table.rows) - len(labels) + 1)
        for left in range(len(table.rows[0]) - len(labels[0]) + 1)
    ]

    def agreement(place: tuple[Table, int, int]) -> int:
        table, top, left = place
        return sum(
            table.rows[row][column].text == label
            for row, line in enumerate(labels, top)
            for column, label in enumerate(line, left)
        )

    return max(places, key=agreement, default=(None, 0, 0))
