"""Table shapes other than one row per line, and rows or columns that apply to a whole receipt."""

from decimal import Decimal

import pytest

from posbasket import Shop
from posbasket.core.errors import PosbasketError
from posbasket.tills import ReadOptions, read_baskets, read_inventory, read_sales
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

RECEIPTS = make_receipts(60)
COMMA_FREE_RECEIPTS = [[line for line in lines if "," not in line.name] for lines in RECEIPTS]
COMMA_FREE_RECEIPTS = [lines for lines in COMMA_FREE_RECEIPTS if lines]


def sum_line_totals(lines):
    return sum(line.total for line in lines)


def get_unit_baskets(receipts):
    return [dict.fromkeys(basket, 1) for basket in get_expected_baskets(receipts)]


@pytest.mark.parametrize("header", ["Items", "Product", "Description", "Order Details"])
@pytest.mark.parametrize(
    ("item_separator", "item_template"),
    [
        (", ", "{quantity} x {name}"),
        ("; ", "{name} x{quantity}"),
        ("|", "{name} ({quantity})"),
        ("\n", "{quantity}x {name}"),
        (" + ", "{quantity}× {name}"),
        (", ", "{quantity} {name}"),
    ],
)
def test_an_item_list_with_quantities_is_split(tmp_path, header, item_separator, item_template):
    rows = [
        [
            lines[0].number,
            lines[0].timestamp,
            item_separator.join(item_template.format(quantity=line.quantity, name=line.name) for line in lines),
            sum_line_totals(lines),
        ]
        for lines in COMMA_FREE_RECEIPTS
    ]
    sales = read_table(write_file(tmp_path, to_csv([["Order ID", "Date", header, "Total"], *rows])))
    assert extract_baskets(sales) == get_expected_baskets(COMMA_FREE_RECEIPTS)
    assert sum_net_sales(sales) == sum(map(sum_line_totals, COMMA_FREE_RECEIPTS))


@pytest.mark.parametrize("format_list", [", ".join, ",".join, str, "\n".join, ";".join])
def test_an_item_list_without_quantities_is_split(tmp_path, format_list):
    rows = [
        [
            lines[0].number,
            lines[0].timestamp,
            "Private",
            format_list([line.name for line in lines]),
            len(lines),
            sum_line_totals(lines),
        ]
        for lines in COMMA_FREE_RECEIPTS
    ]
    header = ["Transaction_ID", "Date", "Customer_Name", "Product", "Total_Items", "Total_Cost"]
    sales = read_table(write_file(tmp_path, to_csv([header, *rows])))
    assert extract_baskets(sales) == get_unit_baskets(COMMA_FREE_RECEIPTS)
    assert sum_net_sales(sales) == sum(map(sum_line_totals, COMMA_FREE_RECEIPTS))


def test_a_name_may_contain_the_separator_if_every_item_has_a_quantity(tmp_path):
    rows = [[lines[0].number, ", ".join(f"{line.quantity} x {line.name}" for line in lines)] for lines in RECEIPTS]
    assert extract_baskets(
        read_table(write_file(tmp_path, to_csv([["Receipt", "Items"], *rows])))
    ) == get_expected_baskets(RECEIPTS)


def test_a_comma_in_a_name_does_not_make_a_list(tmp_path):
    rows = [
        [number, f"{name}, {size}"] for number, (name, size) in enumerate(zip(MENU, ["big", "small"] * 5, strict=True))
    ]
    sales = read_table(write_file(tmp_path, to_csv([["Receipt", "Item"], *rows])))
    assert extract_baskets(sales) == [{name: 1} for _number, name in rows]


@pytest.mark.parametrize("zero_cell", ["", "0"])
@pytest.mark.parametrize("leading_columns", [[], ["Receipt"], ["datetime", "day of week", "total", "place"]])
def test_a_column_per_product_is_read(tmp_path, leading_columns, zero_cell):
    names = [*MENU]
    rows = []
    for index, (lines, basket) in enumerate(zip(RECEIPTS, get_expected_baskets(RECEIPTS), strict=True)):
        timestamp = RECEIPTS[index - (index % 5 == 1)][0].timestamp  # some orders share a minute
        cell_by_column = {
            "Receipt": lines[0].number,
            "datetime": timestamp,
            "day of week": f"{timestamp:%a}",
            "total": sum_line_totals(lines),
        }
        rows.append([*(cell_by_column.get(name, f"District {'ABCDEFGHI'[index % 9]}") for name in leading_columns)])
        rows[-1] += [basket.get(name, zero_cell) for name in names]
    assert extract_baskets(
        read_table(write_file(tmp_path, to_csv([leading_columns + names, *rows])))
    ) == get_expected_baskets(RECEIPTS)


