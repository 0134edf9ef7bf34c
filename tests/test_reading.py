import struct
import tempfile
import zlib

import cv2
import numpy as np
import pillow_heif
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageChops, ImageDraw, ImageFilter, ImageFont, ImageOps

from mnist_express import InputError
from mnist_express.data.synthesis.examples import example_pictures, photographed
from tests.drawings import drawn, ink_of, saved

any_digit = st.sampled_from("0123456789")


def transparent(image, colour):
    layer = Image.new("RGBA", image.size, colour)
    layer.putalpha(ImageOps.invert(image))
    return layer


def turned(image, form, orientation):
    """As a phone saves it: lying on its side, with a tag that says so."""
    undo = {3: Image.ROTATE_180, 6: Image.ROTATE_90, 8: Image.ROTATE_270, 2: Image.FLIP_LEFT_RIGHT}
    exif = Image.Exif()
    exif[0x0112] = orientation
    return saved(image.transpose(undo[orientation]), form, exif=exif)


def heic(image):
    chunks = []
    sink = type("Sink", (), {"write": lambda self, data: chunks.append(bytes(data))})()
    pillow_heif.from_pillow(image.convert("RGB")).save(sink, quality=80)
    return b"".join(chunks)


def temporary_file(image):
    file = tempfile.NamedTemporaryFile()  # noqa: SIM115
    file.write(saved(image))
    file.seek(0)
    return file


WAYS_TO_SAVE = {
    **{
        form: lambda i, form=form: saved(i.convert("RGB"), form)
        for form in ["JPEG", "WEBP", "BMP", "GIF", "TIFF", "AVIF"]
    },
    "HEIC": heic,
    "palette": lambda i: saved(i.convert("RGB").quantize(8)),
    "1-bit": lambda i: saved(i.convert("1", dither=None)),
    "16-bit": lambda i: saved(Image.fromarray(np.array(i, np.uint16) * 200 + 9000)),
    "CMYK": lambda i: saved(i.convert("CMYK"), "JPEG"),
    "negative": lambda i: saved(ImageOps.invert(i)),
    "yellow": lambda i: saved(ImageOps.colorize(i, "yellow", "white")),
    "red on green": lambda i: saved(ImageOps.colorize(i, (250, 30, 30), (30, 140, 30))),
    "dark on transparent": lambda i: saved(transparent(i, "black")),
    "light on transparent": lambda i: saved(transparent(i, "white"), "WEBP"),
    "transparent GIF": lambda i: saved(transparent(i, "navy"), "GIF"),
    "sideways JPEG": lambda i: turned(i, "JPEG", 6),
    "sideways TIFF": lambda i: turned(i, "TIFF", 8),
    "upside-down PNG": lambda i: turned(i, "PNG", 3),
    "mirrored WebP": lambda i: turned(i, "WEBP", 2),
    "sloppy EXIF": lambda i: saved(i, "PNG", exif=b"Exif\0\0no TIFF header"),
    "temporary file": temporary_file,
    "array": lambda i: np.array(i),
    "array from 0 to 1": lambda i: np.array(i.convert("RGB")) / 255,
    "PIL": lambda i: i,
}


@pytest.mark.parametrize(("digit", "size"), [("2", 0.6), ("6", 1), ("7", 1.5)])
def test_every_way_of_saving_gives_the_same_answer_and_box(model, digit, size):
    image = drawn(digit, size=size, at=(90, 10))
    box = ImageOps.invert(image).getbbox()
    for way, save in WAYS_TO_SAVE.items():
        reading = model.read(save(image))
        assert reading.text == digit, way
        assert reading.digits[0].box == pytest.approx(box, abs=8 * size), way


@given(any_digit, st.floats(0.2, 3), st.floats(0.015, 0.13), st.integers(0, 300), st.booleans())
def test_place_size_pen_and_polarity_do_not_matter(model, digit, size, pen, left, dark):
    ink = ink_of(digit, size=size, pen=max(180 * size * pen, 1.5), at=(left, 300 - left))
    assert model.read(255 - ink if dark else ink).text == digit


