"""A reading as Draw and Read show it, and the control that corrects it."""

import numpy as np
import streamlit as st
from markupsafe import Markup

from mnist_express.export import markup
from mnist_express.export.formatting import data_uri, percent
from mnist_express.preprocessing import PIXELS
from mnist_express.reading.model import Model
from mnist_express.reading.pictures.decode import Picture
from mnist_express.reading.pictures.thumbnails import thumbnail
from mnist_express.reading.reader import Reader
from mnist_express.reading.result import BY_DOUBT, Digit, Reading
from mnist_express.ui.components.choice import remembered_choice
from mnist_express.ui.components.clickable import clickable
from mnist_express.ui.components.messages import show_input_errors
from mnist_express.ui.navigation import page_file
from mnist_express.ui.state.access import is_owner
from mnist_express.ui.state.models import get_model, model_names
from mnist_express.ui.state.samples import get_samples

SIGN_NAMES = {".": "point", ",": "comma", "-": "minus sign", "/": "slash", ":": "colon"}
TALLEST = 420  # pixels of a picture with boxes
LIKELY_SECOND = 0.03  # a second guess with this probability is named


def choose_model(*, for_pictures: bool = True) -> str:
    """A select box, unless there is nothing to choose."""
    names = model_names(for_pictures)
    if len(names) == 1 and "model" not in st.query_params:
        return names[0]
    return remembered_choice("Model", names, "model", names[0])


def headline(reading: Reading, prompt: str, hint: str = "") -> Markup:
    """The answer, as an element that screen readers announce."""
    title, remark = _in_words(reading) if reading.digits else (prompt, hint)
    return markup.macros("reading").answer(reading, title, remark)


def explanation(digit: Digit, model: Reader) -> Markup:
    """What the model saw and, for a digit, the probabilities and the neighbours behind it."""
    if digit.character in SIGN_NAMES:
        return markup.macros("reading").sign(SIGN_NAMES[digit.character], digit.confidence)
    seen = markup.image(digit.picture, "seen", "28 by 28 pixels")
    blocks = [markup.block("What it saw", seen)]
    if isinstance(model, Model):
        neighbors = markup.neighbor_tiles(model.neighbors(digit.picture))
        blocks.append(markup.block("Nearest neighbours", neighbors))
    if digit.digit is not None:
        bars = markup.probability_bars({str(d): p for d, p in enumerate(digit.probabilities)})
        blocks.insert(0, markup.block("Probabilities", bars))
    return markup.row(*blocks)


def empty_explanation() -> Markup:
    """What `explanation` will fill in."""
    nothing = np.zeros(PIXELS, np.uint8)
    blocks = markup.row(
        markup.block("Probabilities", markup.probability_bars(dict.fromkeys("0123456789", 0.0))),
        markup.block("What it saw", markup.image(nothing, "seen")),
        markup.block("Nearest neighbours", markup.tiles([markup.tile(nothing, "–")] * 10)),
    )
    return markup.macros("reading").waiting(blocks)


def most_doubtful(reading: Reading) -> int:
    """The index of the character with the worst status; among equals, of the least likely digit."""
    doubt = [
        (BY_DOUBT.index(digit.status), digit.digit is not None, -digit.confidence)
        for digit in reading.digits
    ]
    return doubt.index(max(doubt))


def chosen_index(reading: Reading) -> int:
    """The digit to explain: the most doubtful at first, and then whichever was last chosen."""
    boxes = [digit.box for digit in reading.digits]
    if st.session_state.get("chosen_digit", [None])[0] != boxes:
        st.session_state.chosen_digit = [boxes, most_doubtful(reading) if boxes else 0]
    return st.session_state.chosen_digit[1]


def show_boxes(picture: Picture, reading: Reading) -> None:
    chosen = chosen_index(reading)
    source = data_uri(thumbnail(picture.pixels, 900), "jpeg")
    html = markup.macros("reading").boxed(source, picture.size, reading.digits, chosen, TALLEST)
    clickable(html, "boxes", _choose)


def choose_character(reading: Reading) -> None:
    """Each of several characters as the model saw it, as a button."""
    chosen = chosen_index(reading)
    tiles = [
        markup.tile(d.picture, d.character, _likelihood(d), value=place, chosen=place == chosen)
        for place, d in enumerate(reading.digits)
    ]
    if len(tiles) > 1:
        with st.container(key="characters_row"):
            clickable(markup.tiles(tiles), "characters", _choose)


def _likelihood(mark: Digit) -> str:
    return "" if mark.status == "not_a_digit" else percent(mark.confidence, 0)


def _choose(value: str) -> None:
    boxes = st.session_state.chosen_digit[0]
    st.session_state.chosen_digit = [boxes, min(int(value), len(boxes) - 1)]


def teach_control(reading: Reading, model: Reader) -> None:
    """Ask what the chosen digit was, and link to the samples that have been taught."""
    state = st.session_state
    digit = reading.digits[chosen_index(reading)] if reading.digits else None
    if (digit and digit.character in SIGN_NAMES) or not isinstance(model, Model):
        return

    def teach() -> None:  # no output here: a fragment's callback would write it over the page's top
        label, state.teach = state.teach, None
        with show_input_errors(lambda message: state.update(taught=message)):
            if digit and label is not None:
                samples = get_samples()
                name = samples.add(digit.ink, label)
                samples.teach(get_model())  # updates samples.conflicts
                lost = [own.earlier.label for own in samples.conflicts if own.later.name == name]
                state.taught = f"Learned as {label}."
                if lost:
                    state.taught += f" It overrules one just like it, taught as {lost[0]}."

    kept = "on this computer" if is_owner() else "in this browser tab only"
    about = f"Your correction counts at once, and is kept {kept}."
    which = f"The chosen {digit.character}" if digit and len(reading.digits) > 1 else "That"
    label = f"Wrong? {which} was a…"
    st.pills(
        label, range(10), key="teach", on_change=teach, help=about, wrap=True, disabled=not digit
    )
    with st.container(key="taught", horizontal=True, vertical_alignment="center"):
        if message := state.pop("taught", None):
            st.caption(message, width="content")
        st.page_link(page_file("samples"), label="Your samples", icon=":material/collections:")


def _in_words(reading: Reading) -> tuple[str, str]:
    mark = reading.digits[most_doubtful(reading)]
    best, second, *_ = mark.guesses
    sure, alone = percent(mark.confidence), len(reading.digits) == 1
    if reading.status == "not_a_digit":
        if alone:
            return "That does not look like a digit", f"If it is one, the best guess is {best}."
        return "Not all of this is numbers", "A ? stands for a word, or for any other mark."
    if reading.status == "ok":
        if alone:
            return f"That is {'an' if best == 8 else 'a'} {best}", f"{sure} likely."
        return "Sure of every character", f"The least certain is {sure} likely."
    if mark.status == "ok":
        return "Unsure: some writing is unexplained", "There is ink that belongs to no character."
    if mark.digit is not None and mark.probabilities[second] >= LIKELY_SECOND:
        remark = f"{best} is {sure} likely." if alone else "Choose a character to see why."
        return f"Unsure: {best} or {second}", remark
    if alone:
        return f"Unsure: perhaps {best}", "It is unlike the digits that the model knows."
    return (
        f"Unsure about the {SIGN_NAMES.get(mark.character, best)}",
        "Choose a character to see why.",
    )
