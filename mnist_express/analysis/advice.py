"""What should be done? Findings from the errors under distortions and in each style of writing."""

import pandas as pd

from mnist_express.analysis.robustness import MODERATE, UNDISTORTED, moderate_errors
from mnist_express.metrics import wilson_interval

TOLERATED_RISE = 0.02  # of the error rate under a distortion, beyond what chance explains
TOLERATED_STYLE_ERROR = 0.15  # likewise, of the error rate in one style
STYLES_NAMED = 5

HARM = 0.1  # a rise of the error rate from which normalising is said to hurt

# The augmentation against each distortion, at its moderate strength.
REMEDIES = {
    "shift": "shifts of up to {} pixels",
    "rotation": "rotations of up to {} degrees",
    "scale": "scaling down to {:.0%}",
    "stroke width": "strokes up to {} pixels wider",
    "broken strokes": "small cut-outs",
    "squeezing": "squeezing to {:.0%} of the width or height",
    "noise": "noise of up to {} grey levels",
}


def robustness_verdict(robustness: pd.DataFrame) -> list[str]:
    """Which moderate distortion hurts most, and a second sentence if any were normalised.

    Parameters
    ----------
    robustness : DataFrame
        From `robustness.robustness`, with at least the `MODERATE_TRIALS` that are not normalised.
    """
    table = moderate_errors(robustness)
    raw, normalised = table[~table.normalised], table[table.normalised]
    sentences = [_worst(raw).capitalize()]
    if normalised.empty:
        return sentences
    way = "If each picture is first cropped, scaled and centred, as on Draw and Read"
    if (undistorted := normalised.error_rate.iloc[0]) > raw.error_rate.iloc[0] + HARM:
        sentences.append(
            f"{way}, even {undistorted:.1%} of the undistorted are wrong: this model's data is "
            "laid out otherwise."
        )
    else:
        sentences.append(f"{way}, {_worst(normalised)}")
    return sentences


def advice(robustness: pd.DataFrame, styles: pd.DataFrame) -> list[str]:
    """Which styles to add, whether normalising the input is enough, and which augmentation.

    Parameters
    ----------
    robustness : DataFrame
        From `robustness.robustness`.
    styles : DataFrame
        From `styles.error_by_style`.

    Returns
    -------
    list of str
        At most three findings.
    """
    findings = [*_on_styles(styles), *_on_distortions(robustness)]
    return findings or ["No style and no moderate distortion raises the error clearly."]


def _worst(table: pd.DataFrame) -> str:
    plain, worst = table.iloc[0], table.loc[table.error_rate.idxmax()]
    if not _clearly_above(worst.error_rate, worst.samples, plain.error_rate + TOLERATED_RISE):
        return (
            f"no moderate distortion hurts clearly: at most {worst.error_rate:.1%} are wrong, "
            f"against {plain.error_rate:.1%} undistorted."
        )
    return (
        f"{worst.distortion} hurts most: {worst.error_rate:.1%} are wrong at {worst['at']}, "
        f"against {plain.error_rate:.1%} undistorted."
    )


def _on_styles(styles: pd.DataFrame) -> list[str]:
    weak = [
        f"“{row.style.replace('-', ' ')}” for {row.digit} ({row.error_rate:.0%} wrong)"
        for row in styles.sort_values("error_rate", ascending=False, kind="stable").itertuples()
        if _clearly_above(row.error_rate, row.samples, TOLERATED_STYLE_ERROR)
    ]
    if not weak:
        return []
    more = f", and {len(weak) - STYLES_NAMED} more" * (len(weak) > STYLES_NAMED)
    return [f"Add training samples in these styles: {', '.join(weak[:STYLES_NAMED])}{more}."]


def _on_distortions(table: pd.DataFrame) -> list[str]:
    rates = table.set_index(["distortion", "strength", "normalised"]).error_rate
    limit, samples = rates[*UNDISTORTED, False] + TOLERATED_RISE, table.samples.iloc[0]
    cured, uncured = [], []
    for name, strength in MODERATE.items():
        raw, normalised = rates[name, strength, False], rates[name, strength, True]
        if not _clearly_above(raw, samples, limit):
            continue
        if _clearly_above(normalised, samples, limit) or normalised > (raw + limit) / 2:
            remedy = REMEDIES[name].format(strength)
            uncured.append(f"{remedy} ({raw:.0%} wrong, and {normalised:.0%} if normalised)")
        else:
            cured.append(f"{name} (from {raw:.0%} wrong to {normalised:.0%})")
    findings = []
    if cured:
        findings.append(
            "Normalise the input: crop the digit, fit it into 20×20 pixels, even out its strokes "
            f"and centre it. That is enough for {', '.join(cured)}."
        )
    if uncured:
        findings.append(f"Where normalising is not enough, augment with {', '.join(uncured)}.")
    return findings


def _clearly_above(rate: float, samples: int, limit: float) -> bool:
    return wilson_interval(rate * samples, samples)[0] > limit