@pytest.mark.parametrize("digit", "0123456789")
def test_tilted_squeezed_broken_tiny_and_tightly_cropped_digits(model, digit):
    image = Image.fromarray(ink_of(digit))
    broken = np.array(image)
    broken[np.arange(len(broken)) % 60 < 7] = 0
    versions = {
        "left": image.rotate(15, Image.BILINEAR),
        "right": image.rotate(-15, Image.BILINEAR),
        "narrow": image.resize((image.width * 6 // 10, image.height)),
        "wide": image.resize((image.width * 16 // 10, image.height)),
        "broken": broken,
        "tight": image.crop(image.getbbox()),
        "16 pixels": ImageOps.pad(Image.fromarray(ink_of(digit, pen=20, margin=25)), (16, 16)),
    }
    assert {name: model.read(v).text for name, v in versions.items()} == dict.fromkeys(
        versions, digit
    )


def on_table(photo):
    pixels = cv2.imdecode(np.frombuffer(photo, np.uint8), cv2.IMREAD_COLOR_RGB)
    return (
        Image.fromarray(pixels)
        .rotate(6, expand=True, fillcolor=(90, 60, 40))
        .crop((-80, -80, 900, 700))
    )


def framed(photo):
    pixels = cv2.imdecode(np.frombuffer(photo, np.uint8), cv2.IMREAD_COLOR_RGB)
    return cv2.rectangle(pixels, (20, 20), (700, 460), (30, 30, 30), 4)


def beside_a_table(photo):
    pixels = cv2.imdecode(np.frombuffer(photo, np.uint8), cv2.IMREAD_COLOR_RGB)
    pixels[:, :60] = 70, 50, 30
    return pixels


def padded(photo):
    return np.pad(cv2.imdecode(np.frombuffer(photo, np.uint8), 0), 60, constant_values=255)


PAPERS = {
    "ruled": ({"ruling": 45}, bytes),
    "squared": ({"ruling": 30, "squared": True, "pen": (110, 110, 110)}, bytes),
    "shadow": ({"shadow": True}, bytes),
    "pencil in a dim room": ({"paper": (95, 90, 85), "pen": (62, 60, 58)}, bytes),
    "chalk": ({"paper": (40, 70, 55), "pen": (230, 230, 220)}, bytes),
    "on a table": ({}, on_table),
    "beside a table": ({}, beside_a_table),
    "framed": ({}, framed),
    "grey, padded with white": ({"paper": (170, 170, 170)}, padded),
}


@pytest.mark.parametrize("paper", PAPERS)
@pytest.mark.parametrize("text", ["", "5", "2047"])
def test_writing_on_paper(model, paper, text):
    sheet, (look, finish) = np.zeros((480, 720), np.uint8), PAPERS[paper]
    if text:
        ink = ink_of(text, size=0.8, pen=4, margin=5)
        sheet[150 : 150 + len(ink), 130 : 130 + ink.shape[1]] = ink
    reading = model.read(finish(photographed(sheet, np.random.default_rng(0), **look)))
    assert (reading.text, reading.status == "blank") == (text, not text)


def test_the_example_pictures(model):
    assert [model.read(p).text for p in example_pictures().values()][:4] == [
        "0472",
        "3.5",
        "186\n29",
        "7",
    ]


def test_a_large_photo_has_its_box_in_its_own_pixels(model):
    photo = Image.new("L", (6000, 4000), 230)
    photo.paste(40, (4000, 1000), Image.fromarray(ink_of("3", size=5, pen=14, margin=7)))
    (digit,) = model.read(saved(photo, "JPEG")).digits
    assert (digit.digit, digit.box) == (3, pytest.approx((4000, 1000, 4464, 1914), abs=30))


@given(st.text("0123456789", min_size=2, max_size=6), st.integers(28, 70), st.floats(-0.15, 0.15))
def test_numbers_are_read_in_order(model, number, gap, slope):
    assert model.read(drawn(number, gap=gap, slope=slope)).text == number


@pytest.mark.parametrize("text", ["12\n345\n6", "3\n9\n8", "12 345", "007"])
def test_lines_columns_and_spaces(model, text):
    assert model.read(drawn(text)).text == text


@pytest.mark.parametrize("text", ["3.5", "4,26", "-3.75", "1-1", "9:30", ".5", "15/11/24"])
def test_signs_are_characters(model, text):
    reading = model.read(drawn(text))
    assert [number.text for number in reading.numbers] == [text]
    assert [(d.character, d.digit) for d in reading.digits] == [
        (symbol, int(symbol) if symbol.isdigit() else None) for symbol in text
    ]


@pytest.mark.parametrize("text", ["11", "211", "15/11/24"])
@pytest.mark.parametrize("gap", [36, 42, 50])
def test_two_close_ones_are_two(model, text, gap):
    assert model.read(drawn(text, gap=gap)).text == text


def test_a_letter_within_a_number_is_never_dropped(model):
    reading = model.read(drawn("4A7"))
    assert (reading.text, reading.status) == ("4?7", "not_a_digit")


@pytest.mark.parametrize("number", ["38", "06", "80", "66"])
def test_touching_digits_are_split(model, number):
    ink = ink_of(number, gap=0, pen=14)
    assert cv2.connectedComponents(ink)[0] == 2  # the paper, and one piece
    assert model.read(ink).text == number


def test_a_word_is_one_question_mark_and_spoils_no_number(model):
    sheet = on_a_sheet((ink_of("472", size=0.4, pen=4, margin=4), (520, 280), 0))
    ImageDraw.Draw(sheet).text((150, 280), "Total:", 0, ImageFont.load_default(70))
    word, number = model.read(sheet).numbers
    assert (word.text, word.status, number.text, number.status) == ("?", "not_a_digit", "472", "ok")
    assert (word.box[0], word.box[2]) == pytest.approx((150, 320), abs=25)


@pytest.mark.parametrize("margin", [0, 1, 3])
@pytest.mark.parametrize("digit", "247")
def test_a_bar_across_a_close_crop_is_read_or_doubted(model, digit, margin):
    reading = model.read(drawn(digit, pen=2, margin=margin))
    assert reading.text == digit or reading.status == "unsure"


@pytest.mark.parametrize(("first", "second"), [("2.", "574"), ("69,", "88"), ("574", "-88")])
def test_two_numbers_with_a_sign_between_are_never_surely_one(model, first, second):
    before, after = (ink_of(text, size=0.3, pen=4, gap=30, margin=2) for text in (first, second))
    places = (100, 200), (140 + before.shape[1], 200)
    reading = model.read(on_a_sheet((before, places[0], 0), (after, places[1], 0)))
    assert reading.text == f"{first} {second}" or reading.status == "unsure"


def test_raised_cents_are_not_surely_more_digits(model):
    whole, cents = ink_of("39", size=0.3, pen=4, margin=2), ink_of("57", size=0.17, pen=3, margin=2)
    reading = model.read(on_a_sheet((whole, (100, 200), 0), (cents, (182, 198), 0)))
    assert (reading.text, reading.status) == ("3957", "unsure")


@pytest.mark.parametrize("turns", [1, 2, 3])
def test_a_turned_page_reads_the_same_with_boxes_where_the_digits_are(model, turns):
    text = "2745\n3472"
    reading = model.read(np.rot90(ink_of(text, size=0.4, pen=5), turns))
    first = np.zeros_like(ink_of(text, size=0.4, pen=5))
    first[48:124, 48:92] = 255  # around the first 2
    assert reading.text == text
    box = Image.fromarray(np.rot90(first, turns)).getbbox()
    assert reading.digits[0].box == pytest.approx(box, abs=6)


def test_a_full_page_of_small_digits_keeps_its_resolution(model):
    numbers = (np.random.default_rng(0).integers(2, 10, (4, 3, 5)) @ 10 ** np.arange(5)).astype(str)
    page = Image.new("L", (2480, 3508), 255)  # A4 at 300 dpi
    for (row, column), number in np.ndenumerate(numbers):
        ink = ink_of(number, size=14 / 180, pen=1.5, margin=3)
        page.paste(0, (150 + 1050 * column, 150 + 1050 * row), Image.fromarray(ink))
    assert model.read(saved(page)).text == "\n".join(map(" ".join, numbers))


@pytest.mark.parametrize("small", ["682", "410", "357"])
def test_tiny_writing_is_found_beside_very_large(model, small):
    page = Image.new("L", (1500, 2000), 255)
    page.paste(0, (200, 150), Image.fromarray(ink_of("3204", pen=14)))
    page.paste(0, (700, 1500), Image.fromarray(ink_of(small, size=14 / 180, pen=1.5, margin=3)))
    assert model.read(page).text == f"3204\n{small}"


def test_too_many_characters_are_refused(model, monkeypatch):
    monkeypatch.setattr("mnist_express.reading.finder.view.MAX_CHARACTERS", 3)
    with pytest.raises(InputError, match="limit of 3 characters"):
        model.read(drawn("2047"))


def test_a_speck_away_from_the_writing_is_dirt(model):
    image = drawn("47", margin=250)
    ImageDraw.Draw(image).ellipse((20, 20, 32, 32), 0)
    assert (model.read(image).text, model.read(image).status) == ("47", "ok")


def on_a_sheet(*placed):
    sheet = Image.new("L", (1000, 750), 255)
    for ink, corner, grey in placed:
        sheet.paste(grey, corner, Image.fromarray(ink))
    return sheet


def with_shape(image, shape, *arguments, **options):
    getattr(ImageDraw.Draw(image), shape)(*arguments, **options)
    return image


def in_a_hands_shadow(image):
    shadow = with_shape(Image.new("L", image.size, 255), "ellipse", (400, 250, 750, 1100), 125)
    return ImageChops.multiply(image, shadow.filter(ImageFilter.GaussianBlur(4)))


NUMBER = ink_of("472", pen=7, margin=8), (250, 250), 0
SCENES = {
    "small, in a corner": (
        on_a_sheet((ink_of("472", size=0.3, pen=4, margin=4), (9, 9), 0)),
        "472",
    ),
    "a smaller line": (
        on_a_sheet(NUMBER, (ink_of("385", size=0.25, pen=3), (250, 520), 0)),
        "472\n385",
    ),
    "far smaller": (
        on_a_sheet(NUMBER, (ink_of("385", size=0.12, pen=2), (700, 600), 0)),
        "472\n385",
    ),
    "a lighter pen": (on_a_sheet(NUMBER, (ink_of("6", pen=7, margin=8), (680, 250), 165)), "4726"),
    "underlined": (with_shape(on_a_sheet(NUMBER), "line", (240, 470, 670, 474), 0, 7), "472"),
    "circled": (
        with_shape(on_a_sheet(NUMBER), "ellipse", (130, 140, 790, 560), width=7, outline=0),
        "472",
    ),
    "a slash": (
        with_shape(drawn("3 4", margin=90, gap=0), "line", (340, 40, 240, 320), 0, 12),
        "3/4",
    ),
    "a hand's shadow": (in_a_hands_shadow(on_a_sheet(NUMBER)), "472"),
    "bold, in a shadow": (
        in_a_hands_shadow(on_a_sheet((ink_of("8", pen=20), (470, 380), 60))),
        "8",
    ),
    "amid a thin frame": (
        with_shape(drawn("8", margin=130, pen=5), "rectangle", (6, 6, 334, 433), None, 0),
        "8",
    ),
    "transparent corners": (on_a_sheet(NUMBER).convert("RGBA").rotate(14, expand=True), "472"),
}


@pytest.mark.parametrize("scene", SCENES)
def test_no_writing_is_lost_and_none_made_up(model, scene):
    image, text = SCENES[scene]
    assert model.read(image).text == text


def test_a_point_thinner_than_the_pen_is_read_or_doubted(model):
    reading = model.read(with_shape(on_a_sheet(NUMBER), "ellipse", (383, 430, 387, 434), 0))
    assert reading.text == "4.72" or reading.status == "unsure"


def scribble():
    image = Image.new("L", (300, 300), 255)
    ImageDraw.Draw(image).line(np.random.default_rng(1).integers(30, 270, 40).tolist(), 0, 8)
    return image


NO_DIGITS = {
    **{letter: drawn(letter) for letter in "AWX"},
    "scribble": scribble(),
    "filled": ImageOps.expand(Image.new("L", (160, 160)), 70, 255),
    "disc": cv2.circle(np.zeros((200, 200), np.uint8), (100, 100), 60, 255, -1),
    "noise": np.random.default_rng(0).integers(256, size=(700, 700)),
    "small noise": np.random.default_rng(0).integers(256, size=(28, 28)),
}


@given(st.integers(60, 170), st.integers(280, 560), st.integers(20, 80))
def test_a_filled_square_is_never_a_blank_page(model, side, width, corner):
    canvas = np.full((280, width), 255, np.uint8)
    canvas[corner : corner + side, corner : corner + side] = 0
    assert model.read(canvas).text == "?"


@pytest.mark.parametrize("name", NO_DIGITS)
def test_what_is_no_digit_is_a_question_mark(model, name):
    reading = model.read(NO_DIGITS[name])
    assert (reading.text, reading.status) == ("?", "not_a_digit")
    (mark,) = reading.to_dict()["digits"]
    assert (mark["digit"], mark["character"]) == (None, "?")
    assert (len(mark["probabilities"]), sum(mark["probabilities"])) == (10, pytest.approx(1))


@pytest.mark.parametrize(
    "image", [Image.new("L", (50, 50), 255), Image.new("RGB", (1, 1)), Image.new("RGBA", (99, 40))]
)
def test_blank_pictures(model, image):
    reading = model.read(saved(image))
    assert (reading.text, reading.status, reading.digits) == ("", "blank", [])


def png_that_claims(width, height):
    header = b"IHDR" + struct.pack(">IIBBBBB", width, height, 8, 0, 0, 0, 0)
    real = saved(Image.new("L", (4, 4)))
    return real[:12] + header + struct.pack(">I", zlib.crc32(header)) + real[33:]


BAD_FILES = {
    "empty": b"",
    "not a PNG": b"hello",
    "cut off": saved(drawn("5"))[:400],
    "80 megapixels": png_that_claims(9200, 9200),
    "limit of 80": png_that_claims(60_000, 60_000),
}


@pytest.mark.parametrize("cause", BAD_FILES)
def test_bad_files_name_the_cause(model, cause):
    with pytest.raises(InputError, match=cause):
        model.read(BAD_FILES[cause])
