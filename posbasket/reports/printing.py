"""Output of a `Document` to a PDF file or a printer."""

import ctypes
import os
import sys
from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import QBuffer, QIODevice, QMarginsF, QRectF, QSizeF
from PySide6.QtGui import QGuiApplication, QPagedPaintDevice, QPageLayout, QPageSize, QPainter, QPdfWriter, QTransform
from PySide6.QtPrintSupport import QPrinter, QPrinterInfo

from posbasket.core.atomic_write import validate_suffix, write_atomically
from posbasket.core.errors import PosbasketError
from posbasket.core.i18n import _
from posbasket.reports.layout.blocks import DPI, MM
from posbasket.reports.layout.pagination import Document

MIN_CUPS_ERROR_STATUS = 0x0400
MIN_PRINT_ZOOM = 0.5  # A4 can be scaled to A6, but not to a receipt roll


def ensure_gui_application() -> None:
    """Create the `QGuiApplication` that text layout requires, unless one exists. No display is needed.

    Windows keeps its native platform plugin, because the offscreen plugin has no fonts there.
    """
    if QGuiApplication.instance() is None:
        if sys.platform != "win32":
            os.environ["QT_QPA_PLATFORM"] = "offscreen"
        QGuiApplication(["posbasket"])


def get_page_size(document: Document) -> QPageSize:
    return QPageSize(QSizeF(document.size) / MM, QPageSize.Unit.Millimeter)


def save_pdf(document: Document, path: Path) -> None:
    """Write `document` to `path` atomically. Raises `PosbasketError` if the suffix is not .pdf or the write fails."""
    validate_suffix(path, [".pdf"])
    # Qt does not report a failed write, so it renders to memory and Python writes the file.
    buffer = QBuffer()
    buffer.open(QIODevice.OpenModeFlag.WriteOnly)
    writer = QPdfWriter(buffer)
    writer.setTitle(document.title)
    writer.setCreator("posbasket")
    writer.setResolution(DPI)
    writer.setPageLayout(QPageLayout(get_page_size(document), QPageLayout.Orientation.Portrait, QMarginsF()))
    _paint_pages(document, writer, range(len(document)), QTransform(), _("The PDF could not be made."))
    with write_atomically(path) as file:
        file.write(buffer.data().data())


def send_to_printer(document: Document, printer: QPrinter) -> None:
    """Print the pages in the printer's page ranges, scaled down if its paper is smaller than `document.paper`.

    Raises `PosbasketError` if the paper is too small, if the ranges select no page, or if the job is rejected.
    """
    error_message = _("The printer did not take the job. Check that it is on and connected, or save a PDF instead.")
    uses_cups = sys.platform == "linux" and printer.outputFormat() == QPrinter.OutputFormat.NativeFormat
    if uses_cups and QPrinterInfo.printerInfo(printer.printerName()).state() == QPrinter.PrinterState.Error:  # paused
        raise PosbasketError(error_message)
    printer.setDocName(document.title)
    printer.setFullPage(True)
    document, transform = _fit_to_printer(document, printer)
    ranges = printer.pageRanges()
    page_indices = [index for index in range(len(document)) if ranges.isEmpty() or ranges.contains(index + 1)]
    if not page_indices:
        raise PosbasketError(_("There are no pages with those numbers."))
    _paint_pages(document, printer, page_indices, transform, error_message)
    if printer.printerState() in (QPrinter.PrinterState.Error, QPrinter.PrinterState.Aborted):
        raise PosbasketError(error_message)
    if uses_cups and ctypes.CDLL("libcups.so.2").cupsLastError() >= MIN_CUPS_ERROR_STATUS:  # Qt ignores this status
        raise PosbasketError(error_message)


def _fit_to_printer(document: Document, printer: QPrinter) -> tuple[Document, QTransform]:
    """Return `document`, split if it is a long roll, and the transform that maps it into the printable area."""
    printable_area, paper = _get_printable_area(printer), document.paper
    zoom = min(1, printable_area.width() / paper.content_width)
    if paper.is_roll:
        document = document.split_roll(printable_area.height() / zoom + 2 * paper.margin)
    content_area = QRectF(0, 0, document.size.width(), document.size.height()) - QMarginsF(*[paper.margin] * 4)
    zoom = min(zoom, printable_area.height() / content_area.height())
    if zoom < MIN_PRINT_ZOOM:
        raise PosbasketError(_("This printer's paper is too small for the page. Choose the receipt roll as the paper."))
    top = max(printable_area.top(), min(content_area.top(), printable_area.bottom() - zoom * content_area.height()))
    device_scale = printer.resolution() / DPI
    transform = QTransform().scale(device_scale, device_scale).translate(printable_area.center().x(), top)
    transform.scale(zoom, zoom).translate(-content_area.center().x(), -content_area.top())
    return document, transform


def _get_printable_area(printer: QPrinter) -> QRectF:
    """Return the printer's page without its hardware margins, in pixels of 1/96 inch."""
    layout = printer.pageLayout()
    hardware_margins = layout.minimumMargins()
    layout.setMode(QPageLayout.Mode.StandardMode)
    layout.setMargins(hardware_margins)
    return QTransform.fromScale(DPI, DPI).mapRect(layout.paintRect(QPageLayout.Unit.Inch))


def _paint_pages(
    document: Document,
    device: QPagedPaintDevice,
    page_indices: Sequence[int],
    transform: QTransform,
    error_message: str,
) -> None:
    painter = QPainter()
    if not painter.begin(device):
        raise PosbasketError(error_message)
    try:
        painter.setTransform(transform)
        for page_index in page_indices:
            if page_index != page_indices[0] and not device.newPage():
                raise PosbasketError(error_message)
            document.paint_page(painter, page_index)
    finally:
        has_succeeded = painter.end()
    if not has_succeeded:
        raise PosbasketError(error_message)
