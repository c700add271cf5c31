"""Prompts for the date order and the columns, stored answers, and the rejection of files without sales."""

from datetime import date

import pytest

from posbasket.core.errors import PosbasketError
from posbasket.core.import_prompts import AmbiguousColumnsError, AmbiguousDateOrderError, LayoutOverrides
from posbasket.tills import ReadOptions, read_sales
from posbasket.tills.errors import NotSalesError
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

APRIL_3, MARCH_4 = date(2026, 4, 3), date(2026, 3, 4)


def make_dated_csv(*days):
    return "Receipt,Date,Item\n" + "".join(f"{number},{day},Tea\n" for number, day in enumerate(days))


def test_an_ambiguous_date_order_prompts_and_the_answer_is_applied(tmp_path):
    path = write_file(tmp_path, make_dated_csv("03/04/2026"))
    with pytest.raises(AmbiguousDateOrderError, match="03/04/2026") as error_info:
        read_table(path)
    for order, day in (("dmy", APRIL_3), ("mdy", MARCH_4)):
        answers = {error_info.value.layout: LayoutOverrides(date_order=order)}
        for options in (ReadOptions(answers_by_layout=answers), ReadOptions(stored_answers_by_layout=answers)):
            assert extract_timestamps(next(read_sales([path], options))) == [day]


def test_one_day_after_the_12th_resolves_the_order(tmp_path):
    assert (
        extract_timestamps(read_table(write_file(tmp_path, make_dated_csv("03/04/2026", "13/04/2026"))))[0] == APRIL_3
    )
    assert (
        extract_timestamps(read_table(write_file(tmp_path, make_dated_csv("03/04/2026", "03/13/2026"))))[0] == MARCH_4
    )


def test_five_close_days_resolve_the_order_and_three_do_not(tmp_path):
    week = [f"0{day}/04/2026" for day in (3, 4, 6, 7, 8)]
    sales = read_table(write_file(tmp_path, make_dated_csv(*week)))
    assert (extract_timestamps(sales)[0], len(sales.notes)) == (APRIL_3, 1)
    with pytest.raises(AmbiguousDateOrderError):
        read_table(write_file(tmp_path, make_dated_csv(*week[:3])))


@pytest.mark.parametrize(
    ("name", "day"),
    [("sales-2026-04-03.csv", APRIL_3), ("x_20260301_20260331.csv", MARCH_4), ("April 2026.csv", APRIL_3)],
)
def test_the_file_name_resolves_the_order(tmp_path, name, day):
    assert extract_timestamps(read_table(write_file(tmp_path, make_dated_csv("03/04/2026"), name))) == [day]


def test_another_file_of_the_import_resolves_the_order(tmp_path):
    write_file(tmp_path, make_dated_csv("03/04/2026"), "in/a.csv")
    write_file(tmp_path, make_dated_csv("03/13/2026"), "in/b.csv")
    assert [extract_timestamps(sales) for sales in read_sales([tmp_path / "in"])] == [[date(2026, 3, 13)], [MARCH_4]]


def test_mixed_date_orders_are_rejected(tmp_path):
    with pytest.raises(PosbasketError, match="mixes dates"):
        read_table(write_file(tmp_path, make_dated_csv("13/04/2026", "04/14/2026")))


def test_a_requested_order_that_contradicts_the_dates_is_rejected(tmp_path):
    with pytest.raises(PosbasketError, match="does not fit"):
        read_table(write_file(tmp_path, make_dated_csv("13/04/2026")), date_order="mdy")


def test_unknown_column_names_prompt_with_a_preview(tmp_path):
    rows = [["A", "B", "C", "D", "E"], *to_rows(make_receipts())[1:]]
    path = write_file(tmp_path, to_csv(rows))
    with pytest.raises(AmbiguousColumnsError) as error_info:
        read_table(path)
    assert list(error_info.value.header) == rows[0]
    assert list(error_info.value.sample_rows[0]) == list(map(str, rows[1]))
    assert error_info.value.inferred_columns == {
        "receipt": "A",
        "date": "B",
        "product": "C",
        "quantity": "D",
        "price": "E",
    }
    answers = {error_info.value.layout: LayoutOverrides(error_info.value.inferred_columns)}
    for options in (ReadOptions(answers_by_layout=answers), ReadOptions(stored_answers_by_layout=answers)):
        assert extract_baskets(next(read_sales([path], options))) == get_expected_baskets(make_receipts())