@pytest.mark.parametrize(("true_marker", "false_marker"), [("True", "False"), ("t", "?"), ("x", ""), ("1", "0")])
def test_boolean_product_columns_after_an_index_column_are_read(tmp_path, true_marker, false_marker):
    rows = [
        [index, *(true_marker if name in basket else false_marker for name in MENU)]
        for index, basket in enumerate(get_expected_baskets(RECEIPTS))
    ]
    assert extract_baskets(read_table(write_file(tmp_path, to_csv([["", *MENU], *rows])))) == get_unit_baskets(RECEIPTS)


def test_a_product_column_may_be_named_like_a_role(tmp_path):
    names = dict(
        zip(MENU, ["Pan", "Guest ale", "Menu", "Gift card", "Toppings", "Jam", "Mes", "Laden", "Ora", "E"], strict=True)
    )
    rows = [
        [index, *(basket.get(name, "") for name in MENU)] for index, basket in enumerate(get_expected_baskets(RECEIPTS))
    ]
    sales = read_table(write_file(tmp_path, to_csv([["Receipt", *names.values()], *rows])))
    assert extract_baskets(sales) == [
        {names[name]: quantity for name, quantity in basket.items()} for basket in get_expected_baskets(RECEIPTS)
    ]


@pytest.mark.parametrize("header", [["Item 1", "Item 2", "Item 3"], ["0", "1", "2"], []])
@pytest.mark.parametrize("padded", [True, False])
def test_a_basket_per_line_is_read(tmp_path, header, padded):
    rows = [[line.name for line in lines] + [""] * (3 - len(lines)) * padded for lines in RECEIPTS]
    assert extract_baskets(
        read_table(write_file(tmp_path, to_csv([header] * bool(header) + rows)))
    ) == get_unit_baskets(RECEIPTS)


def test_a_basket_per_line_may_follow_its_number_and_date(tmp_path):
    rows = [[lines[0].number, lines[0].timestamp, *(line.name for line in lines)] for lines in RECEIPTS]
    sales = read_table(write_file(tmp_path, to_csv([["Receipt", "Date", "Item1", "Item2", "Item3"], *rows])))
    assert extract_baskets(sales) == get_unit_baskets(RECEIPTS)
    assert extract_timestamps(sales) == [lines[0].timestamp for lines in RECEIPTS]


def test_items_may_continue_past_the_header(tmp_path):
    rows = [[lines[0].number, *(line.name for line in lines)] for lines in RECEIPTS]
    assert extract_baskets(
        read_table(write_file(tmp_path, to_csv([["Transaction", "Items"], *rows])))
    ) == get_unit_baskets(RECEIPTS)


@pytest.mark.parametrize("preamble", ["sep=,\n", "# Exported: 2026-03-16\n# Source: till\n", "Basket report,,\n,,\n"])
def test_comments_and_titles_above_baskets_are_skipped(tmp_path, preamble):
    path = write_file(tmp_path, preamble + to_csv([line.name for line in lines] for lines in RECEIPTS))
    assert extract_baskets(read_table(path)) == get_unit_baskets(RECEIPTS)
    assert len(read_baskets(path)[0]) == len(RECEIPTS)


@pytest.mark.parametrize("text", ["1\t2\n2\n9\t1\t2\n", "1 2 \n2 \n9 1 2 \n", "1.0,2.0,\n2.0,,\n9.0,1.0,2.0\n"])
def test_ids_are_named_from_the_inventory_and_unknown_ones_kept(tmp_path, text):
    path, inventory = write_file(tmp_path, text), write_file(tmp_path, "1\tBlack coffee\n2\tBun\n", "inventory.txt")
    (sales,) = read_sales([path], ReadOptions(inventory=read_inventory(inventory)))
    assert extract_baskets(sales) == [{"Black coffee": 1, "Bun": 1}, {"Bun": 1}, {"9": 1, "Black coffee": 1, "Bun": 1}]
    baskets, notes = read_baskets(path, inventory)
    assert sorted(baskets.labels) == ["9", "Black coffee", "Bun"]
    assert notes == sales.notes == ["Not in the inventory, and kept under their numbers: 9."]


def test_a_table_is_not_mined_as_baskets(tmp_path):
    with pytest.raises(PosbasketError, match="not one basket per line"):
        read_baskets(write_file(tmp_path, "Receipt,Item\n1,Tea\n1,Bun\n"))


