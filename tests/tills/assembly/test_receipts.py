"""Grouping of lines into receipts, refunds and voids, skipped rows, and invalid cells."""

from datetime import datetime
from decimal import Decimal

import pytest

from posbasket.core.errors import PosbasketError
from tests.tills.factories import (
    MENU,
    extract_baskets,
    extract_timestamps,
    get_expected_baskets,
    make_receipts,
    read_table,
    sum_net_sales,
    to_csv,
    to_rows,
    write_file,
)

HEADER = "Receipt,Date,Item,Qty,Unit price\n"


def test_numbers_reused_on_another_day_or_outlet_are_separate_receipts(tmp_path):
    text = (
        "Store,Receipt,Date,Item\nA,1,2026-03-13 09:00,Tea\nB,1,2026-03-13 09:01,Bun\n"
        "A,1,2026-03-13 09:00,Jam\nA,1,2026-03-14 09:00,Soup\n"
    )
    assert extract_baskets(read_table(write_file(tmp_path, text))) == [{"Tea": 1, "Jam": 1}, {"Bun": 1}, {"Soup": 1}]


def test_a_number_reused_after_four_hours_is_a_separate_receipt(tmp_path):
    text = HEADER + "7,2026-03-13 09:00,Tea,1,2\n7,2026-03-13 12:59,Bun,1,2\n7,2026-03-13 17:00,Soup,1,2\n"
    assert extract_baskets(read_table(write_file(tmp_path, text))) == [{"Tea": 1, "Bun": 1}, {"Soup": 1}]


def test_a_receipt_may_run_past_midnight(tmp_path):
    text = HEADER + "7,2026-03-13 23:50,Beer,1,2\n7,2026-03-14 00:10,Nuts,1,2\n"
    assert extract_baskets(read_table(write_file(tmp_path, text))) == [{"Beer": 1, "Nuts": 1}]


def test_identical_rows_are_two_sales(tmp_path):
    sales = read_table(write_file(tmp_path, HEADER + "7,2026-03-13 09:00,Tea,1,2\n" * 2))
    assert (extract_baskets(sales), sum_net_sales(sales)) == ([{"Tea": 2}], 4)


def test_without_numbers_lines_are_grouped_by_timestamp(tmp_path):
    sales = read_table(write_file(tmp_path, to_csv(row[1:] for row in to_rows(make_receipts()))))
    assert extract_baskets(sales) == get_expected_baskets(make_receipts())
    assert "no receipt numbers" in sales.notes[0]


@pytest.mark.parametrize("null_marker", ["", "NaN", "n/a", "NULL", "#N/A"])
def test_rows_without_a_number_do_not_become_one_receipt(tmp_path, null_marker):
    rows = to_rows(make_receipts())
    for row in rows[1:]:
        row[0] = null_marker if row[0] in (1003, 1005) else row[0]
    sales = read_table(write_file(tmp_path, to_csv(rows)))
    assert extract_baskets(sales) == get_expected_baskets(make_receipts())
    assert "no receipt number" in sales.notes[0]


@pytest.mark.parametrize(
    ("header", "sale", "refund"),
    [
        ("Qty,Total", "2,5.00", "-1,-2.50"),
        ("Qty,Total", "2,5.00", "1,(2.50)"),
        ("Qty,Unit price", "2,2.50", "-1,2.50"),
        ("Qty,Unit price", "2,2.50", "-1,-2.50"),
        ("Qty,Total,Type", "2,5.00,Sale", "1,2.50,Refund"),
        ("Qty,Total,Belegart", "2,5.00,Verkauf", "1,2.50,Rückerstattung"),
        ("Qty,Total,Is Return", "2,5.00,0", "1,2.50,1"),
    ],
)
def test_a_refund_is_not_a_basket_and_reduces_net_sales(tmp_path, header, sale, refund):
    text = f"Receipt,Date,Item,{header}\n1,2026-03-13 09:00,Tea,{sale}\n1,2026-03-13 11:00,Tea,{refund}\n"
    sales = read_table(write_file(tmp_path, text))
    assert (extract_baskets(sales), sum_net_sales(sales)) == ([{"Tea": 2}], Decimal("2.5"))
    assert sales.receipts.is_refund.tolist() == [False, True]


@pytest.mark.parametrize(
    ("header", "valid_status", "void_status"),
    [
        ("Status", "Paid", "Cancelled"),
        ("Void?", "false", "TRUE"),
        ("Storno", "Nein", "Ja"),
        ("Voided at", "", "2026-03-13"),
    ],
)
def test_a_voided_line_is_excluded_from_baskets_and_net_sales(tmp_path, header, valid_status, void_status):
    sales = read_table(
        write_file(tmp_path, f"Receipt,Item,Total,{header}\n1,Tea,2.50,{valid_status}\n1,Bun,1.20,{void_status}\n")
    )
    assert (extract_baskets(sales), sum_net_sales(sales)) == ([{"Tea": 1}], Decimal("2.5"))


@pytest.mark.parametrize("label", ["Total", "Totalizer"])
def test_a_product_may_be_called_total(tmp_path, label):
    sales = read_table(write_file(tmp_path, HEADER + f"1,2026-03-13,Tea,1,2\n2,2026-03-13,{label},1,3\n"))
    assert extract_baskets(sales) == [{"Tea": 1}, {label: 1}]


