"""Till declarations. Each samples/NAME.csv has synthetic rows under a documented header; NAME.txt is the result."""

import csv
import io
import shutil

import pytest

from posbasket.core.errors import PosbasketError
from posbasket.core.paths import RESOURCES_DIRECTORY, get_data_directory
from posbasket.core.progress import Progress
from posbasket.tills import load_known_tills
from posbasket.tills.detection.header import read_first_header
from tests.tills.factories import (
    SAMPLES_DIRECTORY,
    describe_sales,
    extract_baskets,
    read_table,
    sum_net_sales,
    to_csv,
    to_xlsx,
    write_file,
)

SAMPLES = sorted(SAMPLES_DIRECTORY.glob("*.csv"))
parametrize_samples = pytest.mark.parametrize("sample", SAMPLES, ids=lambda path: path.stem)

USER_DECLARATION = """
name = "Corner"
[[layout]]
recognise = [["Z", "W", "Q"]]
void = { F = "X" }
columns = { receipt = "Z", date = "T", product = "W", quantity = "Q", price = "E" }
"""


def read_expected_description(sample):
    return sample.with_suffix(".txt").read_text("utf-8")


def read_sample_rows(sample):
    sheet = read_first_header(sample, Progress()).sheet
    return list(csv.reader(io.StringIO(sheet.data.decode()), delimiter=sheet.separator))


@parametrize_samples
def test_a_sample_reads_as_its_expected_file(sample):
    assert describe_sales(read_table(sample)) == read_expected_description(sample)


@parametrize_samples
def test_column_order_and_separator_do_not_change_the_result(sample, tmp_path):
    text = to_csv([row[::-1] for row in read_sample_rows(sample)], ";")
    assert describe_sales(read_table(write_file(tmp_path, text))) == read_expected_description(sample)


@parametrize_samples
def test_a_workbook_reads_like_the_csv_file(sample, tmp_path):
    path = write_file(tmp_path, to_xlsx({"Sheet0": read_sample_rows(sample)}), "sales.xlsx")
    assert describe_sales(read_table(path)) == read_expected_description(sample)


@parametrize_samples
def test_customer_staff_and_card_data_is_discarded(sample):
    assert "Private" not in repr(read_table(sample))


def test_every_declared_layout_has_a_sample():
    covered_formats = [read_first_header(sample, Progress()).export_format for sample in SAMPLES]
    formats = [
        export_format for till in load_known_tills() for export_format in till.formats if not export_format.use_instead
    ]
    assert [
        (export_format.till, export_format.title) for export_format in formats if export_format not in covered_formats
    ] == []


def test_every_declared_wrong_export_is_rejected_with_export_instructions(tmp_path):
    wrong_exports = [
        (till, export_format)
        for till in load_known_tills()
        for export_format in till.formats
        if export_format.use_instead
    ]
    assert wrong_exports
    for till, export_format in wrong_exports:
        for header in export_format.recognise:
            with pytest.raises(PosbasketError) as error_info:
                read_table(write_file(tmp_path, to_csv([header, ["1"] * len(header)])))
            assert till.export_instructions in str(error_info.value)


def test_the_manual_lists_every_till_with_its_verification_status():
    rows = [line.split("|") for line in (RESOURCES_DIRECTORY / "manual/till-files.md").read_text("utf-8").splitlines()]
    documented = {row[1].strip(): not row[3].strip().startswith("No") for row in rows if len(row) == 5}
    assert {till.name: documented.get(till.name) for till in load_known_tills()} == {
        till.name: till.is_verified for till in load_known_tills()
    }


def test_the_manuals_example_declaration_reads_its_example_file(tmp_path):
    blocks = (RESOURCES_DIRECTORY / "manual/developer/till-declarations.md").read_text("utf-8").split("```")[1::2]
    sales, declaration = (block.partition("\n")[2] for block in blocks[:2])
    write_file(get_data_directory(), declaration, "tills/own.toml")
    assert extract_baskets(read_table(write_file(tmp_path, sales))) == [{"Latte": 2, "Scone": 1}]


def test_bundled_declarations_pass_the_validation_of_user_declarations():
    bundled = load_known_tills()
    shutil.copytree(RESOURCES_DIRECTORY / "tills", get_data_directory() / "tills")
    assert [till.formats for till in load_known_tills() if till.is_user_declared] == [till.formats for till in bundled]


def test_a_user_declaration_is_applied(tmp_path):
    write_file(get_data_directory(), USER_DECLARATION, "tills/corner.toml")
    sales = read_table(write_file(tmp_path, "Z,T,W,Q,E,F\n1,2026-03-13,Tea,2,1.50,\n1,2026-03-13,Bun,1,2.00,X\n"))
    assert (sales.till, extract_baskets(sales), sum_net_sales(sales)) == ("Corner", [{"Tea": 2}], 3)
    assert load_known_tills()[0].is_user_declared


def test_a_user_declaration_takes_precedence_over_a_bundled_one():
    declaration = (
        USER_DECLARATION.replace('"Z", "W", "Q"', '"Item", "Qty"')
        .replace('"Z"', '"Transaction ID"')
        .replace('"W"', '"Category"')
    )
    write_file(get_data_directory(), declaration, "tills/corner.toml")
    assert read_table(SAMPLES[0].with_name("square-items.csv")).till == "Corner"


@pytest.mark.parametrize(
    ("valid_text", "invalid_text", "expected_message"),
    [
        ('name = "Corner"', "", "name"),
        ("[[layout]]", "[[layout", "line 3"),
        ("quantity =", "quantities =", "quantities"),
        ('"X"', '"("', "unterminated"),
        ('[["Z", "W", "Q"]]', '["Z", "W"]', "list"),
        ("void =", 'date_order = "ymd"\nvoid =', "dmy or mdy"),
        ("void =", "unique_numbers = 1\nvoid =", "bool"),
    ],
)
def test_the_error_for_an_invalid_declaration_names_the_file_and_the_cause(valid_text, invalid_text, expected_message):
    write_file(get_data_directory(), USER_DECLARATION.replace(valid_text, invalid_text), "tills/corner.toml")
    with pytest.raises(PosbasketError, match=rf"corner\.toml.*{expected_message}"):
        load_known_tills()
