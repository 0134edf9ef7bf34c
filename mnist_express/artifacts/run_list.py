"""The stored runs as a table."""

from datetime import datetime

import pandas as pd

from mnist_express.artifacts.report_file import Report


def run_list(reports: dict[str, Report]) -> pd.DataFrame:
    """A row for each report, with the local time at which it was made."""
    return pd.DataFrame(
        {
            "run": name,
            "kind": report["kind"],
            "accuracy": report["accuracy_global"],
            "samples": report["samples"],
            "made": f"{datetime.fromisoformat(report['created']).astimezone():%Y-%m-%d %H:%M}",
            "shared": report["shared"],
            "data": report["about"]["data"],
        }
        for name, report in reports.items()
    )
