"""From pictures of tables, and files of several pages, to cells and spreadsheets."""

import csv
import io
import json

import cv2
import numpy as np
import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageDraw, ImageOps

from mnist_express import InputError, load_run
from mnist_express.data.synthesis.examples import MARKS, example_pictures
from mnist_express.data.table_labels import read_cells
from mnist_express.export.tables import Sheet, as_csv, as_workbook, cell_value
from mnist_express.reading.layout.straighten import Straightening
from mnist_express.reading.result import Cell
from tests.drawings import drawn, ink_of, saved, table_of

ROWS = [
    ["Name", "Test", "Exam"],
    ["Anna", "12.5", "007"],
    ["Mark", "", "-3"],
    ["Karen", "84", "60"],
]
READ = [["?" if text.isalpha() else text for text in row] for row in ROWS]


def texts(reading):
    return [table.to_frame().to_numpy().tolist() for table in reading.tables]


def warped(image, shift):
    y, x = np.indices(image.size[::-1], np.float32)
    return cv2.remap(np.array(image), *shift(x, y), cv2.INTER_LINEAR, borderValue=255)


def with_white(image, *boxes):
    for box in boxes:
        ImageDraw.Draw(image).rectangle(box, 255)
    return image


# Cells are 170 by 80 pixels, from (60, 60).
LOOKS = {
    "flat": lambda: table_of(ROWS),
    "tilted": lambda: table_of(ROWS).rotate(9, Image.BILINEAR, expand=True, fillcolor=255),
    "in perspective": lambda: warped(
        table_of(ROWS), lambda x, y: ((x - 315) * (1.3 - y / 1500) + 315, y * (1.15 - y / 3000))
    ),
    "curved": lambda: warped(table_of(ROWS), lambda x, y: (x, y + 22 * np.sin(x / 190))),
    "sideways": lambda: table_of(ROWS).transpose(Image.ROTATE_90),
    "faint": lambda: table_of(ROWS, grey=205),
    "unruled": lambda: table_of(ROWS, grey=255),
    "broken": lambda: with_white(table_of(ROWS), (226, 150, 234, 200), (300, 216, 380, 224)),
    "open sides": lambda: with_white(table_of(ROWS), (0, 0, 64, 440), (566, 0, 630, 440)),
    "ruled only under the header": lambda: with_white(
        table_of(ROWS), *[(x, y - 3, x + 163, y + 3) for x in (64, 234, 404) for y in (220, 300)]
    ),
}


@pytest.mark.parametrize("look", LOOKS)
def test_a_table_is_read_however_it_looks(model, look):
    assert texts(model.read(LOOKS[look]())) == [READ]


def test_each_cell_has_its_status_and_box(model):
    (table,) = model.read(table_of(ROWS)).to_dict()["tables"]
    assert table["box"] == pytest.approx([60, 60, 570, 380], abs=5)
    assert [cell["status"] for cell in table["rows"][2]] == ["not_a_digit", "blank", "ok"]
    assert table["rows"][2][1]["box"] == pytest.approx([230, 220, 400, 300], abs=5)


def test_two_tables_on_a_page_and_a_number_across_a_merged_header(model):
    first = with_white(table_of([["", ""], ["12", "34"], ["56", "78"]]), (226, 63, 234, 137))
    first.paste(drawn("2027", size=0.22, pen=3, gap=30, margin=3), (172, 78))
    page = Image.new("L", (460, 700), 255)
    page.paste(first)
    page.paste(table_of([["5", "3"], ["7", "2"]]), (0, 380))
    assert texts(model.read(page)) == [
        [["2027", ""], ["12", "34"], ["56", "78"]],
        [["5", "3"], ["7", "2"]],
    ]


def on_squared_paper(image, step):
    pixels = np.array(image)
    lines = np.full(pixels.shape, 255, np.uint8)
    lines[7::step], lines[:, 7::step] = 190, 190
    return np.minimum(pixels, lines)


NUMBERS = [["477", "536", "750"], ["44", "952", "823"], ["256", "308", "869"]]


@pytest.mark.parametrize("step", [28, 44, 66])
@pytest.mark.parametrize("grey", [0, 255])
def test_squared_paper_splits_no_number(model, step, grey):
    assert texts(model.read(on_squared_paper(table_of(NUMBERS, grey=grey), step))) == [NUMBERS]


