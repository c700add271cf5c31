"""The chart base class, with its caption, hover text and empty state, and the shared value axis."""

import math
from collections.abc import Callable

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from posbasket.core.bidi import isolate_rtl_names
from posbasket.ui.theme import get_colours

ALIGN_CENTRE = Qt.AlignmentFlag.AlignCenter
ALIGN_LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
ALIGN_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
LINE_HEIGHT_PX = 20


class Chart(QWidget):
    """Base class of the charts. A subclass implements `draw_plot` and `describe_point`."""

    def __init__(self, accessible_name: str) -> None:
        super().__init__()
        self.setAccessibleName(accessible_name)
        self.setMouseTracking(True)
        self.setMinimumHeight(130)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        font = self.font()
        font.setPointSizeF(9)
        self.setFont(font)
        self._caption = self._hover_text = self._empty_text = ""

    def reset_caption(self, caption: str, empty_text: str = "") -> None:
        """Set the caption for new data and repaint. A non-empty `empty_text` is drawn instead of the chart."""
        self._caption, self._empty_text, self._hover_text = caption, empty_text, ""
        self.setAccessibleDescription(empty_text or caption)
        self.update()

    def draw_plot(self, painter: QPainter, area: QRectF) -> None:
        """Paint the data within `area`, the part of the widget below the caption."""
        raise NotImplementedError

    def describe_point(self, point: QPointF) -> str:
        """Return the hover text for the mark at `point`, in widget coordinates, or "" if there is none."""
        raise NotImplementedError

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QColor(get_colours().text if self._hover_text else get_colours().muted))
            if self._empty_text:
                painter.drawText(self.rect(), ALIGN_CENTRE | Qt.TextFlag.TextWordWrap, self._empty_text)
                return
            caption = self.fontMetrics().elidedText(
                isolate_rtl_names(self._hover_text or self._caption), Qt.TextElideMode.ElideRight, self.width()
            )
            painter.drawText(QRectF(0, 2, self.width(), LINE_HEIGHT_PX), ALIGN_LEFT, caption)
            painter.setPen(QColor(get_colours().muted))
            self.draw_plot(painter, QRectF(self.rect()).adjusted(0, LINE_HEIGHT_PX + 10, -4, 0))

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._set_hover_text("" if self._empty_text else self.describe_point(event.position()))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.mouseMoveEvent(event)

    def leaveEvent(self, event: object) -> None:
        self._set_hover_text("")

    def _set_hover_text(self, text: str) -> None:
        if text != self._hover_text:
            self._hover_text = text
            self.update()


def draw_value_axis(
    painter: QPainter, area: QRectF, max_value: float, format_tick: Callable[[float], str]
) -> tuple[QRectF, float]:
    """Draw labelled horizontal grid lines at round values, from 0 to at least `max_value`.

    Returns the part of `area` that remains for the plot, and the axis value at its top edge.
    """
    min_step = max(max_value, 1) / 3
    magnitude = 10 ** math.floor(math.log10(min_step))
    step = max(next(magnitude * multiplier for multiplier in (1, 2, 3, 5, 10) if magnitude * multiplier >= min_step), 1)
    ticks = [step * index for index in range(math.ceil(max(max_value, 1) / step) + 1)]
    label_width = max(painter.fontMetrics().horizontalAdvance(format_tick(tick)) for tick in ticks) + 8
    plot_area = area.adjusted(label_width, 0, 0, -LINE_HEIGHT_PX)
    for tick in ticks:
        y = plot_area.bottom() - plot_area.height() * tick / ticks[-1]
        painter.fillRect(QRectF(plot_area.left(), y, plot_area.width(), 1), QColor(get_colours().line))
        painter.drawText(
            QRectF(area.left(), y - LINE_HEIGHT_PX / 2, label_width - 6, LINE_HEIGHT_PX), ALIGN_RIGHT, format_tick(tick)
        )
    return plot_area, ticks[-1]
