"""The output of `runs`."""

from collections.abc import Iterator

from mnist_express.artifacts.report_file import Report
from mnist_express.artifacts.run_list import run_list


def listed(reports: dict[str, Report]) -> Iterator[str]:
    if not reports:
        yield "There are no runs yet. `train`, `evaluate` and `analyze` make them."
        return
    table = run_list(reports)
    table["accuracy"] = table.accuracy.map("{:.2%}".format)
    table["samples"] = table.samples.map("{:,}".format)
    table["shared"] = table.shared.map({True: "yes", False: "no"})
    rows = [list(table), *table.to_numpy().tolist()]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        yield "  ".join(map(str.ljust, row, widths, strict=True)).rstrip()