@pytest.mark.parametrize("step", [56, 66])
def test_an_empty_square_parts_numbers_that_have_a_digit_a_square(model, step):
    lines = ["2047 36", "385 920"]
    squares = [[character.strip() for character in line] for line in [lines[0], " " * 7, lines[1]]]
    page = np.pad(table_of(squares, cell=(step, step), grey=255), 2 * step - 53, mode="edge")
    assert model.read(on_squared_paper(page, step)).text == "\n".join(lines)


def test_a_comma_may_share_a_square_with_a_digit(model):
    squares = [[*"6935"], [""] * 4, [*"2784"]]
    page = ImageOps.expand(table_of(squares, cell=(60, 60), grey=255), 67, 255)
    ImageDraw.Draw(page).line((242, 174, 240, 182, 235, 190), 0, 3)
    assert model.read(on_squared_paper(page, 60)).text == "69,35\n2784"


@pytest.mark.parametrize(("size", "step"), [(0.15, 44), (0.18, 44), (0.18, 60), (0.2, 60)])
def test_a_whole_squared_sheet_on_a_desk_is_read_and_splits_no_number(model, size, step):
    sheet, text = Image.new("L", (14 * step, 12 * step), 255), "98\n7062\n84\n96"
    sheet.paste(drawn(text, size=size, pen=3, margin=3), (45, 25))
    photo = np.pad(on_squared_paper(sheet, step), 40, constant_values=70)
    assert model.read(photo).text == text


@pytest.mark.parametrize("grey", [0, 160])
@pytest.mark.parametrize("first", [["5", "3", "", ""], ["25", "38", "", ""]])
def test_a_partly_filled_table_of_squares_stays_a_table(model, first, grey):
    rows = [first, ["6", "2", "", ""], [""] * 4, [""] * 4]
    assert texts(model.read(table_of(rows, cell=(70, 70), grey=grey))) == [rows]


@pytest.mark.parametrize("margin", [0, 4, 10])
def test_a_closely_cropped_sudoku_is_no_squared_paper(model, margin):
    rows = [[character.strip() for character in row] for row in ["53  7", "6  29", " 98 4"]]
    cropped = ImageOps.crop(table_of(rows, cell=(70, 70)), 59 - margin)
    assert texts(model.read(cropped)) == [rows]


def test_squared_paper_beside_a_sudoku_does_not_leave_it_only_its_heavy_lines(model):
    rows = [[*row] for row in ["537284", "642935", "298746", "375428", "853672", "429357"]]
    sudoku = table_of(rows, cell=(50, 70), grey=170)
    for left, top in np.ndindex(2, 2):
        corner = 59 + np.array([150 * left, 210 * top])
        ImageDraw.Draw(sudoku).rectangle([*corner, *np.add(corner, (151, 211))], None, 0, 3)
    page = Image.new("L", (540, 760), 255)
    page.paste(sudoku)
    note = drawn("4703 2586", size=0.24, pen=3, margin=50)
    page.paste(Image.fromarray(on_squared_paper(note, 28)), (40, 570))
    assert rows in texts(model.read(page))


def test_pounds_and_pence_close_to_their_line_stay_apart(model):
    rows = [["63", "58"], ["7", "20"], ["482", "95"], ["36", "47"]]
    ledger = table_of([["", ""]] * len(rows))
    for row, amount in enumerate(rows):
        pounds, pence = (drawn(text, size=0.24, pen=3, margin=2) for text in amount)
        ledger.paste(pounds, (227 - pounds.width, 76 + 80 * row))
        ledger.paste(pence, (233, 76 + 80 * row))
    assert texts(model.read(ledger)) == [rows]


@pytest.mark.parametrize(("pounds", "pence"), [("31", "74"), ("51", "73"), ("71", "50")])
def test_a_one_that_leans_on_a_ruling_is_read_or_doubted(model, pounds, pence):
    ledger = table_of([["92", "36"], ["", ""]], cell=(130, 70))
    left, right = (
        Image.fromarray(ink_of(text, size=0.25, pen=3, margin=2)) for text in (pounds, pence)
    )
    ledger.paste(30, (189 - left.width, 140), left)
    ledger.paste(30, (191, 140), right)
    cell = model.read(ledger).tables[0].rows[1][0]
    assert cell.text == pounds or cell.status == "unsure"


