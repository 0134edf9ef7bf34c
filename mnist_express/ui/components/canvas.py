"""The drawing canvas with its buttons. The drawing outlives a visit to another page."""

import io
import random
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import streamlit as st
from PIL import Image, ImageOps

from mnist_express.data.datasets import mnist
from mnist_express.preprocessing import SIDE

WIDTH, HEIGHT = 520, 340  # style.css has the same shape
INK = "#14181f"


@dataclass
class Drawing:
    strokes: list[dict[str, Any]] = field(default_factory=list)
    cleared: list[dict[str, Any]] = field(default_factory=list)  # for Undo to bring back
    png: bytes | None = None  # what the canvas last sent
    start: dict[str, Any] = field(default_factory=lambda: {"objects": [], "revision": 0})
    example: int | None = None  # a row of MNIST's test set

    def restart_from(self, strokes: list[dict[str, Any]]) -> None:
        """Have the canvas load these strokes, which it does whenever `start` changes."""
        self.strokes, self.example = strokes, None
        self.start = {"objects": strokes, "revision": self.start["revision"] + 1}

    def undo(self) -> None:
        self.restart_from(self.strokes[:-1] if self.strokes else self.cleared)
        self.cleared = []

    def clear(self) -> None:
        self.cleared = self.strokes or self.cleared
        self.restart_from([])

    def show_example(self) -> None:
        self.clear()
        self.example = random.randrange(len(_test_set()[1]))

    def picture(self) -> Image.Image | None:
        """Ink on a transparent ground, with a margin so that a full canvas has a background."""
        if self.example is not None:
            return _example(self.example)
        if not self.strokes or self.png is None:
            return None
        return ImageOps.expand(Image.open(io.BytesIO(self.png)), 2)

    @property
    def example_label(self) -> int | None:
        return None if self.example is None else int(_test_set()[1][self.example])


def install_canvas_script() -> None:
    script = Path(__file__).with_suffix(".js").read_text("utf-8")
    with st.container(key="unseen"):
        st.components.v2.component("canvas_helper", js=script)()


def canvas() -> Drawing:
    from streamlit_drawable_canvas import st_canvas  # it can only be imported in a running app

    state = st.session_state
    drawing: Drawing = state.setdefault("drawing", Drawing())
    if "canvas" not in state and drawing.strokes:  # back from another page
        drawing.restart_from(drawing.strokes)
    sent = (state.get("canvas") or {}).get("drawing") or {}
    if sent.get("data") and sent["data"] != state.get("last_sent"):
        state.last_sent, drawing.strokes = sent["data"], sent["raw"].get("objects", [])
        drawing.example = None if drawing.strokes else drawing.example
    with st.container(key="paper"):
        result = st_canvas(
            stroke_width=state.get("pen", 14),
            stroke_color=INK,
            background_image=None if drawing.example is None else drawing.picture(),
            width=WIDTH,
            height=HEIGHT,
            initial_drawing=drawing.start,
            return_image_data=True,
            key="canvas",
        )
    drawing.png = result.image_bytes or drawing.png
    with st.container(horizontal=True, gap="xsmall"):
        st.button("Clear", on_click=drawing.clear)
        st.button("Undo", on_click=drawing.undo)
        st.button("Try an example", on_click=drawing.show_example)
        with st.popover("Pen"):
            st.slider("Pen width", 2, 40, 14, key="pen", persist_state="session")
    return drawing


@cache
def _test_set() -> tuple[np.ndarray, np.ndarray]:
    return mnist("t10k")


def _example(row: int) -> Image.Image:
    digit = _test_set()[0][row].reshape(SIDE, SIDE)
    ink = cv2.resize(digit, (HEIGHT, HEIGHT), interpolation=cv2.INTER_CUBIC)
    picture = Image.new("RGBA", (WIDTH, HEIGHT), INK)
    picture.putalpha(Image.fromarray(np.pad(ink, [(0, 0), ((WIDTH - HEIGHT) // 2,) * 2])))
    return picture
