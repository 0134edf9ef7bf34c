"""The served app in Chromium."""

import os
import re
import shutil
import zipfile
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np
import openpyxl
import pytest
from PIL import ImageDraw
from playwright.sync_api import expect
from skl2onnx import to_onnx
from sklearn.linear_model import LogisticRegression

from mnist_express import ErrorReport
from mnist_express.artifacts import Artifacts
from mnist_express.artifacts.manage import share
from mnist_express.data.synthesis.examples import photographed
from mnist_express.publish import publish
from mnist_express.samples import stored_samples
from tests import driver
from tests.drawings import STROKES, drawn, ink_of, saved, table_of
from tests.driver import answer, draw, expect_answer, link_to, settle, visit
from tests.test_data_files import zipped
from tests.test_names import predictions


def need(program, name):
    if not program:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {name} on the PATH")


@pytest.fixture(scope="module")
def browser():
    need(driver.CHROMIUM, "Chromium or Chrome")
    with driver.chromium() as browser:
        yield browser


@pytest.fixture(scope="module")
def folder(trained, tmp_path_factory):
    return shutil.copytree(trained.root, tmp_path_factory.mktemp("served") / "artifacts")


@pytest.fixture(scope="module")
def url(browser, folder):
    with driver.served(folder) as (url, _):
        yield url


@pytest.fixture
def page(browser):
    page = browser.new_page(viewport={"width": 1280, "height": 1000})
    hosts = set()
    page.on("request", lambda request: hosts.add(urlsplit(request.url).hostname))
    yield page
    expect(page.get_by_test_id("stException")).to_have_count(0)
    assert hosts - {None} <= {"127.0.0.1"}
    page.close()


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def choose(page, text):
    page.get_by_test_id("stButtonGroup").get_by_text(text, exact=True).click()


def upload(page, files, place=0):
    payload = [
        {"name": n, "mimeType": "application/octet-stream", "buffer": c} for n, c in files.items()
    ]
    page.locator("input[type=file]").nth(place).set_input_files(payload)
    settle(page)


def downloaded(page, name):
    with page.expect_download() as download:
        page.get_by_role("button", name=name).first.click()
    return Path(download.value.path())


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


def test_1_how_good_is_it(page, url):
    expect(visit(page, f"{url}/scores?run=plain").locator(".mx-lead")).to_contain_text("98.33%")
    page.get_by_role("slider").press("Home")
    expect(page.locator(".mx-table").nth(2).locator("td").nth(2)).to_have_text("320")  # all others


def test_2_where_does_it_fail(page, url):
    visit(page, f"{url}/errors?run=plain").get_by_label("true 9, predicted 4").click()
    expect(page.locator("button.mx-tile")).to_have_text([re.compile("9 → 4")])
    expect(page).to_have_url(re.compile("run=plain&true=9&predicted=4"))
    expect(visit(page, page.url).get_by_text("Nearest true 9")).to_be_visible()
    assert len(zipfile.ZipFile(downloaded(page, "Download pictures")).namelist()) == 2
    choose(page, "% by row")
    expect(page.get_by_label("true 9, predicted 4")).to_have_text("2.5")
    page.get_by_label("true 5, predicted 6").click()
    expect(page).to_have_url(re.compile("true=5&predicted=6"))
    page.go_back()
    expect(page.locator("button.mx-tile")).to_have_text([re.compile("9 → 4")])


def test_3_can_i_trust_its_confidence(page, url):
    expect(
        visit(page, f"{url}/confidence?run=plain").get_by_text("out of distribution")
    ).to_be_visible()
    page.get_by_role("slider").press("Home")
    expect(page.get_by_text("keeps 100.0% of the answers, and 1.67%")).to_be_visible()


def test_4_what_does_the_model_see(page, url, folder):
    choose(visit(page, f"{url}/map?run=pca"), "t-SNE")
    settle(page)
    assert list(folder.glob("cache/pca/map-*"))
    box = page.get_by_test_id("stVegaLiteChart").first.bounding_box()
    driver.drag(
        page, [(box["x"] + s * box["width"], box["y"] + s * box["height"]) for s in (0.2, 0.8)]
    )
    expect(page.locator("button.mx-tile")).to_have_count(24)


def test_5_what_breaks_it(page, url):
    expect(visit(page, f"{url}/robustness?run=pca").get_by_text("hurts most")).to_be_visible()
    choose(page, "noise")
    expect(page.locator(".mx-table").last).to_contain_text("60")


def test_6_what_did_my_change_do(page, url):
    press(visit(page, f"{url}/compare"), "plain against pca")
    expect(page.locator(".mx-lead")).to_contain_text("cannot tell pca from plain")
    page.get_by_text(re.compile(r"^\d+ broken")).click()
    expect(page.locator("button.mx-tile").first).to_be_visible()


def test_7_are_the_labels_wrong(page, url):
    expect(visit(page, f"{url}/labels").locator("button.mx-tile")).to_have_count(51)
    page.locator("button.mx-tile").nth(3).click()
    sample = page.locator("button.mx-tile").nth(3).get_attribute("data-value")
    expect(page.get_by_text(f"Sample {sample}", exact=True)).to_be_visible()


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


