"""Tables with misleading or missing column names, whose roles are inferred from the values."""

import json
from collections import Counter, defaultdict
from dataclasses import replace
from datetime import timedelta
from decimal import Decimal

import numpy as np
import pytest

from posbasket.core.errors import PosbasketError
from posbasket.core.import_prompts import AmbiguousColumnsError
from tests.tills.factories import (
    MENU,
    extract_baskets,
    extract_timestamps,
    get_expected_baskets,
    make_receipts,
    read_table,
    sum_net_sales,
    to_csv,
    write_file,
)

RECEIPTS = make_receipts(90)
LINES = [line for lines in RECEIPTS for line in lines]
UNIT_BASKETS = [{line.name: 1 for line in lines} for lines in RECEIPTS]
CODES = {name: f"S{index}" for index, name in enumerate(MENU)}


def read_rows(directory, header, rows, encoding="utf-8"):
    return read_table(write_file(directory, to_csv([header.split(","), *rows] if header else rows).encode(encoding)))


def test_a_customers_day_is_a_basket_and_the_customer_number_is_discarded(tmp_path):
    rows = [[770_000 + line.number % 20, line.timestamp.date(), line.name] for line in LINES]
    basket_by_visit = defaultdict(Counter)
    for member, day, name in rows:
        basket_by_visit[member, day][name] += 1
    sales = read_rows(tmp_path, "Member_number,Date,itemDescription", rows)
    assert extract_baskets(sales) == list(basket_by_visit.values())
    assert sales.receipts.number is None
    assert "7700" not in repr(sales)


def test_lines_with_individual_ids_are_grouped_by_timestamp(tmp_path):
    rows = [
        [index, line.timestamp + timedelta(seconds=line.number * 7 % 60), line.name, line.quantity]
        for index, line in enumerate(LINES)
    ]
    sales = read_rows(tmp_path, "transaction_id,date,product,qty", rows)
    assert (extract_baskets(sales), sales.assigned_columns) == (get_expected_baskets(RECEIPTS), {"receipt": ""})


@pytest.mark.parametrize("step", [timedelta(seconds=0.7), timedelta(seconds=20)])
def test_single_line_sales_with_coinciding_times_stay_separate(tmp_path, step):
    times = [LINES[0].timestamp + index * step for index in range(len(LINES))]
    formatted_times = [
        f"{timestamp:%Y-%m-%d %H:%M}" if step.seconds else f"{timestamp:%Y-%m-%d %H:%M:%S}" for timestamp in times
    ]
    rows = [
        [index, timestamp, line.name]
        for index, (timestamp, line) in enumerate(zip(formatted_times, LINES, strict=True))
    ]
    assert len(read_rows(tmp_path, "transaction_id,date,product", rows).receipts) == len(LINES)


def test_a_product_line_that_spans_codes_is_their_category(tmp_path):
    rows = [[line.number, MENU[line.name][1], CODES[line.name]] for line in LINES]
    sales = read_rows(tmp_path, "ORDERNUMBER,PRODUCTLINE,PRODUCTCODE", rows)
    assert {(item.code, item.category) for item in sales.items} == {(CODES[name], MENU[name][1]) for name in MENU}


def test_a_textual_id_is_the_product_if_no_other_column_is(tmp_path):
    rows = [[index, line.number, line.name, line.quantity] for index, line in enumerate(LINES)]
    assert extract_baskets(
        read_rows(tmp_path, "order_details_id,order_id,pizza_id,quantity", rows)
    ) == get_expected_baskets(RECEIPTS)


def test_with_single_line_receipts_the_product_is_the_column_that_determines_the_price(tmp_path):
    first_lines = [lines[0] for lines in RECEIPTS]
    sales = read_rows(
        tmp_path, "datetime,money,coffee_name", [[line.timestamp, line.price, line.name] for line in first_lines]
    )
    assert extract_baskets(sales) == [{line.name: 1} for line in first_lines]
    with pytest.raises(AmbiguousColumnsError):
        read_rows(
            tmp_path,
            "datetime,money,barista_name",
            [[line.timestamp, line.price, f"Person {line.number % 7}"] for line in first_lines],
        )


def test_discounts_below_one_on_large_amounts_are_fractions(tmp_path):
    lines = [(replace(line, price=line.price * 20), Decimal(index % 4) / 20) for index, line in enumerate(LINES)]
    rows = [[line.number, line.name, line.price, line.quantity, fraction] for line, fraction in lines]
    sales = read_rows(tmp_path, "OrderID,ProductName,UnitPrice,Quantity,Discount", rows)
    assert sum_net_sales(sales) == sum(line.total * (1 - fraction) for line, fraction in lines)


