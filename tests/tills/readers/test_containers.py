"""Workbooks, archives, directories and encodings."""

import gzip
import io
import zipfile
from html import escape

import pytest

from posbasket.core.errors import Cancelled, PosbasketError
from posbasket.core.progress import Progress
from posbasket.tills import read_sales
from tests.tills.factories import (
    SAMPLES_DIRECTORY,
    describe_sales,
    extract_baskets,
    make_receipts,
    read_table,
    to_csv,
    to_rows,
    to_xlsx,
    to_zip,
    write_file,
)

ROWS = to_rows(make_receipts())
CSV_TEXT = to_csv(ROWS)


def to_markup(prefix, row_template, cell_template, suffix):
    rows = (
        row_template.format("".join(cell_template.format(escape(str(value))) for value in values)) for values in ROWS
    )
    return prefix + "\n".join(rows) + suffix


@pytest.fixture
def expected_description(tmp_path):
    return describe_sales(read_table(write_file(tmp_path, CSV_TEXT, "clean.csv")))


CONTAINERS = {
    "sales.csv.gz": gzip.compress(CSV_TEXT.encode()),
    "sales.ZIP": to_zip({"a/sales.csv": CSV_TEXT, "__MACOSX/a/._sales.csv": "\0\5"}),
    "nested.zip": to_zip({"inner.zip": to_zip({"sales.csv.gz": gzip.compress(CSV_TEXT.encode())})}),
    "sales.xlsx": to_xlsx({"Sales": ROWS}),
    "workbook-named.csv": to_xlsx({"Sales": ROWS}),
    "text-named.xls": to_csv(ROWS, "\t"),
    "one-column.xlsx": to_xlsx({"Sales": [[line] for line in CSV_TEXT.splitlines()]}),
    "page.xls": to_markup("<html><body><h1>Sales</h1><table>", "<tr>{}", "<td><b>{}</b></td>", "</table></html>"),
    "xml.xls": to_markup(
        '<?xml version="1.0"?><Workbook><Worksheet><Table>',
        "<Row>{}</Row>",
        '<Cell><Data ss:Type="String">{}</Data></Cell>',
        "</Table></Worksheet></Workbook>",
    ),
    **{f"{name}.csv": CSV_TEXT.encode(name) for name in ("utf-8-sig", "utf-16", "utf-16-le", "cp1252")},
}


@pytest.mark.parametrize("name", CONTAINERS)
def test_every_container_reads_like_the_csv_file(tmp_path, expected_description, name):
    sales = read_table(write_file(tmp_path, CONTAINERS[name], name))
    assert [
        line for line in describe_sales(sales).splitlines() if not line.startswith("Note")
    ] == expected_description.splitlines()


@pytest.mark.parametrize("name", ["cafe.xls", "cafe.ods"])
def test_xls_and_ods_workbooks_are_read(expected_description, name):
    assert describe_sales(read_table(SAMPLES_DIRECTORY / name)) == expected_description


def test_row_numbers_match_the_worksheet(tmp_path):
    rows = [[], [], *(["", *cells] for cells in ROWS), ["", "Total", "", "", 99]]
    assert read_table(write_file(tmp_path, to_xlsx({"Sales": rows}), "s.xlsx")).skipped_rows == {
        "A total or a note": [len(rows)]
    }


def test_non_sales_sheets_are_skipped_and_listed_in_the_notes(tmp_path):
    sheets = {
        "Read me": [["Exported from the till"], ["Exported on 2026-03-16"]],
        "Sales": ROWS,
        "Totals": [["Item", "Qty"], ["Tea", 3], ["Bun", 9]],
    }
    sales = read_table(write_file(tmp_path, to_xlsx(sheets), "s.xlsx"))
    assert extract_baskets(sales) == extract_baskets(read_table(write_file(tmp_path, CSV_TEXT)))
    assert "s.xlsx (Read me)" in sales.notes[-1]
    assert "s.xlsx (Totals)" in sales.notes[-1]


def test_a_directory_yields_sorted_exports_and_lists_skipped_files(tmp_path):
    non_sales_files = {"logo.png": "x", "shopping.txt": "milk, eggs\nflour\neggs, jam, milk\n"}
    for name, content in {"b.csv": CSV_TEXT, "2026/a.xlsx": CONTAINERS["sales.xlsx"], **non_sales_files}.items():
        write_file(tmp_path / "in", content, name)
    tables = list(read_sales([tmp_path / "in"]))
    assert [sales.name for sales in tables] == ["2026/a.xlsx", "b.csv"]
    assert all(name in tables[-1].notes[-1] for name in non_sales_files)


def test_an_invalid_export_in_a_directory_aborts_the_import(tmp_path):
    write_file(tmp_path, CSV_TEXT, "in/a.csv")
    write_file(tmp_path, CSV_TEXT + "9,2026-03-13,Tea,two,1\n", "in/b.csv")
    with pytest.raises(PosbasketError, match=r"b\.csv, row"):
        list(read_sales([tmp_path / "in"]))


@pytest.mark.parametrize("name", ["sales.csv.gz", "sales.ZIP", "sales.xlsx", "page.xls"])
def test_a_truncated_container_is_rejected_as_incomplete(tmp_path, name):
    with pytest.raises(PosbasketError, match="incomplete"):
        read_table(write_file(tmp_path, CONTAINERS[name][: len(CONTAINERS[name]) // 2], name))


def test_an_encrypted_archive_is_rejected(tmp_path):
    content = bytearray(to_zip({"sales.csv": CSV_TEXT}))
    content[content.rindex(b"PK\1\2") + 8] |= 1
    assert zipfile.ZipFile(io.BytesIO(content)).infolist()[0].flag_bits & 1
    with pytest.raises(PosbasketError, match="password"):
        read_table(write_file(tmp_path, bytes(content), "s.zip"))


def test_the_error_for_a_missing_file_names_it(tmp_path):
    with pytest.raises(PosbasketError, match=r"no file .*gone\.csv"):
        read_table(tmp_path / "gone.csv")


def test_reading_stops_when_cancelled(tmp_path):
    progress = Progress(lambda stage, fraction: progress.cancel())
    with pytest.raises(Cancelled):
        list(read_sales([write_file(tmp_path, CSV_TEXT)], progress=progress))
