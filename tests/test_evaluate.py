"""Scoring readings against labels, with a stand-in for the model that reads what it is told."""

from types import SimpleNamespace
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rapidfuzz.distance import Levenshtein

from mnist_express.analysis.comparison import mcnemar
from mnist_express.analysis.report import report_metrics
from mnist_express.data.folders import BLANK
from mnist_express.runs.evaluate import evaluate


def reading_of(text):
    """A "?" looks most like a 4."""
    digits = [
        SimpleNamespace(
            digit=int(character) if character.isdigit() else None,
            character=character,
            confidence=0.91,
            probabilities=0.01 + 0.9 * np.eye(10)[int(character) if character.isdigit() else 4],
            picture=np.ones(784, np.uint8),
        )
        for character in "".join(text.split())
    ]
    return SimpleNamespace(text=text, status="ok" if text else "blank", digits=digits)


def scored(*pairs):
    model = SimpleNamespace(lessons=SimpleNamespace(labels=[]), name="", run_id="")
    model.read_picture = lambda content, page: reading_of(pairs[int(content)][1])
    files = {f"{n}.png": str(n).encode for n in range(len(pairs))}
    rows = "".join(f'{n}.png,"{label or BLANK}"\n' for n, (label, _) in enumerate(pairs))
    with patch("mnist_express.reading.batch.decode", bytes):
        return evaluate(files | {"labels.csv": f"path,label\n{rows}".encode}, model, "run", "files")


@pytest.mark.parametrize(
    ("label", "text", "answers", "right"),
    [
        ("305", "305", "3 0 5", True),
        ("305", "35", "3 ? 5", False),
        ("305", "3051", "3 0 ?", False),
        ("305", "3?5", "3 ? 5", False),
        ("305", "-3.0 5\n-", "3 0 5", True),
        ("3_05", "30\n5", "3 0 5", False),
        ("4", "?", "4", True),
        ("4", "14", "?", False),
        ("-3.5", "-3,5", "- 3 , 5", False),
        ("9:30", "9:30", "9 : 3 0", True),
        ("1/2", "12", "1 ? 2", False),
        ("", "", "blank", True),
        ("", "-", "blank", True),
        ("", "7", "7", False),
    ],
)
def test_each_character_gets_what_was_read_in_its_place(label, text, answers, right):
    run = scored((label, text))
    assert run.named(run.y_pred).tolist() == answers.split()
    assert run.about.reading["whole_right"] == right
    np.testing.assert_allclose(run.probabilities.sum(axis=1), 1)
    assert np.array_equal(run.confidence, run.probabilities.max(axis=1))


def test_one_label_with_a_sign_makes_signs_count_everywhere():
    assert scored(("12", "1.2"), ("3", "3")).about.reading["whole_right"] == 1
    assert scored(("12", "1.2"), ("-3", "-3")).about.reading["whole_right"] == 0.5


@given(st.text("0123.", min_size=1, max_size=6), st.text("0123.?", min_size=2, max_size=8))
def test_errors_are_the_edits_and_any_two_readings_pair(label, text):
    run, perfect = scored((label, text), ("-", "-")), scored((label, label), ("-", "-"))
    edits = Levenshtein.distance(label, text)
    assert report_metrics(run)["errors"] == min(edits, len(label))
    assert run.about.reading["digit_error_rate"] == edits / (len(label) + 1)
    assert mcnemar(run, perfect).fixed[0] == run.wrong.sum()


def test_no_answer_is_no_class_in_the_averages():
    macro, _ = report_metrics(scored(("1122", "112")))["averages"]
    assert (macro["precision"], macro["recall"]) == (1, 0.75)


def test_without_any_answer_the_calibration_error_is_undefined():
    assert report_metrics(scored(("7", ""), ("3", "")))["calibration_error"] is None
