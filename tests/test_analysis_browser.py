"""The analysis pages in Chromium."""

import re
import shutil
import zipfile
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from playwright.sync_api import expect
from skl2onnx import to_onnx
from sklearn.linear_model import LogisticRegression

from mnist_express import ErrorReport, load_model
from mnist_express.artifacts import Artifacts
from mnist_express.artifacts.manage import share
from mnist_express.publish import publish
from mnist_express.runs.evaluate import evaluate
from tests import driver
from tests.conftest import need
from tests.drawings import drawn, saved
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
from tests.test_data_files import zipped
from tests.test_names import predictions


def open_tab(page, label):
    page.get_by_role("tab", name=label).click()
    settle(page)


def test_1_how_good_is_it(page, url):
    expect(visit(page, f"{url}/scores?run=plain").locator(".mx-lead")).to_contain_text("98.33%")
    page.get_by_text("Each digit against the rest").click()
    expect(page.locator(".mx-table").last).to_contain_text("Support")
    open_tab(page, "Curves")
    expect(page).to_have_url(re.compile("tab=Curves"))
    page.get_by_role("slider").press("Home")
    expect(page.locator(".mx-table td").nth(2)).to_have_text("320")  # all others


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


def test_the_matrix_and_a_gallery_by_keyboard(page, url):
    visit(page, f"{url}/errors?run=plain").get_by_label("true 0, predicted 0").focus()
    for key in [*["ArrowDown"] * 9, *["ArrowRight"] * 9, "Enter"]:
        page.keyboard.press(key)
    expect(page.get_by_text("True 9, read as 9: 37 samples")).to_be_visible()
    expect(page.locator('.mx-matrix button[tabindex="0"]')).to_be_focused()
    tiles = page.locator("button.mx-tile")
    expect(tiles).to_have_count(24)
    page.locator('button.mx-tile[tabindex="0"]').press("ArrowRight")
    page.keyboard.press("Enter")
    expect(tiles.nth(1)).to_have_attribute("aria-pressed", "true")
    expect(tiles.nth(1)).to_be_focused()


def test_3_can_i_trust_its_confidence(page, url):
    visit(page, f"{url}/scores?run=plain&tab=Confidence").get_by_role("spinbutton").fill("2")
    page.keyboard.press("Enter")
    expect(page.get_by_text("keeps 360 of 360 (100.0%), with 6 errors (1.67%)")).to_be_visible()
    open_tab(page, "Like MNIST?")
    expect(page.get_by_text("out of distribution")).to_be_visible()


def test_4_what_does_the_model_see(page, url, folder):
    choose(visit(page, f"{url}/map?run=pca"), "t-SNE")
    settle(page)
    assert list(folder.glob("cache/pca/map-*"))
    box = page.get_by_test_id("stVegaLiteChart").first.bounding_box()
    driver.drag(
        page, [(box["x"] + s * box["width"], box["y"] + s * box["height"]) for s in (0.2, 0.8)]
    )
    expect(page.get_by_text("In the area")).to_be_visible()
    toolbar = page.get_by_test_id("stElementToolbar").bounding_box()
    text = page.locator(".st-key-source").bounding_box()
    assert text["y"] + text["height"] <= toolbar["y"] <= box["y"] - toolbar["height"] + 2
    expect(page.locator("button.mx-tile")).to_have_count(24)


@pytest.fixture
def phone(browser):
    phone = browser.new_page(viewport={"width": 375, "height": 553}, has_touch=True, is_mobile=True)
    yield phone
    phone.close()


def test_a_phone_shows_the_answer_first_and_then_a_tapped_cell(phone, url):
    expect(visit(phone, f"{url}/errors?run=plain").locator(".mx-lead")).to_be_in_viewport(ratio=1)
    phone.get_by_label("true 5, predicted 6").tap()
    expect(phone.locator("button.mx-tile")).to_have_text([re.compile("5 → 6")])
    expect(phone.locator("button.mx-tile")).to_be_in_viewport(ratio=1)


