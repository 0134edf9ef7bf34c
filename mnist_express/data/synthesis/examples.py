"""Pictures to try the reader on: synthetic handwriting on simulated paper."""

from functools import cache

import cv2
import numpy as np

from mnist_express.data.synthesis.synthetic import paint, styles_of, write

SHAPE = (480, 720)
CELL = np.array([170, 70])  # width and height
MARKS = [
    ["Name", "Number", "Test", "Exam"],
    ["Ada", "0417", "12.5", "86"],
    ["Ben", "0352", "9", "74"],
    ["Cleo", "0968", "", "91"],
    ["Dev", "0203", "17.5", "58"],
    ["Emma", "0746", "14", "63"],
]


def written(text: str, height: float, pen: float, rng: np.random.Generator) -> np.ndarray:
    """8-bit ink of lines of digits, points and spaces, in the middle of a sheet."""
    strokes = []
    for row, line in enumerate(text.split("\n")):
        x = 0.0
        for character in line:
            own = [np.array([[0, 0.98], [0.01, 0.99]])]
            if character.isdigit():
                own = write(styles_of(character)[rng.integers(3)], rng, sloppiness=0.4)
            points = np.vstack(own)
            if character != " ":
                strokes += [
                    stroke + np.array([x - points[:, 0].min(), 1.5 * row]) for stroke in own
                ]
            x += np.ptp(points[:, 0]) + (0.9 if character == " " else 0.28)
    points = np.vstack(strokes)
    middle = (points.min(axis=0) + points.max(axis=0)) / 2
    placed = [(stroke - middle) * height + np.array(SHAPE[::-1]) / 2 for stroke in strokes]
    return paint(np.zeros(SHAPE, np.uint8), placed, pen)


def tabled(rows: list[list[str]], rng: np.random.Generator) -> np.ndarray:
    """8-bit ink of a ruled table, seen a little from the side. Words are printed."""
    ink = np.zeros((CELL[1] * len(rows) + 120, CELL[0] * len(rows[0]) + 120), np.uint8)
    for row, column in np.ndindex(len(rows), len(rows[0])):
        corner, text = 60 + CELL * (column, row), rows[row][column]
        cv2.rectangle(ink, corner, corner + CELL, 200, 2)
        if text.isalpha():
            cv2.putText(ink, text, corner + np.array([14, 46]), 0, 0.9, 255, 2, cv2.LINE_AA)
        elif text:
            own = written(text, 36, 2, rng)
            left, top, width, height = cv2.boundingRect(own)
            x, y = corner + (CELL - (width, height)) // 2 + rng.integers(-5, 6, 2)
            ink[y : y + height, x : x + width] |= own[top : top + height, left : left + width]
    slant = np.array([[0.98, -0.015, 12], [0.02, 0.99, -4], [2e-5, -4e-5, 1]])
    return cv2.warpPerspective(ink, slant, ink.shape[::-1])


def photographed(
    ink: np.ndarray,
    rng: np.random.Generator,
    *,
    paper: tuple[int, int, int] = (238, 234, 222),
    pen: tuple[int, int, int] = (35, 50, 140),
    ruling: int = 0,
    squared: bool = False,
    shadow: bool = False,
) -> bytes:
    """A JPEG of ink on paper in uneven light. `ruling` is the distance between its lines."""
    y, x = np.indices(ink.shape, np.float32)
    sheet = np.full((*ink.shape, 3), paper, np.float32)
    if ruling:
        lines = ((y + 0.02 * x) % ruling < 1.5) | (squared & ((x - 0.02 * y) % ruling < 1.5))
        sheet[lines] *= (0.68, 0.76, 0.9)
    sheet += (pen - sheet) * (ink[..., None] / 255)
    light = 1 - 0.25 * ((x / x.max() - 0.35) ** 2 + (y / y.max() - 0.3) ** 2)
    if shadow:
        light *= 1 - 0.4 * cv2.GaussianBlur(np.float32(x + 0.6 * y > 0.8 * x.max()), (0, 0), 14)
    photo = cv2.GaussianBlur(sheet * light[..., None], (0, 0), 0.7) + rng.normal(
        0, 2.5, sheet.shape
    )
    pixels = np.clip(photo[..., ::-1], 0, 255).astype(np.uint8)
    return cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, 80])[1].tobytes()


@cache
def example_pictures() -> dict[str, bytes]:
    rng = np.random.default_rng(0)
    return {
        "ruled paper.jpg": photographed(written("0472", 140, 4, rng), rng, ruling=52),
        "shadow.jpg": photographed(
            written("3.5", 190, 11, rng), rng, pen=(30, 30, 34), shadow=True
        ),
        "chalk.jpg": photographed(
            written("186\n29", 120, 8, rng), rng, paper=(44, 74, 60), pen=(228, 230, 222)
        ),
        "squared paper.jpg": photographed(
            written("7", 250, 5, rng), rng, pen=(185, 35, 40), ruling=40, squared=True
        ),
        "table.jpg": photographed(tabled(MARKS, rng), rng),
    }
