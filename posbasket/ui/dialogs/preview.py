"""The print preview dialog, which prints a document or saves it as a PDF."""

from collections.abc import Callable
from datetime import date
from pathlib import Path

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QPainter, QPaintEvent, QResizeEvent
from PySide6.QtPrintSupport import QPrintDialog, QPrinter, QPrinterInfo
from PySide6.QtWidgets import QWidget

from posbasket.core.errors import PosbasketError
from posbasket.core.i18n import _
from posbasket.reports.layout.pagination import PAPERS, Document, Paper
from posbasket.reports.printing import get_page_size, save_pdf, send_to_printer
from posbasket.ui.dialogs.base import Dialog, MessageDialog, choose_save_path
from posbasket.ui.widgets.factories import (
    create_button,
    create_combo_box,
    create_label,
    create_row,
    create_scroll_area,
    select_value,
    set_accessible_name,
    set_stretch,
)

PAGE_GAP_PX = 16


def get_paper_labels() -> dict[str, str]:
    return {"a4": _("A4"), "letter": _("Letter"), "80mm": _("Receipt roll, 80 mm")}


class DocumentView(QWidget):
    """Paints a document's pages in a column, at actual size or scaled down to the widget's width."""

    def __init__(self, document: Document) -> None:
        super().__init__()
        self.set_document(document)

    @property
    def zoom(self) -> float:
        return min(1, (self.width() - 2) / self.document.size.width())

    def set_document(self, document: Document) -> None:
        self.document = document
        self.setAccessibleDescription(document.text)
        self._update_height()
        self.update()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._update_height()

    def paintEvent(self, event: QPaintEvent) -> None:
        size = self.document.size * self.zoom
        with QPainter(self) as painter:
            for page_index in range(len(self.document)):
                page_area = QRectF(
                    QPointF((self.width() - size.width()) // 2, page_index * (size.height() + PAGE_GAP_PX)), size
                )
                if page_area.intersects(QRectF(event.rect())):
                    painter.fillRect(page_area, Qt.GlobalColor.white)
                    painter.setPen(self.palette().mid().color())
                    painter.drawRect(page_area)
                    painter.save()
                    painter.translate(page_area.topLeft())
                    painter.scale(self.zoom, self.zoom)
                    self.document.paint_page(painter, page_index)
                    painter.restore()

    def _update_height(self) -> None:
        self.setMinimumHeight(round((self.document.size.height() * self.zoom + PAGE_GAP_PX) * len(self.document)))


class PreviewDialog(Dialog):
    def __init__(
        self,
        parent: QWidget,
        build_document: Callable[[Paper], Document],
        paper_name: str,
        on_output: Callable[[str], object],
    ) -> None:
        """`paper_name` is a key of `PAPERS`. `on_output` receives the selected key after each print or save."""
        document = build_document(PAPERS[paper_name])
        super().__init__(parent, document.title)
        self._build_document, self._on_output = build_document, on_output
        self.document_view = set_accessible_name(DocumentView(document), _("Print preview"))
        self.paper_box = create_combo_box(_("Paper"), get_paper_labels(), self._change_paper)
        select_value(self.paper_box, paper_name)
        self.status_label = create_label(role="tag")
        self._scroll_area = create_scroll_area(self.document_view)
        # An automatic scroll bar changes the width and so the zoom, which could oscillate.
        self._scroll_area.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        self.resize_within_screen(880, 700)
        self.build_layout(
            create_row(self.paper_box, set_stretch(self.status_label)),
            set_stretch(self._scroll_area, 9),
            buttons=[
                create_button(_("Save PDF…"), self._choose_pdf_path),
                create_button(_("Print…"), self._print_document),
            ],
            close_text=_("Close"),
        )

    def _change_paper(self) -> None:
        self.document_view.set_document(self._build_document(PAPERS[self.paper_box.currentData()]))
        self._scroll_area.verticalScrollBar().setValue(0)
        self.status_label.clear()

    def _choose_pdf_path(self) -> None:
        default_name = f"{self.windowTitle()} {date.today()}"  # dated, so that earlier files are not overwritten
        choose_save_path(self, _("Save PDF"), default_name, {"pdf": _("PDF file")}, self._save_pdf)

    def _save_pdf(self, path: Path) -> None:
        self._run_output(lambda: save_pdf(self.document_view.document, path), _("Saved as {path}").format(path=path))

    def _print_document(self) -> None:
        if not QPrinterInfo.availablePrinterNames():
            instructions = _("Add one in the computer's settings, or save a PDF and print it elsewhere.")
            MessageDialog(self, _("This computer has no printer"), instructions).open()
            return
        printer = QPrinter(QPrinter.PrinterMode.HighResolution)
        printer.setPageSize(get_page_size(self.document_view.document))
        dialog = QPrintDialog(printer, self)
        # Save PDF covers printing to a file and, unlike this option, reports write errors.
        dialog.setOption(QPrintDialog.PrintDialogOption.PrintToFile, False)
        dialog.setMinMax(1, len(self.document_view.document))
        if dialog.exec():  # the native Windows dialog has no non-blocking mode
            self._run_output(lambda: send_to_printer(self.document_view.document, printer), _("Sent to the printer."))
        dialog.deleteLater()

    def _run_output(self, write_output: Callable[[], None], success_text: str) -> None:
        """Call `write_output`, then show `success_text`, or a dialog if it raises `PosbasketError`."""
        self.status_label.clear()
        try:
            write_output()
        except PosbasketError as error:
            MessageDialog(self, _("That did not work"), str(error)).open()
        else:
            self.status_label.setText(success_text)
            self._on_output(self.paper_box.currentData())
