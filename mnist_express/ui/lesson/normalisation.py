"""A drawing, read by two models, with and without normalisation."""

from typing import cast

import streamlit as st

from mnist_express.experiments.normalisation import normalisation_sentence, trials
from mnist_express.export import markup
from mnist_express.reading.model import Model
from mnist_express.ui.components.canvas import canvas, install_canvas_script
from mnist_express.ui.components.messages import fragment, lead
from mnist_express.ui.state.models import get_model
from mnist_express.ui.state.runs import get_run

NAME, QUESTION = "Handwriting", "Is MNIST your handwriting?"
MODELS = ("textbook", "express")


def show() -> None:
    # Any progress bar goes here, above the canvas. Runs come first: they train with memory freed.
    accuracies = {name: 1 - get_run(name).wrong.mean() for name in MODELS}
    for name in MODELS:
        get_model(name)
    install_canvas_script()
    _drawing_and_answers(accuracies)
    st.caption(
        "Normalising crops the digit, gives it MNIST's size and pen, and centres it. textbook "
        "compares pixels, and knows only MNIST; express compares the directions of strokes, and "
        "knows more styles. Under each answer are the nearest training digits."
    )


@fragment
def _drawing_and_answers(accuracies: dict[str, float]) -> None:
    left, right = st.columns(2, gap="medium")
    with left:
        drawing = canvas()
    picture, label = drawing.picture(), drawing.example_label
    found = picture and trials(picture, [cast(Model, get_model(name)) for name in MODELS])
    with right:
        if found:
            lead(
                normalisation_sentence(*found),
                f"This is one of MNIST's own, labelled {label}." * (label is not None),
            )
        else:
            lead("Draw one digit.", "Try it small, in a corner, or a 7 with a bar.")
        rows = dict(zip(["As drawn", "Normalised"], found or [None, None], strict=True))
        st.html(markup.macros("lesson").trials(rows, accuracies))
