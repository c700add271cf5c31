import errno
import os

import pytest
from pypdf import PdfReader
from PySide6.QtCore import QSizeF
from PySide6.QtGui import QPageSize
from PySide6.QtPrintSupport import QPrinter

from posbasket.core.errors import PosbasketError
from posbasket.reports.documents.promotion import build_promotion_report
from posbasket.reports.layout.pagination import PAPERS
from posbasket.reports.printing import save_pdf, send_to_printer
from tests.reports.reading import read_pdf


@pytest.fixture
def document(report):
    return build_promotion_report(report, PAPERS["a4"])


def make_file_printer(width, height, path):
    """Return a printer that writes to `path`, with a page of `width` by `height` millimetres."""
    printer = QPrinter(QPrinter.PrinterMode.HighResolution)
    printer.setOutputFileName(str(path))
    printer.setPageSize(QPageSize(QSizeF(width, height), QPageSize.Unit.Millimeter))
    return printer


def extract_font_sizes(path):
    sizes = []

    def record_size(text, matrix, _text_matrix, _font, size):
        sizes.extend([size * abs(matrix[0])] * bool(text.strip()))

    for page in PdfReader(path).pages:
        page.extract_text(visitor_text=record_size)
    return sizes


@pytest.mark.parametrize(("paper", "width"), [("a4", 595), ("letter", 612), ("80mm", 227)])
def test_pdf_has_the_paper_width_and_a_legible_font_size(report, tmp_path, paper, width):
    save_pdf(build_promotion_report(report, PAPERS[paper]), tmp_path / "report.pdf")
    assert PdfReader(tmp_path / "report.pdf").pages[0].mediabox.width == pytest.approx(width, abs=1)
    assert 7 < min(extract_font_sizes(tmp_path / "report.pdf")) < 10


def test_full_disk_is_reported_and_preserves_the_existing_file(document, tmp_path, monkeypatch):
    def raise_disk_full(_file):
        raise OSError(errno.ENOSPC, "No space left on device")

    (existing_path := tmp_path / "report.pdf").write_bytes(b"last week")
    monkeypatch.setattr(os, "fsync", raise_disk_full)
    with pytest.raises(PosbasketError, match=r"report\.pdf could not be saved: No space left"):
        save_pdf(document, existing_path)
    assert existing_path.read_bytes() == b"last week"
    assert list(tmp_path.iterdir()) == [existing_path]


def test_missing_directory_is_named_in_the_error(document, tmp_path):
    with pytest.raises(PosbasketError, match=r"missing.*could not be saved"):
        save_pdf(document, tmp_path / "missing" / "report.pdf")


def test_printer_receives_only_the_selected_pages(document, tmp_path):
    printer = make_file_printer(210, 297, tmp_path / "job.pdf")
    printer.setFromTo(2, 2)
    send_to_printer(document, printer)
    (page,) = read_pdf(tmp_path / "job.pdf")
    assert "Page 2 of 2" in page
    assert 7 < min(extract_font_sizes(tmp_path / "job.pdf")) < 10


def test_roll_longer_than_the_printer_page_is_split_and_not_scaled(report, tmp_path):
    send_to_printer(build_promotion_report(report, PAPERS["80mm"]), make_file_printer(72, 100, tmp_path / "job.pdf"))
    pages = read_pdf(tmp_path / "job.pdf")
    assert len(pages) > 1
    assert all(any(idea.evidence in page for page in pages) for idea in report.ideas[:3])
    assert min(extract_font_sizes(tmp_path / "job.pdf")) > 7


def test_sheet_is_rejected_by_a_receipt_printer(document, tmp_path):
    with pytest.raises(PosbasketError, match="too small"):
        send_to_printer(document, make_file_printer(72, 200, tmp_path / "job.pdf"))


def test_job_that_cannot_start_raises_an_error(document, tmp_path):
    with pytest.raises(PosbasketError, match="did not take the job"):
        send_to_printer(document, make_file_printer(210, 297, tmp_path / "missing" / "job.pdf"))