def test_a_payment_row_after_each_receipt_is_not_a_product(tmp_path):
    rows = []
    for lines in RECEIPTS:
        rows += [[line.number, line.name, line.quantity, line.total] for line in lines]
        rows += [[lines[0].number, name, "", sum(line.total for line in lines)] for name in ("Subtotal", "Cash")]
    sales = read_rows(tmp_path, "Receipt,Item,Qty,Amount", rows)
    assert (extract_baskets(sales), sum_net_sales(sales)) == (
        get_expected_baskets(RECEIPTS),
        sum(line.total for line in LINES),
    )


def test_a_position_within_the_receipt_never_replaces_truncated_ids(tmp_path):
    rows = [["5E+17", line.timestamp, 1 + (index % 50 == 0), line.name] for index, line in enumerate(LINES)]
    with pytest.raises(PosbasketError, match="shortened"):
        read_rows(tmp_path, "transaction_id,date,order,product", rows)


@pytest.mark.parametrize("leading_fields", [("number",), ("timestamp",), ("number", "timestamp")])
def test_baskets_may_begin_with_their_number_and_time(tmp_path, leading_fields):
    rows = [
        [*(getattr(lines[0], field) for field in leading_fields), *(line.name for line in lines)] for lines in RECEIPTS
    ]
    sales = read_rows(tmp_path, "", rows)
    assert extract_baskets(sales) == UNIT_BASKETS
    assert extract_timestamps(sales) == [
        lines[0].timestamp if "timestamp" in leading_fields else None for lines in RECEIPTS
    ]


@pytest.mark.parametrize("has_date", [False, True])
def test_numbers_and_names_need_no_header(tmp_path, has_date):
    assert (
        extract_baskets(
            read_rows(tmp_path, "", [[*[line.timestamp.date()] * has_date, line.number, line.name] for line in LINES])
        )
        == UNIT_BASKETS
    )


@pytest.mark.parametrize(
    ("first_row", "is_basket"), [("Sales report March 2026", 0), ("Harbour Café:", 0), ("Rare wine 2019", 1)]
)
def test_a_title_directly_above_the_baskets_is_skipped(tmp_path, first_row, is_basket):
    assert (
        extract_baskets(read_rows(tmp_path, "", [[first_row], *map(list, UNIT_BASKETS)]))
        == [{first_row: 1}] * is_basket + UNIT_BASKETS
    )


@pytest.mark.parametrize(
    ("encoding", "header", "name"),
    [
        ("cp1250", "Nr paragonu,Nazwa towaru,Ilość", "Żółty ser"),
        ("cp1251", "Номер чека,Товар,Количество", "Чай"),
        ("cp1253", "Απόδειξη,Προϊόν,Ποσότητα", "Καφές"),
        ("cp1254", "Fiş No,Ürün Adı,Miktar", "Poğaça"),
        ("cp1252", "N° ticket,Libellé,Quantité", "Crème brûlée à l'œuf"),
    ],
)
def test_the_code_page_is_detected_from_the_column_names(tmp_path, encoding, header, name):
    assert extract_baskets(read_rows(tmp_path, header, [[1, name, 2]], encoding)) == [{name: 2}]


@pytest.mark.parametrize(
    "format_basket",
    [
        lambda basket: json.dumps([{"name": name, "qty": count, "note": "Private"} for name, count in basket.items()]),
        json.dumps,
        lambda basket: "; ".join(f"{name}:{count}" for name, count in basket.items()),
        lambda basket: "{" + "|".join(f"{count} x {name}" for name, count in basket.items()) + "}",
    ],
)
def test_an_item_list_may_be_json_or_a_similar_serialization(tmp_path, format_basket):
    rows = [[index, format_basket(basket)] for index, basket in enumerate(get_expected_baskets(RECEIPTS))]
    assert extract_baskets(read_rows(tmp_path, "Order ID,Items in order", rows)) == get_expected_baskets(RECEIPTS)


def test_a_file_with_only_refunds_gets_a_note(tmp_path):
    sales = read_rows(tmp_path, "Receipt,Item,Qty", [[line.number, line.name, -line.quantity] for line in LINES])
    assert (extract_baskets(sales), "only refunds" in sales.notes[0]) == ([], True)


def test_a_cancelled_refund_with_its_items_in_one_cell_is_still_a_refund(tmp_path):
    rows = [[1, "Sale", "1 x Tea, 1 x Bun", "5.00", "Closed"], [2, "Refund", "1 x Tea, 1 x Bun", "-5.00", "Cancelled"]]
    sales = read_rows(tmp_path, "Receipt,Receipt type,Items,Total,Status", rows)
    assert (np.sign(sales.lines.quantity).tolist(), sum_net_sales(sales)) == ([1, 1, 1, -1, -1, -1], 5)
