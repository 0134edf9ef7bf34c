"""Where the writing stands: in a field, alone, on squared paper, in lines, boxes or a table."""

from dataclasses import dataclass, field, replace

import numpy as np
from numpy.random import Generator

from tools.finder.glyphs import Glyphs
from tools.finder.writing import (
    Character,
    Hand,
    amount,
    digits,
    fluent_hand,
    log_uniform,
    no_digit,
    number,
    pick,
    printer,
    quantity,
    random_hand,
    struck_out,
    with_size,
    word,
    write,
)

FAR = 400.0  # a ruling this long leaves the picture
OUTWARD = np.array([-1, -1, 1, 1])  # of the left, top, right and bottom of a box


@dataclass
class Layout:
    characters: list[Character] = field(default_factory=list)
    rulings: list[np.ndarray] = field(default_factory=list)  # each from one point to another
    flourishes: list[np.ndarray] = field(default_factory=list)  # pen strokes that say nothing
    window: np.ndarray | None = None  # the picture's left, top, right and bottom, if it is fixed
    cropped: bool = False  # whether the picture ends where the ink does
    plain: bool = False  # in dark ink on printed paper, and well scanned
    faint: bool = False  # whether the rulings are the paper's own, and fainter than the ink
    dotted: bool = False  # whether they are printed as dots or dashes

    def rule(self, xs: list[float] | np.ndarray, ys: list[float] | np.ndarray) -> None:
        """Add the lines of a grid."""
        self.rulings += [np.array([[xs[0], y], [xs[-1], y]]) for y in ys]
        self.rulings += [np.array([[x, ys[0]], [x, ys[-1]]]) for x in xs]

    def underline(self, size: float, rng: Generator) -> None:
        left, _, right, bottom = bounds(self.characters)
        reach = (right - left) / 2 * rng.uniform(0.4, 1.3) + 0.15 * size
        t = np.linspace(-1, 1, 7)
        x = (left + right) / 2 + rng.normal(0, 0.12 * size) + reach * t
        y = bottom + size * (rng.uniform(0.12, 0.5) + rng.normal(0, 0.05) * t)
        self.flourishes.append(np.c_[x, y + size * rng.normal(0.03, 0.06) * t**2])

    def encircle(self, size: float, rng: Generator) -> None:
        start, end = bounds(self.characters).reshape(2, 2)
        angles = np.linspace(0, rng.uniform(6, 7), 25) + rng.uniform(0, 7)
        radii = 0.6 * np.maximum(end - start, 0.8 * size) + size * rng.uniform(0.2, 0.7, 2)
        ring = np.c_[np.cos(angles), np.sin(angles)] * radii + (start + end) / 2
        self.flourishes.append(ring)
        self.window = np.r_[ring.min(axis=0), ring.max(axis=0)] + rng.uniform(2, 14, 4) * OUTWARD


def random_layout(glyphs: Glyphs, size: float, rng: Generator) -> Layout:
    """Writing of this height, in one of the layouts."""
    hand = printer(glyphs, size, rng) if rng.random() < 0.09 else random_hand(glyphs, size, rng)
    shares = {
        one_field: 0.22,
        on_a_form: 0.24,
        on_squared_paper: 0.04,
        one_mark: 0.17,
        one_cell: 0.09,
        in_a_margin: 0.045,
        lines: 0.045,
        boxes: 0.075,
        table: 0.075,
    }
    if size < 12:
        shares = {one_field: 0.25, one_mark: 0.15, lines: 0.35, boxes: 0.05, table: 0.2}
    return rng.choice(list(shares), p=list(shares.values()))(hand, glyphs, rng)


def one_field(hand: Hand, glyphs: Glyphs, rng: Generator) -> Layout:
    """One number, perhaps underlined or in a frame."""
    layout = Layout(_phrase(hand, glyphs, rng))
    left, top, right, bottom = bounds(layout.characters)
    luck, size = rng.random(), hand.size
    if luck < 0.2:
        y = size * rng.uniform(0.75, 1.3)
        heights = [y, y - size * rng.uniform(1, 1.6)][: pick([1, 1, 2], rng)]
        layout.rulings += [np.array([[-FAR, y], [FAR, y]]) for y in heights]
        layout.dotted = rng.random() < 0.4
    elif luck < 0.24:
        layout.underline(hand.size, rng)
    elif luck < 0.26:
        layout.encircle(size, rng)
    elif luck < 0.54:
        crossed = rng.uniform([-0.3, -0.2, -0.3, -0.2], 0.06)
        room = size * np.where(rng.random(4) < [0.45, 0.25] * 2, crossed, rng.uniform(0.1, 0.6, 4))
        frame = np.array([left, top, right, bottom]) + room * OUTWARD
        layout.rule(frame[::2], frame[1::2])
        margin = size * rng.uniform(0, 0.5, 4) - np.minimum(room, 0)
        layout.window = frame + margin * OUTWARD
    return layout


