"""Draw, Read and Train in Chromium."""

import re
import shutil

import numpy as np
import openpyxl
from PIL import ImageDraw
from playwright.sync_api import expect

from mnist_express.artifacts import Artifacts
from mnist_express.data.synthesis.examples import photographed
from mnist_express.samples import stored_samples
from mnist_express.ui.navigation import PAGES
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
    expect(page.locator(".mx-tile span:first-of-type")).to_have_text(["4"] * 10)
    for button, text in [("Clear", ""), ("Undo", "4"), ("Clear", "")]:
        press(page, button)
        expect_answer(page, text)
        settle(page)
    draw(page, "72")
    expect_answer(page, "72")
    for place, digit in enumerate("72"):
        page.locator("button.mx-tile").nth(place).click()
        expect(page.locator("div.mx-tile").first).to_contain_text(digit)
    press(page, "Undo")
    expect_answer(page, "7")
    press(page, "Try an example")
    expect(page.get_by_text("of MNIST's test set")).to_be_visible()
    press(page, "Undo")
    expect(page.get_by_text("of MNIST's test set")).to_have_count(0)
    expect_answer(page, "7")
    press(page, "Clear")
    expect_answer(page, "")
    settle(page)
    draw(page, "X")
    expect(answer(page)).to_contain_text("does not look like a digit")
    expect(answer(page).locator("strong")).to_have_text("?")
    expect(page.locator(".mx-bars")).to_have_count(0)


def test_the_bar_and_an_example_by_keyboard_alone(page, url):
    def tab_to(text):
        for _ in range(30):
            page.keyboard.press("Tab")
            if page.evaluate("document.activeElement.innerText").strip() == text:
                return page.keyboard.press("Enter")
        raise AssertionError(f"Tab does not reach {text}")

    expect(visit(page, url).locator(".st-key-bar a")).to_have_text(list(PAGES.values()))
    tab_to("Train")
    expect(page.locator(".st-key-here")).to_have_text("Train")
    expect(page).to_have_title("Train · MNIST Express")
    visit(page, url)
    tab_to("Try an example")
    expect(page.get_by_text("of MNIST's test set")).to_be_visible()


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
        viewport={"width": 375, "height": 553}, has_touch=True, color_scheme="dark"
    )
    box = visit(phone, url).locator("canvas.upper-canvas").bounding_box()
    assert box["x"] + box["width"] <= 375
    touch = phone.context.new_cdp_session(phone)
    for step, (x, y) in enumerate(driver.canvas_points(phone, STROKES["3"][0], left=410, top=8)):
        kind = "touchMove" if step else "touchStart"
        touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [{"x": x, "y": y}]})
    touch.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    expect_answer(phone, "3")
    for part in [answer(phone), *(link_to(phone, title) for title in PAGES.values())]:
        expect(part).to_be_in_viewport(ratio=1)
    link_to(phone, "Read").tap()
    phone.get_by_role("button", name="table", exact=True).tap()
    expect(phone.locator(".mx-sheet")).to_be_visible()
    upload(phone, {f"{'long_' * 20}.png": saved(drawn("047")), "bad.pdf": b"%PDF-1"})
    expect(phone.locator(".mx-table td:first-child")).to_have_count(3)
    for part in (phone.locator(".mx-table"), phone.get_by_test_id("stMain")):
        assert part.evaluate("part => part.scrollWidth <= part.clientWidth")
    phone.close()


def test_the_owners_correction_is_stored_and_can_be_deleted(page, url, folder):
    draw(visit(page, url), "1")
    expect_answer(page, "1")
    choose(page, "7")
    expect_answer(page, "7")
    expect(page.get_by_text("Learned as 7")).to_be_visible()
    assert page.locator(".st-key-paper").bounding_box()["height"] > 300  # the style is still there
    assert len(list(folder.glob("samples/7/*.png"))) == 1
    page.get_by_role("link", name="Your samples").click()
    expect(page.get_by_text("You have taught the model 1 sample")).to_be_visible()
    settle(page)
    choose(page, "4")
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
        "cut.png": saved(drawn("5"))[:200],
    }
    upload(visit(page, f"{url}/read"), files)
    expect_answer(page, "047")
    expect(page.locator(".mx-table td:first-child")).to_have_text(
        ["cut.png", "=<b>x.png", "good.png"]
    )
    expect(page.locator(".mx-table td:nth-child(2)").first).to_have_text("damaged or cut off")
    expect(page.locator(".mx-table")).not_to_contain_text("not_a_digit")
    expect(page.locator(".mx-boxed button")).to_have_text([""] * 3)  # no label covers the writing
    rows = downloaded(page, "Download CSV").read_text().splitlines()
    assert rows[2].startswith("'=<b>x.png,?,not_a_digit") and rows[3].startswith("good.png,047,ok")
    upload(page, {"good.png": saved(drawn("25"))})  # the same name, and the one now shown
    expect_answer(page, "25")
    page.get_by_text("From the picture to the digits").click()
    expect(page.locator(".mx-step")).to_have_count(2)


