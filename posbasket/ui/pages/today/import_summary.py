"""Notices that summarise the result of the last import."""

from collections.abc import Callable, Iterator
from functools import partial

from PySide6.QtWidgets import QWidget

from posbasket.core.formats import Formats
from posbasket.core.i18n import _, ngettext
from posbasket.shop.end_of_day.service import EndOfDayResult
from posbasket.shop.imports import ImportRecord, ImportSummary
from posbasket.shop.overview import Overview
from posbasket.ui.end_of_day import EndOfDayController
from posbasket.ui.widgets.factories import (
    create_button,
    create_column,
    create_label,
    create_panel,
    create_row,
    join_truncated,
    replace_widgets,
    set_layout,
    set_stretch,
)

MAX_LISTED_NAMES = 4


class ImportSummaryView(QWidget):
    def __init__(self, end_of_day: EndOfDayController, navigate: Callable[[str, object], object]) -> None:
        """`navigate` takes the arguments of `MainWindow.show_page`."""
        super().__init__()
        self._end_of_day, self._navigate = end_of_day, navigate
        self._notices = create_column(spacing=6)
        set_layout(self, self._notices)

    def refresh_view(self, overview: Overview) -> None:
        result, error_message = self._end_of_day.last_result, self._end_of_day.error_message
        notices = list(self._create_result_notices(result, overview)) if result else []
        if error_message:
            notices.append(_create_notice("warning", [error_message]))
        replace_widgets(self._notices, notices)
        self.setVisible(bool(notices))

    def _create_result_notices(self, result: EndOfDayResult, overview: Overview) -> Iterator[QWidget]:
        choose_button = create_button(_("Choose a file…"), self._end_of_day.choose_and_import_files)
        if summary := result.summary:
            lines = [
                format_receipt_counts(summary, overview.formats),
                *summary.notes,
                *_format_hidden_products(summary),
            ]
            review_buttons = (
                [create_button(_("Review"), partial(self._navigate, "products", "hidden"))]
                if summary.newly_hidden
                else []
            )
            yield _create_notice(
                "notice", lines, *review_buttons, create_button(_("Details"), partial(self._navigate, "imports", None))
            )
        elif not (result.skipped_files or result.waiting_files):
            text = _("There is no new export in {folder}. Export the day's sales from the till, then press again.")
            yield _create_notice("warning", [text.format(folder=overview.settings.export_folder)], choose_button)
        if waiting_names := list(result.waiting_files):
            template = ngettext(
                "{files} is waiting for an answer from you. Its sales are not in yet.",
                "{files} are waiting for an answer from you. Their sales are not in yet.",
                len(waiting_names),
            )
            text = template.format(files=join_truncated(waiting_names, MAX_LISTED_NAMES))
            yield _create_notice("warning", [text], create_button(_("Answer…"), self._end_of_day.run_interactive))
        if skipped_files := list(result.skipped_files.items()):
            lines = [_("Not imported: {file}. {why}").format(file=file, why=reason) for file, reason in skipped_files]
            if (unlisted_count := len(lines) - MAX_LISTED_NAMES) > 0:
                template = ngettext("And {count} more file.", "And {count} more files.", unlisted_count)
                lines[MAX_LISTED_NAMES:] = [template.format(count=unlisted_count)]
            yield _create_notice("warning", lines, choose_button)


def format_receipt_counts(record: ImportRecord, formats: Formats) -> str:
    """Return a sentence with the import's counts of new, updated and duplicate receipts, and its date range."""
    added, updated, known = record.receipts_added, record.receipts_updated, record.receipts_known
    if not record.rows_read:
        return _("The product list was read.")
    parts = [(ngettext("{count} new receipt", "{count} new receipts", added), added)]
    if updated:
        parts.append((_("{count} updated"), updated))
    if known:
        parts.append((_("{count} already in"), known))
    counts = ", ".join(text.format(count=formats.format_number(count)) for text, count in parts)
    date_range = record.first_day and record.last_day and formats.format_date_range(record.first_day, record.last_day)
    return f"{counts} ({date_range})." if date_range else f"{counts}."


def _format_hidden_products(summary: ImportSummary) -> Iterator[str]:
    if names := [name[:40] for name in summary.newly_hidden]:
        name_list = join_truncated(names, MAX_LISTED_NAMES)
        yield _("Left out of the analysis, as they are not goods: {products}").format(products=name_list)


def _create_notice(role: str, lines: list[str], *buttons: QWidget) -> QWidget:
    return create_panel(create_row(set_stretch(create_label("\n".join(lines))), *buttons), role, 8)
