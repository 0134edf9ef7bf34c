"""Finds the characters of a picture, whatever their size, polarity and orientation."""

from itertools import compress

import numpy as np

from mnist_express.errors import InputError
from mnist_express.preprocessing import PIXELS, normalize_digit
from mnist_express.reading.finder.characters import (
    INK_ZOOM,
    bounds,
    no_digit,
    painted,
    turn_odds,
)
from mnist_express.reading.finder.network import SIZE
from mnist_express.reading.finder.page import Page
from mnist_express.reading.finder.view import view_page
from mnist_express.reading.finder.writing import Writing, with_other_sizes
from mnist_express.reading.finder.zoom import FIRST_HEIGHT, zoom_in
from mnist_express.reading.pictures.decode import Picture, Source, decode
from mnist_express.reading.pictures.thumbnails import thumbnail

PART_GAP = 0.1  # in heights: marks this near to a lone digit are parts of it
# The log likelihood ratio from which a page is turned. Upside down, 6986 looks like a number too.
TURN_EVIDENCE = np.array([0, 6, 8.5, 6])


def find_writing(picture: Picture) -> Writing:
    if (page := Page.of(picture)).is_noise:
        nothing = view_page(page, FIRST_HEIGHT / max(page.size), near=np.empty((0, 2)))
        noise = no_digit(np.r_[0, 0, page.size], thumbnail(page.preview, INK_ZOOM * SIZE))
        return Writing(page, [noise], nothing.leftovers, nothing, complete=True)
    page, views = zoom_in(page)
    if turns := int((turn_odds(views[-1].characters) - TURN_EVIDENCE).argmax()):
        # Which end is up shows far better once the lines lie level.
        tried = [zoom_in(page.turned(turn)) for turn in (turns, (turns + 2) % 4) if turn]
        tried += [(page, views)] * (turns == 2)
        page, views = min(tried, key=lambda own: turn_odds(own[1][-1].characters)[1:].max())
    return with_other_sizes(page, views)


def single_digit(source: Source) -> np.ndarray:
    """The canonical digit `(784,)` of a picture that is known to hold just one."""
    if not (digit := single_digit_or_blank(source)).any():
        raise InputError("the picture is blank")
    return digit


def single_digit_or_blank(source: Source) -> np.ndarray:
    """The same, or zeros. The largest character counts, with any that seem to be parts of it."""
    view = zoom_in(Page.of(decode(source)))[1][-1]
    if not view.characters:
        return np.zeros(PIXELS, np.uint8)
    boxes = np.array([character.box for character in view.characters])
    main = (boxes[:, 2:] - boxes[:, :2]).sum(axis=1).argmax()
    after, before = boxes[:, :2] - boxes[main, 2:], boxes[main, :2] - boxes[:, 2:]
    gaps = np.maximum(after, before).max(axis=1)
    near = gaps < PART_GAP * view.characters[main].size
    if near.sum() == 1:
        return view.characters[main].canonical
    parts = list(compress(view.characters, near))
    return normalize_digit(painted(parts, bounds(parts), INK_ZOOM * view.zoom))
