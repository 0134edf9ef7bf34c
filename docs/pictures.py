"""Makes the manual's pictures again: `uv run python -m docs.pictures`."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from mnist_express.artifacts import Artifacts
from mnist_express.data.synthesis.examples import example_pictures
from mnist_express.data.synthesis.synthetic import styles_of, write
from tests.driver import chromium, draw, expect_answer, served, settle, visit

HERE = Path(__file__).parent


def contact_sheet():
    """Each style's bare skeleton in black, beside one hand's version of it in blue."""
    rows, rng = [styles_of(digit) for digit in range(10)], np.random.default_rng(0)
    lines = [row[start : start + 14] for row in rows for start in range(0, len(row), 14)]
    figure = Figure(figsize=(15, 0.8 * len(lines)), dpi=90)
    axes = figure.add_axes((0, 0, 1, 1), xlim=(-0.3, 14 * 2.5), ylim=(1.85 * len(lines), -0.4))
    axes.axis("off")
    for row, line in enumerate(lines):
        for column, style in enumerate(line):
            corner = np.array([2.5 * column, 1.85 * row])
            for shift, sloppiness, colour in [(0, 0, "black"), (1.15, 0.8, "#2b83c6")]:
                for stroke in write(style, rng, sloppiness):
                    axes.plot(*(stroke + corner + [shift, 0]).T, color=colour, linewidth=1.5)
            axes.text(corner[0], corner[1] + 1.42, style.name, size=6.5)
    figure.savefig(HERE / "styles.png")


def screenshots():
    with served(Artifacts().root) as (url, _), chromium() as browser:
        page = visit(browser.new_page(viewport={"width": 1200, "height": 900}), url)
        draw(page, "47")
        expect_answer(page, "47")
        settle(page)
        page.screenshot(path=HERE / "draw.png")
        visit(page, f"{url}/read").locator("input[type=file]").set_input_files(HERE / "table.jpg")
        page.wait_for_selector(".mx-sheet")
        settle(page)
        page.screenshot(path=HERE / "read.png")
        visit(page, f"{url}/errors?run=express&true=9&predicted=4")
        page.screenshot(path=HERE / "errors.png")


if __name__ == "__main__":
    (HERE / "example.jpg").write_bytes(example_pictures()["ruled paper.jpg"])
    (HERE / "table.jpg").write_bytes(example_pictures()["table.jpg"])
    contact_sheet()
    screenshots()
