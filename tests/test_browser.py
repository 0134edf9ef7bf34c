"""Draw, Read and Train in Chromium."""

import shutil

import numpy as np
import openpyxl
from PIL import ImageDraw
from playwright.sync_api import expect

from mnist_express.artifacts import Artifacts
from mnist_express.data.synthesis.examples import photographed
from mnist_express.samples import stored_samples
from tests import driver
from tests.drawings import STROKES, drawn, ink_of, saved, table_of
from tests.driver import (
    answer,
    choose,
    downloaded,
    draw,
    expect_answer,
    link_to,
    press,
    settle,
    upload,
    visit,
)


def test_draw_undo_clear_and_example(page, url):
    expect(answer(visit(page, url))).to_contain_text("Draw a digit")
    expect(page.locator(".dc-toolbar")).to_have_css("display", "none")  # canvas.js found its button
    draw(page, "4")
    expect_answer(page, "4")
    expect(page.locator(".mx-bars > div")).to_have_count(10)
    expect(page.locator(".mx-tile")).to_have_count(10)
    for button, text in [("Clear", ""), ("Undo", "4"), ("Clear", "")]:
        press(page, button)
        expect_answer(page, text)
        settle(page)
    draw(page, "72")
    expect_answer(page, "72")
    for place, digit in enumerate("72"):
        page.locator(".mx-boxed button").nth(place).click()
        expect(page.locator(".mx-tile").first).to_contain_text(digit)
    press(page, "Undo")
    expect_answer(page, "7")
    press(page, "Try an example")
    expect(page.get_by_text("of MNIST's test set")).to_be_visible()
    settle(page)
    draw(page, "X")
    expect(answer(page)).to_contain_text("does not look like a digit")


def test_a_drawing_outlives_a_visit_to_the_map(page, url):
    draw(visit(page, url), "2")
    expect_answer(page, "2")
    link_to(page, "Map").click()
    expect(page.get_by_text("is your last drawing")).to_be_visible()
    link_to(page, "Draw").click()
    expect_answer(page, "2")
    settle(page)
    driver.drag(page, driver.canvas_points(page, STROKES["7"][0], left=220))
    expect_answer(page, "27")


def test_a_finger_on_a_phone(browser, url):
    phone = browser.new_page(
        viewport={"width": 390, "height": 800}, has_touch=True, color_scheme="dark"
    )
    box = visit(phone, url).locator("canvas.upper-canvas").bounding_box()
    assert box["x"] + box["width"] <= 390
    touch = phone.context.new_cdp_session(phone)
    for step, (x, y) in enumerate(driver.canvas_points(phone, STROKES["3"][0], left=410, top=8)):
        kind = "touchMove" if step else "touchStart"
        touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [{"x": x, "y": y}]})
    touch.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    expect_answer(phone, "3")
    phone.close()


def test_the_owners_correction_is_stored_and_can_be_deleted(page, url, folder):
    draw(visit(page, url), "1")
    expect_answer(page, "1")
    choose(page, "7")
    expect_answer(page, "7")
    expect(page.get_by_text("Learned as 7")).to_be_visible()
    assert page.locator(".st-key-paper").bounding_box()["height"] > 300  # the style is still there
    assert len(list(folder.glob("samples/7/*.png"))) == 1
    choose(visit(page, f"{url}/samples"), "4")
    expect(page.locator(".mx-tile")).to_have_text("4")
    page.get_by_role("button", name="Delete it").click()
    expect(page.get_by_text("No samples yet")).to_be_visible()
    assert not list(folder.glob("samples/*/*.png"))


def test_a_double_click_deletes_one_sample_and_undo_brings_it_back(page, url, folder):
    for digit in "234":
        stored_samples(folder).add(ink_of(digit), int(digit))
    box = visit(page, f"{url}/samples").get_by_role("button", name="Delete it").bounding_box()
    for _ in range(2):  # the second click comes after the page has been drawn again
        page.mouse.click(box["x"] + 20, box["y"] + 15)
        settle(page)
    expect(page.locator(".mx-tile")).to_have_text(["3", "4"])
    page.get_by_role("button", name="Bring back the deleted 2").click()
    expect(page.locator(".mx-tile")).to_have_text(["2", "3", "4"])
    shutil.rmtree(folder / "samples")


def test_read_uploads(page, url):
    files = {
        "good.png": saved(drawn("047")),
        "=<b>x.png": saved(drawn("W")),
        "bad.pdf": b"%PDF-1",
    }
    upload(visit(page, f"{url}/read"), files)
    expect_answer(page, "047")
    expect(page.locator(".mx-table td:first-child")).to_have_text(
        ["bad.pdf", "=<b>x.png", "good.png"]
    )
    rows = downloaded(page, "Download CSV").read_text().splitlines()
    assert rows[2].startswith("'=<b>x.png,?,not_a_digit") and rows[3].startswith("good.png,047,ok")


def test_from_a_photo_through_a_correction_to_a_workbook(page, url, folder):
    rows = [["Name", "007"], ["Anna", "384"], ["Mark", "12.5"]]
    table = table_of(rows)
    for y in (-8, 0, 8):  # struck out, and so in the queue
        ImageDraw.Draw(table).line((262, 183 + y, 370, 177 + y), 0, 3)
    photo = photographed(255 - np.array(table), np.random.default_rng(0))
    upload(visit(page, f"{url}/read"), {"marks.jpg": photo})
    expect(page.locator(".mx-editor b")).to_have_text("1 doubtful number left")
    page.locator(".mx-page button").nth(1).click()
    expect(page.locator('.mx-sheet [aria-pressed="true"]')).to_have_text("007")
    field = page.get_by_label("The cell's text")
    expect(field).to_have_value("007")
    page.keyboard.press("Enter")  # accepts it, and moves on to the doubtful one
    expect(page.locator(".mx-page button").nth(3)).to_have_attribute("aria-pressed", "true")
    expect(field).not_to_have_value("007")
    page.keyboard.type("-4,25\n")
    expect(page.locator(".mx-editor b")).to_have_text("Nothing is left to check")
    for title in ("Draw", "Read"):
        link_to(page, title).click()
        settle(page)
    with downloaded(page, "Download XLSX").open("rb") as file:
        sheet = openpyxl.load_workbook(file).worksheets[0]
    assert list(sheet.values) == [("?", "007"), ("?", -4.25), ("?", 12.5)]
    assert not list(folder.glob("samples/*/*"))


def test_teaching_keeps_the_chosen_digit_of_a_number(page, url, folder):
    visit(page, f"{url}/read").get_by_role("button", name="Examples").first.click()
    expect_answer(page, "0472")
    chosen = page.locator('.mx-boxed [aria-pressed="true"]')
    place = chosen.get_attribute("data-value")
    choose(page, "8")
    expect(chosen).to_contain_text("8")
    expect(chosen).to_have_attribute("data-value", place)
    shutil.rmtree(folder / "samples")


def test_training_ends_on_the_comparison(page, url, folder):
    choose(visit(page, f"{url}/train"), "plain")
    settle(page)
    page.get_by_role("spinbutton", name="k", exact=True).fill("25")
    page.keyboard.press("Enter")
    expect(page.get_by_test_id("stCode")).to_contain_text("train --preset plain --k 25")
    press(page, "Start")
    expect(page.locator(".mx-lead")).to_contain_text("plain-k25")
    assert Artifacts(folder).report("plain-k25")["recipe"]["k"] == 25
    link_to(page, "Train").click()
    expect(page.get_by_test_id("stCode")).to_contain_text("train --preset plain --k 25")
