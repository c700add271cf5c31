"""Net sales agree with the totals that a file states, whatever its money columns mean."""

from decimal import Decimal

import pytest

from posbasket.core.errors import PosbasketError
from posbasket.core.import_prompts import LayoutOverrides
from posbasket.core.money import from_units, round_to_cents
from posbasket.core.questions import UnansweredQuestionError
from posbasket.tills import ReadOptions, read_sales
from tests.tills.factories import SAMPLES_DIRECTORY, extract_baskets, make_receipts, sum_net_sales, to_csv, write_file

UK_PRICES = ["2.80", "3.45", "12.20", "5.55", "1.90", "17.95"]
US_PRICES = ["2.80", "3.40", "2.20", "2.60", "3.00", "5.50", "6.20", "3.90", "3.10", "1.80", "3.30", "7.00"]


@pytest.fixture
def read_text(tmp_path):
    def read(text, answers=None):
        options = ReadOptions(LayoutOverrides(answers=answers or {}))
        (sales,) = read_sales([write_file(tmp_path, text)], options)
        return sales

    return read


def make_taxed_csv(prices, percent, is_included=False):
    fraction = Decimal(percent) / (100 + Decimal(percent) * is_included)
    rows = [
        ["2026-03-13", index // 2, f"Product {index}", 1, price, round_to_cents(Decimal(price) * fraction)]
        for index, price in enumerate(prices)
    ]
    return to_csv([["Date", "Receipt", "Product", "Quantity", "Price", "Tax"], *rows])


def make_export(columns, receipt_count, tax_mode="", is_first_row_only=False, tip=0):
    """Return (CSV text, net sales) for `columns` of {name: field}. Every third receipt has a discount of 10%."""
    rows, net_sales = [["Receipt", "Date", "Item", "Qty", *columns]], 0
    for index, lines in enumerate(make_receipts(receipt_count, seed=1)):
        subtotal = sum(line.total for line in lines)
        discount = round_to_cents(subtotal / 10) * (index % 3 == 1)
        tax = round_to_cents((subtotal - discount) / {"added": 5, "included": 5, "": Decimal("Infinity")}[tax_mode])
        total = subtotal - discount + tax * (tax_mode == "added") + tip * (index % 4 == 2)
        net_sales += subtotal - discount - tax * (tax_mode == "included")
        for line in lines:
            fields = {"subtotal": subtotal, "discount": discount, "tax": tax, "total": total}
            if is_first_row_only and line is not lines[0]:
                fields = dict.fromkeys(fields, "")
            fields |= {"price": line.price, "amount": line.total}
            rows.append([line.number, line.timestamp, line.name, line.quantity, *map(fields.get, columns.values())])
    return to_csv(rows), net_sales


@pytest.mark.parametrize("receipt_count", [4, 300])
@pytest.mark.parametrize("is_first_row_only", [False, True])
@pytest.mark.parametrize(
    ("columns", "tax_mode", "tip"),
    [
        ({"Price": "price", "Order total": "total"}, "", 0),
        ({"Price": "amount", "Order total": "total"}, "", 0),
        ({"Amount": "price", "Order total": "total"}, "", 0),
        ({"Price": "price", "Order discount": "discount"}, "", 0),
        ({"Price": "price", "Discount": "discount", "Total": "total"}, "", 1),
        ({"Line total": "amount", "Discount": "discount", "Total": "total"}, "", 0),
        (
            {"Price": "price", "Subtotal": "subtotal", "Discount": "discount", "Tax": "tax", "Total": "total"},
            "added",
            1,
        ),
        (
            {"Price": "price", "Subtotal": "subtotal", "Discount": "discount", "Tax": "tax", "Total": "total"},
            "included",
            0,
        ),
        ({"Preis": "price", "Rabatt": "discount", "MwSt": "tax", "Bonsumme": "total"}, "included", 0),
        ({"Precio": "price", "IVA": "tax", "Total ticket": "total"}, "added", 0),
        ({"Prix": "price", "TVA": "tax", "Total ticket": "total"}, "included", 0),
    ],
)
def test_lines_add_up_to_the_receipts_totals(read_text, columns, tax_mode, tip, is_first_row_only, receipt_count):
    text, expected_net_sales = make_export(columns, receipt_count, tax_mode, is_first_row_only, tip)
    assert sum_net_sales(read_text(text)) == expected_net_sales


def test_a_discount_is_spread_to_the_cent(read_text):
    rows = "".join(f"1,2026-03-13,{name},1,1.00,1.00,2.00\n" for name in ("Tea", "Bun", "Jam"))
    sales = read_text("Receipt,Date,Item,Qty,Price,Order discount,Order total\n" + rows)
    assert sorted(str(from_units(int(amount))) for amount in sales.lines.amount) == ["0.66", "0.67", "0.67"]


def test_a_receipt_cut_at_the_last_row_gets_only_its_share_of_discount_and_tax(read_text):
    rows = ["1,Tea,3.00,0.00,0.50,3.00", "1,Bun,0.00,0.00,0.50,3.00", "2,Candle,15.00,6.00,4.00,24.00"]
    text = "Receipt,Item,Price,Order discount,Tax,Order total\n" + "\n".join(rows) + "\n"
    assert sum_net_sales(read_text(text)) == Decimal("2.50") + 10


def test_a_tip_on_the_last_receipt_is_no_cut(read_text):
    rows = "1,Tea,3.00,0.50,3.00\n2,Candle,18.00,4.00,27.00\n2,Soap,6.00,4.00,27.00\n"
    assert sum_net_sales(read_text("Receipt,Item,Price,Tax,Order total\n" + rows)) == Decimal("22.50")


def test_free_shipping_is_no_discount_on_the_items(read_text):
    header = "Name,Subtotal,Shipping,Total,Discount Amount,Created at,Lineitem quantity,Lineitem name,Lineitem price\n"
    assert sum_net_sales(read_text(header + "#1,20.00,5.00,20.00,5.00,2026-03-13,1,Candle,20.00\n")) == 20


def test_a_receipts_total_row_gives_its_discount(read_text):
    totals = ["5.00", "5.00", "4.50", "5.00"]
    lines = ("{0},Tea,1,3.00\n{0},Bun,1,2.00\n{0},Total,,{1}\n".format(*receipt) for receipt in enumerate(totals))
    assert sum_net_sales(read_text("Receipt,Item,Qty,Amount\n" + "".join(lines))) == Decimal("19.50")


def test_a_coupon_cut_off_at_the_last_row_is_no_discount(read_text):
    rows = "1,2026-03-13,Tea,1,3.00,2.00\n1,2026-03-13,Coupon,1,-1.00,2.00\n2,2026-03-13,Tea,1,3.00,2.00\n"
    assert sum_net_sales(read_text("Receipt,Date,Item,Qty,Price,Order total\n" + rows)) == 5


def test_a_percentage_on_each_line_is_not_a_receipts_discount(read_text):
    rows = "1,2026-03-13,Saw,1,30.00,10,45.00\n1,2026-03-13,Axe,1,20.00,10,45.00\n2,2026-03-13,Saw,1,30.00,0,30.00\n"
    assert sum_net_sales(read_text("Receipt,Date,Item,Qty,Price,Discount,Order total\n" + rows)) == 75


@pytest.mark.parametrize("part_prices", [("5.00", "3.00"), ("6.00", "3.50")])
def test_a_bundle_and_its_parts_count_once(read_text, part_prices):
    lines = [(1, "Lunch deal", "8.00", 10), (1, "Soup", part_prices[0], 10), (1, "Roll", part_prices[1], 10)]
    lines += [(1, "Tea", "2.00", 10), (2, "Soup", "6.00", 6)]
    rows = [[number, "2026-03-13", name, 1, price, total] for number, name, price, total in lines]
    sales = read_text(to_csv([["Receipt", "Date", "Item", "Qty", "Price", "Order total"], *rows]))
    assert (sum_net_sales(sales), extract_baskets(sales)[0]) == (16, {"Soup": 1, "Roll": 1, "Tea": 1})


def test_the_files_total_decides_between_unit_price_and_line_total(read_text):
    rows = "1,2026-03-13,Tea,2,3.00\n1,2026-03-13,Bun,1,2.00\n2,2026-03-13,Jam,3,4.00\nTotal,,,,20.00\n"
    assert sum_net_sales(read_text("Receipt,Date,Item,Qty,Amount\n" + rows)) == 20


def test_totals_that_are_mostly_below_their_lines_raise_a_question(read_text):
    rows = "".join(f"{number},2026-03-13,Tea,1,3.00,4.10\n{number},2026-03-13,Bun,1,2.00,4.10\n" for number in range(6))
    text = "Receipt,Date,Item,Qty,Price,Order total\n" + rows
    with pytest.raises(UnansweredQuestionError, match=r"5\.00, but its total is 4\.10"):
        read_text(text)
    assert [sum_net_sales(read_text(text, {"total": value})) for value in ("lines", "stated")] == [30, Decimal("24.6")]


@pytest.mark.parametrize("percent", ["6.35", "6.5", "7.25", "7.5", "8.25", "8.375", "8.875", "10"])
def test_sales_tax_on_top_needs_no_question(read_text, percent):
    prices = US_PRICES if percent == "7.25" else [*US_PRICES, "14.95", "24.99", "39.00", "54.50", "89.99"]
    assert sum_net_sales(read_text(make_taxed_csv(prices, percent))) == sum(map(Decimal, prices))


@pytest.mark.parametrize(("percent", "is_included"), [(16, False), (7, True), (10, False), (20, True), (21, True)])
def test_rounding_shows_whether_prices_include_tax(read_text, percent, is_included):
    prices = [Decimal(cents) / 100 for cents in range(49, 2000, 10)]
    assert read_text(make_taxed_csv(prices, percent, is_included)).tax_in_price == is_included


def test_decimal_commas_do_not_rule_out_a_sales_tax(read_text):
    text = make_taxed_csv(US_PRICES[:6], "8.25").replace(",", ";").replace(".", ",")
    with pytest.raises(UnansweredQuestionError):  # 8.25% on top is 9% inside
        read_text(text)


def test_tax_on_voided_lines_only_raises_no_question(read_text):
    text = "Receipt,Item,Price,Tax,Status\n1,Tea,3.00,0.00,Paid\n2,Saw,12.20,2.44,Voided\n"
    assert sum_net_sales(read_text(text)) == 3


def test_tax_that_fits_both_modes_raises_a_concrete_question(read_text):
    text = make_taxed_csv(UK_PRICES, 20)
    with pytest.raises(UnansweredQuestionError, match=r"On 13 March, did the till show 43\.85 or 35\.08 before tax\?"):
        read_text(text)
    net_sales = [sum_net_sales(read_text(text, {"tax": mode})) for mode in ("added", "included")]
    assert net_sales == [Decimal("43.85"), Decimal("35.08")]


def test_tax_that_adds_up_in_neither_mode_raises_a_question(read_text):
    rows = "".join(
        f"{number},2026-03-13,Tea,1,3.00,0.30,9.00\n{number},2026-03-13,Bun,1,2.00,0.20,9.00\n" for number in range(6)
    )
    with pytest.raises(UnansweredQuestionError, match="tax=added"):
        read_text("Receipt,Date,Item,Qty,Price,Tax,Order total\n" + rows)


def test_an_answer_overrules_the_inferred_tax_mode(read_text):
    assert sum_net_sales(read_text(make_taxed_csv(US_PRICES, "7.25"), {"tax": "included"})) == Decimal("41.55")


def test_a_proved_tax_mode_settles_a_quiet_day_until_another_is_proved(read_text):
    answers = read_text(make_taxed_csv(US_PRICES, "7.25")).questionnaire.answers
    assert sum_net_sales(read_text(make_taxed_csv(UK_PRICES, 20), answers)) == Decimal("43.85")
    assert read_text(make_taxed_csv(UK_PRICES, 20, is_included=True), answers).tax_in_price


@pytest.mark.parametrize(
    ("header", "cells", "expected_message"),
    [
        ("Price,Currency", ("2.00,EUR", "3.00,GBP"), "“Currency” holds EUR, GBP"),
        ("Price", ("€2.00", "£3.00"), "“Price” holds £, €"),
    ],
)
def test_two_currencies_are_refused(read_text, header, cells, expected_message):
    with pytest.raises(PosbasketError, match=expected_message):
        read_text(f"Receipt,Date,Item,{header}\n1,2026-03-13,Tea,{cells[0]}\n2,2026-03-13,Bun,{cells[1]}\n")


def test_a_training_receipt_is_not_a_sale(read_text):
    text = (
        (SAMPLES_DIRECTORY / "loyverse-included-tax.csv").read_text("utf-8").replace("3-1774,Sale", "3-1774,Training")
    )
    sales = read_text(text)
    assert (sum_net_sales(sales), sales.skipped_rows) == (8, {"A training receipt": [4]})


@pytest.mark.parametrize(
    ("names", "expected_items"),
    [
        (("Salt &amp; Lime", "Ben&#039;s"), [("", "Salt & Lime"), ("", "Ben's")]),
        (("R&amp;D", "Salt & Lime"), [("", "R&amp;D"), ("", "Salt & Lime")]),
        (("0011:Soba", "0012:Udon"), [("0011", "Soba"), ("0012", "Udon")]),
        (("2019 - Merlot", "2019 - Syrah"), [("", "2019 - Merlot"), ("", "2019 - Syrah")]),
    ],
)
def test_a_tills_notation_is_removed_from_names(read_text, names, expected_items):
    sales = read_text("Receipt,Date,Item,Price\n" + "".join(f"1,2026-03-13,{name},2.00\n" for name in names))
    assert [(item.code, item.name) for item in sales.items] == expected_items
