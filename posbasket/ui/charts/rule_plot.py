"""A scatter plot of association rules: confidence against log support, coloured by lift."""

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter

from posbasket.core.i18n import _
from posbasket.ui.charts.base import ALIGN_CENTRE, LINE_HEIGHT_PX, Chart, draw_value_axis
from posbasket.ui.theme import get_colours

GRID_CELL_PX = 7  # at most one dot is drawn per grid cell, which bounds the paint time for any rule count
type MeasureArray = NDArray[np.float64]


class RulePlot(Chart):
    def __init__(self, accessible_name: str) -> None:
        super().__init__(accessible_name)
        self._support = self._confidence = self._lift = self._x = self._y = np.zeros(0)
        self._describe_rule: Callable[[int], str] = str

    def set_rules(
        self,
        support: MeasureArray,
        confidence: MeasureArray,
        lift: MeasureArray,
        describe_rule: Callable[[int], str],
        empty_text: str,
    ) -> None:
        """Display the rules whose measures are given as arrays of shape (rule_count,).

        `support` and `confidence` are fractions. `describe_rule` maps a rule's index to its hover text.
        """
        self._support, self._confidence, self._lift, self._describe_rule = support, confidence, lift, describe_rule
        self._x = self._y = np.zeros(0)
        caption = _("Confidence (up) by support (across). Stronger colour is higher lift; orange is lift below 1.")
        self.reset_caption(caption, "" if len(support) else empty_text)

    def draw_plot(self, painter: QPainter, area: QRectF) -> None:
        if not len(self._support):
            return
        plot_area, axis_max = draw_value_axis(painter, area, 100, "{:.0f}%".format)
        log_support = np.log10(self._support)
        log_min, log_max = log_support.min() - 0.05, log_support.max() + 0.05
        for tick in (
            multiplier * 10.0**exponent for exponent in range(math.floor(log_min), 1) for multiplier in (1, 2, 5)
        ):
            if log_min <= math.log10(tick) <= log_max - 0.02:
                x = plot_area.left() + plot_area.width() * (math.log10(tick) - log_min) / (log_max - log_min)
                painter.drawText(
                    QRectF(x - 40, plot_area.bottom(), 80, LINE_HEIGHT_PX), ALIGN_CENTRE, f"{tick * 100:g}%"
                )
        self._x = plot_area.left() + plot_area.width() * (log_support - log_min) / (log_max - log_min)
        self._y = plot_area.bottom() - plot_area.height() * self._confidence * 100 / axis_max
        grid_row_count = self.height() // GRID_CELL_PX + 1
        cell_indices = (self._x // GRID_CELL_PX).astype(np.intp) * grid_row_count + (self._y // GRID_CELL_PX).astype(
            np.intp
        )
        rule_by_cell = np.full(cell_indices.max() + 1, -1)
        rule_by_cell[cell_indices] = np.arange(len(cell_indices))
        painter.setPen(Qt.PenStyle.NoPen)
        for rule_index in rule_by_cell[rule_by_cell >= 0]:
            colour = QColor(get_colours().accent if self._lift[rule_index] >= 1 else get_colours().warning)
            colour.setAlphaF(min(0.35 + 0.3 * abs(math.log(self._lift[rule_index])), 1))
            painter.setBrush(colour)
            painter.drawEllipse(QPointF(self._x[rule_index], self._y[rule_index]), 4, 4)

    def describe_point(self, point: QPointF) -> str:
        if not len(self._x):
            return ""
        distances = np.hypot(self._x - point.x(), self._y - point.y())
        return self._describe_rule(int(distances.argmin())) if distances.min() < 20 else ""
