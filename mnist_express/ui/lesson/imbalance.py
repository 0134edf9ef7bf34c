"""A rare digit, which accuracy hides, and weights, which mend it."""

import numpy as np
import streamlit as st

from mnist_express.analysis.report import counted
from mnist_express.analysis.scores import summary
from mnist_express.experiments import imbalance
from mnist_express.experiments.imbalance import PERCENTS, PLURAL, RARE
from mnist_express.export import lesson_charts, markup
from mnist_express.export.formatting import percent
from mnist_express.ui.components.messages import lead

NAME, QUESTION = "Imbalance", "What if one digit is rare?"
FIRST_PERCENT = 10
SHOWN = 18


def show() -> None:
    parts = markup.macros("lesson")
    slider, toggle = st.columns([3, 1], gap="medium", vertical_alignment="bottom")
    kept = slider.select_slider(
        f"Percent of the {PLURAL} kept, in training and in the test",
        PERCENTS,
        FIRST_PERCENT,
        key="lesson_kept",
        persist_state="session",
    )
    mended = toggle.toggle(
        "Mend it with weights",
        key="lesson_mend",
        persist_state="session",
        help="The rarer a digit is in training, the more each of its votes counts.",
    )
    lead(imbalance.imbalance_sentence(kept, mended))
    run, table = imbalance.rare_run(kept, mended), imbalance.by_rarity(mended)
    row, scores = table.loc[kept], summary(run).iloc[0]

    left, right = st.columns(2, gap="medium")
    left.vega_lite_chart(lesson_charts.by_rarity(table, imbalance.by_rarity(False), kept, RARE))
    sizes = parts.class_sizes(imbalance.training_counts(kept), RARE)
    rare = parts.answers(run, np.flatnonzero(run.y_true == RARE), SHOWN)
    right.html(
        markup.block("Digits in training", sizes) + markup.block(f"The test's {PLURAL}", rare)
    )
    figures = {
        "Accuracy": (percent(scores.accuracy), f"of {len(run):,} test digits"),
        "Balanced accuracy": (percent(scores.balanced_accuracy), "each digit counts alike"),
        "Recall": (percent(row.recall), f"{row.fn} of {row.support} {PLURAL} missed"),
        "Precision": (percent(row.precision), f"{counted(int(row.fp), 'other')} read as {RARE}"),
    }
    st.html(markup.figures(figures))
    st.caption(
        "The dotted line is the recall without weights. "
        * mended
        + "Weights trade precision for recall, and cannot replace examples that are missing. "
        f"Data: MNIST's test set, split in halves; the {imbalance.RECIPE.k} nearest vote."
    )
