"""The dialog that shows a pairing's evidence: joint counts by month, hour and weekday, and the latest receipts."""

from collections.abc import Callable, Sequence
from datetime import datetime

from PySide6.QtWidgets import QWidget

from posbasket.core.i18n import _
from posbasket.core.sales import Sales
from posbasket.insights.pairings import Breakdown, Evidence
from posbasket.shop import Receipt
from posbasket.ui.charts.bars import Bar, BarChart
from posbasket.ui.dialogs.base import Dialog
from posbasket.ui.session import Session
from posbasket.ui.widgets.factories import create_label, create_tabs, set_stretch
from posbasket.ui.widgets.table import TableColumn, TableView

MAX_RECEIPTS = 200


class EvidenceDialog(Dialog):
    def __init__(self, parent: QWidget, session: Session, sales: Sales, evidence: Evidence) -> None:
        super().__init__(parent, " + ".join(evidence.products)[:120])
        self.resize_within_screen(860, 600)
        self._formats = formats = session.formats
        columns = [
            TableColumn[Receipt](_("When"), self._format_receipt_time, 190),
            TableColumn[Receipt](_("Receipt"), lambda receipt: receipt.number or "", 130),
            TableColumn[Receipt](_("On the receipt"), _format_products),
        ]
        self.receipt_table = TableView(_("Receipts"), columns)
        self.receipt_table.set_rows([], _("Fetching them…"))
        is_truncated = evidence.count > MAX_RECEIPTS
        receipts_title = _("Latest {count} receipts").format(count=MAX_RECEIPTS) if is_truncated else _("Receipts")
        charts = {
            _("By month"): self._create_chart(evidence.by_month, formats.format_month),
            _("By hour"): self._create_chart(evidence.by_hour, formats.format_hour),
            _("By weekday"): self._create_chart(evidence.by_weekday, formats.format_weekday),
        }
        pages: dict[str, QWidget] = {title: chart for title, chart in charts.items() if chart}
        pages[receipts_title] = self.receipt_table
        self.build_layout(
            create_label(evidence.summary), set_stretch(create_tabs(pages)), buttons=[], close_text=_("Close")
        )
        receipt_ids = sales.receipt_id[evidence.basket_indices[::-1][:MAX_RECEIPTS]].tolist()
        task_key = "evidence-receipts"
        session.run_query(lambda shop, _progress: shop.get_receipts(receipt_ids), self._set_receipts, key=task_key)
        self.finished.connect(lambda: session.task_runner.discard_tasks(task_key))

    def _set_receipts(self, receipts: Sequence[Receipt]) -> None:
        self.receipt_table.set_rows(receipts, _("They have never been on one receipt."))

    def _format_receipt_time(self, receipt: Receipt) -> str:
        timestamp = receipt.time
        if isinstance(timestamp, datetime):
            return self._formats.format_timestamp(timestamp)
        return self._formats.format_day(timestamp) if timestamp else ""

    def _create_chart[Label](
        self, breakdown: Breakdown[Label] | None, format_label: Callable[[Label], str]
    ) -> BarChart | None:
        """Return a chart of the joint counts, trimmed of leading and trailing bins without baskets."""
        if breakdown is None:
            return None
        template, format_number = _("{label}: together on {both} of {all} receipts"), self._formats.format_number
        labels = map(format_label, breakdown.labels)
        bars = []
        for label, joint_count, basket_count in zip(
            labels, breakdown.joint_counts, breakdown.basket_counts, strict=True
        ):
            hover_text = template.format(label=label, both=format_number(joint_count), all=format_number(basket_count))
            bars.append(Bar(label, joint_count, hover_text))
        nonempty_indices = [index for index, count in enumerate(breakdown.basket_counts) if count] or [0]
        caption = _("Receipts that hold them together")
        chart = BarChart(caption)
        chart.set_bars(bars[nonempty_indices[0] : nonempty_indices[-1] + 1], caption, format_number, "")
        return chart


def _format_products(receipt: Receipt) -> str:
    return ", ".join(dict.fromkeys(line.product for line in receipt.lines if line.product))