def test_a_number_that_runs_over_a_ruling_is_doubted_on_both_sides(model):
    table = table_of([["59", "", ""], ["63", "", ""], ["47", "", ""]], cell=(130, 80))
    ink = Image.fromarray(ink_of("687452", size=0.24, pen=3, gap=30, margin=2))
    table.paste(0, (320 - 2 * ink.width // 3, 156), ink)
    row = model.read(table).tables[0].rows[1]
    assert [cell.status for cell in row] == ["ok", "unsure", "unsure"]


SPARSE = {
    "one row filled": (0, [["7", "3", "9"], ["", "", ""], ["", "", ""]]),
    "one row": (0, [["477", "516", "750"]]),
    "headings alone": (0, [["Name", "Mass"], ["", ""], ["", ""]]),
    "absent pupils": (
        255,
        [["Name", "Mark"], ["Anna", ""], ["Karen", "83"], ["Mark", "90"], ["Frank", ""]],
    ),
    "an empty row": (255, [["47", "56"], ["44", "23"], ["", ""], ["28", "64"], ["36", "95"]]),
}


@pytest.mark.parametrize("name", SPARSE)
def test_empty_cells_keep_their_rows(model, name):
    grey, rows = SPARSE[name]
    expected = [["?" if text.isalpha() else text for text in row] for row in rows]
    assert texts(model.read(table_of(rows, grey=grey))) == [expected]


@pytest.mark.parametrize("step", [30, 44, 60])
@pytest.mark.parametrize(("number", "end"), [("1872", 0), ("2871", -1)])
def test_a_one_at_a_numbers_end_on_a_line_of_the_paper_is_read_or_doubted(model, number, end, step):
    pixels = np.array(drawn(number, size=0.25, pen=3, gap=70, margin=100))
    stem = np.flatnonzero((pixels < 128).sum(axis=0) > 40)[end]
    reading = model.read(on_squared_paper(pixels[:, (stem - 7) % step :], step))
    assert reading.text == number or reading.status == "unsure"


def test_a_one_that_lies_on_a_line_of_the_paper_is_read_or_doubted(model):
    rows = [["477", "516", "750"], *NUMBERS[1:]]
    number = model.read(on_squared_paper(table_of(rows, grey=255), 44)).numbers[1]
    assert number.text == "516" or number.status == "unsure"


def test_a_ledger_with_only_its_columns_ruled_keeps_its_rows(model):
    rows = [["98", ""], ["", "27"], ["45", ""]]
    image = with_white(
        table_of(rows), *[(x, y - 3, x + 163, y + 3) for x in (64, 234) for y in (140, 220)]
    )
    assert texts(model.read(image)) == [rows]


def test_a_large_total_does_not_spoil_a_small_table(model):
    page = Image.new("L", (1500, 900), 255)
    page.paste(table_of(NUMBERS).reduce(2), (0, 400))
    page.paste(drawn("86", size=1.5, pen=16), (900, 30))
    reading = model.read(page)
    assert (texts(reading), reading.numbers[0].text) == ([NUMBERS], "86")


def test_tables_side_by_side_come_from_left_to_right(model):
    page = Image.new("L", (920, 300), 255)
    page.paste(table_of([["12", "34"], ["56", "78"]]), (0, 10))
    page.paste(table_of([["5", "3"], ["7", "2"]]), (460, 0))
    assert [table[0][0] for table in texts(model.read(page))] == ["12", "5"]


def test_several_lines_are_a_table_of_one_column_and_one_line_is_none(model):
    assert texts(model.read(drawn("12\n345\n6"))) == [[["12"], ["345"], ["6"]]]
    assert texts(model.read(drawn("12 345"))) == []


def test_a_digit_that_crosses_a_ruling_stays_whole(model):
    image = table_of([["25", ""], ["47", "60"]])
    image.paste(
        0, (290, 108), Image.fromarray(255 - np.array(drawn("38", size=0.24, pen=3, margin=3)))
    )
    assert texts(model.read(image)) == [[["25", "38"], ["47", "60"]]]


@pytest.mark.parametrize("heights", [[0], [-7, 7], [-9, 0, 9]])
def test_a_number_that_is_struck_out_is_never_ok(model, heights):
    image = table_of([["25", "384"], ["47", "60"]])
    for y in heights:
        ImageDraw.Draw(image).line((262, 103 + y, 370, 97 + y), 0, 3)
    (table,) = model.read(image).tables
    assert [cell.status == "ok" for cell in table.rows[0]] == [True, False]


def test_the_example_table(model):
    expected = [["?" if text.isalpha() else text for text in row] for row in MARKS]
    assert texts(model.read(example_pictures()["table.jpg"])) == [expected]


@given(st.floats(-0.2, 0.2), st.floats(-30, 30))
def test_straightening_gives_each_ruling_one_height_and_can_be_undone(tilt, sag):
    x, line = (a.ravel() for a in np.meshgrid(np.linspace(0, 600, 40), np.arange(5)))
    points = np.c_[x, 80 * line + tilt * x + sag * (x / 300 - 1) ** 2]
    straighten = Straightening(np.array([300, 160]), 300).fit(1, points, line, 30)
    assert np.ptp(straighten(points)[:, 1].reshape(5, 40), axis=1).max() < 1
    assert straighten.inverse(straighten(points)) == pytest.approx(points, abs=0.01)


def of_pages(form, *texts):
    first, *rest = (drawn(text, size=0.4, pen=5) for text in texts)
    return saved(first, form, save_all=True, append_images=rest)


@pytest.mark.parametrize("form", ["PDF", "TIFF"])
def test_every_page_is_read(model, form, tmp_path):
    (path := tmp_path / "pages").write_bytes(of_pages(form, "12", "345", "6"))
    for source in (path, path.read_bytes()):
        pages = [(reading.page, reading.text) for reading in model.read_pages(source)]
        assert pages == [(1, "12"), (2, "345"), (3, "6")]
    with pytest.raises(InputError, match=r"3 pages.*read_pages"):
        model.read(path)
    assert model.read(of_pages(form, "47")).text == "47"


def test_other_formats_give_their_first_frame(model):
    assert [reading.text for reading in model.read_pages(of_pages("GIF", "12", "34"))] == ["12"]


def encrypted(pdf):
    lock = b"/Encrypt << /Filter /Standard /V 1 /R 2 /P -4 /O (%b) /U (%b) >>" % ((b"x" * 32,) * 2)
    return pdf.replace(b"trailer\n<<", b"trailer\n<< " + lock)


BAD_DOCUMENTS = {
    "encrypted": lambda: encrypted(of_pages("PDF", "1")),
    "damaged": lambda: of_pages("PDF", "1")[:200],
    "no area": lambda: of_pages("PDF", "1").replace(
        b"/MediaBox", b"/CropBox [900 900 990 990] /MediaBox"
    ),
    "200 inches": lambda: saved(drawn("1"), "PDF", resolution=1),
    "500 pages": lambda: saved(
        one := Image.new("1", (8, 8)), "TIFF", save_all=True, append_images=[one] * 500
    ),
}


@pytest.mark.parametrize("cause", BAD_DOCUMENTS)
def test_a_bad_document_names_the_cause(model, cause):
    with pytest.raises(InputError, match=cause):
        list(model.read_pages(BAD_DOCUMENTS[cause]()))


@pytest.mark.parametrize(
    ("text", "value"),
    [
        *[("12", 12), ("0", 0), ("-3.5", -3.5), ("4,26", 4.26), ("0.125", 0.125), (".5", 0.5)],
        *[(text, text) for text in ["007", "1.250", "-12,500", "1.2.3", "9:30", "3/4", "-", "4?"]],
        ("1234567890123456", "1234567890123456"),
    ],
)
def test_what_a_spreadsheet_gets_as_a_number(text, value):
    assert (cell_value(text), type(cell_value(text))) == (value, type(value))


WORDS = Cell("?", "not_a_digit", (0, 0, 9, 9), crop=np.eye(40, dtype=np.uint8))
CELLS = [WORDS, *(Cell(*own, (0, 0, 9, 9)) for own in [("-2.50", "unsure"), ("=1+1", "ok")])]
SHEET = Sheet("=a/[b]:\x07.png", 2, "table 1", [CELLS])


def test_a_workbook_has_colours_pictures_sources_and_no_formula():
    table, sources = openpyxl.load_workbook(io.BytesIO(as_workbook([SHEET]))).worksheets
    assert [(c.value, c.data_type) for c in table[1]] == [("?", "s"), (-2.5, "n"), ("=1+1", "s")]
    assert [cell.fill.fill_type for cell in table[1]] == ["solid", "solid", None]
    assert (table["B1"].number_format, len(table._images)) == ("0.00", 1)
    assert [cell.value for cell in sources[2][:4]] == [table.title, "=a/[b]:.png", 2, 1]
    assert sources["B2"].data_type == "s"


def test_a_csv_file_names_its_doubtful_cells():
    _, row = csv.reader(io.StringIO(as_csv([SHEET]).decode("utf-8-sig")))
    assert row[1:] == ["2", "table 1", "1", "?", "-2.50", "'=1+1", "column_2"]


def test_predict_writes_the_tables_of_all_pages_and_loses_no_number(stocked, cli, tmp_path):
    table_of(ROWS).save(tmp_path / "a.png")
    (tmp_path / "b.pdf").write_bytes(of_pages("PDF", "12\n34", "56"))
    files, out = [tmp_path / "a.png", tmp_path / "b.pdf"], tmp_path / "out.XLSX"
    printed = cli("predict", *files, "--json", "--tables", out).stdout.splitlines()
    assert [json.loads(line)["page"] for line in printed] == [1, 1, 2]
    *tables, sources = (list(sheet.values) for sheet in openpyxl.load_workbook(out))
    assert tables[0][1:3] == [("?", 12.5, "007"), ("?", None, -3)]
    assert tables[1:] == [[(12,), (34,)], [(56,)]]
    assert [row[1:3] for row in sources[2:]] == [(str(files[1]), 1), (str(files[1]), 2)]
    assert ".xlsx or .csv" in cli("predict", *files, "--tables", "out.ods", status=2).output


@pytest.mark.parametrize("name", ["own.csv", "own.xlsx"])
def test_predict_replaces_its_own_tables_but_not_checked_ones(stocked, cli, tmp_path, name):
    table_of(ROWS).save(picture := tmp_path / "a.png")
    for _ in range(2):
        cli("predict", picture, "--tables", out := tmp_path / name)
    if name.endswith("csv"):
        out.write_bytes(edited := out.read_bytes().replace(b"84", b"85"))
        cli("predict", picture, "--tables", out)
        assert (tmp_path / "own.csv.1.bak").read_bytes() == edited
        out.write_text("file,page,table,row,column_1")
    else:
        openpyxl.load_workbook(out).save(out)
    checked = out.read_bytes()
    assert "exists" in cli("predict", picture, "--tables", out, status=1).output
    assert out.read_bytes() == checked


@pytest.mark.parametrize(
    ("text", "cells"),
    [
        ('"a;b",1,2\n?,3,', [["1", "2"], ["3", ""]]),
        ("Marks\r\n \r\n\u20131;4,26\r\n;;\r\n", [["-1", "4,26"]]),
        ("12\n\n4,26\n", [["12"], [""], ["4,26"]]),
    ],
)
def test_labels_of_cells_as_people_save_them(text, cells):
    assert read_cells(text.encode()) == cells


def test_evaluate_scores_tables_by_cell(stocked, cli, tmp_path):
    (folder := tmp_path / "tables").mkdir()
    table_of(ROWS).save(folder / "a.png")
    (folder / "a.csv").write_text("Name;Test;Exam\nAnna;12.5;007\nMark;;-3\nKaren;34;60\n")
    drawn("5").save(folder / "none.png")
    (folder / "none.csv").write_text("1,2\n3,4\n")
    cli("evaluate", folder, "--name", "cells")
    run = load_run("cells")
    assert run.about.reading["pictures"] == 6 + 4
    assert run.about.reading["whole_right"] == 5 / 10
    wrong = [*zip(run.ids[run.wrong], run.named(run.y_pred[run.wrong]), strict=True)]
    assert wrong[:2] == [("a.png row 4 column 2", "8"), ("none.png row 1 column 1", "?")]
