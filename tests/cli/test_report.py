import os
import subprocess
import sys

import pytest
from click.testing import CliRunner

from posbasket import Shop
from posbasket.cli import main
from tests.reports.factories import make_synthetic_shop
from tests.reports.reading import read_pdf


@pytest.fixture
def shop_path(tmp_path):
    make_synthetic_shop(tmp_path / "shop.posbasket").close()
    return tmp_path / "shop.posbasket"


@pytest.fixture
def run_report(qapp, shop_path):
    return lambda *arguments: CliRunner().invoke(main, ["report", "--shop", str(shop_path), *map(str, arguments)])


def test_report_needs_no_display(shop_path, tmp_path):
    headless_environment = {
        name: value for name, value in os.environ.items() if "DISPLAY" not in name and name != "QT_QPA_PLATFORM"
    }
    command = [sys.executable, "-m", "posbasket", "report", "--shop", shop_path, "--pdf", tmp_path / "report.pdf"]
    process = subprocess.run(command, env=headless_environment, capture_output=True, check=True)
    assert process.stdout == b""
    assert "Corner Café Promotion report" in read_pdf(tmp_path / "report.pdf")[0]


def test_paper_defaults_to_the_shop_setting(run_report, shop_path, tmp_path):
    with Shop.open(shop_path) as shop:
        shop.update_settings(paper="80mm")
    run_report("--pdf", tmp_path / "slip.pdf")
    run_report("--pdf", tmp_path / "sheets.pdf", "--paper", "Letter")
    assert [len(read_pdf(tmp_path / name)) for name in ("slip.pdf", "sheets.pdf")] == [1, 2]


def test_period_is_printed(run_report, tmp_path):
    run_report("--pdf", tmp_path / "report.pdf", "--from", "2026-03-07", "--to", "2026-03-28", "--weekday", "sat")
    assert "7 Mar 2026 to 28 Mar 2026 · only Sat" in read_pdf(tmp_path / "report.pdf")[0]


def test_staff_card_is_saved(run_report, tmp_path):
    run_report("--pdf", tmp_path / "card.pdf", "--page", "staff-card")
    assert "What to suggest" in read_pdf(tmp_path / "card.pdf")[0]


def test_idea_is_marked_new_until_a_report_containing_it_is_saved(run_report, shop_path, tmp_path):
    run_report("--pdf", tmp_path / "first.pdf")
    with Shop.open(shop_path) as shop:
        shop.ideas.add_custom_idea("Tea", "Pie")
    assert run_report("--pdf", tmp_path / "missing" / "unsaved.pdf").exit_code == 1
    run_report("--pdf", tmp_path / "second.pdf")
    run_report("--pdf", tmp_path / "third.pdf")
    is_marked_new = ["New ·" in read_pdf(tmp_path / f"{name}.pdf")[0] for name in ("first", "second", "third")]
    assert is_marked_new == [False, True, False]


def test_report_never_overwrites_the_shop_file(run_report, shop_path):
    result = run_report("--pdf", shop_path)
    assert result.exit_code == 1
    assert "must end in .pdf" in result.stderr
    assert shop_path.read_bytes().startswith(b"SQLite")


def test_period_without_sales_is_rejected(run_report, tmp_path):
    result = run_report("--pdf", tmp_path / "report.pdf", "--from", "2030-01-01")
    assert result.exit_code == 1
    assert "no sales" in result.stderr
    assert not (tmp_path / "report.pdf").exists()