def test_a_headerless_file_prompts_and_loses_no_row(tmp_path):
    path = write_file(tmp_path, to_csv(to_rows(make_receipts())[1:]))
    with pytest.raises(AmbiguousColumnsError) as error_info:
        read_table(path)
    assert extract_baskets(read_table(path, **error_info.value.inferred_columns)) == get_expected_baskets(
        make_receipts()
    )


@pytest.mark.parametrize(("header", "anonymous_id"), [("Member_number", ""), ("Member_number", 0), ("Staff id", 7)])
def test_a_number_that_many_customers_share_never_makes_baskets(tmp_path, header, anonymous_id):
    rows = [
        [line.number if line.number % 2 else anonymous_id, line.timestamp.date(), line.name]
        for lines in make_receipts()
        for line in lines
    ]
    with pytest.raises(AmbiguousColumnsError, match="receipt number"):
        read_table(write_file(tmp_path, to_csv([[header, "Date", "itemDescription"], *rows])))


def test_a_role_can_be_disabled(tmp_path):
    assert sum_net_sales(read_table(write_file(tmp_path, to_csv(to_rows(make_receipts()))), price="")) is None


def test_the_error_for_a_missing_assigned_column_names_it(tmp_path):
    with pytest.raises(AmbiguousColumnsError, match="no column “Bon”"):
        read_table(write_file(tmp_path, to_csv(to_rows(make_receipts()))), receipt="Bon")


DAYS = [f"2026-03-{day}" for day in range(13, 28)]
NON_SALES_TABLES = {
    "day totals": (
        [["Date", "Gross sales", "Refunds", "Net sales"], *([day, "410.50", "0.00", "398.20"] for day in DAYS)],
        "summary",
    ),
    "item totals": (
        [
            ["Item", "Category", "Qty", "Net sales"],
            *([name, category, 31, price] for name, (price, category) in MENU.items()),
        ],
        "summary",
    ),
    "items by day": (
        [["Date", "Item", "Qty", "Total"], *([day, name, 12, "31.20"] for day in DAYS for name in MENU)],
        "summary",
    ),
    "items by hour": (
        [
            ["Date", "Hour", "Item", "Qty"],
            *([day, f"{hour}:00", name, 3] for day in DAYS for hour in (9, 10, 11) for name in MENU),
        ],
        "summary",
    ),
    "a column per product by day": (
        [["Date", *MENU], *([day, *((index + offset) % 7 for offset in range(10))] for index, day in enumerate(DAYS))],
        "summary",
    ),
    "payments": (
        [
            ["Receipt", "Date", "Payment method", "Cashier", "Total"],
            *([index, day, "Card", "Private", "4.50"] for index, day in enumerate(DAYS)),
        ],
        "without their products",
    ),
    "bank statement": (
        [["Date", "Description", "Amount", "Balance"], *([day, f"Payment {day}", "-4.50", "901.10"] for day in DAYS)],
        "payments",
    ),
    "product list": (
        [
            ["SKU", "Name", "Price"],
            *([index, name, price] for index, (name, (price, _category)) in enumerate(MENU.items())),
        ],
        "product list",
    ),
    "only a header": ([["Receipt", "Date", "Item"]], "holds no sales"),
    "nothing": ([], "holds no sales"),
    "a letter": ([["Dear customer"], ["Your export is ready."]], "not a table"),
    "json": ([["{"], ["receipts: [1", "2]"], ["}"]], "not a table"),
}


@pytest.mark.parametrize("case_name", NON_SALES_TABLES)
def test_a_non_sales_table_is_rejected(tmp_path, case_name):
    rows, expected_message = NON_SALES_TABLES[case_name]
    with pytest.raises(NotSalesError, match=expected_message):
        read_table(write_file(tmp_path, to_csv(rows)))


@pytest.mark.parametrize(
    "content", [b"%PDF-1.7\n%\xe2\xe3\n1 0 obj\n<< /Type /Page >>\n", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" * 9]
)
def test_a_pdf_or_an_image_is_rejected(tmp_path, content):
    with pytest.raises(NotSalesError, match="not a table"):
        read_table(write_file(tmp_path, content))


def test_an_unknown_quantity_column_next_to_a_receipt_total_prompts(tmp_path):
    rows = [
        [line.number, sum(other_line.total for other_line in lines), line.name, line.price, line.quantity]
        for lines in make_receipts()
        for line in lines
    ]
    with pytest.raises(AmbiguousColumnsError, match="Fjöldi"):
        read_table(write_file(tmp_path, to_csv([["Receipt", "Total", "Item", "Price", "Fjöldi"], *rows])))
