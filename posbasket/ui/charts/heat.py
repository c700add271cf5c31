"""A heatmap of the mean basket count by weekday and hour."""

from collections.abc import Sequence

from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QColor, QPainter

from posbasket.core.formats import Formats
from posbasket.core.i18n import _
from posbasket.ui.charts.base import ALIGN_CENTRE, ALIGN_LEFT, LINE_HEIGHT_PX, Chart
from posbasket.ui.theme import get_colours

WEEKDAY_LABEL_WIDTH_PX = 44


class TrafficHeatmap(Chart):
    def __init__(self, accessible_name: str) -> None:
        super().__init__(accessible_name)
        self._traffic: Sequence[Sequence[float]] = ()
        self._hours: list[int] = []
        self._formats = Formats()
        self._cells: list[tuple[QRectF, int, int]] = []  # area, weekday and hour, as last painted

    def set_traffic(self, traffic: Sequence[Sequence[float]], formats: Formats) -> None:
        """Display `traffic`, the mean basket counts of shape (7 weekdays from Monday, 24 hours).

        Hours that never exceed 2% of the overall peak are omitted.
        """
        self._traffic, self._formats = traffic, formats
        peak_by_hour = [max(day[hour] for day in traffic) for hour in range(24)]
        # The axis starts at the quietest hour, so that trading hours that span midnight stay contiguous.
        start_hour = min(range(24), key=lambda hour: (peak_by_hour[hour], abs(hour - 5)))
        self._hours = [
            hour % 24 for hour in range(start_hour, start_hour + 24) if peak_by_hour[hour % 24] > max(peak_by_hour) / 50
        ]
        empty_text = _("These sales have no times, so busy hours cannot be shown.")
        self.reset_caption(_("Baskets in each hour of an average day"), "" if self._hours else empty_text)

    def draw_plot(self, painter: QPainter, area: QRectF) -> None:
        if not self._hours:
            return
        width, height = (area.width() - WEEKDAY_LABEL_WIDTH_PX) / len(self._hours), (area.height() - LINE_HEIGHT_PX) / 7
        max_count = max(map(max, self._traffic))
        self._cells = []
        for weekday in range(7):
            top = area.top() + weekday * height
            painter.setPen(QColor(get_colours().muted))
            painter.drawText(
                QRectF(0, top, WEEKDAY_LABEL_WIDTH_PX, height), ALIGN_LEFT, self._formats.format_weekday(weekday)
            )
            for column, hour in enumerate(self._hours):
                cell = QRectF(WEEKDAY_LABEL_WIDTH_PX + column * width, top, width - 2, height - 2)
                self._cells.append((cell, weekday, hour))
                basket_count = self._traffic[weekday][hour]
                colour = QColor(get_colours().accent)
                colour.setAlphaF(0.04 + 0.96 * basket_count / max_count)
                painter.fillRect(cell, colour)
                if basket_count >= 0.5 and height >= 15:
                    painter.setPen(
                        QColor(get_colours().on_accent if basket_count > 0.6 * max_count else get_colours().text)
                    )
                    painter.drawText(
                        cell, ALIGN_CENTRE, self._formats.format_number(basket_count) if basket_count > 0.5 else "<1"
                    )
        painter.setPen(QColor(get_colours().muted))
        for column, hour in enumerate(self._hours):
            left = WEEKDAY_LABEL_WIDTH_PX + column * width
            painter.drawText(
                QRectF(left, area.bottom() - LINE_HEIGHT_PX, width, LINE_HEIGHT_PX), ALIGN_CENTRE, str(hour)
            )

    def describe_point(self, point: QPointF) -> str:
        for cell, weekday, hour in self._cells:
            if cell.contains(point):
                return _("{weekday} from {hour}: {baskets:.1f} baskets on average").format(
                    weekday=self._formats.format_weekday(weekday),
                    hour=self._formats.format_hour(hour),
                    baskets=self._traffic[weekday][hour],
                )
        return ""