def test_the_map_is_selected_by_touch(phone, url):
    chart = visit(phone, f"{url}/map?run=pca").get_by_test_id("stVegaLiteChart")
    expect(chart).to_contain_text("Widest direction")
    chart.evaluate("chart => chart.scrollIntoView(false)")
    box, screen = chart.bounding_box(), phone.context.new_cdp_session(phone)

    def touch(*places):
        for step, (x, y) in enumerate(places):
            point = {"x": box["x"] + x * box["width"], "y": box["y"] + y * box["height"]}
            kind = "touchMove" if step else "touchStart"
            screen.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [point]})
        screen.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})

    touch((0.5, 0.4))
    expect(phone.get_by_text("Around the spot: 24 samples")).to_be_attached()
    settle(phone)
    touch((0.3, 0.2), (0.4, 0.2), (0.6, 0.3), (0.9, 0.7))
    expect(phone.get_by_text(re.compile(r"In the area: \d\d+ samples"))).to_be_attached()
    settle(phone)
    touch((0.6, 0.3))
    expect(phone.get_by_text("Around the spot: 24 samples")).to_be_attached()


def test_5_what_breaks_it(page, url, folder):
    store, files = Artifacts(folder), {f"{d}/a.png": partial(saved, drawn(d)) for d in "01247"}
    publish(evaluate(files, load_model("pca", store), "five", "files"), store)
    expect(visit(page, f"{url}/robustness?run=five").get_by_text("What to do")).to_be_visible()
    expect(page.locator(".mx-lead")).to_contain_text("hurts most")
    open_tab(page, "By strength")
    choose(page, "noise")
    expect(page.locator(".mx-tile").nth(4)).to_have_text("60")


def test_6_what_did_my_change_do(page, url):
    visit(page, f"{url}/compare").get_by_role("button", name="plain against pca").click()
    expect(page.locator(".mx-lead")).to_contain_text("cannot tell pca from plain")
    expect(page).to_have_url(re.compile("before=plain"))
    expect(page.locator("button.mx-tile").first).to_be_visible()


def test_7_are_the_labels_wrong(page, url):
    open_tab(visit(page, f"{url}/errors"), "Suspect labels")
    expect(page.get_by_text("the model firmly contradicts")).to_be_visible()
    page.locator("button.mx-tile").nth(3).click()
    sample = page.locator("button.mx-tile").nth(3).get_attribute("data-value")
    expect(page.get_by_text(f"Sample {sample}", exact=True)).to_be_visible()


def test_an_added_model_draws_beside_ours_without_neighbours_or_teaching(page, url, digits):
    X, y = (digits[0][:600] / 255).astype(np.float32), digits[1][:600]
    exported = to_onnx(LogisticRegression(tol=0.01).fit(X, y), X[:1]).SerializeToString()
    open_tab(visit(page, f"{url}/errors?open=data"), "A model")
    upload(page, {"linear.onnx": exported}, 2)
    press(page, "Add model")
    expect(page.get_by_text("linear: an added model")).to_be_visible()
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
    visit(page, f"{url}/scores").get_by_role("button", name="Your data").click()
    upload(page, {"mine.zip": zipped({"2/a.png": saved(drawn("7"))})})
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
    expect(visit(page, f"{url}/errors?open=runs").locator(".mx-table")).to_contain_text("secret")
    with driver.proxied(url, tmp_path, headers) as outside:
        expect(visit(page, f"{outside}/errors?open=runs").locator(".mx-table")).to_contain_text(
            "offered"
        )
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
        link_to(page, "Errors").click()
        page.get_by_role("button", name="Your data").click()
        open_tab(page, "Predictions")
        upload(page, {"secret.csv": b"y_true,y_pred\ncat,dog\n"}, 1)
        press(page, "Import predictions")
        expect(page.get_by_label("true cat, predicted dog")).to_have_text("1")
        draw(other, "1")
        expect_answer(other, "1")
        expect(visit(other, page.url).get_by_text("There is no run secret here")).to_be_visible()
        other.close()
    assert stored() == before
