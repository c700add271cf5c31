from functools import partial

import pytest
from PySide6.QtPrintSupport import QPrintDialog, QPrinterInfo
from PySide6.QtWidgets import QFileDialog, QPushButton, QWidget

from posbasket.reports.documents.promotion import build_promotion_report
from posbasket.ui.dialogs.base import MessageDialog
from posbasket.ui.dialogs.preview import PreviewDialog
from posbasket.ui.widgets.factories import select_value
from tests.reports.reading import read_pdf


@pytest.fixture
def output_papers():
    """The paper name of each successful print or save."""
    return []


@pytest.fixture
def preview(qtbot, report, output_papers):
    qtbot.addWidget(window := QWidget())
    dialog = PreviewDialog(window, partial(build_promotion_report, report), "a4", output_papers.append)
    dialog.open()
    yield dialog
    window.close()


def click_button(dialog, text):
    next(button for button in dialog.findChildren(QPushButton) if button.text() == text).click()


def save_pdf_as(preview, path):
    click_button(preview, "Save PDF…")
    dialog = preview.parent().findChild(QFileDialog)
    dialog.selectedFiles = lambda: [str(path)]
    dialog.accepted.emit()


def print_to_file(preview, path, monkeypatch):
    """Click Print, with the system's print dialog mocked to select a printer that writes to `path`."""
    monkeypatch.setattr(QPrinterInfo, "availablePrinterNames", lambda: ["Office"])
    monkeypatch.setattr(QPrintDialog, "exec", lambda dialog: dialog.printer().setOutputFileName(str(path)) or 1)
    click_button(preview, "Print…")


def test_preview_fits_a_small_screen_and_shows_the_full_page_width(preview, qtbot):
    assert preview.width() <= 1024
    assert preview.height() <= 728
    preview.resize(520, 400)
    qtbot.waitUntil(lambda: 400 < preview.document_view.zoom * preview.document_view.document.size.width() < 520)


def test_pdf_is_saved_on_the_selected_paper(preview, output_papers, tmp_path):
    select_value(preview.paper_box, "80mm")
    preview.paper_box.activated.emit(preview.paper_box.currentIndex())
    save_pdf_as(preview, tmp_path / "roll.pdf")
    assert len(read_pdf(tmp_path / "roll.pdf")) == 1
    assert output_papers == ["80mm"]
    assert "roll.pdf" in preview.status_label.text()


def test_failed_save_shows_an_error(preview, output_papers, tmp_path):
    save_pdf_as(preview, tmp_path / "missing" / "report.pdf")
    assert "could not be saved" in preview.parent().findChild(MessageDialog).text
    assert not output_papers


def test_printing_sends_the_previewed_document(preview, output_papers, tmp_path, monkeypatch):
    print_to_file(preview, tmp_path / "job.pdf", monkeypatch)
    assert "Corner Café" in read_pdf(tmp_path / "job.pdf")[0]
    assert output_papers == ["a4"]


def test_failed_print_shows_an_error(preview, output_papers, tmp_path, monkeypatch):
    print_to_file(preview, tmp_path / "missing" / "job.pdf", monkeypatch)
    assert "did not take the job" in preview.parent().findChild(MessageDialog).text
    assert not output_papers


def test_missing_printer_message_suggests_saving_a_pdf(preview, monkeypatch):
    monkeypatch.setattr(QPrinterInfo, "availablePrinterNames", list)
    click_button(preview, "Print…")
    assert "save a PDF" in preview.parent().findChild(MessageDialog).text
