"""Error by style of writing, and the findings on what to do."""

from types import SimpleNamespace

import numpy as np
import pandas as pd

from mnist_express.analysis import styles
from mnist_express.analysis.advice import advice, robustness_verdict
from mnist_express.analysis.robustness import TRIALS


def test_each_answer_belongs_to_the_picture_that_is_shown(monkeypatch):
    monkeypatch.setattr(styles, "COPIES", 2)
    model = SimpleNamespace(predict=lambda X: (X.sum(axis=1) % 10).astype(str))
    samples = styles.style_samples(model)
    assert set(samples.digit) == set(range(10))
    some = samples.sample(20, random_state=0)
    pictures = styles.style_pictures(some)
    assert some.predicted.tolist() == (pictures.sum(axis=1) % 10).tolist()
    assert len(np.unique(pictures, axis=0)) == 20
    assert not styles.style_pictures(some.assign(style="removed")).any()


def by_style(**answers):
    """The table for sevens that were read as these digits."""
    rows = [(7, style, int(digit)) for style, digits in answers.items() for digit in digits]
    samples = pd.DataFrame(rows, columns=["digit", "style", "predicted"])
    return styles.error_by_style(samples.assign(wrong=samples.predicted != 7))


def by_distortion(**errors):
    """The table of a model that is 1% wrong, but for these raw and normalised error rates."""
    return pd.DataFrame(
        {"distortion": name, "strength": strength, "normalised": normalised, "samples": 300}
        | {"error_rate": errors[name][normalised] if name in errors and strength else 0.01}
        for name, (_, _, strengths) in TRIALS.items()
        for strength in strengths
        for normalised in (True, False)
    )


def test_the_worst_style_comes_first_with_its_commonest_error():
    table = by_style(plain="7777", crossed="22222477")
    assert table.error_rate.tolist() == [0.75, 0]
    assert table.sentence.tolist() == [
        'Reads 62% of the 7s in the style "crossed" as 2.',
        'Reads all of the 7s in the style "plain" correctly.',
    ]


def test_advice_names_styles_normalising_and_augmentation():
    add, normalise, augment = advice(
        by_distortion(shift=(0.6, 0.01), rotation=(0.2, 0.18), noise=(0.055, 0.048)),
        by_style(plain="7" * 25 + "1" * 5, crossed="7" * 12 + "2" * 18),
    )
    assert add.endswith("these styles: “crossed” for 7 (60% wrong).")
    assert normalise.endswith("enough for shift (from 60% wrong to 1%).")
    assert "rotations of up to 20 degrees (20% wrong, and 18% if normalised), noise" in augment


def test_the_verdict_names_the_worst_distortion_each_way():
    raw, normalised = robustness_verdict(by_distortion(shift=(0.6, 0.01), rotation=(0.2, 0.18)))
    assert raw == "Shift hurts most: 60.0% are wrong at 4 pixels, against 1.0% undistorted."
    assert "rotation hurts most: 18.0% are wrong at 20 degrees" in normalised
    (alone,) = robustness_verdict(by_distortion(noise=(0.02, 0.02)).query("not normalised"))
    assert alone.startswith("No moderate distortion hurts clearly")


def test_what_chance_explains_gets_no_advice():
    (finding,) = advice(by_distortion(noise=(0.04, 0.04)), by_style(plain="771"))
    assert finding.startswith("No style")
