"""The finder's network: what it is given, and the maps that it gives back."""

from functools import cache
from importlib.resources import files
from typing import NamedTuple

import cv2
import numpy as np
import onnxruntime
from scipy.special import expit

DIGITS = "0123456789"
SIGNS = ".,-/:"
OTHER = "?"
CLASSES = DIGITS + SIGNS + OTHER

SIZE = 27  # the height of writing, in pixels, that the network reads best
READABLE = (15, 46)  # it marks characters of these heights; of others it gives only the size
MULTIPLE = 8  # the sides of its input are padded to a multiple of this
PADDING = 4  # pixels of "outside the picture" that it expects on each side

WIDEST_STROKE = 13  # anything dark and wider than this is a shadow or a margin
NEIGHBORHOOD = 25  # ink is measured against the darkest ink in a square of this side
DIMMEST_PAPER = 50  # grey levels added to the paper's, so that noise in the black stays faint
FAINTEST_CONTRAST = 0.1  # lower brings out fainter ink, and more of the paper's grain


class Maps(NamedTuple):
    """What the network sees in a picture of `(h, w)` pixels, padding included."""

    ink: np.ndarray  # (h, w): the probability of written ink
    centers: np.ndarray  # (h/2, w/2): peaks at the centres of characters
    offsets: np.ndarray  # (2, h/2, w/2): x and y from ink to its centre, in units of SIZE
    rulings: np.ndarray  # (2, h/2, w/2): the probabilities of a horizontal and a vertical line
    classes: np.ndarray  # (16, h/4, w/4): logits of CLASSES
    writing: np.ndarray  # (h/4, w/4): the probability of writing, of any size and orientation
    sizes: np.ndarray  # (h/4, w/4): its height in pixels
    turns: np.ndarray  # (4, h/4, w/4): logits of its quarter turns clockwise
    light: np.ndarray  # (h/4, w/4): the logit of its being light on dark


def network_input(grey: np.ndarray) -> np.ndarray:
    """Return `(3, h, w)`: darkness beside the local ink's, signed contrast, and ones."""
    paper = cv2.morphologyEx(grey, cv2.MORPH_CLOSE, _square(WIDEST_STROKE)).astype(np.float32)
    pixels = grey.astype(np.float32)
    darkness = (paper - pixels) / (paper + DIMMEST_PAPER)
    darkest = cv2.blur(cv2.dilate(darkness, _square(NEIGHBORHOOD)), (WIDEST_STROKE,) * 2)
    mean = cv2.blur(pixels, (NEIGHBORHOOD,) * 2)
    contrast = (mean - pixels) / (mean + DIMMEST_PAPER)
    return np.stack(
        [
            darkness / np.maximum(darkest, FAINTEST_CONTRAST),
            contrast / np.sqrt(np.abs(contrast) + 0.02),
            np.ones_like(pixels),
        ]
    )


def thin_strokes(grey: np.ndarray) -> np.ndarray:
    """How much darker each pixel is than the paper around it, in grey levels."""
    return cv2.morphologyEx(grey, cv2.MORPH_BLACKHAT, _square(WIDEST_STROKE))


def padded_input(grey: np.ndarray) -> np.ndarray:
    """A batch of one picture, whose pixel `(0, 0)` is at `(PADDING, PADDING)`."""
    height, width = grey.shape
    padded = [-(-(side + 2 * PADDING) // MULTIPLE) * MULTIPLE for side in grey.shape]
    planes = np.zeros((1, 3, *padded), np.float32)
    planes[0, :, PADDING : PADDING + height, PADDING : PADDING + width] = network_input(grey)
    return planes


def run_network(grey: np.ndarray) -> Maps:
    """Map 8-bit pixels, dark on light."""
    planes = padded_input(grey)
    full, half, quarter = (output[0] for output in _session().run(None, {"planes": planes}))
    inside = planes[0, 2]  # training says nothing about the padding
    classes, (writing, size, *_, light) = quarter[: len(CLASSES)], quarter[len(CLASSES) :]
    return Maps(
        expit(full[0]) * inside,
        expit(half[0]) * inside[::2, ::2],
        half[1:3],
        expit(half[3:]),
        classes,
        expit(writing),
        SIZE * np.exp(size),
        quarter[-5:-1],
        light,
    )


@cache
def _session() -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    # Callers spread their work over the cores; a pool of its own would spin while it waits.
    options.intra_op_num_threads = 1
    options.enable_cpu_mem_arena = options.enable_mem_pattern = False  # shapes rarely repeat
    weights = files(__package__).joinpath("finder.onnx").read_bytes()
    return onnxruntime.InferenceSession(weights, options, providers=["CPUExecutionProvider"])


def _square(side: int) -> np.ndarray:
    return np.ones((side, side), np.uint8)
