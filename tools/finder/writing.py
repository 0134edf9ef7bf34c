"""What is written, and how: numbers, words and scribbles, set on a line by one hand."""

import string
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from mnist_express.data.synthesis.synthetic import Strokes
from mnist_express.reading.finder.network import CLASSES, DIGITS, OTHER, SIGNS
from tools.finder.glyphs import SYMBOLS, Font, Glyph, Glyphs, scribble, sign, unit

LETTERS = "eeeeaaaiiiooottnnnrrsslldhcum" + string.ascii_lowercase
UNLIKE_DIGITS = "ABCEFHKMNRTUVWXYaefkmnuvwx" + SYMBOLS  # these may stand alone, or in a number
SHAPE_OF_A_LETTER = "~"  # in a text, stands for a letter or shape of the styles
SCRIBBLE = "^"
# Within a long number, some people's digits are these letters.
LOOKALIKES = {
    **{"0": "oO", "1": "lI", "2": "ZQ", "3": "3", "4": "h"},
    **{"5": "Sr", "6": "bG", "7": "t+", "8": "B", "9": "PPPPpg"},
}
CLOSING = "_"  # the dash that closes an amount, written double


class Character(NamedTuple):
    text: str  # one of CLASSES
    paths: Strokes  # in pixels
    filled: bool
    size: float  # the height of its line's digits
    pen: float
    darkness: float  # 1 for the scene's main ink

    @property
    def box(self) -> np.ndarray:
        """Left, top, right and bottom of its paths."""
        points = np.concatenate(self.paths)
        return np.concatenate([points.min(axis=0), points.max(axis=0)])

    def moved(self, shift: np.ndarray, linear: np.ndarray | None = None) -> Character:
        paths = self.paths if linear is None else [path @ linear for path in self.paths]
        return self._replace(paths=[path + shift for path in paths])


@dataclass(frozen=True)
class Hand:
    """One writer's habits, or a printer's. Lengths are in heights of a digit."""

    size: float  # in pixels
    pen: float
    font: Font  # for its letters
    printed: bool = False
    styled: float = 0.0  # the share of its digits that come from the styles, and not from MNIST
    width: float = 1.0
    slant: float = 0.0
    gap: float = 0.12
    unsteadiness: float = 0.0
    zero_height: float = 1.0
    ligatures: float = 0.0  # how often the pen stays down between digits
    darkness: float = 1.0
    fading: float = 0.0  # how often a character is faint
    kerning: float = 0.0  # how far characters reach into each other's box where their ink allows


def pick[Item](items: list[Item] | str, rng: Generator) -> Item:
    return items[rng.integers(len(items))]


def log_uniform(low: float, high: float, rng: Generator) -> float:
    return low * (high / low) ** rng.random()


def random_hand(glyphs: Glyphs, size: float, rng: Generator) -> Hand:
    pen = log_uniform(0.035, 0.15, rng) if rng.random() < 0.85 else log_uniform(0.01, 0.22, rng)
    crowded, width = rng.random() < 0.42, np.exp(rng.normal(0.06, 0.2))
    return Hand(
        size,
        pen * min(width, 1),
        pick(glyphs.hand_fonts, rng),
        styled=pick([0.25, 0.6, 0.85], rng),
        width=width,
        slant=np.clip(rng.normal(0.17, 0.22), -0.3, 0.75),
        gap=rng.uniform(-0.07, 0.14) if crowded else log_uniform(0.1, 0.75, rng),
        unsteadiness=rng.uniform(0.4, 1.5),
        zero_height=rng.uniform(0.38, 0.9) if rng.random() < 0.5 else 1.0,
        ligatures=rng.random() if crowded and rng.random() < 0.45 else 0.0,
        fading=0.25 * (rng.random() < 0.13),
        kerning=rng.uniform(0.3, 1) * (rng.random() < 0.5),
    )


