"""A file that exceeds a size limit is rejected with a message that names the limit, before memory is exhausted."""

import gzip
import io
import json
import os
import re
import struct
import subprocess
import sys
import zipfile

import pytest

from posbasket.core.errors import PosbasketError
from posbasket.core.paths import RESOURCES_DIRECTORY
from posbasket.tills import errors, read_sales
from posbasket.tills.readers import delimited
from tests.tills.factories import (
    SAMPLES_DIRECTORY,
    extract_baskets,
    make_receipts,
    read_table,
    to_csv,
    to_rows,
    to_xlsx,
    to_zip,
    write_file,
)

CSV_TEXT = to_csv(to_rows(make_receipts()))
ODS = (SAMPLES_DIRECTORY / "cafe.ods").read_bytes()
XLS = (SAMPLES_DIRECTORY / "cafe.xls").read_bytes()
MEMORY_LIMITED_SCRIPT = """
import json, resource, sys
import chardet, python_calamine
from posbasket.core.errors import PosbasketError
from posbasket.tills import read_sales
size = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (size + 250_000_000,) * 2)
for path in sys.argv[1:]:
    try:
        print(json.dumps(f"{len(list(read_sales([path])))} read"))
    except PosbasketError as error:
        print(json.dumps(str(error)))
"""


def append_sheet_xml(workbook, rows_xml):
    """Return the .xlsx or .ods `workbook` with `rows_xml` appended to its sheet."""
    archive = zipfile.ZipFile(io.BytesIO(workbook))
    members = {name: archive.read(name) for name in archive.namelist()}
    for closing_tag in (b"</sheetData>", b"</table:table>"):
        members = {
            name: content.replace(closing_tag, rows_xml.encode() + closing_tag) for name, content in members.items()
        }
    return to_zip(members)


def make_ods_repeated_row(row_count, column_count, attributes):
    cell = f'<table:table-cell table:number-columns-repeated="{column_count}" {attributes}/>'
    return f'<table:table-row table:number-rows-repeated="{row_count}">{cell}</table:table-row>'


def make_oversized_files():
    """Return {file name: (content, expected part of the error message)}."""
    workbook, blank_lines = to_xlsx({"Sales": to_rows(make_receipts())}), gzip.compress(b"\n" * 10_000_000)
    compressed_pdf = gzip.compress(b"%PDF-1.7" + b"x" * 5_000_000)
    return {
        "packed.csv.gz": (blank_lines * 200, "too large"),
        "packed.zip": (to_zip({"a.csv": b"\n" * 60_000_000}), "too large"),
        "packed-twice.zip": (to_zip({f"{index}.csv.gz": compressed_pdf for index in range(500)}), "too large"),
        "nested.zip": (
            to_zip({"a.zip": to_zip({"b.zip": to_zip({"c.zip": to_zip({"d.csv": CSV_TEXT})})})}),
            "packed too",
        ),
        "crowded.zip": (to_zip({f"{index}.csv": "" for index in range(20_001)}), "more than 20,000 files"),
        "columns.csv": (
            "Receipt,Item," + ",".join(f"c{index}" for index in range(6_000)) + "\n1,Tea\n",
            "5,000 columns",
        ),
        "cells.csv": (CSV_TEXT + "," * 20_000_000, "cells"),
        "cell.csv": (CSV_TEXT + "9,2026-03-13," + "x" * 20_000_000 + ",1,2\n", "longer than 100,000"),
        "quotes.csv": (CSV_TEXT + '"' * 20_000_000, "longer than 100,000"),
        "rows.csv": (CSV_TEXT + "\n" * 7_000_000 + CSV_TEXT, "more than 6,000,000 rows"),
        "corner.xlsx": (append_sheet_xml(workbook, '<row><c r="XFD1048576"><v>1</v></c></row>'), "20,000,000 cells"),
        "far.xlsx": (append_sheet_xml(workbook, '<row><c r="P1048576"><v>1</v></c></row>'), "far away"),
        "repeated.ods": (
            append_sheet_xml(ODS, make_ods_repeated_row(190_000, 100, 'office:value-type="float" office:value="1"')),
            "far away",
        ),
        "far.xls": (
            re.sub(rb"(?s)(?<=\x00\x02\x0e\x00).{12}", struct.pack("<IIHH", 0, 65_536, 0, 256), XLS),
            "far away",
        ),
        "spanned.xls": ('<table><tr><td colspan="999999999">x</td></tr></table>', "5,000 columns"),
    }


@pytest.mark.skipif(sys.platform != "linux", reason="needs RLIMIT_AS and /proc")
def test_oversized_files_are_rejected_within_250_mb(tmp_path):
    cases = make_oversized_files()
    paths = [write_file(tmp_path, content, name) for name, (content, _expected_message) in cases.items()]
    with (huge_path := tmp_path / "huge.csv").open("wb") as file:
        file.truncate(errors.MAX_BYTES + 1)
    cases[huge_path.name] = (b"", "more than 500 MB")
    command, environment = (
        [sys.executable, "-c", MEMORY_LIMITED_SCRIPT, *paths, huge_path],
        {**os.environ, "OPENBLAS_NUM_THREADS": "1"},
    )
    process = subprocess.run(command, capture_output=True, text=True, env=environment)
    assert process.returncode == 0, process.stdout + process.stderr
    message_by_name = dict(zip(cases, map(json.loads, process.stdout.splitlines()), strict=True))
    assert {name: message for name, message in message_by_name.items() if cases[name][1] not in message} == {}


def test_empty_formatted_cells_do_not_count_towards_the_limits(tmp_path):
    formatted_workbooks = {
        "a.ods": append_sheet_xml(ODS, make_ods_repeated_row(1_048_000, 16_384, "")),
        "a.xlsx": append_sheet_xml(
            to_xlsx({"Sales": to_rows(make_receipts())}), '<row><c r="XFD1048576" s="1"/></row>'
        ),
    }
    for name, content in formatted_workbooks.items():
        assert len(read_table(write_file(tmp_path, content, name)).receipts) == 40


def test_a_file_at_the_limits_is_read(tmp_path):
    name, extra_column_count = "x" * errors.MAX_CELL_BYTES, errors.MAX_COLUMNS - 2
    text = to_csv([["Receipt", "Item", *(f"c{index}" for index in range(extra_column_count))], [1, name], [1, "Tea"]])
    assert extract_baskets(read_table(write_file(tmp_path, text))) == [{name: 1, "Tea": 1}]


def test_the_block_size_does_not_change_the_result(tmp_path, monkeypatch):
    path = write_file(tmp_path, to_csv(to_rows(make_receipts(300))))
    expected = extract_baskets(read_table(path))
    monkeypatch.setattr(delimited, "BLOCK_CELLS", 257)
    assert extract_baskets(read_table(path)) == expected


def test_a_directory_with_too_many_files_is_rejected(tmp_path, monkeypatch):
    monkeypatch.setattr(errors, "MAX_FILES", 3)
    for number in range(4):
        write_file(tmp_path, CSV_TEXT, f"in/{number}.csv")
    with pytest.raises(PosbasketError, match="more than 3 files"):
        list(read_sales([tmp_path / "in"]))


def test_the_manual_states_the_limits():
    page = (RESOURCES_DIRECTORY / "manual/till-files.md").read_text("utf-8")
    limits = [getattr(errors, f"MAX_{name}") for name in ("FILES", "ROWS", "COLUMNS", "CELL_BYTES", "SHEET_CELLS")]
    assert [limit for limit in (*limits, errors.MAX_BYTES // errors.MEGABYTE) if f" {limit:,} " not in page] == []
