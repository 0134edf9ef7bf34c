"""The stages between a picture and a reading, each on inputs made by hand."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mnist_express.reading import doubt, finder
from mnist_express.reading.finder import view
from mnist_express.reading.finder.characters import Character, Leftovers
from mnist_express.reading.finder.network import CLASSES, SIZE, Maps
from mnist_express.reading.finder.page import Page
from mnist_express.reading.finder.peaks import characters_in
from mnist_express.reading.finder.search import single_digit
from mnist_express.reading.finder.writing import Writing
from mnist_express.reading.layout.lines import find_lines
from mnist_express.reading.pictures.decode import decode
from mnist_express.reading.syntax import is_word, likeliest
from mnist_express.reading.transcribe import Opinion, transcribe
from tests.drawings import drawn, ink_of


def chances(*marks):
    """A row of probabilities for each mark: a character, or a dict of them."""
    rows = np.full((len(marks), len(CLASSES)), 1e-6)
    for row, mark in zip(rows, marks, strict=True):
        for symbol, chance in ({mark: 1} if isinstance(mark, str) else mark).items():
            row[CLASSES.index(symbol)] = chance
    return rows / rows.sum(axis=1, keepdims=True)


def character(symbol, x, y, peak=0.9):
    box = np.array([x - 7, y - 10, x + 7, y + 10], float)
    return Character(box, 20, peak, chances(symbol)[0], np.zeros(4), np.eye(9, dtype="u1") * 255)


def writing_of(characters, peaks=(), ink=()):
    page = Page.of(decode(np.zeros((600, 600))))
    leftovers = Leftovers(*(np.reshape(points, (-1, 3)) for points in (peaks, ink)))
    return Writing(page, characters, leftovers, view.view_page(page, 1), complete=True)


def read(writing):
    opinions = {
        c: Opinion(c.classes[:10] / c.classes[:10].sum(), c.classes) for c in writing.characters
    }
    return transcribe(writing, opinions)


@pytest.mark.parametrize(("evidence", "status"), [(-3, "ok"), (0, "ok"), (4, "unsure")])
def test_a_number_that_may_be_upside_down_is_unsure(evidence, status):
    marks = [character("8", 100, 100), character("5", 118, 100)]
    marks = [replace(mark, turns=np.array([0, 0, evidence, 0])) for mark in marks]
    assert read(writing_of(marks)).status == status


@pytest.mark.parametrize(("rival", "status"), [("?", "ok"), ("1", "unsure")])
def test_a_closing_dash_matters_only_if_it_may_be_a_digit(rival, status):
    dash = replace(character("-", 136, 100), classes=chances({"-": 0.9, rival: 0.1})[0])
    reading = read(writing_of([character("8", 100, 100), character("5", 118, 100), dash]))
    assert (reading.text, reading.status) == ("85-", status)


def test_the_weights_are_small():
    assert (Path(finder.__file__).parent / "finder.onnx").stat().st_size < 4_000_000


def test_ink_goes_to_the_centre_that_it_points_to_and_a_double_peak_counts_once():
    ink, centers, offsets = (
        np.zeros((48, 64), "f4"),
        np.zeros((24, 32), "f4"),
        np.zeros((2, 24, 32)),
    )
    ink[10:30, 10:40] = 1  # one blot, whose halves point to x = 17 and x = 33
    ink[40:44, 54:60] = 1  # and a speck that points nowhere
    centers[10, 8], centers[10, 16], centers[13, 16] = 0.9, 0.8, 0.5
    y, x = 2 * np.indices((24, 32)) + 1
    offsets[:, :16] = (np.array([np.where(x < 24, 17, 33) - x, 21 - y]) / SIZE)[:, :16]
    quarter = np.zeros((16, 12, 16))
    maps = Maps(
        ink,
        centers,
        offsets,
        offsets,
        quarter,
        quarter[0],
        quarter[0] + SIZE,
        quarter[:4],
        quarter[0],
    )
    characters, leftovers = characters_in(maps)
    assert [c.box.tolist() for c in characters] == [
        pytest.approx([10, 10, 25, 30], abs=1),
        pytest.approx([23, 10, 40, 30], abs=1),
    ]
    assert (leftovers.peaks[:, 2].tolist(), len(leftovers.ink)) == ([0.5], 24)


def test_tiles_find_each_character_once(monkeypatch):
    page = Page.of(decode(drawn("2745 038\n3472 965", size=0.15, pen=2.5, margin=20)))

    def found():
        characters = view.view_page(page, 1).characters
        return "".join(
            c.guess for c in sorted(characters, key=lambda c: (c.center[1] > 52, c.center[0]))
        )

    assert found() == "27450383472965"
    monkeypatch.setattr(view, "TILE", 60)
    assert found() == "27450383472965"


@given(st.floats(-0.45, 0.45), st.permutations(range(12)))
def test_sloping_lines_come_in_reading_order(slope, order):
    places = [(50 + 20 * (i % 6), 200 + 34 * (i // 6) + slope * 20 * (i % 6)) for i in range(12)]
    marks = [
        character(symbol, *place) for symbol, place in zip("123456789012", places, strict=True)
    ]
    lines = find_lines(writing_of([marks[i] for i in order]))
    assert lines == [[marks[:6]], [marks[6:]]]


@pytest.mark.parametrize(
    ("marks", "text"),
    [
        (["1", "5", {"1": 0.7, "/": 0.3}, "3", "/", "2", "4"], "15/3/24"),
        ([{"1": 0.3, "/": 0.7}, "8", "5"], "185"),
        (["9", "8", "7", "6", {"1": 0.3, "/": 0.7}, "5"], "987615"),
        (["3", {"1": 0.02, "/": 0.98}, "4"], "3/4"),
    ],
)
def test_what_makes_a_number_or_a_date_tells_a_one_from_a_slash(marks, text):
    assert likeliest(chances(*marks))[0] == text


def test_a_word_may_hold_a_letter_like_a_digit():
    assert is_word(chances("?", "0", "?"))
    assert not is_word(chances("4", "?", "7"))


NUMBER = [character("4", 100, 100), character("7", 118, 100)]
FAR_NUMBER = character("5", 300, 300)


@pytest.mark.parametrize(
    ("writing", "statuses", "overall"),
    [
        (writing_of([*NUMBER, FAR_NUMBER]), ["ok", "ok"], "ok"),
        (writing_of([*NUMBER, FAR_NUMBER], ink=[136, 100, 0.1]), ["unsure", "ok"], "unsure"),
        (writing_of([*NUMBER, FAR_NUMBER], peaks=[109, 108, 0.3]), ["unsure", "ok"], "unsure"),
        (writing_of([*NUMBER, FAR_NUMBER], ink=[500, 500, 0.1]), ["ok", "ok"], "unsure"),
        (writing_of([*NUMBER, character("5", 300, 300, 0.02)]), ["ok", "unsure"], "unsure"),
    ],
)
def test_doubt_falls_on_the_number_that_it_concerns(writing, statuses, overall):
    reading = read(writing)
    assert ([number.status for number in reading.numbers], reading.status) == (statuses, overall)


def test_each_sign_of_trouble_lowers_the_chance():
    calm = doubt.Evidence(-6, -0.1, 0, 0)
    troubles = {"characters": -1, "weakest_peak": -1, "rival_peak": 0.3, "stray_ink": 0.3}
    for name, value in troubles.items():
        assert doubt.chance_right(calm._replace(**{name: value})) < doubt.chance_right(calm), name


def test_a_training_picture_gives_the_digit_that_reading_it_gives(model):
    picture = ink_of("5", pen=7)
    assert np.array_equal(single_digit(picture), model.read(picture).digits[0].picture)


def test_a_digit_that_is_found_twice_is_not_ok():
    five, twin = character("5", 100, 100), character("5", 103, 100)
    readings = [read(writing_of(own)) for own in ([five], [five, twin])]
    assert [(own.text, own.status) for own in readings] == [("5", "ok"), ("55", "unsure")]


@pytest.mark.parametrize(
    ("x", "belief", "text"), [(120, 200, "147"), (126, 200, "14 7"), (126, 100, "147")]
)
def test_a_clear_ruling_parts_a_number_unless_it_is_a_digits_own_stroke(x, belief, text):
    one, four, seven = (character(symbol, 100 + 18 * i, 100) for i, symbol in enumerate("147"))
    four.ink[:, 6:8] = 255  # its stem, from x = 120 to 123
    writing = writing_of([one, four, seven])
    writing.main.rulings[1, 40:60, x // 2 : x // 2 + 2] = belief
    assert read(writing).text == text


@pytest.mark.parametrize(
    ("text", "status"), [("1.5", "ok"), ("0402/3592-56", "ok"), ("1-.5", "unsure")]
)
def test_what_is_no_number_date_or_time_is_not_ok(text, status):
    reading = read(writing_of([character(own, 100 + 18 * i, 100) for i, own in enumerate(text)]))
    assert (reading.text, reading.status) == (text, status)


def test_the_edge_of_lined_paper_makes_no_table():
    rows = [("2027", 200), ("3145", 240)]
    marks = [character(own, 400 + 18 * i, y) for text, y in rows for i, own in enumerate(text)]
    writing = writing_of(marks)
    writing.main.rulings[0, 70:160:20, 205:] = 255  # the lines show only to the right
    writing.main.rulings[1, :, -2:] = 255
    assert read(writing).text == "2027\n3145"


def test_streaks_beside_a_table_add_no_column():
    rows = ["27", "48", "35", "60"]
    marks = [
        character(own, 130 + 60 * i, 130 + 60 * j)
        for j, row in enumerate(rows)
        for i, own in enumerate(row)
    ]
    writing = writing_of(marks)
    horizontal, vertical = writing.main.rulings
    horizontal[50:171:30, 50:111] = vertical[50:171, 50:111:30] = 255
    for left in (120, 140, 160):
        horizontal[80:141:30, left : left + 10] = 255
    assert [[cell.text for cell in row] for row in read(writing).tables[0].rows] == [
        [*row] for row in rows
    ]


@pytest.mark.parametrize(("x", "status"), [(104, "unsure"), (99, "ok")])
def test_a_point_on_the_end_of_a_digits_stroke_is_in_doubt(x, status):
    one, two = character("1", 100, 100), character("2", 120, 100)  # strokes end at bottom right
    box, ink = np.array([x, 106.0, x + 4, 110]), np.full((4, 4), 255, "u1")
    point = Character(box, 20, 0.9, chances(".")[0], np.zeros(4), ink)
    reading = read(writing_of([one, point, two]))
    assert (reading.text, reading.status) == ("1.2", status)


def test_a_clear_point_may_take_a_scrap_of_the_digit_before_it():
    ink = np.full((4, 12), 255, "u1")
    ink[:, 4:8] = 0
    point = Character(np.array([104, 106.0, 116, 110]), 20, 0.9, chances(".")[0], np.zeros(4), ink)
    reading = read(writing_of([character("1", 100, 100), point, character("2", 126, 100)]))
    assert (reading.text, reading.status) == ("1.2", "ok")


def spaced(text, space, y=100):
    """Characters that nearly touch, with a `space` of so many heights between the words."""
    xs = 100 + np.cumsum([20 * space - 2 if own == " " else 16 for own in text])
    return [character(own, x, y) for own, x in zip(text, xs, strict=True) if own != " "]


@pytest.mark.parametrize(
    ("written", "space", "text", "statuses"),
    [
        ("69 727", 0.8, "69727", ["ok"]),
        ("-1 250 000,50", 0.8, "-1250000,50", ["ok"]),
        ("69 727", 1.5, "69 727", ["ok", "ok"]),
        ("100 101", 0.8, "100 101", ["unsure", "unsure"]),
        ("98 99 100", 0.8, "98 99 100", ["unsure"] * 3),
        ("574 -88", 0.8, "574 -88", ["unsure", "unsure"]),
        ("???? -93", 0.45, "? -93", ["not_a_digit", "ok"]),
        ("????- 93", 0.45, "? 93", ["not_a_digit", "unsure"]),
        ("????: 93", 0.45, "? 93", ["not_a_digit", "ok"]),
        ("- 983", 1.3, "- 983", ["not_a_digit", "unsure"]),
        ("- 983", 2.0, "- 983", ["not_a_digit", "ok"]),
    ],
)
def test_a_narrow_space_parts_thousands_or_is_in_doubt(written, space, text, statuses):
    reading = read(writing_of(spaced(written, space)))
    assert (reading.text, [number.status for number in reading.numbers]) == (text, statuses)


def test_two_narrow_columns_are_no_thousands():
    reading = read(writing_of(spaced("10 969", 0.8) + spaced("11 157", 0.8, y=140)))
    assert reading.text == "10 969\n11 157"


@pytest.mark.parametrize(("y", "status"), [(116, "unsure"), (119, "unsure"), (130, "ok")])
def test_a_dot_below_a_gap_casts_doubt(y, status):
    dot = replace(character(".", 0, 0), box=np.array([130.0, y - 1, 132, y + 1]))
    digits = [character(own, 100 + 20 * i, 100) for i, own in enumerate("798")]
    assert read(writing_of([*digits, dot])).status == status


@pytest.mark.parametrize(("x", "status"), [(84, "unsure"), (60, "ok")])
def test_a_weak_peak_before_a_number_may_be_its_minus(x, status):
    assert read(writing_of(NUMBER, peaks=[x, 87, 0.3])).status == status


@pytest.mark.parametrize(
    ("x", "y", "status"),
    [(9, 90, "unsure"), (592, 90, "unsure"), (90, 10, "unsure"), (20, 14, "ok")],
)
def test_a_number_at_the_edge_of_a_page_may_be_cut_off(x, y, status):
    assert read(writing_of([character("5", x, y)])).status == status


@pytest.mark.parametrize(("text", "status"), [("11", "unsure"), ("27", "ok")])
def test_small_strokes_may_be_ditto_marks(text, status):
    large = [replace(own, size=40) for own in NUMBER]
    assert read(writing_of(large + spaced(text, 0, y=200))).numbers[1].status == status


@pytest.mark.parametrize(("grey", "status"), [(215, "unsure"), (150, "ok")])
def test_far_fainter_writing_may_show_through_from_the_back(grey, status):
    writing = writing_of([*NUMBER, FAR_NUMBER])
    writing.main.grey[:] = 255
    writing.main.grey[100], writing.main.grey[300] = 20, grey
    assert [number.status for number in read(writing).numbers] == ["ok", status]


@pytest.mark.parametrize(("space", "status"), [(0.2, "ok"), (0.6, "unsure")])
def test_a_loose_dot_before_a_number_may_be_dirt(space, status):
    reading = read(writing_of(spaced(". 55", space)))
    assert (reading.text, reading.status) == (".55", status)