def fluent_hand(hand: Hand, rng: Generator) -> Hand:
    """A practised hand with a ballpoint pen: even, close, and much like the styles."""
    return replace(
        hand,
        pen=rng.uniform(0.05, 0.135) * min(hand.width, 1),
        styled=rng.uniform(0.4, 0.9),
        gap=rng.uniform(-0.04, 0.27),
        unsteadiness=rng.uniform(0.4, 1.3),
        fading=0.0,
        kerning=rng.uniform(0.3, 1) * (rng.random() < 0.7),
    )


def printer(glyphs: Glyphs, size: float, rng: Generator) -> Hand:
    font, width = pick(glyphs.print_fonts, rng), rng.uniform(0.85, 1.1)
    return Hand(size, 0.0, font, printed=True, width=width, gap=rng.uniform(0.05, 0.2))


def digits(low: int, high: int, rng: Generator) -> str:
    """Fours, fives, nines and pairs of ones are more common than by chance, since they are hard."""
    pieces = [*DIGITS * 4, "9", "5", "4", "11", "11", "11"]
    count = rng.integers(low, high + 1)
    return "".join(pick(pieces, rng) for _ in range(count))[:count]


def number(rng: Generator, longest: int = 6) -> str:
    """A whole number, an amount of money, a decimal, a date or a time."""
    kind = rng.random()
    if kind < 0.38 or longest < 3:
        return digits(1, longest, rng) + pick([""] * 12 + [".", "."], rng)
    if kind < 0.68 and longest > 4:
        return amount(rng)
    if kind < 0.87 or longest < 5:
        whole = pick(["", "", "-"], rng) + digits(1, 2, rng)
        return whole + (pick(".,", rng) + digits(1, 2, rng) if rng.random() < 0.8 else "")
    if kind < 0.94:
        day, month, year = rng.integers([1, 1, 10], [32, 13, 100])
        return pick("////.-", rng).join([str(day), str(month), str(year)][: pick([2, 3, 3], rng)])
    return f"{rng.integers(24)}:{rng.integers(60):02}"


def amount(rng: Generator) -> str:
    """A sum of money, often round, and often closed with a point or a dash."""
    zeros = pick([0, 0, 0, 0, 0, 0, 1, 2, 2, 3, 3], rng)
    thousands = digits(1, 3, rng) + pick([".", ".", ".", "", "", "", ","], rng)
    closings = [".", ".", ".", ".-", "-", " -", ":", "..", "--", CLOSING, "." + CLOSING]
    units = digits(3 - zeros, 3 - zeros, rng) + "0" * zeros
    return thousands + units + pick([""] * 15 + closings, rng)


def quantity(printed: bool, rng: Generator) -> str:
    """A number with a unit, a currency or brackets, or a fraction."""
    forms = [
        "({})",
        "({})",
        "{}°",
        "${}",
        "€{}",
        "£{}",
        "{}%",
        "{} kg",
        "{} cm",
        "{}/" + digits(1, 2, rng),
    ]
    forms += ["[{}]", "{} g", "{} l", "{} s", "{}g", "${}", "1/{}"] * printed
    return pick(forms, rng).format(digits(1, 3, rng))


def word(rng: Generator) -> str:
    letters = [pick(LETTERS, rng) for _ in range(rng.integers(2, 8))]
    letters[rng.integers(len(letters))] = pick("aehmnrukw", rng)
    return pick([str.lower, str.title, str.title, str.upper], rng)("".join(letters))


def no_digit(rng: Generator) -> str:
    """One mark that is no digit."""
    return pick([SHAPE_OF_A_LETTER] * 3 + [pick(UNLIKE_DIGITS, rng), SCRIBBLE] * 2, rng)


