"""Extraction of text and pixels from rendered documents."""

import tempfile
from pathlib import Path

import numpy as np
from pypdf import PdfReader
from PySide6.QtCore import Qt
from PySide6.QtGui import QImage, QPainter

from posbasket.reports.printing import save_pdf


class PageText(str):
    """A page's text. `in` ignores whitespace, which a PDF does not preserve."""

    def __contains__(self, substring):
        return "".join(substring.split()) in "".join(self.split())


def read_pdf(path):
    return [PageText(page.extract_text()) for page in PdfReader(path).pages]


def extract_page_texts(document):
    with tempfile.TemporaryDirectory() as directory:
        save_pdf(document, Path(directory, "page.pdf"))
        return read_pdf(Path(directory, "page.pdf"))


def extract_text(document):
    return PageText("\n".join(extract_page_texts(document)))


def render_dark_pixel_mask(document, page_index):
    """Return a boolean array of shape (height, width) that marks the page's dark pixels."""
    image = QImage(document.size.toSize(), QImage.Format.Format_RGB32)
    image.fill(Qt.GlobalColor.white)
    with QPainter(image) as painter:
        document.paint_page(painter, page_index)
    return np.array(image.constBits()).reshape(image.height(), image.width(), 4)[:, :, 0] < 128
