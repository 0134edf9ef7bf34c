"""Draw a digit or a number, and see what the model makes of it."""

import streamlit as st
from markupsafe import Markup

from mnist_express.export import markup
from mnist_express.reading.pictures.decode import Picture, decode
from mnist_express.reading.reader import Reader
from mnist_express.reading.result import BLANK, Reading
from mnist_express.ui.components import answer
from mnist_express.ui.components.canvas import canvas, install_canvas_script
from mnist_express.ui.components.messages import fragment, show_input_errors
from mnist_express.ui.state.models import get_model, model_names
from mnist_express.ui.state.samples import taught_model

title, choice, second_choice = st.columns([2, 1, 1], vertical_alignment="bottom")
title.title("Draw a digit, or a whole number", anchor=False)
with choice:
    name = answer.choose_model()
others = [other for other in model_names(for_pictures=True) if other != name]
second = second_choice.selectbox(
    "Beside it",
    others,
    index=None,
    key="second_model",
    persist_state="session",
    placeholder="Another model" if others else "No other model yet",
    help="A second model reads the same drawing. Train one, or add yours under Your data.",
    disabled=not others,
)
names = [name, second] if second else [name]
for own in names:
    get_model(own)  # any progress bar goes here, above the canvas
install_canvas_script()


def show_answer(reading: Reading, picture: Picture, model: Reader) -> None:
    headline = answer.headline(reading, "")
    explanation = answer.explanation(reading.digits[answer.chosen_index(reading)], model)
    if len(reading.digits) == 1:
        st.html(headline + explanation)
    else:
        st.html(headline)
        answer.show_boxes(picture, reading, tallest=170)
        st.html(explanation)


def show_side_by_side(readings: list[Reading], picture: Picture, models: list[Reader]) -> None:
    """Both answers, explaining the character that is chosen in the first model's boxes."""
    chosen = answer.chosen_index(readings[0])
    for column, reading, model in zip(st.columns(2), readings, models, strict=True):
        explanations = [answer.explanation(own, model) for own in reading.digits[chosen:][:1]]
        column.html(
            markup.block(model.name, Markup().join([answer.headline(reading, ""), *explanations]))
        )
    if len(readings[0].digits) > 1:
        answer.show_boxes(picture, readings[0], tallest=170)


@fragment
def drawing_and_answer() -> None:
    left, right = st.columns([2, 3] if second else 2, gap="medium")
    with left:
        drawing = canvas()
    with right, show_input_errors():
        models, readings = [taught_model(own) for own in names], [BLANK]
        if image := drawing.picture():
            picture = decode(image)
            readings = [model.read_picture(picture) for model in models]
        if not (reading := readings[0]).digits:
            st.html(answer.headline(reading, "Draw a digit on the white canvas"))
            return
        st.session_state.last_drawn = reading.digits[answer.chosen_index(reading)].picture
        if second:
            show_side_by_side(readings, picture, models)
        else:
            show_answer(reading, picture, models[0])
        if drawing.example is None:
            answer.teach_control(reading, models[0])
        else:
            st.caption(
                f"Digit {drawing.example} of MNIST's test set, labelled {drawing.example_label}."
            )


drawing_and_answer()
