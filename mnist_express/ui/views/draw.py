"""Draw a digit or a number, and see what the model makes of it."""

import streamlit as st

from mnist_express.reading.pictures.decode import decode
from mnist_express.reading.result import BLANK
from mnist_express.ui.components import answer
from mnist_express.ui.components.canvas import canvas, install_canvas_script
from mnist_express.ui.components.messages import fragment, show_input_errors
from mnist_express.ui.state.models import get_model
from mnist_express.ui.state.samples import taught_model

title, choice = st.columns([3, 1], vertical_alignment="bottom")
title.title("Draw a digit, or a whole number", anchor=False)
with choice:
    name = answer.choose_model()
get_model(name)
install_canvas_script()


@fragment
def drawing_and_answer() -> None:
    left, right = st.columns(2, gap="medium")
    with left:
        drawing = canvas()
    with right, show_input_errors():
        model, reading = taught_model(name), BLANK
        if image := drawing.picture():
            picture = decode(image)
            reading = model.read_picture(picture)
        headline = answer.headline(reading, "Draw a digit on the white canvas")
        if not reading.digits:
            st.html(headline)
            return
        digit = reading.digits[answer.chosen_index(reading)]
        st.session_state.last_drawn = digit.picture
        if len(reading.digits) == 1:
            st.html(headline + answer.explanation(digit, model))
        else:
            st.html(headline)
            answer.show_boxes(picture, reading, tallest=170)
            st.html(answer.explanation(digit, model))
        if drawing.example is None:
            answer.teach_control(reading)
        else:
            st.caption(
                f"Digit {drawing.example} of MNIST's test set, labelled {drawing.example_label}."
            )


drawing_and_answer()