def on_a_form(hand: Hand, glyphs: Glyphs, rng: Generator) -> Layout:
    """A quickly written number, cut closely out of a form, with the field's lines at its edges."""
    text = amount(rng) if rng.random() < 0.7 else digits(3, 6, rng)
    hand = hand if hand.printed else fluent_hand(hand, rng)
    layout = Layout(write(text, hand, glyphs, rng), plain=True)
    box = bounds(layout.characters)
    room = rng.uniform([-0.06, -0.1, -0.06, -0.12], [0.3, 0.45, 0.3, 0.45])
    layout.window = box + hand.size * room * OUTWARD
    heights = layout.window[1::2] + hand.size * rng.uniform(-0.03, 0.3, 2) * [1, -1]
    layout.rulings = [np.array([[-FAR, y], [FAR, y]]) for y in heights[rng.random(2) < (0.15, 0.5)]]
    return layout


def on_squared_paper(hand: Hand, glyphs: Glyphs, rng: Generator) -> Layout:
    """An upright number. Mostly it has a plain 1, and that lies on one of the paper's lines."""
    text = digits(2, 4, rng)
    place, with_one = rng.integers(len(text) + 1), rng.random() < 0.75
    text = text[:place] + "1" * with_one + text[place:]
    hand = replace(hand, slant=0.2 * hand.slant, gap=max(hand.gap, 0.15), ligatures=0, fading=0)
    written = write(text, hand, glyphs, rng)
    step, x = hand.size * rng.uniform(0.55, 1.8), hand.size * rng.uniform(0, 2)
    if with_one:
        written[place] = _plain_one(written[place], rng)
        x = written[place].box[::2].mean()
    layout, steps = Layout(written, faint=True), step * np.arange(-12, 13)
    layout.rule(x + steps, rng.uniform(0, step) + steps)
    layout.window = bounds(written) + hand.size * rng.uniform(0.2, 1, 4) * OUTWARD
    return layout


def one_mark(hand: Hand, glyphs: Glyphs, rng: Generator) -> Layout:
    text = no_digit(rng) if rng.random() < 0.28 else digits(1, 1, rng)
    text = "-" if rng.random() < 0.01 else text
    hand = replace(hand, slant=0.6 * hand.slant, zero_height=max(hand.zero_height, 0.8))
    if cropped := rng.random() < 0.3:  # to its ink, so it fills the first view of a picture
        text = pick([text, text, text, "1", "2", "2", "4", "7"], rng)
        hand = replace(with_size(hand, rng.uniform(24, 53)), unsteadiness=rng.random())
    written = [c._replace(darkness=1.0) for c in write(text, hand, glyphs, rng)]
    return Layout(written, cropped=cropped)


def in_a_margin(hand: Hand, glyphs: Glyphs, rng: Generator) -> Layout:
    """A short number, in a ring or often underlined, with much empty paper to one side."""
    layout = Layout(write(number(rng, 2), hand, glyphs, rng))
    if (luck := rng.random()) < 0.25:
        layout.encircle(hand.size, rng)
        return layout
    if luck < 0.75:
        layout.underline(hand.size, rng)
    room = hand.size * (0.8 + rng.uniform(0, [4, 1.2, 4, 1.2]) * (rng.random(4) < 0.5))
    layout.window = bounds(layout.characters) + room * OUTWARD
    for side in np.flatnonzero(rng.random(4) < 0.3):
        at = layout.window[side] + rng.normal(0, 4)
        layout.rulings.append(np.array([[at, -FAR], [at, FAR]])[:, :: -1 if side % 2 else 1])
    return layout


