"""A graph of the strongest pairings. Its nodes lie on two facing arcs, so that product names cannot overlap."""

import math
from collections import Counter
from collections.abc import Iterable
from itertools import islice

from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPainterPath, QPen

from posbasket.core.i18n import _
from posbasket.insights.pairings import Pairing
from posbasket.ui.charts.base import ALIGN_LEFT, ALIGN_RIGHT, Chart
from posbasket.ui.theme import TOUCH_TARGET_PX, get_colours

MAX_PRODUCTS = 22
MAX_PAIRINGS = 40


class PairMap(Chart):
    product_clicked = Signal(str)

    def __init__(self, accessible_name: str) -> None:
        super().__init__(accessible_name)
        self._pairs: list[Pairing] = []
        self._products: list[str] = []
        self._hit_areas: dict[str, QRectF] = {}

    def set_pairings(self, pairings: Iterable[Pairing], empty_text: str) -> None:
        """Display the leading two-product `pairings`, up to `MAX_PAIRINGS` edges and `MAX_PRODUCTS` nodes."""
        self._pairs, products = [], set[str]()
        for pairing in islice(pairings, 5 * MAX_PAIRINGS):
            is_within_limits = len(products | set(pairing.products)) <= MAX_PRODUCTS and len(self._pairs) < MAX_PAIRINGS
            if len(pairing.products) == 2 and is_within_limits:
                self._pairs.append(pairing)
                products |= set(pairing.products)
        self._products = _order_depth_first(self._pairs)
        caption = _("A thicker line is a stronger pairing; a dashed one is promising. Tap a product to look it up.")
        self.reset_caption(caption, "" if self._pairs else empty_text)

    def draw_plot(self, painter: QPainter, area: QRectF) -> None:
        if not self._pairs:
            return
        node_positions = self._lay_out_nodes(area)
        max_excess = max(pair.count - pair.expected for pair in self._pairs)
        for pair in reversed(self._pairs):
            start, end = (node_positions[name] for name in pair.products)
            midpoint = (start + end) / 2
            curvature = min(abs(start.y() - end.y()) + 30, area.width() * 0.3)
            is_same_side = (start.x() < area.center().x()) == (end.x() < area.center().x())
            control_offset = math.copysign(curvature, area.center().x() - midpoint.x()) if is_same_side else 0
            path = QPainterPath(start)
            path.quadTo(midpoint + QPointF(control_offset, 0), end)
            colour = QColor(get_colours().accent)
            colour.setAlphaF(0.7)
            style = Qt.PenStyle.SolidLine if pair.grade == "confirmed" else Qt.PenStyle.DashLine
            painter.strokePath(path, QPen(colour, 1.5 + 5 * max(pair.count - pair.expected, 0) / max_excess, style))
        painter.setPen(QColor(get_colours().text))
        painter.setBrush(QColor(get_colours().card))
        for name, node_position in node_positions.items():
            painter.drawEllipse(node_position, 6, 6)
            hit_area = self._hit_areas[name]
            text_area = hit_area.adjusted(12, 0, -12, 0)
            text = painter.fontMetrics().elidedText(name, Qt.TextElideMode.ElideRight, int(text_area.width()))
            painter.drawText(text_area, ALIGN_RIGHT if node_position.x() < area.center().x() else ALIGN_LEFT, text)

    def _lay_out_nodes(self, area: QRectF) -> dict[str, QPointF]:
        """Return each product's node position within `area`, and record its hit area."""
        nodes_per_arc = math.ceil(len(self._products) / 2)
        row_height = area.height() / nodes_per_arc
        node_positions, self._hit_areas = {}, {}
        for index, name in enumerate(self._products):
            is_left = index < nodes_per_arc
            row = index if is_left else len(self._products) - 1 - index
            y = area.top() + row_height * (row + 0.5)
            x_offset = area.width() * (0.12 + 0.08 * math.sin(math.pi * (row + 0.5) / nodes_per_arc))
            x = area.center().x() + (-x_offset if is_left else x_offset)
            node_positions[name] = QPointF(x, y)
            left, right = (area.left(), x) if is_left else (x, area.right())
            self._hit_areas[name] = QRectF(
                left, y - min(row_height, TOUCH_TARGET_PX) / 2, right - left, min(row_height, TOUCH_TARGET_PX)
            )
        return node_positions

    def describe_point(self, point: QPointF) -> str:
        return next((name for name in self._products if self._hit_areas.get(name, QRectF()).contains(point)), "")

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if name := self.describe_point(event.position()):
            self.product_clicked.emit(name)


def _order_depth_first(pairs: list[Pairing]) -> list[str]:
    """Return the products in depth-first order, starting from the highest degree.

    This keeps paired products adjacent and reduces edge crossings.
    """
    order: dict[str, None] = {}

    def visit_product(name: str) -> None:
        if name not in order:
            order[name] = None
            for neighbour in (other for pair in pairs if name in pair.products for other in pair.products):
                visit_product(neighbour)

    for name, _degree in Counter(name for pair in pairs for name in pair.products).most_common():
        visit_product(name)
    return list(order)
