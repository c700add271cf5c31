"""Each column of an undeclared till is used, explained by arithmetic, or asked about."""

from datetime import datetime, timedelta
from decimal import Decimal

import pytest

from posbasket.core.import_prompts import AmbiguousColumnsError, LayoutOverrides
from posbasket.core.questions import UnansweredQuestionError
from posbasket.tills import ReadOptions, read_sales
from posbasket.tills.detection import header as header_module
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
    write_file,
)

RECEIPTS = make_receipts(60)
LINES = [line for lines in RECEIPTS for line in lines]
NET_SALES = sum(line.total for line in LINES)
HEADER = "Receipt,Date,Item,Qty,Price"
TILL_NAMES = ["Device", "Device Name", "Lane", "POS", "POS ID", "Station", "Workstation", "Cash Register", "Checkout"]
TILL_NAMES += ["Venue", "Restaurant", "Kiosk", "Stall"]


@pytest.fixture(autouse=True)
def _disable_declarations(monkeypatch):
    monkeypatch.setattr(header_module, "recognise_format", lambda *_arguments: None)


def write_rows(directory, header, rows):
    return write_file(directory, to_csv([header.split(","), *rows]))


def write_extra_column(directory, name, get_cell):
    rows = [[line.number, line.timestamp, line.name, line.quantity, line.price, get_cell(line)] for line in LINES]
    return write_rows(directory, f"{HEADER},{name}", rows)


def read_with_answer(path, value):
    """Assert that `path` raises one question, and return its sales given the answer `value`."""
    with pytest.raises(UnansweredQuestionError) as error_info:
        read_table(path)
    answers = {error_info.value.question.topic: value}
    (sales,) = read_sales([path], ReadOptions(global_answers=LayoutOverrides(answers=answers)))
    return sales


def is_exception(line):
    return line.number % 10 == 3


ORDINARY_NET_SALES = sum(line.total for line in LINES if not is_exception(line))


@pytest.mark.parametrize("receipt_name", ["Cod. Ped.", "Pöntun"])
@pytest.mark.parametrize("receipt_count", [6, 60])
def test_the_receipt_column_is_found_although_each_line_has_its_own_time(tmp_path, receipt_name, receipt_count):
    receipts = make_receipts(receipt_count)
    rows = [
        [
            *(line.timestamp + timedelta(minutes=index + 1), line.quantity, line.price, line.total, line.name),
            *(MENU[line.name][1], line.price, line.number, line.number % 3 + 1, line.timestamp, "Finalizado Pago"),
        ]
        for lines in receipts
        for index, line in enumerate(lines)
    ]
    header = "Data/Hora Item,Qtd.,Valor Un. Item,Valor. Tot. Item,Nome Prod,Cat. Prod.,Valor Prod,"
    sales = read_table(write_rows(tmp_path, f"{header}{receipt_name},Núm. Mesa/Com.,Data Ab. Ped.,Stat. Ped.", rows))
    assert extract_baskets(sales) == get_expected_baskets(receipts)
    assert extract_timestamps(sales) == [lines[0].timestamp for lines in receipts]
    assert sum_net_sales(sales) == sum(line.total for lines in receipts for line in lines)
    assert {item.category for item in sales.items} <= {"Drinks", "Bakery", "Lunch"}


def test_the_pizzeria_is_exact_without_a_declaration(data):
    sales = read_table(data / "other/pizzeria-items.xlsx")
    assert (len(sales.receipts), round(sum_net_sales(sales), 2)) == (13_741, Decimal("1732624.77"))


def test_a_timestamp_is_preferred_to_a_business_date(tmp_path):
    rows = [
        [f"No:{line.number}", line.timestamp.date(), line.timestamp, line.name, line.price, ordered_at, line.quantity]
        for index, line in enumerate(LINES)
        for ordered_at in [line.timestamp + timedelta(seconds=index)]
    ]
    header = "H.伝票番号,H.集計対象営業年月日,H.伝票発行日,D.商品,D.価格,D.オーダー日時,D.数量"
    assert extract_timestamps(read_table(write_rows(tmp_path, header, rows))) == [
        lines[0].timestamp for lines in RECEIPTS
    ]


def test_a_product_name_may_be_a_number(tmp_path):
    rows = [[number, f"2026-03-13 09:0{number}", name, 1, 2] for number in (1, 2, 3) for name in ("1664", "Tea")]
    assert extract_baskets(read_table(write_rows(tmp_path, HEADER, rows))) == [{"1664": 1, "Tea": 1}] * 3


