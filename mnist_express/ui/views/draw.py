"""Draw a digit or a number, and see what the model makes of it."""

import streamlit as st

from mnist_express.imaging.decode import decode
from mnist_express.imaging.ink import find_ink
from mnist_express.reading import BLANK
from mnist_express.ui import answer, markup, session
from mnist_express.ui.canvas import canvas, quicken
from mnist_express.ui.widgets import clickable, explaining, fragment

title, choice = st.columns([3, 1], vertical_alignment="bottom")
title.title("Draw a digit, or a whole number", anchor=False)
with choice:
    name = answer.choose_model()
session.model(name)
quicken()


@fragment
def drawing_and_answer() -> None:
    state = st.session_state
    left, right = st.columns(2, gap="medium")
    with left:
        drawing = canvas()
    with right, explaining():
        model, reading = answer.taught_model(name), BLANK
        if image := drawing.picture():
            picture = decode(image)
            reading = model.read_ink(find_ink(picture), picture)
        headline = answer.headline(reading, "Draw a digit on the white canvas")
        if not reading.digits:
            st.html(headline)
            return
        boxes = [digit.box for digit in reading.digits]
        of_boxes, chosen = state.get("chosen_digit", (None, 0))
        chosen = chosen if of_boxes == boxes else answer.most_doubtful(reading)
        digit = reading.digits[chosen]
        state.last_drawn = digit.picture
        if len(boxes) == 1:
            st.html(headline + answer.reasons(digit, model))
        else:
            st.html(headline)
            html = markup.boxed(picture.pixels, picture.size, reading.digits, chosen, tallest=200)
            clickable(html, "boxes", lambda value: state.update(chosen_digit=(boxes, int(value))))
            st.html(answer.reasons(digit, model))
    with left:
        if drawing.example is None:
            answer.teach_control(digit)
        else:
            st.caption(
                f"Digit {drawing.example} of MNIST's test set, labelled {drawing.example_label}."
            )


drawing_and_answer()
