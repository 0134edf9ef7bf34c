"""The served app in a real browser: waiting times, memory, and twenty tabs at once.

`--quick` leaves out the twenty tabs and the 1,000 drawings, which take five minutes.
"""

import io
import statistics
import sys
import tempfile
import threading
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil
from PIL import Image

from benchmarks.measure import report, report_at_most, report_speedup
from mnist_express.artifacts import Artifacts
from mnist_express.data.synthesis.examples import example_pictures
from tests.drawings import STROKES
from tests.driver import (
    canvas_points,
    chromium,
    drag,
    draw,
    expect_answer,
    link_to,
    press,
    served,
    settle,
    visit,
)

BARE_PAGE = """
import streamlit as st
from streamlit_drawable_canvas import st_canvas
st.title("Bare")
strokes = len((st_canvas().json_data or {}).get("objects", []))
st.html(f'<div role="status" data-answer="{strokes}">{strokes}</div>')
"""

# Resolves with the time from the next mouse-up to the first frame in which `done` holds.
STOPWATCH = """(done) => {
  const holds = new Function(`return ${done}`);
  window.lap = new Promise((resolve, reject) => window.addEventListener("mouseup", () => {
    setTimeout(() => reject(new Error(`Not within a minute: ${done}`)), 60000);
    const start = performance.now();
    const look = () => holds() ? resolve(performance.now() - start) : requestAnimationFrame(look);
    requestAnimationFrame(look);
  }, { once: true, capture: true }));
}"""

# What shows that a page's answer is on screen.
CHART = ".vega-embed svg, .vega-embed canvas"
PAGES = {
    "Read": ".mx-photo",
    "Errors": ".mx-matrix",
    "Scores": ".mx-lead",
    "Map": CHART,
    "Robustness": ".mx-tile",
    "Compare": ".mx-lead",
    "Train": "[data-testid=stCode]",
    "Lesson": ".mx-lead",
    "Draw": "[data-answer]",
}


def timed(page, done, act):
    page.evaluate(STOPWATCH, done)
    act()
    return page.evaluate("window.lap") / 1000


def answered(page, stroke, text, left=60):
    drag(page, canvas_points(page, stroke, left), lift=False)
    time.sleep(0.1)
    return timed(page, f"document.querySelector('[data-answer=\"{text}\"]')", page.mouse.up)


def pen_up(folder):
    (folder / "bare.py").write_text(BARE_PAGE)
    with (
        served(Artifacts().root) as (url, _),
        served(folder, folder / "bare.py") as (bare_url, _),
        chromium() as browser,
    ):
        page, bare = browser.new_page(), browser.new_page()
        ours, theirs = [], []
        for digit in "01237" * 3:
            for tab, address, times, texts in [
                (page, url, ours, [digit, digit]),
                (bare, bare_url, theirs, [1, 2]),
            ]:
                first = answered(visit(tab, address), STROKES[digit][0], texts[0])
                if tab is page:
                    press(page, "Clear")
                    expect_answer(page, "")
                settle(tab)
                times.append((first, answered(tab, STROKES[digit][0], texts[1])))
                settle(tab)
    (our_first, our_later), (their_first, their_later) = np.median([ours, theirs], axis=1)
    report_speedup("Pen-up to answer, median", our_later, their_later, 3)
    report_speedup("  the first stroke on a freshly loaded page", our_first, their_first, 3)
    report_speedup("  the very first stroke after the server's start", ours[0][0], theirs[0][0], 3)


def open_page(page, title):
    """Time a page's first answer from a click on its link, coming from Draw or Train."""
    link_to(page, "Train" if title == "Draw" else "Draw").click()
    settle(page)
    marked = f"document.querySelector('.st-key-here')?.innerText.trim() == '{title}'"
    shown = f"document.querySelector(':is({PAGES[title]}):not([data-stale=true] *)')"
    took = timed(page, f"{marked} && {shown}", link_to(page, title).click)
    settle(page)
    return took