def write_quantities(directory, name):
    lines = [(1, "09:00", "Tea", 1, "2.00"), (1, "09:00", "Cake", 3, "4.00")]
    lines += [(2, "09:05", "Tea", 2, "2.00"), (3, "09:10", "Cake", 1, "4.00")]
    return write_rows(directory, f"Date,Receipt,Time,Product,{name},Price", [["2026-03-13", *line] for line in lines])


def test_items_sold_is_a_quantity(tmp_path):
    assert sum_net_sales(read_table(write_quantities(tmp_path, "Items sold"))) == 22


@pytest.mark.parametrize("name", ["Items", "No.", "Number", "#", "Fjöldi"])
def test_a_possible_quantity_is_proposed_in_a_prompt(tmp_path, name):
    path = write_quantities(tmp_path, name)
    with pytest.raises(AmbiguousColumnsError) as error_info:
        read_table(path, product="Product")
    assert error_info.value.inferred_columns["quantity"] == name
    assert sum_net_sales(read_table(path, **error_info.value.inferred_columns)) == 22


@pytest.mark.parametrize("name", ["#", "Pos", "Items", "Lína"])
@pytest.mark.parametrize("is_line_number", [True, False])
def test_a_line_number_or_line_count_is_neither_a_quantity_nor_a_till(tmp_path, name, is_line_number):
    rows = [
        [line.number, line.timestamp, line.name, line.price, index if is_line_number else len(lines)]
        for lines in RECEIPTS
        for index, line in enumerate(lines, 1)
    ]
    sales = read_table(write_rows(tmp_path, f"Receipt,Date,Item,Price,{name}", rows))
    assert (len(sales.receipts), sum_net_sales(sales)) == (len(RECEIPTS), sum(line.price for line in LINES))


def test_items_sold_per_product_is_a_summary(tmp_path):
    with pytest.raises(NotSalesError, match="is a summary"):
        read_table(write_file(tmp_path, "Item,Items sold,Net sales\nTea,40,80.00\nScone,12,36.00\n"))


def write_two_tills(directory, name):
    lines = [("09:00", 1, 1, "Coffee"), ("09:10", 2, 1, "Soup"), ("09:20", 1, 2, "Tea"), ("09:40", 2, 2, "Cake")]
    rows = [["2026-03-13", *line, 1, "2.80"] for line in lines]
    return write_rows(directory, f"Date,Time,{name},Receipt,Product,Quantity,Price", rows)


@pytest.mark.parametrize("name", TILL_NAMES)
def test_two_tills_may_use_the_same_numbers(tmp_path, name):
    assert len(read_table(write_two_tills(tmp_path, name)).receipts) == 4


def test_a_possible_till_is_proposed_in_a_prompt(tmp_path):
    path = write_two_tills(tmp_path, "Afgreiðsla")
    with pytest.raises(AmbiguousColumnsError) as error_info:
        read_table(path)
    assert error_info.value.inferred_columns["till"] == "Afgreiðsla"
    assert len(read_table(path, till="Afgreiðsla").receipts) == 4