@pytest.mark.parametrize("repeats_keys", [True, False])
@pytest.mark.parametrize("is_summary_first", [True, False])
def test_a_receipt_summary_row_is_not_counted_twice(tmp_path, repeats_keys, is_summary_first):
    rows = [["Receipt", "Date", "Item", "Qty", "Amount"]]
    for lines in RECEIPTS:
        keys = [lines[0].number, lines[0].timestamp]
        summary_rows = [[*keys, "", "", sum_line_totals(lines)]]
        item_rows = [
            [*(keys if repeats_keys or not is_summary_first else ["", ""]), line.name, line.quantity, line.total]
            for line in lines
        ]
        rows += summary_rows + item_rows if is_summary_first else item_rows + summary_rows
    sales = read_table(write_file(tmp_path, to_csv(rows)))
    assert extract_baskets(sales) == get_expected_baskets(RECEIPTS)
    assert extract_timestamps(sales) == [lines[0].timestamp for lines in RECEIPTS]
    assert sum_net_sales(sales) == sum(map(sum_line_totals, RECEIPTS))
    assert (sales.rows_kept, sales.notes) == (sum(map(len, RECEIPTS)), [])


def test_a_status_on_a_receipts_first_line_applies_to_all_its_lines(tmp_path):
    rows = [["Receipt", "Date", "Status", "Item", "Qty", "Price"]]
    for index, lines in enumerate(RECEIPTS):
        receipt_cells = [lines[0].number, lines[0].timestamp, "Paid" if index % 2 else "Cancelled"]
        rows += [
            [*(["", "", ""] if line_index else receipt_cells), line.name, line.quantity, line.price]
            for line_index, line in enumerate(lines)
        ]
    assert extract_baskets(read_table(write_file(tmp_path, to_csv(rows)))) == get_expected_baskets(RECEIPTS[1::2])


def test_a_receipt_total_repeated_on_each_line_counts_once(tmp_path):
    rows = [[line.number, line.timestamp, line.name, sum_line_totals(lines)] for lines in RECEIPTS for line in lines]
    sales = read_table(write_file(tmp_path, to_csv([["Receipt", "Date", "Item", "Total"], *rows])))
    assert (sum_net_sales(sales), sales.has_line_amounts) == (sum(map(sum_line_totals, RECEIPTS)), False)


def test_an_ambiguous_price_is_assumed_per_unit_with_a_note(tmp_path):
    sales = read_table(write_file(tmp_path, "Receipt,Item,Qty,Price\n1,Tea,2,1.50\n1,Bun,1,2.00\n"))
    assert (sum_net_sales(sales), sales.notes) == (Decimal(5), ["“Price” was taken as the price of one unit."])


@pytest.mark.parametrize("receipt_count", [1, 4, 30])
def test_a_best_seller_on_every_receipt_of_a_day_is_still_a_product(tmp_path, receipt_count):
    expected = [
        basket | {"Espresso": 1 + index % 2}
        for index, basket in enumerate(get_expected_baskets(RECEIPTS[:receipt_count]))
    ]
    rows = [[index, 12 + index % 5, *(basket.get(name, "") for name in MENU)] for index, basket in enumerate(expected)]
    assert extract_baskets(read_table(write_file(tmp_path, to_csv([["Receipt", "Table", *MENU], *rows])))) == expected


def test_payment_method_columns_are_not_products(tmp_path):
    rows = [
        [index, *(sum_line_totals(lines) if index % 3 == method_index else "" for method_index in range(3))]
        for index, lines in enumerate(RECEIPTS)
    ]
    with pytest.raises(PosbasketError, match="without their products"):
        read_table(write_file(tmp_path, to_csv([["Receipt", "Visa", "Amex", "Voucher"], *rows])))


def test_a_list_of_names_is_not_split_into_words(tmp_path):
    with pytest.raises(PosbasketError, match="not a table"):
        read_table(write_file(tmp_path, "orange juice\nrye loaf\napple tart\n"))


def test_a_first_basket_that_resembles_a_header_is_a_basket(tmp_path):
    rows = [["Menu", "Basket"], ["Tea", "Menu", "Bun"], ["Basket"], ["Bun", "Tea"]]
    path = write_file(tmp_path, to_csv(rows))
    assert extract_baskets(read_table(path)) == [dict.fromkeys(row, 1) for row in rows]
    assert len(read_baskets(path)[0]) == 4


def test_a_price_column_inferred_as_line_total_is_remembered_for_ambiguous_files(tmp_path):
    header, month_lines = ["Receipt", "Date", "Item", "Qty", "Price"], [line for lines in RECEIPTS for line in lines]
    with Shop.open(tmp_path / "cafe.posbasket") as shop:
        shop.import_files(
            [
                write_file(
                    tmp_path,
                    to_csv(
                        [
                            header,
                            *(
                                [line.number, line.timestamp, line.name, line.quantity, line.total]
                                for line in month_lines
                            ),
                        ]
                    ),
                )
            ]
        )
        summary = shop.import_files(
            [write_file(tmp_path, to_csv([header, [2000, "2026-03-20 09:00", "Soup", 2, "12.00"]]))]
        )
    assert summary.net_sales == 12
