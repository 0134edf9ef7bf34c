"""Draw a digit or a number, and see what the model makes of it."""

import numpy as np
import streamlit as st
from markupsafe import Markup

from mnist_express.export import markup
from mnist_express.reading.pictures.decode import decode
from mnist_express.reading.reader import Reader
from mnist_express.reading.result import BLANK, Reading
from mnist_express.ui.components import answer
from mnist_express.ui.components.canvas import canvas, install_canvas_script
from mnist_express.ui.components.messages import fragment, show_input_errors
from mnist_express.ui.navigation import NAME, PURPOSE, page_file
from mnist_express.ui.state.models import get_model, model_names
from mnist_express.ui.state.samples import taught_model

# The pages that this one leads on to: an icon, what they are for, and how.
ONWARD = {
    "read": (
        "table_view",
        "Turn a table into a spreadsheet",
        "From a photo, a scan or a PDF file.",
    ),
    "errors": ("grid_on", "See where a model fails", "The very digits that it confuses, and why."),
    "lesson": ("school", "Learn why 98% means little", "Six short steps, with live figures."),
}


def choose_models() -> list[str]:
    """The model, and perhaps a second that reads the same drawing."""
    name = answer.choose_model()
    if not (others := [other for other in model_names(for_pictures=True) if other != name]):
        return [name]
    second = st.selectbox(
        "Beside it",
        others,
        index=None,
        key="second_model",
        persist_state="session",
        placeholder="Another model",
        help="A second model reads the same drawing.",
    )
    return [name, second] if second else [name]


def show_answer(reading: Reading, model: Reader) -> None:
    st.html(answer.headline(reading, "Draw a digit", "The answer comes as you lift the pen."))
    answer.choose_character(reading)
    if reading.digits:
        st.html(answer.explanation(reading.digits[answer.chosen_index(reading)], model))
    else:
        st.html(answer.empty_explanation())


def show_side_by_side(readings: list[Reading], models: list[Reader]) -> None:
    """Both answers, explaining the character that is chosen in the first model's reading."""
    answer.choose_character(readings[0])
    chosen = answer.chosen_index(readings[0])
    for column, reading, model in zip(st.columns(2), readings, models, strict=True):
        explanations = [answer.explanation(own, model) for own in reading.digits[chosen:][:1]]
        column.html(
            markup.block(model.name, Markup().join([answer.headline(reading, ""), *explanations]))
        )


@fragment
def drawing_and_answer(names: list[str]) -> None:
    left, right = st.columns([2, 3] if len(names) > 1 else 2, gap="medium")
    with left:
        drawing = canvas()
    with right, show_input_errors():
        models, readings = [taught_model(own) for own in names], [BLANK]
        if image := drawing.picture():
            picture = decode(image)
            readings = [model.read_picture(picture) for model in models]
        if (reading := readings[0]).digits:
            st.session_state.last_drawn = reading.digits[answer.chosen_index(reading)].picture
        if len(readings) > 1 and reading.digits:
            show_side_by_side(readings, models)
        else:
            show_answer(reading, models[0])
        if drawing.example is None:
            answer.teach_control(reading, models[0])
        else:
            st.caption(
                f"Digit {drawing.example} of MNIST's test set, labelled {drawing.example_label}."
            )


@st.cache_resource(show_spinner=False)
def warm_up(name: str) -> None:
    """Read one stroke, since a first reading loads the finder and takes several times as long."""
    get_model(name).read(np.pad(np.full((120, 14), 255, np.uint8), 60))


def show_onward() -> None:
    for column, (page, (icon, purpose, how)) in zip(st.columns(3), ONWARD.items(), strict=True):
        with column.container(key=f"onward_{page}", gap=None):
            st.page_link(page_file(page), label=purpose, icon=f":material/{icon}:")
            st.caption(how)


with st.container(key="welcome", gap=None):
    st.title("Draw a digit, or a whole number", anchor=False)
    st.markdown(f"{NAME} {PURPOSE}.")
stage = st.container()
with st.container(key="models", horizontal=True, width=440):
    names = choose_models()
with stage:
    for name in names:
        get_model(name)  # any progress bar goes here, in place of the canvas
    install_canvas_script()
    drawing_and_answer(names)
show_onward()
warm_up(names[0])