def test_a_column_with_its_own_numbering_is_a_till_and_is_remembered(tmp_path):
    rows = [[line.number // 2, line.timestamp, line.name, 1, line.price, "AB"[line.number % 2]] for line in LINES]
    sales = read_table(write_rows(tmp_path, f"{HEADER},Afgreiðsla", rows))
    assert (len(sales.receipts), sales.assigned_columns) == (len(RECEIPTS), {"till": "Afgreiðsla"})


def test_a_kitchen_station_does_not_split_receipts(tmp_path):
    sales = read_table(write_extra_column(tmp_path, "Station", lambda line: MENU[line.name][1]))
    assert extract_baskets(sales) == get_expected_baskets(RECEIPTS)


def test_a_column_that_groups_the_products_is_their_category(tmp_path):
    sales = read_table(write_extra_column(tmp_path, "Flokkur", lambda line: MENU[line.name][1]))
    assert {item.name: item.category for item in sales.items} == {name: MENU[name][1] for name in MENU}


@pytest.mark.parametrize(
    ("name", "ordinary", "exceptional"),
    [
        ("Cancelada", "No", "Si"),
        ("Item cancelado?", "Não", "Sim"),
        ("Void reason", "", "Wrong table"),
        ("D.オーダーキャンセル日時", "", "2026/03/14 11:06:00"),
        ("Status", "20:Served", "90:Cancelled"),
        ("Staða", "OK", "Void"),
        ("Receipt type", "Sale", "Training"),
        ("Mode", "Normal", "Training"),
        ("Training", "0", "1"),
        ("상태", "완료", "취소"),
    ],
)
def test_voided_and_training_rows_are_not_sales(tmp_path, name, ordinary, exceptional):
    path = write_extra_column(tmp_path, name, lambda line: exceptional if is_exception(line) else ordinary)
    assert sum_net_sales(read_table(path)) == ORDINARY_NET_SALES


@pytest.mark.parametrize(
    ("name", "ordinary", "exceptional"),
    [("Ógilt", "Nei", "Já"), ("Ógilt", "", "x"), ("Status", "Paid", "Walkout"), ("Staða", "Lokið", "Ógilt")],
)
def test_an_unknown_status_is_asked_about(tmp_path, name, ordinary, exceptional):
    path = write_extra_column(tmp_path, name, lambda line: exceptional if is_exception(line) else ordinary)
    assert sum_net_sales(read_with_answer(path, "void")) == ORDINARY_NET_SALES
    assert sum_net_sales(read_with_answer(path, "sale")) == NET_SALES


def test_an_unknown_status_after_the_sample_rows_is_asked_about(tmp_path):
    rows = [[number, "2026-03-13", "Tea", 1, 2, "Paid" if number < 1500 else "Walkout"] for number in range(1501)]
    assert sum_net_sales(read_with_answer(write_rows(tmp_path, f"{HEADER},Status", rows), "void")) == 3000


@pytest.mark.parametrize(
    ("name", "get_cell"),
    [
        ("Vegan", lambda line: "Yes" if line.name == "Soup" else "No"),
        ("Takeaway", lambda line: "Yes" if is_exception(line) else "No"),
        ("Order type", lambda line: "Collection" if is_exception(line) else "Eat in"),
        ("Tip", lambda line: "0.75" if is_exception(line) else "0.00"),
        ("Samtals", lambda line: sum(other.total for other in LINES if other.number == line.number)),
        ("Listaverð", lambda line: line.price),
    ],
)
def test_an_explained_column_raises_no_question(tmp_path, name, get_cell):
    assert sum_net_sales(read_table(write_extra_column(tmp_path, name, get_cell))) == NET_SALES


def test_an_unexplained_amount_is_asked_about(tmp_path):
    path = write_extra_column(tmp_path, "Afsláttur", lambda line: "0.35" if line.name == "Soup" else "0.00")
    discounts = Decimal("0.35") * sum(line.name == "Soup" for line in LINES)
    assert sum_net_sales(read_with_answer(path, "discount")) == NET_SALES - discounts
    assert sum_net_sales(read_with_answer(path, "other")) == NET_SALES


def test_a_cost_may_have_an_inexact_name(tmp_path):
    sales = read_table(write_extra_column(tmp_path, "Average cost", lambda line: line.price / 2))
    assert sales.lines.cost is not None


def test_serial_timestamps_date_a_table_with_a_column_per_product(tmp_path):
    rows = [[f"{46094.375 + index / 96:.10f}", *("1" * (index % 3 == at) for at in range(3))] for index in range(9)]
    sales = read_table(write_rows(tmp_path, "Time,Coffee,Latte,Scone", rows))
    assert extract_timestamps(sales) == [datetime(2026, 3, 13, 9) + timedelta(minutes=15 * n) for n in range(9)]


def test_a_headerless_row_without_items_is_handled(tmp_path):
    with pytest.raises(AmbiguousColumnsError):
        read_table(write_file(tmp_path, "1\tTea\n2\tBun\n1970-01-01\n"))


def test_a_rare_value_on_some_lines_is_not_a_till(tmp_path):
    rows = [[line.number, line.timestamp, line.name, 1, line.price, "1"] for line in LINES]
    rows.insert(1, [*rows[0][:2], "Gift bag", 1, 1, "12"])
    assert len(read_table(write_rows(tmp_path, f"{HEADER},Eining", rows)).receipts) == len(RECEIPTS)


def test_an_answer_without_the_till_role_is_not_prompted_for_again(tmp_path):
    rows = [[line.number // 2, line.timestamp.date(), line.name, 1, 2, "AB"[line.number % 2]] for line in LINES]
    path = write_rows(tmp_path, f"{HEADER},Station", rows)
    with pytest.raises(AmbiguousColumnsError, match="Station"):
        read_table(path)
    assert sum_net_sales(read_table(path, product="Item", outlet="")) == 2 * len(LINES)


def test_names_with_their_own_numbering_may_be_staff_and_need_confirmation(tmp_path):
    staff = ("Anna", "Björk")
    rows = [[line.number // 2, line.timestamp, line.name, 1, line.price, staff[line.number % 2]] for line in LINES]
    with pytest.raises(AmbiguousColumnsError, match="“Starfsmaður”"):
        read_table(write_rows(tmp_path, f"{HEADER},Starfsmaður", rows))
