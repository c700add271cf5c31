"""Pagination of blocks. A block is never split, so no row or idea spans a page break.

A document is laid out once, at 96 DPI, and painted with a scale transform. The preview, the PDF and the printer
therefore have identical line breaks.
"""

import math
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace

from PySide6.QtCore import QSizeF
from PySide6.QtGui import QPainter

from posbasket.core.i18n import _
from posbasket.reports.layout.blocks import MM, Block, PositionedBlock, overlay_blocks, stack_blocks
from posbasket.reports.layout.fonts import find_unprintable_characters
from posbasket.reports.layout.templates import COMMON_TEMPLATE

FOOTER_HEIGHT = 26
MAX_ROLL_HEIGHT = 3000 * MM  # PDF readers reject a much longer page


@dataclass(frozen=True)
class Paper:
    """A page size and margin, in pixels of 1/96 inch."""

    width: float
    height: float
    margin: float
    is_roll: bool = False  # a receipt roll: a page is as long as its content, and `height` is the maximum

    @property
    def content_width(self) -> float:
        return self.width - 2 * self.margin

    @property
    def content_height(self) -> float:
        """The height available for blocks, excluding the margins and the footer."""
        return self.height - 2 * self.margin - (0 if self.is_roll else FOOTER_HEIGHT)


PAPERS = {
    "a4": Paper(210 * MM, 297 * MM, 15 * MM),
    "letter": Paper(215.9 * MM, 279.4 * MM, 15 * MM),
    "80mm": Paper(80 * MM, MAX_ROLL_HEIGHT, 4 * MM, is_roll=True),
}


class Document:
    """Paginated blocks, ready to paint. `len()` gives the page count.

    `text` is the plain text of the blocks, `size` is the size of every page, and `font_warning` is a message about
    characters that have no glyph, or "".
    """

    def __init__(self, title: str, paper: Paper, sections: Sequence[Sequence[Block]], footer: str = "") -> None:
        """Paginate `sections` on `paper`.

        Each section starts a new page, and a non-empty `footer` is printed with the page number. Neither applies to
        a roll.
        """
        self.title, self.paper = title, paper
        self._sections, self._footer = sections, "" if paper.is_roll else footer
        blocks = [block for section in sections for block in section]
        self.text = "\n".join(text for block in blocks for text in block.iter_texts())
        self.font_warning = _format_font_warning(self.text)
        if paper.is_roll:
            sections = [blocks]
        self._pages = [page for section in sections for page in _paginate_blocks(section, paper.content_height)]
        if self.font_warning:
            notice = COMMON_TEMPLATE.render_block("notice", paper.content_width, self.font_warning)
            self._pages[0] = stack_blocks(notice, self._pages[0], gap=8)
        required_height = math.ceil(max(page.height for page in self._pages) + 2 * paper.margin)
        self.size = QSizeF(paper.width, min(required_height, paper.height) if paper.is_roll else paper.height)

    def __len__(self) -> int:
        return len(self._pages)

    def split_roll(self, max_height: float) -> Document:
        """Return this roll document repaginated so that no page, with its margins, is taller than `max_height`."""
        if self.size.height() <= max_height:
            return self
        return Document(self.title, replace(self.paper, height=max_height), self._sections)

    def paint_page(self, painter: QPainter, page_index: int) -> None:
        """Draw the page at the zero-based `page_index`, in coordinates of 1/96 inch from the paper's corner."""
        page, paper = self._pages[page_index], self.paper
        zoom = min(1, paper.content_height / page.height)  # a block taller than a page is scaled down, not clipped
        children = [PositionedBlock(page, paper.margin, paper.margin, zoom)]
        if self._footer:
            footer = COMMON_TEMPLATE.render_block(
                "footer", paper.content_width, self._footer, page_index + 1, len(self)
            )
            children.append(PositionedBlock(footer, paper.margin, paper.height - paper.margin - footer.height))
        painter.save()
        painter.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.TextAntialiasing)
        overlay_blocks(*children).paint(painter)
        painter.restore()


def _format_font_warning(text: str) -> str:
    if not (characters := find_unprintable_characters(text)):
        return ""
    return _(
        "Some characters print as empty boxes, because this computer has no font for them (such as {name})."
        " Install a font for that writing, and print again."
    ).format(name=unicodedata.name(characters[0], f"U+{ord(characters[0]):04X}").lower())


def _paginate_blocks(blocks: Sequence[Block], page_height: float) -> list[Block]:
    """Return one block per page, filling each page greedily and repeating a block's header after a page break."""
    pages: list[list[Block]] = []
    remaining_height = 0.0
    for block in blocks:
        if block.height > remaining_height:
            pages.append([block.header] if block.header else [])
            remaining_height = page_height - (block.header.height if block.header else 0)
        pages[-1].append(block)
        remaining_height -= block.height
    return [stack_blocks(*page) for page in pages]