def write(text: str, hand: Hand, glyphs: Glyphs, rng: Generator) -> list[Character]:
    """Set text from x = 0, between y = 0 and the baseline at the hand's size."""
    written: list[Character] = []
    x, growth = 0.0, rng.normal(-0.01, 0.025) * hand.unsteadiness
    habits: dict[str, Glyph] = {}  # a writer tends to shape a digit the same way again
    initial = log_uniform(1.1, 1.9, rng) if len(text) > 3 and rng.random() < 0.1 else 1
    for place, symbol in enumerate(text):
        if symbol == " ":
            x += rng.uniform(0.4, 1.2) + hand.gap
            continue
        if symbol not in habits or rng.random() < 0.6:
            habits[symbol] = _glyph(symbol, hand, glyphs, rng, in_context=len(text) > 3)
        glyph, scale = habits[symbol], np.exp(growth * min(place, 7)) if place else initial
        paths = _shaped(glyph, symbol, hand, scale, rng)
        points = np.concatenate(paths)
        left, right = points[:, 0].min(), points[:, 0].max()
        room = rng.uniform(0.03, 0.16) if symbol in SIGNS + CLOSING and not hand.printed else 0.0
        x += room + hand.pen / 2 + 0.04 * (right - left < 0.2 and hand.gap < 0.1)
        if written and hand.kerning and text[place - 1 : place + 1].isalnum():
            x -= hand.kerning * _slack(written[-1].paths, paths)
        closes = symbol in "-:" + CLOSING and 0 < len(text.rstrip(".-: " + CLOSING)) <= place
        high = 0.5 if closes else 0.25 * (symbol == "-" and not place and not hand.printed)
        raised = rng.uniform(0, 0.5) * (rng.random() < high)
        paths = [path + [x - left, -raised] for path in paths]  # noqa: RUF005
        joined = hand.ligatures * (1 if symbol == text[place - 1] == "0" else 0.2)
        if written and text[place - 1] in DIGITS and symbol in DIGITS and rng.random() < joined:
            written[-1] = _with_ligature(written[-1], paths, symbol == text[place - 1] == "0", rng)
        faint = rng.random() < hand.fading
        darkness = rng.uniform(0.14, 0.5) if faint else 1 - rng.random() * 0.2 * hand.unsteadiness
        pen = (hand.pen or 0.1 * (not glyph.filled)) * hand.size * np.exp(rng.normal(0, 0.12))
        if symbol in ".:":  # a point that is thinner than a pixel comes out faint
            pen, darkness = pen * rng.uniform(0.5, 1.25), darkness * min(rng.uniform(0.3, 3), 1)
        label = "-" if symbol == CLOSING else symbol if symbol in CLASSES else OTHER
        written.append(
            Character(label, paths, glyph.filled, hand.size, pen, darkness * hand.darkness)
        )
        gap = min(hand.gap, 0.12) if symbol.isalpha() else hand.gap
        gap = min(gap, rng.uniform(0.03, 0.3)) if text[place : place + 2] == "11" else gap
        gap += rng.normal(0, 0.05 + 0.2 * abs(gap)) * hand.unsteadiness
        if set(text[place : place + 2]) & set(".,"):  # else every dark corner would be a point
            gap = max(gap, 0.03)
        x += right - left + hand.pen / 2 + room + max(gap, -0.3 * (right - left), -0.16)
    slanted = np.array([[1, 0], [-hand.slant, 1]]) * hand.size
    return [character.moved(np.zeros(2), slanted) for character in written]


def struck_out(written: list[Character], rng: Generator) -> list[Character]:
    """The same characters with a few strokes through them. They are no digits any more."""
    boxes = np.array([character.box for character in written])
    size, edges = written[0].size, np.r_[boxes[:, 0], boxes[-1, 2]]
    edges[[0, -1]] += np.array([-1, 1]) * size * rng.uniform(0.1, 0.35, 2)
    count = pick([2, 2, 3, 4] + [1] * 6 * (len(written) > 1), rng)
    lines = [
        np.c_[edges, np.interp(edges, edges[[0, -1]], size * rng.uniform(0.2, 0.8, 2))]
        for _ in range(count)
    ]
    return [
        own._replace(text=OTHER, filled=False, paths=own.paths + [s[i : i + 2] for s in lines])
        for i, own in enumerate(written)
    ]


def with_size(hand: Hand, size: float) -> Hand:
    return replace(hand, size=size, pen=hand.pen * (hand.size / size) ** 0.5)


