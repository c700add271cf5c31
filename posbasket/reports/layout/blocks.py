"""Layout blocks and the functions that compose them. All lengths are in pixels of 1/96 inch."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import (
    QAbstractTextDocumentLayout,
    QImage,
    QPainter,
    QPalette,
    QPen,
    QTextDocument,
    QTextOption,
)

from posbasket.reports.layout.fonts import get_page_font

DPI = 96
MM = DPI / 25.4  # pixels per millimetre
MAX_OVERFLOW_RATIO = 1.15  # content up to this multiple of the page height is shrunk onto one page
BLACK = Qt.GlobalColor.black

type BlockBuilder = Callable[[float], Block]  # lays out content at the given width


class Block:
    """A unit of layout that is never split across pages. Without children, it is a vertical spacer."""

    def __init__(self, height: float = 0) -> None:
        self.height = height
        self.children: list[PositionedBlock] = []
        self.header: Block | None = None  # repeated above this block if this block starts a page

    def iter_texts(self) -> Iterator[str]:
        """Yield the plain text of every `TextBlock` in this block, in painting order."""
        for child in self.children:
            yield from child.block.iter_texts()

    def paint(self, painter: QPainter) -> None:
        """Draw the block with its top left corner at the origin of `painter`."""
        for child in self.children:
            painter.save()
            painter.translate(child.x, child.y)
            painter.scale(child.zoom, child.zoom)
            child.block.paint(painter)
            painter.restore()


@dataclass(frozen=True)
class PositionedBlock:
    """A block, with its offset from its parent's top left corner and its scale factor."""

    block: Block
    x: float = 0
    y: float = 0
    zoom: float = 1


class TextBlock(Block):
    """Text in the subset of HTML and CSS that Qt supports, wrapped at a fixed width."""

    def __init__(self, html: str, width: float, style_sheet: str = "") -> None:
        option = QTextOption()
        option.setUseDesignMetrics(True)
        option.setTextDirection(Qt.LayoutDirection.LeftToRight)  # even if a sentence starts with an Arabic name
        option.setWrapMode(QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere)
        self._document = document = QTextDocument()
        document.setLayoutEnabled(False)
        document.documentLayout().setPaintDevice(_get_reference_device())
        document.setDefaultFont(get_page_font())
        document.setDefaultTextOption(option)
        document.setDefaultStyleSheet(style_sheet)
        document.setDocumentMargin(0)
        document.setHtml(html)
        document.setTextWidth(width)
        document.setLayoutEnabled(True)
        super().__init__(document.size().height())

    @property
    def used_width(self) -> float:
        """The width of the longest line."""
        return self._document.idealWidth()

    def iter_texts(self) -> Iterator[str]:
        yield self._document.toPlainText()

    def paint(self, painter: QPainter) -> None:
        context = QAbstractTextDocumentLayout.PaintContext()
        palette = QPalette()
        palette.setColor(QPalette.ColorRole.Text, BLACK)  # even if the application's theme is dark
        context.palette = palette
        self._document.documentLayout().draw(painter, context)


class Box(Block):
    """A black rectangle, filled if `outline_width` is 0. It is never grey, which a receipt printer cannot print."""

    def __init__(self, width: float, height: float, outline_width: float = 0) -> None:
        super().__init__(height)
        self._width, self._outline_width = width, outline_width

    def paint(self, painter: QPainter) -> None:
        rectangle, inset = QRectF(0, 0, self._width, self.height), self._outline_width / 2
        if self._outline_width:
            painter.setPen(QPen(BLACK, self._outline_width, j=Qt.PenJoinStyle.MiterJoin))
            painter.drawRect(rectangle.adjusted(inset, inset, -inset, -inset))
        else:
            painter.fillRect(rectangle, BLACK)


def overlay_blocks(*children: PositionedBlock) -> Block:
    """Return a block that contains `children` at their positions, and is tall enough for all of them."""
    parent = Block(max((child.y + child.block.height * child.zoom for child in children), default=0))
    parent.children = list(children)
    return parent


def stack_blocks(*blocks: Block, gap: float = 0) -> Block:
    """Return a block that contains `blocks` from top to bottom, with `gap` between them."""
    children, y = [], 0.0
    for block in blocks:
        children.append(PositionedBlock(block, 0, y))
        y += block.height + gap
    return overlay_blocks(*children)


def add_top_rule(block: Block, width: float, padding: float = 6) -> Block:
    """Return `block` under a thin horizontal line of `width`, with `padding` above and below the block."""
    return stack_blocks(Box(width, 0.6), block, Block(), gap=padding)


def build_framed(build_content: BlockBuilder, width: float, padding: float = 8) -> Block:
    """Return an outlined box of `width` around the content, which is laid out at the width inside `padding`."""
    content = build_content(width - 2 * padding)
    frame = Box(width, content.height + 2 * padding, outline_width=1.2)
    return overlay_blocks(PositionedBlock(frame), PositionedBlock(content, padding, padding))


def build_zoomed(build_content: BlockBuilder, width: float, zoom: float) -> Block:
    """Return the content scaled by `zoom`, wrapped so that it is `width` wide after scaling."""
    return overlay_blocks(PositionedBlock(build_content(width / zoom), zoom=zoom))


def shrink_to_fit(build_content: BlockBuilder, width: float, max_height: float, max_zoom: float = 1) -> Block:
    """Return the content at `max_zoom`, or at a smaller zoom at which it is no taller than `max_height`."""
    zoom = max_zoom
    while (block := build_zoomed(build_content, width, zoom)).height > max_height:
        zoom *= 0.985 * (max_height / block.height) ** 0.5  # both the line height and the line count scale with zoom
    return block


def fit_to_single_page(
    build_blocks: Callable[[float], list[Block]], width: float, page_height: float, max_zoom: float = 1
) -> list[Block]:
    """Return the blocks as a single block that fits `page_height`, scaled by at most `max_zoom`.

    If they are taller than MAX_OVERFLOW_RATIO pages, they are returned separate and unscaled, to be paginated.
    """
    blocks = build_blocks(width)
    if stack_blocks(*blocks).height > MAX_OVERFLOW_RATIO * page_height:
        return blocks
    return [shrink_to_fit(lambda layout_width: stack_blocks(*build_blocks(layout_width)), width, page_height, max_zoom)]


def attach_header(header: Block, rows: Sequence[Block]) -> list[Block]:
    """Return `rows` under `header`, or an empty list if there are no rows.

    The header is joined to the first row, so that it never ends a page, and is set on every row, so that it is
    repeated after a page break.
    """
    for row in rows:
        row.header = header
    return [stack_blocks(header, rows[0]), *rows[1:]] if rows else []


@cache
def _get_reference_device() -> QImage:
    """Return the paint device at DPI on which text is measured, so that layout is independent of the screen."""
    device = QImage(1, 1, QImage.Format.Format_RGB32)
    device.setDotsPerMeterX(round(MM * 1000))
    device.setDotsPerMeterY(round(MM * 1000))
    return device