def waiting_times(page, url):
    visit(page, f"{url}/compare?run=express&before=textbook")  # trains textbook
    visit(page, f"{url}/robustness?run=express")
    visit(page, f"{url}/map?run=express").get_by_text("t-SNE", exact=True).click()
    settle(page)
    visit(page, url)
    for title in PAGES:
        first, again = open_page(page, title), open_page(page, title)
        report(f"{title} on screen", f"{first:.2f} s, again {again:.2f} s", "< 1 s", first < 1)
    visit(page, f"{url}/errors?run=textbook")
    clicks = []
    for true, predicted in ["49", "71", "27", "83", "35"]:
        cell = page.locator(f'[aria-label^="true {true}, predicted {predicted}"]')
        tile = "document.querySelector('button.mx-tile')"
        shown = f"{tile}?.textContent.startsWith('{true} → {predicted}')"
        clicks.append(timed(page, shown, cell.click))
        settle(page)
    report_at_most("A click on a cell, median seconds", statistics.median(clicks), 0.3, ".2f")


def a4_table(page, url, folder):
    """Read a scan of a whole page at 300 dpi."""
    table = Image.open(io.BytesIO(example_pictures()["table.jpg"]))
    sheet = Image.new("RGB", (2480, 3508), (230, 226, 214))
    for column, row in np.ndindex(3, 6):
        sheet.paste(table, (40 + 800 * column, 100 + 550 * row))
    sheet.save(folder / "a4.png")
    visit(page, f"{url}/read").locator("input[type=file]").set_input_files(folder / "a4.png")
    start = time.perf_counter()
    page.wait_for_selector(".mx-sheet", timeout=120_000)
    report("An A4 page of 18 tables on screen", f"{time.perf_counter() - start:.1f} s")
    settle(page)


def twenty_tabs(browser, url):
    tabs = [(visit(browser.new_page(), url), digit) for digit in "01237" * 4]
    for page, digit in tabs:
        drag(page, canvas_points(page, STROKES[digit][0]), lift=False)
    start = time.perf_counter()
    for page, _ in tabs:
        page.mouse.up()
    for page, digit in tabs:
        expect_answer(page, digit)
    report(
        "Twenty tabs, each with its own right answer",
        f"all within {time.perf_counter() - start:.1f} s",
    )
    for page, _ in tabs:
        page.close()


def many_drawings(page, url, memory):
    visit(page, url)
    sizes = []
    for turn, digit in enumerate("17" * 550):
        draw(page, digit)
        expect_answer(page, digit)
        page.get_by_role("button", name="Clear", exact=True).click()
        expect_answer(page, "")
        if turn in (99, 1099):
            sizes.append(memory())
    measured = f"{sizes[0]:.0f} MB, then {sizes[1]:.0f} MB"
    report("Memory over 1,000 drawings", measured, "no growth", sizes[1] < 1.03 * sizes[0])


def unshared_memory(process):
    """In MB, without the libraries that it shares with the server."""
    info = process.memory_info()
    return (info.rss - getattr(info, "shared", 0)) / 1e6


def main():
    with tempfile.TemporaryDirectory() as folder, served(Path(folder)) as (url, server):
        process, done = psutil.Process(server.pid), threading.Event()
        sizes, totals = [], []

        def memory():
            return process.memory_info().rss / 1e6

        def watch():
            while not done.wait(0.02):
                sizes.append(memory())
                with suppress(psutil.Error):  # a child may end meanwhile
                    totals.append(sizes[-1] + sum(map(unshared_memory, process.children())))

        threading.Thread(target=watch, daemon=True).start()
        with chromium() as browser:
            start = time.perf_counter()
            page = visit(browser.new_page(), url)
            report_at_most(
                "First visit, with training, seconds", time.perf_counter() - start, 30, ".0f"
            )
            report_at_most("  peak memory, MB", max(sizes), 690, ".0f")
            report_at_most("  with the process that trains, MB", max(totals), 690, ".0f")
            sizes.clear()
            a4_table(page, url, Path(folder))
            report_at_most("  peak memory, MB", max(sizes), 690, ".0f")
            waiting_times(page, url)
            report_at_most("Peak memory through every page, MB", max(sizes), 690, ".0f")
            report("  with the processes that train, MB", f"{max(totals):.0f}")
            if "--quick" not in sys.argv:
                twenty_tabs(browser, url)
                many_drawings(page, url, memory)
        done.set()


if __name__ == "__main__":
    main()
