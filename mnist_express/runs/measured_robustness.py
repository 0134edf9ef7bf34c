"""The robustness that the app has measured of a stored run's model, for its report."""

from dataclasses import replace

import pandas as pd

from mnist_express.artifacts import Artifacts
from mnist_express.artifacts.table_cache import read_table
from mnist_express.run import Run

# The names of the cached tables.
MODERATE_TABLES = {False: "moderate", True: "moderate_normalised"}
STYLES_TABLE = "styles"


def with_measured_robustness(run: Run, store: Artifacts) -> Run:
    """The run with the tables "robustness" and "style_samples", if they are in the cache."""
    version = run.id + (run.about.model_id or run.id)
    names = [*MODERATE_TABLES.values(), STYLES_TABLE]
    *moderate, styles = tables = [read_table(store, run.name, name, version) for name in names]
    if any(table is None for table in tables):
        return run
    measured = {"robustness": pd.concat(moderate, ignore_index=True), "style_samples": styles}
    return replace(run, tables=run.tables | measured)
