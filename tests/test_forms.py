"""Numbers on printed forms: in boxes, combs, cells and rings, and on dotted lines."""

from itertools import pairwise

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

from mnist_express.reading.finder.search import find_writing
from mnist_express.reading.hidden_marks import mark_between, one_beside
from mnist_express.reading.pictures.decode import decode
from tests.drawings import drawn, ink_of, table_of


def test_a_row_of_boxes_is_one_number_and_cells_are_apart(model):
    assert model.read(table_of([["8", "0", "1", "7"]], cell=(100, 80))).text == "8017"
    assert model.read(table_of([["80", "47", "23"]], cell=(80, 80))).text == "80 47 23"


@pytest.mark.parametrize("height", [58, 66, 80])
def test_the_walls_of_boxes_are_no_hidden_ones(model, height):
    boxes = table_of([["2", "0", "4", "7"]], cell=(56, height))
    assert model.read(boxes).text == "2047"
    writing = find_writing(decode(boxes))
    digits = sorted(writing.characters, key=lambda digit: digit.center[0])
    assert not any(mark_between(*pair, writing.main) for pair in pairwise(digits))
    assert not one_beside(digits, writing.main)


def in_boxes(digits, lefts, *, size=0.22):
    """A digit in each of some boxes, which are 60 wide and reach from 60 down to 130."""
    sheet = Image.new("L", (lefts[-1] + 120, 190), 255)
    for digit, left in zip(digits, lefts, strict=True):
        ImageDraw.Draw(sheet).rectangle((left, 60, left + 60, 130), None, 0, 2)
        ink = Image.fromarray(ink_of(digit, size=size, pen=3, margin=3))
        sheet.paste(0, (left + 30 - ink.width // 2, 95 - ink.height // 2), ink)
    return sheet


@pytest.mark.parametrize("gap", [14, 20, 26])
def test_boxes_that_stand_apart_hold_one_number(model, gap):
    assert (
        model.read(in_boxes("479085", 60 + (60 + gap) * np.arange(6), size=0.16)).text == "479085"
    )


def test_a_point_between_boxes_belongs_to_their_number(model):
    sheet = in_boxes("43729", [60, 120, 180, 262, 322])
    ImageDraw.Draw(sheet).circle((251, 118), 4, 0)
    assert model.read(sheet).text == "437.29"


@pytest.mark.parametrize("size", [42, 50])
def test_printed_slashes_between_boxes_are_never_surely_ones(model, size):
    sheet = in_boxes("240627", [60, 120, 216, 276, 372, 432])
    for x in (198, 354):
        ImageDraw.Draw(sheet).text((x, 112), "/", 0, ImageFont.load_default(size), "ms")
    reading = model.read(sheet)
    assert reading.text == "24/06/27" or reading.status == "unsure"


@pytest.mark.parametrize("text", ["4867", "2593"])
def test_a_dotted_line_adds_no_points(model, text):
    sheet = drawn(text, size=0.2, pen=3, gap=50, margin=90)
    for x in range(20, sheet.width - 20, 8):
        ImageDraw.Draw(sheet).rectangle((x, 125, x + 2, 127), 0)
    assert model.read(sheet).text == text


def test_a_comma_may_share_a_box_with_a_digit(model):
    sheet = in_boxes("43729", range(60, 360, 60))
    ImageDraw.Draw(sheet).line((232, 108, 230, 116, 225, 124), 0, 3)
    assert model.read(sheet).text == "437,29"


@pytest.mark.parametrize(("digits", "shift"), [("645417", 21), ("681293", -23), ("826195", 23)])
def test_a_one_that_hides_a_wall_splits_no_row_of_boxes_surely(model, digits, shift):
    boxes = table_of([[""] * 6], cell=(56, 70), grey=110)
    for place, digit in enumerate(digits):
        ink = Image.fromarray(ink_of(digit, size=0.25, pen=3, margin=2))
        boxes.paste(30, (88 + 56 * place - ink.width // 2 + shift * (digit == "1"), 70), ink)
    reading = model.read(boxes)
    assert reading.text == digits or reading.status == "unsure"


@pytest.mark.parametrize("row", [["-5", "3", "8"], ["5.", "3.", "8."], ["5", "3", "-8", "7"]])
def test_a_row_of_digits_with_their_own_signs_is_no_number(model, row):
    assert model.read(table_of([row], cell=(100, 80))).text == " ".join(row)


@pytest.mark.parametrize(
    ("text", "lefts"), [("47 9", [60, 120, 290]), ("47 93", [60, 120, 215, 275])]
)
def test_two_fields_of_boxes_are_two_numbers(model, text, lefts):
    assert model.read(in_boxes(text.replace(" ", ""), lefts)).text == text


def test_small_digits_in_square_boxes_are_one_number(model):
    assert model.read(in_boxes("47908", range(60, 360, 60), size=0.08)).text == "47908"


def test_a_row_of_wide_cells_holds_a_number_each(model):
    assert model.read(table_of([["5", "3", "8", "7"]], cell=(260, 70))).text == "5 3 8 7"


@pytest.mark.parametrize("text", ["8", "59", "27"])
def test_a_circled_number_is_read(model, text):
    sheet = drawn(text, size=0.2, pen=3, margin=110)
    ImageDraw.Draw(sheet).circle((sheet.width / 2, sheet.height / 2), 52, None, 0, 3)
    assert model.read(sheet).text == text


def test_a_row_of_marks_with_a_wider_total_is_no_number(model):
    row = table_of([["5", "3", "4", "", ""]], cell=(70, 70))
    ImageDraw.Draw(row).rectangle((336, 61, 344, 128), 255)
    row.paste(drawn("12", size=0.24, pen=3, margin=3), (318, 70))
    assert model.read(row).text == "5 3 4 12"


@pytest.mark.parametrize("drop", [2, 8])
def test_a_comma_may_hang_below_the_boxes(model, drop):
    sheet = in_boxes("43729", range(60, 360, 60))
    ImageDraw.Draw(sheet).line((243, 128 + drop, 241, 135 + drop, 236, 142 + drop), 0, 3)
    assert model.read(sheet).text == "437,29"


def test_a_comma_that_hangs_into_the_next_row_stays_with_its_number(model):
    rows = [["59,7", "22,5"], ["80,8", "52,4"], ["75,8", "20,9"]]
    sheet = table_of([["", ""]] * 3)
    for (row, column), text in np.ndenumerate(rows):
        ink = Image.fromarray(ink_of(text, size=0.24, pen=3, margin=3))
        sheet.paste(0, (75 + 170 * column, 96 + 80 * row), ink)
    assert cells_of(model.read(sheet)) == rows


@pytest.mark.parametrize("pitch", [50, 64])
def test_a_comb_with_short_ticks_holds_one_number(model, pitch):
    sheet, xs = Image.new("L", (600, 200), 255), 100 + pitch * np.arange(7)
    ImageDraw.Draw(sheet).line((xs[0], 130, xs[-1], 130), 40, 2)
    for x in xs:
        ImageDraw.Draw(sheet).line((x, 115, x, 130), 40, 2)
    for x, digit, top in zip(xs, "931877", [84, 88, 82, 89, 83, 87], strict=False):
        ink = Image.fromarray(ink_of(digit, size=0.18, pen=3, margin=2))
        sheet.paste(0, (x + (pitch - ink.width) // 2, top), ink)
    assert model.read(sheet).text == "931877"


def written(sheet, text, left, top, **how):
    """Returns where the writing ends."""
    ink = Image.fromarray(ink_of(text, size=0.2, pen=3, margin=2, **how))
    sheet.paste(0, (left, top), ink)
    return left + ink.width


def cells_of(reading):
    return [[cell.text for cell in row] for row in reading.tables[0].rows]


def test_a_spaced_colon_parts_no_column(model):
    times = [["14:45", "18:30"], ["13:00", "19:25"], ["12:35", "17:20"]]
    sheet = table_of([["", ""]] * 3, cell=(220, 70))
    for (row, column), time in np.ndenumerate(times):
        x, y = 85 + 220 * column, 76 + 70 * row
        written(sheet, time[:2], x + 48 - ink_of(time[:2], size=0.2, margin=0).shape[1], y)
        written(sheet, ":", x + 72, y + 10)
        written(sheet, time[3:], x + 98, y)
    assert cells_of(model.read(sheet)) == times


def test_a_minus_that_crosses_a_wall_stays_with_its_number(model):
    rows = [["-733", "-254"], ["372", "-68"], ["-95", "407"]]
    sheet = table_of([["", ""]] * 3, cell=(150, 70))
    for (row, column), text in np.ndenumerate(rows):
        x, y = 68 + 150 * column, 76 + 70 * row
        written(sheet, text.lstrip("-"), x, y)
        if text[0] == "-":
            ImageDraw.Draw(sheet).line((x - 24, y + 20, x - 4, y + 19), 0, 3)
    assert cells_of(model.read(sheet)) == rows


@pytest.mark.parametrize("column", [0, 1])
@pytest.mark.parametrize("gap", [45, 80])
def test_a_number_that_runs_out_of_its_cell_is_never_surely_two(model, column, gap):
    sheet = table_of([["27", "48"], ["", ""], ["35", "60"]], cell=(130, 70))
    wall = 190 + 130 * column
    width = ink_of("894", size=0.2, gap=gap, margin=2).shape[1]
    written(sheet, "8942", wall - width - gap // 10, 146, gap=gap)
    sure = {number.text for number in model.read(sheet).numbers if number.status == "ok"}
    assert {"27", "60"} <= sure <= {"27", "48", "35", "60", "8942"}


def test_digits_above_a_tables_walls_are_no_comb(model):
    sheet = table_of([["27", "48", "35", "90"]] * 2, cell=(110, 70))
    for column, digit in enumerate("3572"):
        written(sheet, digit, 104 + 110 * column, 14)
    assert model.read(sheet).text.startswith("3 5 7 2\n")


def test_a_dash_for_nothing_makes_the_next_cell_no_negative(model):
    sheet = table_of([["27", ""], ["", ""], ["35", ""]], cell=(90, 70))
    for row, text in enumerate(["48", "63", "90"]):
        written(sheet, text, 153, 76 + 70 * row)
    ImageDraw.Draw(sheet).line((122, 166, 146, 165), 0, 3)
    assert [row[1] for row in cells_of(model.read(sheet))] == ["48", "63", "90"]


def test_the_last_dash_of_a_leader_is_no_sure_minus(model):
    sheet = Image.new("L", (560, 130), 255)
    for x in range(390, 120, -26):
        ImageDraw.Draw(sheet).line((x - 13, 62, x, 62), 0, 2)
    written(sheet, "42", 398, 40)
    number = model.read(sheet).numbers[-1]
    assert number.text == "42" or number.status != "ok"
