"""Error rate by group: by the user's metadata, and by a digit's slant, width, shape and ink."""

import cv2
import numpy as np
import pandas as pd

from mnist_express.analysis.confusions import SIGNIFICANCE
from mnist_express.analysis.repeats import binomial_tail, distinct_share
from mnist_express.estimators.features import ink_moments
from mnist_express.estimators.threads import in_chunks
from mnist_express.metrics import wilson_interval
from mnist_express.preprocessing import SIDE
from mnist_express.run import Run

FEW_VALUES = 12  # a numeric column with more distinct values is cut into fifths
NAMED_SLICES = 3  # in the findings
_INNER = np.pad(np.ones((SIDE - 1, SIDE - 1), np.float32), (1, 0)).ravel()  # not top or left

# Each trait's five slices, from its lowest fifth to its highest.
SLICES = {
    "slant": ["most to the left", "more left", "middling", "more right", "most to the right"],
    "stroke width": ["thinnest", "thin", "middling", "thick", "thickest"],
    "proportions": ["narrowest", "narrow", "middling", "wide", "widest"],
    "amount of ink": ["least", "little", "middling", "much", "most"],
}


def traits(run: Run) -> pd.DataFrame:
    """For each sample: slant in degrees, stroke width in pixels, width over height, and ink.

    Parameters
    ----------
    run : Run
        Predictions with pictures of digits.
    """
    values = in_chunks(lambda rows: _measure(run.pictures_of(rows)), np.arange(len(run)), 256)
    return pd.DataFrame(values, columns=list(SLICES))


def slice_groups(run: Run, *, handwriting: bool = True) -> pd.DataFrame:
    """Each sample's group, as a categorical column for each way to slice the run.

    Parameters
    ----------
    run : Run
        Predictions with metadata or pictures of digits. Any other has no slices.
    handwriting : bool, default=True
        Whether to slice digits by their `traits` too.
    """
    groups = {}
    if handwriting and run.pictures is not None:
        for trait, values in traits(run).items():
            fifths = np.searchsorted(np.quantile(values, [0.2, 0.4, 0.6, 0.8]), values)
            groups[trait] = pd.Categorical.from_codes(fifths, SLICES[trait])
    for name, column in () if run.metadata is None else run.metadata.items():
        own = _grouped(column)
        if 1 < len(own.categories) <= max(len(run) / 2, FEW_VALUES):  # or it is an id
            groups[name] = own
    return pd.DataFrame(groups)


def error_by_slice(run: Run, *, handwriting: bool = True) -> pd.DataFrame:
    """Error rate in each of the `slice_groups`, with its 95% interval from `low` to `high`.

    `worse` marks the groups whose errors exceed chance, by a binomial test with Bonferroni's
    correction. They come first, and then the highest rates. `group` is the categorical code.

    Parameters
    ----------
    run : Run
        Predictions with metadata or pictures of digits.
    handwriting : bool, default=True
        Whether to slice digits by their `traits` too.
    """
    rows, share = [], distinct_share(run)
    for trait, groups in slice_groups(run, handwriting=handwriting).items():
        codes, names = groups.cat.codes.to_numpy(), groups.cat.categories.tolist()
        totals, wrong = np.bincount(codes), np.bincount(codes, run.wrong).astype(int)
        for code in np.flatnonzero(totals):
            errors, total = wrong[code], totals[code]
            interval = wilson_interval(errors * share, total * share)
            rows.append((trait, names[code], code, total, errors, errors / total, *interval))
    columns = ["trait", "slice", "group", "samples", "errors", "error_rate", "low", "high"]
    table = pd.DataFrame(rows, columns=columns)
    hits, tries = (share * table[column].to_numpy(float) for column in ("errors", "samples"))
    table["worse"] = binomial_tail(hits, tries, run.wrong.mean()) * len(table) < SIGNIFICANCE
    return table.sort_values(["worse", "error_rate"], ascending=False, ignore_index=True)


def slice_findings(run: Run, slices: pd.DataFrame) -> list[str]:
    """A sentence for each of the worst groups whose error is higher than chance explains.

    Parameters
    ----------
    run : Run
        The predictions to analyse.
    slices : DataFrame
        Their `error_by_slice`.
    """
    return [
        f"In the slice “{row.trait}: {row.slice}”, {row.error_rate:.1%} of {row.samples:,} are "
        f"wrong, against {run.wrong.mean():.1%} overall: more than chance explains."
        for row in slices[slices.worse].head(NAMED_SLICES).itertuples()
    ]


def slice_verdict(run: Run, slices: pd.DataFrame) -> tuple[str, str]:
    """The worst group, and whether chance explains it.

    Parameters
    ----------
    run : Run
        The predictions to analyse.
    slices : DataFrame
        Their `error_by_slice`, with at least one row.
    """
    worst = slices.iloc[0]
    tied = (slices.error_rate == worst.error_rate).sum() > 1
    return (
        f"{'One of the worst slices' if tied else 'The worst slice'} is "
        f"“{worst.trait}: {worst['slice']}”, with {worst.error_rate:.1%} wrong "
        f"against {run.wrong.mean():.1%} overall.",
        "That is more than chance explains." if worst.worse else "That could be chance.",
    )


def _grouped(column: pd.Series) -> pd.Categorical:
    """Values as named groups. Many numbers or times are cut into fifths, named by their range."""
    if column.dtype.kind in "iufM" and column.nunique() > FEW_VALUES:
        fifths = np.ceil(5 * column.rank(pct=True))
        ranges = column.groupby(fifths).agg(["min", "max"])
        codes = ranges.index.get_indexer(fifths)
        names = [
            f"{_text(low, 4)} to {_text(high, 4)}" for low, high in ranges.itertuples(index=False)
        ]
    else:
        codes, values = pd.factorize(column, sort=True)
        names = [_text(value) for value in values]
    # The code of a missing value is -1, which takes the last name.
    merged, distinct = pd.factorize(np.array([*names, "missing"], object))
    return pd.Categorical.from_codes(merged[codes], distinct).remove_unused_categories()


def _text(value: object, significant: int | None = None) -> str:
    if isinstance(value, float):
        return np.format_float_positional(value, significant, fractional=False, trim="-")
    return str(value)


def _measure(X: np.ndarray) -> np.ndarray:
    X = X.astype(np.float32)
    _, _, slant, wide, tall = ink_moments(X)
    pixels = X.ravel()  # as one row, whose differences are far quicker to take
    here, above, left = pixels[SIDE:], pixels[:-SIDE], pixels[SIDE - 1 : -1]
    edges = np.zeros_like(pixels)
    edges[SIDE:] = cv2.magnitude(here - above, here - left).ravel()
    ink, outline = X.sum(axis=1) / 255, edges.reshape(X.shape) @ _INNER / 255
    width = 2 * ink / np.maximum(outline, 1)
    return np.column_stack([-np.degrees(np.arctan(slant)), width, wide / tall, ink])
