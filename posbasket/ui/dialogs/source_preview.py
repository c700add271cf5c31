"""The dialog that shows sample receipts and the last day's takings before a source is imported."""

from collections.abc import Callable
from dataclasses import replace
from decimal import Decimal
from typing import TYPE_CHECKING

from babel.numbers import format_decimal
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLayout, QWidget

from posbasket.core.formats import Formats
from posbasket.core.i18n import _, ngettext
from posbasket.ui.dialogs.base import Dialog
from posbasket.ui.widgets.factories import (
    LayoutItem,
    create_card,
    create_label,
    create_row,
    create_scroll_column,
    set_stretch,
)

if TYPE_CHECKING:
    from posbasket.shop.source_preview import SampleReceipt, SourcePreview

MAX_NAME_LENGTH = 80


class SourcePreviewDialog(Dialog):
    def __init__(
        self,
        parent: QWidget,
        preview: SourcePreview,
        formats: Formats,
        on_confirm: Callable[[], object],
        on_correct: Callable[[], object],
    ) -> None:
        super().__init__(parent, _("Is this what your till sold?"))
        self._preview, self._formats = preview, replace(formats, currency=formats.currency or preview.currency)
        self.resize_within_screen(940, 560)
        instructions = _("This is how posbasket reads {file}. Compare it with the till. Nothing is saved yet.")
        cards = [set_stretch(self._create_receipt_card(receipt)) for receipt in preview.receipts]
        self.build_layout(
            create_label(instructions.format(file=preview.file_name)),
            self._create_takings_card(),
            create_scroll_column(create_row(*cards)),
            buttons=[
                self.create_accept_button(_("No, correct it…"), on_correct),
                confirm_button := self.create_accept_button(_("Yes, import"), on_confirm),
            ],
            close_text=_("Cancel"),
        )
        confirm_button.setFocus()

    def _create_takings_card(self) -> QWidget:
        preview, formats = self._preview, self._formats
        caption = (
            formats.format_long_day(preview.last_day) if preview.last_day else _("The whole file: it has no dates")
        )
        receipts = ngettext("{count} receipt", "{count} receipts", preview.receipt_count)
        figure = receipts.format(count=formats.format_number(preview.receipt_count))
        remarks = []
        if preview.takings is None:
            remarks.append(_("No prices were found, so there are no takings."))
        else:
            template = _("Takings {amount}, from {receipts}")
            figure = template.format(amount=formats.format_money(preview.takings), receipts=figure)
        if preview.tax_in_price is not None:
            remarks.append(_("The prices include tax.") if preview.tax_in_price else _("Tax is added to the prices."))
        if preview.outlet_count > 1:
            remarks.append(_("{count} outlets or tills together.").format(count=preview.outlet_count))
        remark_labels = [create_label(" ".join(remarks))] if remarks else []
        return create_card(create_label(caption), create_label(figure, "figure"), *remark_labels, role="notice")

    def _create_receipt_card(self, receipt: SampleReceipt) -> QWidget:
        formats = self._formats
        title = (
            _("Receipt {number}").format(number=receipt.number[:MAX_NAME_LENGTH]) if receipt.number else _("Receipt")
        )
        outlet = receipt.outlet[:MAX_NAME_LENGTH]
        details = [
            formats.format_day(receipt.day) if receipt.day else "",
            formats.format_time(receipt.time_of_day) if receipt.time_of_day else "",
            _("Outlet {number}").format(number=outlet) if outlet.isdigit() else outlet,
        ]
        items: list[LayoutItem] = [
            create_label(title, "heading"),
            create_label(" · ".join(filter(None, details)), "muted"),
        ]
        for line in receipt.lines:
            text = f"{format_decimal(line.quantity, locale=formats.locale)} × {line.name[:MAX_NAME_LENGTH]}"
            items.append(self._create_amount_row(text, line.amount))
        if unlisted_count := receipt.line_count - len(receipt.lines):
            template = ngettext("And {count} more line.", "And {count} more lines.", unlisted_count)
            items.append(create_label(template.format(count=formats.format_number(unlisted_count)), "muted"))
        items.append(None)
        if receipt.tax:
            tax_text = _("Tax included") if self._preview.tax_in_price else _("Tax added")
            items.append(self._create_amount_row(tax_text, receipt.tax, "muted"))
        if receipt.total is not None:
            items.append(self._create_amount_row(_("Total"), receipt.total, "heading"))
        return create_card(*items)

    def _create_amount_row(self, text: str, amount: Decimal | None, role: str = "") -> QLayout:
        amount_label = create_label("" if amount is None else self._formats.format_money(amount), role, wrap=False)
        amount_label.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignTop)
        row = create_row(create_label(text, role), amount_label)
        row.setStretch(0, 1)
        return row
