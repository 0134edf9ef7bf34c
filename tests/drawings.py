"""Pictures for tests, drawn by Pillow from strokes that the model has never seen."""

import io

import numpy as np
from PIL import Image, ImageDraw, ImageFont

# Strokes in a box about 100 wide and 180 high.
_SKETCHES = {
    ",": "12,165 10,185 0,205",
    "-": "0,95 70,92",
    ".": "0,178 2,180",
    "/": "95,-35 0,215",
    "0": "50,0 15,25 0,90 15,155 50,180 85,155 100,90 85,25 50,0",
    "1": "55,0 48,180",
    "2": "5,35 30,2 70,2 90,40 65,100 0,180 100,178",
    "3": "5,15 55,0 85,35 40,85 90,115 80,165 40,180 0,165",
    "4": "30,0 0,110 105,110 | 72,40 70,180",
    "5": "20,0 10,75 55,65 92,100 88,155 45,180 0,165 | 32,0 105,0",
    "6": "80,0 30,40 2,110 15,165 55,180 92,150 85,105 45,95 6,125",
    "7": "0,0 100,0 40,180",
    "8": "80,20 50,0 15,25 30,65 80,110 88,155 50,180 8,155 18,110 72,60 80,20",
    "9": "90,25 55,0 12,20 5,60 45,85 88,55 92,20 88,130 60,178 10,168",
    ":": "0,60 1,61 | 0,140 1,141",
    "A": "0,180 65,0 130,180 | 25,120 105,120",
    "W": "0,0 45,180 95,50 145,180 190,0",
    "X": "0,0 140,180 | 140,0 0,180",
}
STROKES = {
    name: [[tuple(map(int, p.split(","))) for p in stroke.split()] for stroke in sketch.split("|")]
    for name, sketch in _SKETCHES.items()
}


def ink_of(text, *, size=1.0, pen=12, gap=40, margin=50, at=(0, 0), slope=0.0):
    """Bright ink on black. A space leaves a wide gap, and a newline starts a line."""
    strokes = []
    for row, line in enumerate(text.split("\n")):
        x = 0
        for character in line:
            own = [np.array(stroke, float) for stroke in STROKES.get(character, [])]
            left = min((stroke[:, 0].min() for stroke in own), default=0)
            strokes += [stroke + np.array([x - left, 250 * row + slope * x]) for stroke in own]
            x += gap + max((stroke[:, 0].max() - left for stroke in own), default=220)
    points = np.vstack(strokes) * size
    corner = margin + np.array(at) - points.min(axis=0)
    image = Image.new("L", tuple((2 * (points.max(axis=0) + corner + margin)).astype(int)))
    draw = ImageDraw.Draw(image)
    for stroke in strokes:
        line = [tuple(point) for point in 2 * (stroke * size + corner)]
        draw.line(line, 255, round(2 * pen))
        for x, y in line:
            draw.ellipse((x - pen, y - pen, x + pen, y + pen), 255)
    return np.array(image.reduce(2))


def drawn(text, **how):
    """Black on white."""
    return Image.fromarray(255 - ink_of(text, **how))


def table_of(rows, *, cell=(170, 80), grey=0):
    """Ruled cells from (60, 60), with printed words and written numbers."""
    width, height = cell
    sheet = Image.new("L", (width * len(rows[0]) + 120, height * len(rows) + 120), 255)
    draw = ImageDraw.Draw(sheet)
    for row, column in np.ndindex(len(rows), len(rows[0])):
        left, top, text = 60 + width * column, 60 + height * row, rows[row][column]
        draw.rectangle((left - 1, top - 1, left + width, top + height), None, grey, 2)
        x, y = left + width // 2, top + height // 2
        if text.isalpha():
            draw.text((x, y), text, 0, ImageFont.load_default(36), anchor="mm")
        elif text:
            ink = Image.fromarray(ink_of(text, size=0.24, pen=3, margin=3))
            sheet.paste(0, (x - ink.width // 2, y - ink.height // 2), ink)
    return sheet


def saved(image, form="PNG", **options):
    file = io.BytesIO()
    image.save(file, form, **options)
    return file.getvalue()


def folder_of(root, labels):
    """A labelled folder with a picture for each label."""
    for number, label in enumerate(labels):
        (root / label).mkdir(parents=True, exist_ok=True)
        drawn(label.replace("_", "\n"), pen=8 + number % 7).save(root / label / f"{number}.png")
    return root
