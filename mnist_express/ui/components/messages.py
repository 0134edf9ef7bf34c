"""Text on a page: its answer, and the errors that users can mend."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import streamlit as st

from mnist_express.errors import InputError
from mnist_express.export import markup


def plain(text: object) -> str:
    """Text that Markdown leaves as it is."""
    return re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", " ".join(str(text).split()))


@contextmanager
def show_input_errors(show: Callable[[str], object] = st.error) -> Iterator[None]:
    """Show an `InputError` as its message, in place of the rest of the block."""
    try:
        yield
    except InputError as error:
        show(plain(error))


def fragment(part: Callable[..., None]) -> Callable[..., None]:
    """A part of a page that reruns alone. It catches its own errors, before Streamlit does."""
    return st.fragment(show_input_errors(st.info)(part))


def lead(sentence: str, *more: str) -> None:
    """The page's answer, before any chart."""
    st.html(markup.lead(sentence, *more))
