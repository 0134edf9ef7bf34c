"""What should be done? Findings from the errors under distortions and in each style of writing."""

import pandas as pd

from mnist_express.metrics import wilson_interval

TOLERATED_RISE = 0.02  # of the error rate under a distortion, beyond what chance explains
TOLERATED_STYLE_ERROR = 0.15  # likewise, of the error rate in one style
STYLES_NAMED = 5

# For each distortion, a strength that real handwriting reaches, and the augmentation against it.
REMEDIES = {
    "shift": (4, "shifts of up to 4 pixels"),
    "rotation": (20, "rotations of up to 20 degrees"),
    "scale": (0.75, "scaling down to 75%"),
    "stroke width": (2, "strokes up to 2 pixels wider"),
    "broken strokes": (2, "small cut-outs"),
    "squeezing": (0.65, "squeezing to 65% of the width or height"),
    "noise": (30, "noise of up to 30 grey levels"),
}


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


def _on_styles(styles: pd.DataFrame) -> list[str]:
    weak = [
        f"{row.digit} {row.style.replace('-', ' ')} ({row.error_rate:.0%} wrong)"
        for row in styles.sort_values("error_rate", ascending=False, kind="stable").itertuples()
        if _clearly_above(row.error_rate, row.samples, TOLERATED_STYLE_ERROR)
    ]
    if not weak:
        return []
    more = f", and {len(weak) - STYLES_NAMED} more" * (len(weak) > STYLES_NAMED)
    return [f"Add training samples in these styles: {', '.join(weak[:STYLES_NAMED])}{more}."]


def _on_distortions(table: pd.DataFrame) -> list[str]:
    rates = table.set_index(["distortion", "strength", "normalised"]).error_rate
    limit, samples = rates["shift", 0, False] + TOLERATED_RISE, table.samples.iloc[0]
    cured, uncured = [], []
    for name, (strength, remedy) in REMEDIES.items():
        raw, normalised = rates[name, strength, False], rates[name, strength, True]
        if not _clearly_above(raw, samples, limit):
            continue
        if _clearly_above(normalised, samples, limit) or normalised > (raw + limit) / 2:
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
