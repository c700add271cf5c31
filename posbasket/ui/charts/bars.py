"""A bar chart over days, hours or months."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QColor, QPainter

from posbasket.ui.charts.base import ALIGN_CENTRE, LINE_HEIGHT_PX, Chart, draw_value_axis
from posbasket.ui.theme import get_colours

MAX_BAR_WIDTH_PX = 48


@dataclass(frozen=True)
class Bar:
    label: str
    value: float
    hover_text: str
    is_missing: bool = False  # drawn as a warning marker instead of a value


class BarChart(Chart):
    def __init__(self, accessible_name: str) -> None:
        super().__init__(accessible_name)
        self.bars: Sequence[Bar] = ()
        self._format_tick: Callable[[float], str] = str
        self._plot_area = QRectF()

    def set_bars(self, bars: Sequence[Bar], caption: str, format_tick: Callable[[float], str], empty_text: str) -> None:
        self.bars, self._format_tick = bars, format_tick
        self.reset_caption(caption, "" if bars else empty_text)

    def draw_plot(self, painter: QPainter, area: QRectF) -> None:
        if not self.bars:
            return
        colours = get_colours()
        plot_area, axis_max = draw_value_axis(painter, area, max(bar.value for bar in self.bars), self._format_tick)
        self._plot_area = plot_area
        bottom = plot_area.bottom()
        slot_width = plot_area.width() / len(self.bars)
        bar_width = min(slot_width * 0.76, MAX_BAR_WIDTH_PX)
        label_width = max(painter.fontMetrics().horizontalAdvance(bar.label) for bar in self.bars) + 12
        label_stride = math.ceil(label_width / slot_width)
        for index, bar in enumerate(self.bars):
            centre_x = plot_area.left() + slot_width * (index + 0.5)
            height = plot_area.height() if bar.is_missing else plot_area.height() * max(bar.value, 0) / axis_max
            colour = QColor(colours.warning_tint if bar.is_missing else colours.accent)
            painter.fillRect(QRectF(centre_x - bar_width / 2, bottom - height, bar_width, height), colour)
            if bar.is_missing:
                painter.save()
                painter.setPen(QColor(colours.warning))
                painter.drawText(QRectF(centre_x - 10, bottom - LINE_HEIGHT_PX, 20, LINE_HEIGHT_PX), ALIGN_CENTRE, "×")
                painter.restore()
            if index % label_stride == 0 and centre_x + label_width / 2 - 6 <= area.right():
                label_area = QRectF(centre_x - label_width / 2, bottom, label_width, LINE_HEIGHT_PX)
                painter.drawText(label_area, ALIGN_CENTRE, bar.label)

    def describe_point(self, point: QPointF) -> str:
        if not self.bars or not self._plot_area.contains(point):
            return ""
        index = int((point.x() - self._plot_area.left()) / self._plot_area.width() * len(self.bars))
        return self.bars[min(index, len(self.bars) - 1)].hover_text
