"""The choice of a workbook's sheets, and its error cells."""

import io
from pathlib import Path

import pytest
import xlsxwriter

from posbasket.core.errors import PosbasketError
from posbasket.tills import read_sales
from tests.tills.factories import (
    extract_baskets,
    get_expected_baskets,
    make_receipts,
    read_table,
    sum_net_sales,
    to_csv,
    to_rows,
    to_xlsx,
    write_file,
)

RECEIPTS = make_receipts()
ROWS = to_rows(RECEIPTS)
TOTALS = [
    (lines[0].number, lines[0].timestamp, sum(line.price * line.quantity for line in lines)) for lines in RECEIPTS
]
ITEM_LISTS = [", ".join(f"{line.quantity} x {line.name}" for line in lines) for lines in RECEIPTS]
METHODS = ["Cash", "Card", "Voucher", "Card"] * 10
PRICES = {row[2]: row[4] for row in ROWS[1:]}
OTHER_SHEETS = {
    "receipts": [["Receipt", "Date", "Total"], *TOTALS],
    "receipts with items": [
        ["Receipt", "Date", "Total", "Items"],
        *([*total, items] for total, items in zip(TOTALS, ITEM_LISTS, strict=True)),
    ],
    **{
        f"payments by {name}": [
            ["Receipt", "Date", "Amount", name],
            *([*total, method] for total, method in zip(TOTALS, METHODS, strict=True)),
        ]
        for name in ("Method", "Description", "Zahlart")
    },
    "products": [
        ["Id", "Date", "Product", "Price"],
        *([index, "2026-01-20", name, price] for index, (name, price) in enumerate(PRICES.items(), 1)),
    ],
    "kitchen": [row[:3] for row in ROWS],
}


@pytest.mark.parametrize("title", OTHER_SHEETS)
@pytest.mark.parametrize("step", [1, -1])
def test_only_the_item_sheet_is_read(tmp_path, title, step):
    sheets = dict([("A", OTHER_SHEETS[title]), ("B", ROWS)][::step])
    sales = read_table(write_file(tmp_path, to_xlsx(sheets), "s.xlsx"))
    assert sales.name == "s.xlsx (B)"
    assert extract_baskets(sales) == get_expected_baskets(RECEIPTS)


def test_a_sheet_of_item_lists_is_preferred_to_payments(tmp_path):
    sheets = {"A": OTHER_SHEETS["payments by Description"], "B": OTHER_SHEETS["receipts with items"]}
    assert read_table(write_file(tmp_path, to_xlsx(sheets), "s.xlsx")).name == "s.xlsx (B)"


def test_item_sheets_with_different_headers_are_all_read(tmp_path):
    later_rows = [["Bon", "Datum", "Artikel", "Menge", "Preis"], *to_rows(RECEIPTS[20:])[1:]]
    sheets = {"A": to_rows(RECEIPTS[:20]), "Receipts": OTHER_SHEETS["receipts"], "B": later_rows}
    tables = read_sales([write_file(tmp_path, to_xlsx(sheets), "s.xlsx")])
    assert [basket for sales in tables for basket in extract_baskets(sales)] == get_expected_baskets(RECEIPTS)


def test_assigned_columns_apply_to_the_sheet_that_has_them(tmp_path):
    sheets = {"Receipts": OTHER_SHEETS["receipts"], "Lines": [["Ka", "Kb", "Kc", "Kd", "Ke"], *ROWS[1:]]}
    path = write_file(tmp_path, to_xlsx(sheets), "s.xlsx")
    sales = read_table(path, receipt="Ka", date="Kb", product="Kc", quantity="Kd", price="Ke")
    assert extract_baskets(sales) == get_expected_baskets(RECEIPTS)
    with pytest.raises(PosbasketError, match="no column “Kz”"):
        read_table(path, product="Kz")


def test_a_hidden_sheet_is_not_read(tmp_path):
    buffer = io.BytesIO()
    with xlsxwriter.Workbook(buffer) as workbook:
        for title in ("Sales", "Copy"):
            sheet = workbook.add_worksheet(title)
            for index, row in enumerate(ROWS):
                sheet.write_row(index, 0, list(map(str, row)))
        sheet.hide()
    assert read_table(write_file(tmp_path, buffer.getvalue(), "s.xlsx")).name == "s.xlsx"


@pytest.mark.parametrize("name", ["s.xlsx", "s.csv"])
def test_error_cells_are_named(tmp_path, name):
    rows = [list(map(str, row)) for row in ROWS]
    rows[2][3], rows[4][2] = "#DIV/0!", "#N/A"
    buffer = io.BytesIO()
    with xlsxwriter.Workbook(buffer) as workbook:
        sheet = workbook.add_worksheet()
        for index, row in enumerate(rows):
            sheet.write_row(index, 0, row)
        sheet.write_formula(2, 3, "=1/0", None, "#DIV/0!")
        sheet.write_formula(4, 2, "=NA()", None, "#N/A")
    with pytest.raises(PosbasketError, match=r"row 3, .*“#DIV/0!”.*row 5, .*“#N/A”"):
        read_table(write_file(tmp_path, to_csv(rows) if name == "s.csv" else buffer.getvalue(), name))


def test_an_error_cell_in_an_unused_column_is_ignored(tmp_path):
    rows = [[*ROWS[0], "Comment"], *([*row, "#N/A"] for row in ROWS[1:])]
    assert extract_baskets(read_table(write_file(tmp_path, to_csv(rows)))) == get_expected_baskets(RECEIPTS)


def test_an_xls_file_with_an_unaligned_root_stream_is_read():
    sales = read_table(Path(__file__).with_name("unaligned-root-length.xls"))
    assert (len(extract_baskets(sales)), sum_net_sales(sales)) == (2, 12)