def test_every_skipped_row_has_its_reason_and_its_number_in_the_spreadsheet(tmp_path):
    text = (
        f"Sales report\n\n{HEADER},,,-,$\n1,2026-03-13 09:00,Tea,1,2\n\n{HEADER}"
        '2,2026-03-13 09:05,"Bun\nwith jam",1,3\nTotal,,,2,5\nPrinted on 14 March\n'
    )
    sales = read_table(write_file(tmp_path, text))
    assert sales.skipped_rows == {"Empty row": [6], "The header again": [7], "A total or a note": [4, 9, 10]}
    assert (sales.rows_read, sales.rows_kept, sum_net_sales(sales)) == (7, 2, 5)


@pytest.mark.parametrize("truncated_id", ["5E+17", "5,12E+17", "5.00001e+17"])
def test_ids_truncated_by_a_spreadsheet_are_rejected(tmp_path, truncated_id):
    rows = to_rows(make_receipts())
    with pytest.raises(PosbasketError, match="shortened the receipt ids"):
        read_table(write_file(tmp_path, to_csv([rows[0], *([truncated_id, *row[1:]] for row in rows[1:])])))


def test_truncated_ids_are_replaced_by_another_number_column(tmp_path):
    header, *rows = to_rows(make_receipts())
    sales = read_table(write_file(tmp_path, to_csv([["Transaction ID", *header], *(["5E+17", *row] for row in rows)])))
    assert extract_baskets(sales) == get_expected_baskets(make_receipts())


def test_long_ids_and_leading_zeros_are_preserved(tmp_path):
    numbers = ["1200000000739232920", "1200000000739232921", "007", "7", "12E45"]
    sales = read_table(write_file(tmp_path, "Receipt,Item\n" + "".join(f"{number},Tea\n" for number in numbers)))
    assert list(sales.receipts.number) == numbers


@pytest.mark.parametrize(
    ("cell", "column_index", "expected_message"),
    [
        ("#DIV/0!", 4, "not a number"),
        ("about 2", 3, "not a number"),
        ("2026-02-30", 1, "not a date"),
        ("1e30", 4, "not a"),
    ],
)
def test_the_error_for_an_unparsable_cell_names_its_row_and_column(tmp_path, cell, column_index, expected_message):
    rows = to_rows(make_receipts())
    rows[9][column_index] = cell
    with pytest.raises(PosbasketError, match=f"row 10, column “{rows[0][column_index]}”: “.*” is {expected_message}"):
        read_table(write_file(tmp_path, to_csv(rows)))


def test_an_overlong_row_is_rejected(tmp_path):
    text = to_csv(to_rows(make_receipts())).replace('"Ham, cheese roll"', "Ham, cheese roll", 1)
    with pytest.raises(PosbasketError, match="more cells than the header"):
        read_table(write_file(tmp_path, text))


@pytest.mark.parametrize("last_line", ["9,2026-03-13 09:00,Te", "9,2026-03", "9", '9,2026-03-13 09:00,Tea,1,"1'])
def test_a_truncated_file_is_rejected(tmp_path, last_line):
    with pytest.raises(PosbasketError, match="incomplete"):
        read_table(write_file(tmp_path, to_csv(to_rows(make_receipts())) + last_line))


def test_a_file_that_ends_in_null_bytes_is_rejected(tmp_path):
    with pytest.raises(PosbasketError, match="incomplete"):
        read_table(write_file(tmp_path, to_csv(to_rows(make_receipts(300))) + "\0" * 4096))


def test_a_stray_quote_does_not_merge_rows(tmp_path):
    text = HEADER + '1,2026-03-13,"Big pizza,1,9\n2,2026-03-13,12" sub,1,6\n3,2026-03-13,Tea,1,2\n'
    assert extract_baskets(read_table(write_file(tmp_path, text))) == [{'"Big pizza': 1}, {'12" sub': 1}, {"Tea": 1}]


def test_utc_times_get_a_note(tmp_path):
    sales = read_table(write_file(tmp_path, HEADER + "1,2026-03-13T09:00:00Z,Tea,1,2\n"))
    assert extract_timestamps(sales) == [datetime(2026, 3, 13, 9)]
    assert "UTC" in sales.notes[0]


def test_products_may_have_names_of_one_letter(tmp_path):
    assert extract_baskets(read_table(write_file(tmp_path, "TID,Item\n1,A\n1,B2\n2,A\n"))) == [
        {"A": 1, "B2": 1},
        {"A": 1},
    ]


def test_the_error_for_an_invalid_listed_quantity_names_its_column_and_value(tmp_path):
    rows = [
        [index, *(basket.get(name, "") for name in MENU)]
        for index, basket in enumerate(get_expected_baskets(make_receipts()))
    ]
    rows[8][2] = "two"
    with pytest.raises(PosbasketError, match="row 10, column “Espresso”: “two” is not a quantity"):
        read_table(write_file(tmp_path, to_csv([["Receipt", *MENU], *rows])))