def test_an_added_model_draws_beside_ours_without_neighbours_or_teaching(page, url, digits):
    X, y = (digits[0][:600] / 255).astype(np.float32), digits[1][:600]
    exported = to_onnx(LogisticRegression(tol=0.01).fit(X, y), X[:1]).SerializeToString()
    upload(visit(page, f"{url}/data"), {"linear.onnx": exported}, 2)
    press(page, "Add model")
    expect(page.get_by_text("linear is an added model")).to_be_visible()
    visit(page, f"{url}/?model=linear").get_by_role("combobox").last.click()
    page.get_by_role("option", name="express").click()
    settle(page)
    draw(page, "0")
    expect(answer(page)).to_have_count(2)
    expect(answer(page).last).to_have_attribute("data-answer", "0")
    expect(page.locator(".mx-bars")).to_have_count(2)
    expect(page.get_by_text("Nearest neighbours")).to_have_count(1)
    expect(page.get_by_text("Wrong?")).to_have_count(0)


def test_an_uploaded_data_set_becomes_a_run(page, url):
    upload(visit(page, f"{url}/data"), {"mine.zip": zipped({"2/a.png": saved(drawn("7"))})})
    press(page, "Score")
    expect(page.get_by_label("true 2, predicted 7")).to_have_text("1")


@pytest.mark.parametrize(
    "headers",
    [{}, {"Host": "$http_host"}, {"Host": "$host", "X-Forwarded-For": "$remote_addr"}],
    ids=["silent", "passing the host on", "announced"],
)
def test_behind_nginx_only_shared_runs_are_seen(page, url, folder, tmp_path, headers):
    need(driver.NGINX, "nginx")
    store = Artifacts(folder)
    for name in ("secret", "offered"):
        publish(predictions(name, "cat,dog"), store)
    share(store, "offered")
    expect(visit(page, f"{url}/runs").locator(".mx-table")).to_contain_text("secret")
    with driver.proxied(url, tmp_path, headers) as outside:
        expect(visit(page, f"{outside}/runs").locator(".mx-table")).to_contain_text("offered")
        expect(page.locator("body")).not_to_contain_text(re.compile("secret|Remove"))
        visit(page, f"{outside}/errors?run=secret")
        expect(page.get_by_text("There is no run secret here")).to_be_visible()
        expect(page.get_by_label("true cat, predicted dog")).to_have_count(0)


def test_labels_stay_text_in_the_matrix(page, url, folder):
    label = "<img src=x id=injected>"
    publish(predictions("marked-up", f"{label},b' id='injected"), Artifacts(folder))
    visit(page, f"{url}/errors?run=marked-up")
    expect(page.locator(".mx-matrix th").filter(has_text="<im")).to_have_count(2)
    expect(page.locator("#injected, .mx-matrix img")).to_have_count(0)


def test_the_downloaded_report_stands_alone(page, url, folder, tmp_path):
    odd, rng = "</script><img src=x id=injected>", np.random.default_rng(0)
    true, predicted = [odd] * 40 + ["dog"] * 20, ["dog"] * 30 + [odd] * 10 + ["dog"] * 20
    shares = np.where(np.equal(predicted, "dog"), 0.8, 0.3)
    more = {"pictures": rng.random((60, 30, 50, 3)), "metadata": {odd: true}}
    ErrorReport.from_predictions(true, predicted, shares, **more).save("photos", folder)
    expect(visit(page, f"{url}/errors?run=photos").get_by_text("by pixels")).to_be_visible()
    file = Path(shutil.copy(downloaded(page, "Download report"), tmp_path / "report.html"))
    page.context.set_offline(True)
    page.goto(file.as_uri())
    gallery = page.locator("[data-gallery]:visible")
    expect(gallery).to_contain_text(re.compile(r"All errors: 30.*6 more are left out", re.DOTALL))
    page.get_by_label("true dog, predicted dog").click()
    expect(gallery.locator("img")).to_have_count(20)
    assert gallery.locator("img").first.evaluate("picture => picture.naturalWidth") == 50
    page.get_by_label("Find a class").fill("DOG")
    expect(page.locator(".searched table").first.locator("tr:visible")).to_have_count(2)
    expect(page.locator("#calibration svg")).to_be_visible()
    expect(page.locator("#slices")).to_contain_text(odd)
    expect(page.locator("#injected")).to_have_count(0)


def test_visitors_leave_nothing_and_see_nothing_of_each_other(browser, page, stocked):
    def stored():
        return {path: path.stat().st_mtime_ns for path in stocked.root.rglob("*")}

    before = stored()
    with driver.served(stocked.root, Path(__file__).parents[1] / "app.py") as (url, _):
        other = visit(browser.new_page(), url)
        draw(visit(page, url), "1")
        expect_answer(page, "1")
        choose(page, "7")
        expect_answer(page, "7")
        link_to(page, "Your data").click()
        settle(page)
        upload(page, {"secret.csv": b"y_true,y_pred\ncat,dog\n"}, 1)
        press(page, "Import predictions")
        expect(page.get_by_label("true cat, predicted dog")).to_have_text("1")
        draw(other, "1")
        expect_answer(other, "1")
        expect(visit(other, page.url).get_by_text("There is no run secret here")).to_be_visible()
        other.close()
    assert stored() == before