def test_a_photo_from_the_camera(page, url):
    visit(page, f"{url}/read").get_by_text("Camera").click()
    page.wait_for_function("document.querySelector('video')?.currentTime > 0")
    press(page, "Take Photo")
    expect_answer(page, "386")
    expect(page.locator("video")).to_have_count(0)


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
    with downloaded(page, "XLSX").open("rb") as file:
        sheet = openpyxl.load_workbook(file).worksheets[0]
    assert list(sheet.values) == [("?", "007"), ("?", -4.25), ("?", 12.5)]
    assert not list(folder.glob("samples/*/*"))


def test_a_sheet_is_one_tab_stop_with_arrow_keys(page, url):
    upload(visit(page, f"{url}/read"), {"t.png": saved(table_of([["1", "27"], ["384", "40"]]))})
    stop = page.locator('.mx-sheet button:not([tabindex="-1"])')
    expect(stop).to_have_count(1)
    for key in ["ArrowUp", "ArrowLeft", "ArrowDown", "ArrowRight"]:
        stop.press(key)
    expect(stop).to_have_text("40")
    page.keyboard.press("Enter")
    expect(page.get_by_label("The cell's text")).to_have_value("40")


def test_teaching_keeps_the_chosen_digit_of_a_number(page, url, folder):
    visit(page, f"{url}/read").get_by_role("button", name="ruled paper").click()
    expect_answer(page, "0472")
    chosen = page.locator('.mx-tile[aria-pressed="true"]')
    place = chosen.get_attribute("data-value")
    choose(page, "8")
    expect(chosen.locator("span").first).to_have_text("8")
    expect(chosen).to_have_attribute("data-value", place)
    shutil.rmtree(folder / "samples")


def test_training_ends_on_the_comparison_and_its_choices_are_kept(page, url, folder):
    visit(page, f"{url}/train").get_by_text("plain", exact=True).click()
    settle(page)
    k, start = (
        page.get_by_role("spinbutton", name="k", exact=True),
        page.get_by_text("Start", exact=True),
    )
    k.fill("0")
    k.press("Enter")
    expect(start).to_be_disabled()
    k.fill("25")
    k.press("Enter")
    expect(page.get_by_test_id("stCode")).to_contain_text("train --preset plain --k 25")
    choose(page, "Sweep")
    page.get_by_role("textbox", name="Values of k").fill("1 25")
    page.keyboard.press("Enter")
    expect(page.get_by_test_id("stCode")).to_contain_text("sweep --preset plain --k 1,25")
    start.click()
    expect(page).to_have_url(re.compile("compare.*run=plain-sweep"), timeout=120_000)
    assert Artifacts(folder).report("plain-sweep")["kind"] == "sweep"
    settle(page)
    link_to(page, "Train").click()
    expect(page.get_by_test_id("stCode")).to_contain_text("sweep --preset plain --k 1,25")


def test_a_job_outlives_a_reload_and_its_result_is_linked(page, url):
    visit(page, f"{url}/train").get_by_text("pca", exact=True).click()
    page.get_by_role("textbox", name="Name").fill("mine")
    page.keyboard.press("Enter")
    expect(page.get_by_test_id("stCode")).to_contain_text("--preset pca --name mine")
    press(page, "Start")
    expect(page.get_by_text("Training mine")).to_be_visible()
    page.goto(f"{url}/read")
    page.get_by_role("button", name="See the result").click(timeout=120_000)
    expect(page).to_have_url(re.compile("compare.*run=mine"))
    expect(page.locator(".st-key-job")).to_have_count(0)
