"""Export and print actions that several pages share."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QWidget

from posbasket.core.formats import Formats
from posbasket.core.i18n import _
from posbasket.core.progress import Progress
from posbasket.core.sales import Level
from posbasket.reports.documents.cards import build_staff_card
from posbasket.reports.documents.promotion import build_promotion_report
from posbasket.reports.layout.pagination import Document, Paper
from posbasket.shop.report import Report
from posbasket.ui.dialogs.base import MessageDialog, choose_save_path, get_table_file_types
from posbasket.ui.dialogs.preview import PreviewDialog
from posbasket.ui.session import Session
from posbasket.ui.tasks import WorkerQueue


def export_table(
    parent: QWidget, session: Session, default_name: str, write_table: Callable[[Path, Progress], object]
) -> None:
    """Ask for an XLSX or CSV path, suggesting `default_name`, and run `write_table` on it in the background."""
    window = parent.window()

    def start_export(path: Path) -> None:
        def on_success(_result: object) -> None:
            MessageDialog(window, _("Exported"), _("Saved as {path}").format(path=path)).open()

        session.task_runner.start_task(WorkerQueue.MINING, partial(write_table, path), on_success, label=_("Exporting"))

    choose_save_path(parent, _("Export"), default_name, get_table_file_types(), start_export)


def print_report(parent: QWidget, session: Session, level: Level = "product") -> None:
    """Open the promotion report's print preview. Printing or saving it marks its ideas as reported."""

    def preview_report(report: Report) -> None:
        def mark_reported() -> None:
            session.apply_edit(lambda shop: shop.ideas.mark_reported(report.ideas, level))

        _open_preview(parent, session, partial(build_promotion_report, report), mark_reported)

    _load_report(session, level, preview_report)


def print_staff_card(parent: QWidget, session: Session, level: Level) -> None:
    """Open the staff card's print preview."""
    _load_report(session, level, lambda report: _open_preview(parent, session, partial(build_staff_card, report)))


def print_document(
    parent: QWidget, session: Session, build_document: Callable[[str, Formats, Paper, bool], Document]
) -> None:
    """Open the print preview of `build_document(shop_name, formats, paper, is_demo)`, if a shop is open."""
    if overview := session.overview:
        shop_name, formats, is_demo = overview.settings.shop_name, overview.formats, overview.is_demo
        _open_preview(parent, session, lambda paper: build_document(shop_name, formats, paper, is_demo))


def _load_report(session: Session, level: Level, on_success: Callable[[Report], object]) -> None:
    label = _("Preparing the page")
    session.run_query(
        lambda shop, progress: shop.build_report(level=level, progress=progress), on_success, label=label, key="report"
    )


def _open_preview(
    parent: QWidget,
    session: Session,
    build_document: Callable[[Paper], Document],
    on_output: Callable[[], None] | None = None,
) -> None:
    """Open a `PreviewDialog`. After each print or save, store the paper as the default and call `on_output`."""
    assert session.overview
    default_paper = session.overview.settings.paper

    def handle_output(paper: str) -> None:
        if paper != default_paper:
            session.change_settings(paper=paper)
        if on_output:
            on_output()

    PreviewDialog(parent, build_document, default_paper, handle_output).open()
