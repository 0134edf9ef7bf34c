"""Finds a sheet on a table, a board on a wall, or a crop inside a margin or a frame."""

import cv2
import numpy as np

from mnist_express.imaging.thumbnails import THUMBNAIL, flat_surround, square, thumbnail

FILLS_THE_PICTURE = 0.65  # a sheet this large may have its corners cut off by the picture's sides


def crop_to_sheet(grey: np.ndarray) -> tuple[np.ndarray, np.ndarray, tuple[slice, slice]]:
    """Return the sheet's bounding box filled up with paper, a mask of the sheet, and its place."""
    on_sheet, top, left = np.ones_like(grey), 0, 0
    for _ in range(2):  # a margin may lie around a table, and that around the sheet
        if (outline := _find_sheet(thumbnail(grey))) is None:
            break
        corners = outline * max(max(grey.shape) / THUMBNAIL, 1)
        inside = cv2.fillConvexPoly(np.zeros_like(grey), corners.astype(np.int32), 1)
        inside = cv2.erode(inside, square(2 * max(grey.shape) // 90 + 3))
        x, y, width, height = cv2.boundingRect(inside)
        crop, top, left = np.s_[y : y + height, x : x + width], top + y, left + x
        grey, on_sheet = _extended(grey[crop], inside[crop]), on_sheet[crop] & inside[crop]
    return grey, on_sheet, np.s_[top : top + len(grey), left : left + grey.shape[1]]


def _find_sheet(small: np.ndarray) -> np.ndarray | None:
    bright = cv2.threshold(small, 0, 1, cv2.THRESH_OTSU)[1]
    masks = [bright, 1 - bright]
    if (surround := flat_surround(small)) is not None:
        masks.insert(0, (np.abs(small - surround) > 6).view(np.uint8))
    for mask in masks:
        for outline in _largest_regions(mask):
            if _is_quadrilateral(outline, mask, small) and _is_plain(outline, mask, small):
                return cv2.convexHull(outline)[:, 0] + 0.5
    return None


def _largest_regions(mask: np.ndarray) -> list[np.ndarray]:
    """The largest outline and, if it is as large as the inside of a frame, the second."""
    outlines, nesting = cv2.findContours(mask, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    outer = [outline for i, outline in enumerate(outlines) if nesting[0, i, 3] < 0]
    outer.sort(key=cv2.contourArea, reverse=True)
    return outer[:1] + [second for second in outer[1:2] if cv2.contourArea(second) > mask.size / 2]


def _is_quadrilateral(outline: np.ndarray, mask: np.ndarray, small: np.ndarray) -> bool:
    """Whether an outline has a sheet's shape, and lies within the picture as no shadow does."""
    region = cv2.drawContours(np.zeros_like(mask), [outline], 0, 1, cv2.FILLED)
    leeway = 0.25 * (region.mean() > FILLS_THE_PICTURE and max(mask.shape) == THUMBNAIL)
    sides = region[0], region[-1], region[:, 0], region[:, -1]
    touches = sum(side.mean() > leeway for side in sides)
    darker = small[region > 0].mean() < small.mean()
    if touches > (0 if darker else 1):
        return False
    hull, area = cv2.convexHull(outline), cv2.contourArea(outline)
    *_, width, height = cv2.boundingRect(outline)
    narrow, long = sorted(cv2.minAreaRect(hull)[1])
    like_a_bold_one = height > width and narrow < 0.3 * long
    if like_a_bold_one or narrow < max(0.2 * min(mask.shape), 24):
        return False
    corners = cv2.approxPolyDP(hull, 0.02 * cv2.arcLength(hull, True), True)
    return len(corners) <= 4 + touches and abs(cv2.contourArea(corners) - area) <= 0.1 * area


def _is_plain(outline: np.ndarray, mask: np.ndarray, small: np.ndarray) -> bool:
    """Whether a region is mostly of one tone. A black square with nothing on it is ink."""
    inside = cv2.fillConvexPoly(np.zeros_like(mask), cv2.convexHull(outline), 1)
    inside = cv2.erode(inside, square(5)) > 0
    return bool(mask[inside].mean() > 0.75 and small[inside].max() >= 64)


def _extended(grey: np.ndarray, inside: np.ndarray) -> np.ndarray:
    """Continue the sheet's paper over what lies around it."""
    weight = thumbnail(inside * np.float32(1), 48)
    paper = cv2.GaussianBlur(thumbnail(grey * inside.astype(np.float32), 48), (0, 0), 2)
    weight = cv2.GaussianBlur(weight, (0, 0), 2)
    paper = (paper + 1e-4 * np.median(grey[inside > 0])) / (weight + 1e-4)
    return np.where(inside, grey, cv2.convertScaleAbs(cv2.resize(paper, grey.shape[::-1])))