def _glyph(symbol: str, hand: Hand, glyphs: Glyphs, rng: Generator, in_context: bool) -> Glyph:
    if symbol == SCRIBBLE:
        return scribble(rng)
    if symbol == CLOSING:
        return sign("=", rng)
    if hand.printed or symbol not in DIGITS + SIGNS or (symbol in DIGITS and rng.random() < 0.02):
        return hand.font.get(symbol) or pick(glyphs.others, rng)
    if symbol in SIGNS:
        return sign(symbol, rng)
    if in_context and rng.random() < {"9": 0.075, "0": 0.015, "1": 0.015}.get(symbol, 0.025):
        letter = pick(glyphs.hand_fonts, rng).get(pick(LOOKALIKES[symbol], rng))
        return unit(letter.paths) if letter else pick(glyphs.mnist[symbol], rng)
    glyph = pick((glyphs.styled if rng.random() < hand.styled else glyphs.mnist)[symbol], rng)
    return pick(glyphs.mnist[symbol], rng) if glyph.filled and hand.pen < 0.09 else glyph


def _shaped(glyph: Glyph, symbol: str, hand: Hand, scale: float, rng: Generator) -> Strokes:
    """Give one glyph its own size, place on the line, lean and bends."""
    if hand.printed:
        return [path * [hand.width, 1] for path in glyph.paths]
    if symbol in SIGNS + CLOSING:
        return glyph.paths
    taller, wider, lower, lean, tilt = rng.normal(0, hand.unsteadiness, 5)
    height, drop = scale * np.exp(0.09 * taller), 0.05 * lower
    width = height * hand.width * np.exp(0.1 * wider)
    if symbol == "0" and hand.zero_height < 1:
        height, width = height * hand.zero_height, width * hand.zero_height**0.3
        drop -= (1 - hand.zero_height) * 0.25
    elif symbol == "1" and rng.random() < 0.15:
        height *= rng.uniform(0.7, 1.35)
    elif symbol in "479" and rng.random() < 0.22:
        tail = rng.uniform(0.1, 0.35)
        height, drop = height * (1 + 0.7 * tail), drop + tail
    linear = np.array([[width, 0.07 * tilt * width], [0.08 * lean * height, height]])
    waves, phases = rng.normal(0, 3, (2, 2)), rng.uniform(0, 7, 2)
    bends = rng.normal(0, 0.03 * hand.unsteadiness, (2, 2))
    swell = rng.normal(0, 0.15 * hand.unsteadiness, 2)  # one half grows at the other's cost
    paths = [path + swell * np.clip(path * (1 - path), 0, None) for path in glyph.paths]
    shift = [0, 1 - height + drop]
    return [(path + np.sin(path @ waves + phases) @ bends) @ linear + shift for path in paths]


def _slack(first: Strokes, second: Strokes) -> float:
    """How much nearer than their boxes two glyphs can stand before their ink meets."""
    steps = np.linspace(0, 1, 3, endpoint=False)[:, None, None]
    a, b = (
        np.concatenate([(p[:-1] + steps * np.diff(p, axis=0)).reshape(-1, 2) for p in paths])
        for paths in (first, second)
    )
    to_right, to_left = a[:, 0].max() - a[:, 0], b[:, 0] - b[:, 0].min()
    level = np.abs(a[:, None, 1] - b[:, 1]) < 0.15
    return (to_right[:, None] + to_left)[level].min(initial=0.5 * to_right.max())


def _with_ligature(last: Character, following: Strokes, at_top: bool, rng: Generator) -> Character:
    """Add the stroke that a pen leaves on its way from one digit to the next."""
    own, other = np.concatenate(last.paths), np.concatenate(following)
    leaving = [0.3, -1] if at_top else [1, rng.uniform(-1.5, 1.5)]
    start, end = own[(own @ leaving).argmax()], other[(other @ [-0.4, -1]).argmax()]
    middle = (start + end) / 2 + [0, rng.uniform(-0.03, 0.12)]
    return (
        last if last.filled else last._replace(paths=[*last.paths, np.array([start, middle, end])])
    )