def one_cell(hand: Hand, glyphs: Glyphs, rng: Generator) -> Layout:
    """A cell that was cut out of a table along its borders, more or less."""
    hand = printer(glyphs, hand.size, rng) if rng.random() < 0.2 else hand
    written = write(number(rng, pick([1, 1, 1, 2, 3], rng)), hand, glyphs, rng)
    if rng.random() < 0.05 and not hand.printed:
        written = struck_out(written, rng)
    cell = bounds(written) + hand.size * rng.uniform(-0.12, 0.85, 4) * OUTWARD
    layout = Layout(written if rng.random() < 0.85 else [])
    layout.rule([-FAR, *cell[::2], FAR], [-FAR, *cell[1::2], FAR])
    layout.window = cell + hand.size * rng.normal(0.02, 0.1, 4) * OUTWARD
    return layout


def lines(hand: Hand, glyphs: Glyphs, rng: Generator) -> Layout:
    """Lines of numbers and words, some of them printed, or of another size."""
    layout, y = Layout(), 0.0
    spacing, ruled = rng.uniform(1.2, 2.2), rng.random() < 0.3
    for _ in range(rng.integers(2, 3 + 36 // hand.size)):
        x, row_height = hand.size * rng.uniform(0, 1.5), hand.size
        for _ in range(rng.integers(1, 3)):
            luck, own = rng.random(), hand
            if luck < 0.25:
                own = printer(glyphs, hand.size * rng.uniform(0.3, 1), rng)
            elif luck < 0.35:
                own = with_size(hand, hand.size * log_uniform(0.35, 1.3, rng))
            wordy = rng.random() < (0.8 if own.printed else 0.25)
            written = write(word(rng), own, glyphs, rng) if wordy else _phrase(own, glyphs, rng)
            shift = np.array([x - bounds(written)[0], y + hand.size - own.size])
            layout.characters += [character.moved(shift) for character in written]
            x = bounds(layout.characters[-1:])[2] + hand.size * rng.uniform(0.6, 2)
        layout.rulings += [np.array([[-FAR, y], [FAR, y]]) + 1.05 * row_height] * ruled
        y += row_height * spacing
    return layout


def boxes(hand: Hand, glyphs: Glyphs, rng: Generator) -> Layout:
    """A row of boxes, or a comb, with a character each. A sign may stand between two of them."""
    count, height = rng.integers(2, 7), hand.size * rng.uniform(1.1, 2)
    pitch, comb = hand.size * rng.uniform(0.95, 2.1), rng.random() < 0.3
    width = pitch * (1 if comb or rng.random() < 0.8 else rng.uniform(0.7, 0.9))
    split, room = rng.integers(1, count), hand.size * rng.uniform(0.5, 1.1) * (rng.random() < 0.3)
    lefts = pitch * np.arange(count) + room * (np.arange(count) >= split)
    layout, ticks = Layout(), height - hand.size * rng.uniform(0.2, 0.75)
    for run in np.split(lefts, count if width < pitch else [split] if room else 1):
        xs = np.r_[run, run[-1] + width]
        if comb:
            layout.rulings += [np.array([[x, ticks], [x, height]]) for x in xs]
            layout.rulings.append(np.array([[xs[0], height], [xs[-1], height]]))
        else:
            layout.rule(xs, [0, height])
    flush = pick([0, 0, 0.5], rng)
    for x in lefts[: rng.integers(1, count) if rng.random() < 0.3 else count]:
        text = "1" if rng.random() < flush / 2 else digits(1, 1, rng)
        written = write(text, hand, glyphs, rng)
        layout.characters += _in_cell(written, np.array([x, 0, x + width, height]), flush, rng)
    if room or (not comb and rng.random() < 0.3):
        own = printer(glyphs, hand.size * rng.uniform(0.8, 1.3), rng) if room else hand
        (sign,) = write(pick("///.,-:" if room else ",", rng), own, glyphs, rng)
        x, y = (lefts[split - 1] + width + lefts[split]) / 2, (height - own.size) / 2
        if not room:  # a comma stands before its wall, or hangs from the wall's foot
            hanging = height + hand.size * rng.uniform(-0.1, 0.2) - sign.box[1]
            x, y = pick([(x - 0.2 * hand.size, y), (x, hanging)], rng)
        shift = np.array([x - sign.box[::2].mean(), y])
        layout.characters.insert(split, sign.moved(shift))
    margin = hand.size * rng.uniform(-0.05, 0.5, 4) * OUTWARD
    bottom = max(height, bounds(layout.characters)[3])
    layout.window = np.array([0, 0, lefts[-1] + width, bottom]) + margin
    return layout


def table(hand: Hand, glyphs: Glyphs, rng: Generator) -> Layout:
    """A table of numbers, words and empty cells, written or printed."""
    rows, columns = rng.integers(2, 3 + 28 // hand.size), rng.integers(2, 5 + 10 // hand.size)
    longest = pick([1, 1, 1, 2, 2, 4], rng)
    xs = np.arange(columns + 1) * hand.size * (rng.uniform(0.5, 1.6) + 0.85 * longest)
    ys = np.arange(rows + 1) * hand.size * rng.uniform(1.2, 2.4)
    layout, press = Layout(), printer(glyphs, hand.size * rng.uniform(0.65, 1.1), rng)
    layout.rule(xs, ys)
    printed, empty = pick([0, 0, 0.4, 0.8], rng), pick([0, 0.1, 0.4], rng)
    flush = pick([0, 0.3, 0.9], rng)
    hand = replace(hand, slant=hand.slant * (1 - flush))
    for row, column in np.ndindex(rows, columns):
        if rng.random() >= empty:
            text = number(rng, longest) if rng.random() < 0.88 else word(rng)[:longest]
            text = no_digit(rng) if len(text) < 3 and text.isalpha() else text
            if text.isdigit() and rng.random() < flush / 3:
                text = pick(["1" + text[1:], text[:-1] + "1"], rng)
            own = press if rng.random() < printed else replace(hand, gap=min(hand.gap, 0.2))
            written = write(text, own, glyphs, rng)
            if rng.random() < 0.04 and not own.printed:
                written = struck_out(written, rng)
            cell = np.array([xs[column], ys[row], xs[column + 1], ys[row + 1]])
            layout.characters += _in_cell(written, cell, flush, rng)
    room = hand.size * rng.uniform(-0.4, 0.6 + 12 / hand.size, 4) * OUTWARD
    layout.window = np.array([0, 0, xs[-1], ys[-1]]) + room
    return layout


def bounds(characters: list[Character]) -> np.ndarray:
    points = np.concatenate([path for character in characters for path in character.paths])
    return np.concatenate([points.min(axis=0), points.max(axis=0)])


def _phrase(hand: Hand, glyphs: Glyphs, rng: Generator) -> list[Character]:
    """Mostly a number. Else a word, a number with a word or a letter, or one that is struck out."""
    luck, text = rng.random(), number(rng)
    if rng.random() < (0.4 if hand.printed else 0.035):
        text = quantity(hand.printed, rng)
    elif luck < 0.045:
        text = word(rng)
    elif luck < 0.07:
        text = " ".join([number(rng, 3), word(rng)[:4]][:: pick([1, -1], rng)])
    elif luck < 0.13:
        place = rng.integers(len(text) + 1)
        text = text[:place] + no_digit(rng) + text[place:]
    elif luck < 0.165 and not hand.printed:
        return struck_out(write(digits(1, 4, rng), hand, glyphs, rng), rng)
    return write(text, hand, glyphs, rng)


def _plain_one(one: Character, rng: Generator) -> Character:
    """A 1 as one upright stroke, which is the most like a ruling."""
    left, top, right, bottom = one.box
    xs = (left + right) / 2 + rng.normal(0, 0.02 * one.size, 2)
    return one._replace(paths=[np.c_[xs, [top, bottom]]], filled=False)


def _in_cell(
    written: list[Character], cell: np.ndarray, flush: float, rng: Generator
) -> list[Character]:
    """Put writing somewhere in a cell; with the chance `flush`, right against a side."""
    if rng.random() < flush:
        written = [_plain_one(c, rng) if c.text == "1" and c.pen else c for c in written]
    box, size = bounds(written), written[0].size
    squeeze = min(1.05 * (cell[2] - cell[0]) / max(box[2] - box[0], 1), 1)
    box[::2] *= squeeze
    room = (cell[2:] - cell[:2]) - (box[2:] - box[:2])
    shift = cell[:2] - box[:2] + room * rng.uniform(0.1, 0.9, 2) + rng.normal(0, 0.07 * size, 2)
    if rng.random() < flush:
        gap = written[0].pen / 2 + size * log_uniform(0.025, 0.2, rng)
        shift[0] = pick([cell[0] - box[0] + gap, cell[2] - box[2] - gap], rng)
    return [character.moved(shift, np.diag([squeeze, 1])) for character in written]
