"""The pages of a PDF file as pictures."""

import math
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from threading import Lock

import numpy as np
import pypdfium2
from pypdfium2.raw import FPDF_ERR_PASSWORD, FPDF_ERR_SECURITY

from mnist_express.errors import InputError

DOTS_PER_POINT = 300 / 72  # boxes are given as in a scan at 300 dpi
MAX_POINTS = 14_400  # a side of 200 inches, the most that the format provides for
MOST_PIXELS = 20_000_000  # a larger page, as a photo made into a PDF is, gets a lower resolution

_pdfium = Lock()  # it must not be called from two threads at once, even for different files


def page_count(content: Path | bytes) -> int:
    with _document(content) as document:
        return len(document)


def render(content: Path | bytes, number: int, most: int) -> tuple[np.ndarray, tuple[int, int]]:
    """A page's pixels, at `most` so many, and its full size."""
    with _document(content) as document, closing(document[number]) as page:
        width, height = page.get_size()
        if min(width, height) < 1:
            raise InputError("the page has no area")
        if max(width, height) > MAX_POINTS:
            raise InputError(f"the page is over the limit of {MAX_POINTS // 72} inches a side")
        scale = min(DOTS_PER_POINT, math.sqrt(MOST_PIXELS / (width * height)))
        size = math.ceil(width * scale), math.ceil(height * scale)
        scale = min(scale, math.sqrt(most / (width * height)))
        with closing(page.render(scale, rev_byteorder=True)) as bitmap:
            return bitmap.to_numpy()[..., :3].copy(), size


@contextmanager
def _document(content: Path | bytes) -> Iterator[pypdfium2.PdfDocument]:
    """Open the file afresh, since an open one keeps the pictures of every page that it drew."""
    with _pdfium:
        try:
            with closing(pypdfium2.PdfDocument(content)) as document:
                document.init_forms()
                yield document
        except pypdfium2.PdfiumError as error:
            if error.err_code in (FPDF_ERR_PASSWORD, FPDF_ERR_SECURITY):
                raise InputError("the PDF is encrypted: save a copy without a password") from None
            raise InputError("the PDF is damaged or cut off") from None
