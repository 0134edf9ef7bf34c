"""Runs a page under AppTest."""

import json
from pathlib import Path

from streamlit.testing.v1 import AppTest

ROOT = Path(__file__).parents[1]


def opened(page, **query):
    app = AppTest.from_file(ROOT / "app.py", default_timeout=120)
    app.query_params.update(query)
    app.switch_page(f"mnist_express/ui/views/{page}.py").run()
    assert not app.exception
    return app


def text_of(app):
    """All the HTML of a page, with that of its clickable parts."""
    parts = [element.proto.body for element in app.get("html")]
    clickable = [element.proto for element in app.get("bidi_component")]
    return " ".join(parts + [str(json.loads(part.json)) for part in clickable if part.json])


def press(app, label):
    return next(button for button in app.button if button.label == label).click().run()
