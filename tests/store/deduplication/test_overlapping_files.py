"""Importing real CSV files that overlap, come from two tills, reuse their numbers or were misread before."""

import os
import shutil
import sqlite3
from contextlib import closing
from decimal import Decimal
from pathlib import Path

import pytest

from posbasket import Shop
from posbasket.core.import_prompts import LayoutOverrides
from posbasket.core.questions import UnansweredQuestionError
from tests.store.factories import get_basket_products, get_receipt_counts

CASES = Path(__file__).with_name("cases")
HEADER = "Date,Time,Receipt,Product,Quantity,Price"


def get_totals(shop):
    status = shop.get_status()
    return status.receipts, status.net_sales


def write_sales(path, *rows, header=HEADER, day="2026-03-13"):
    path.write_text("\n".join([header, *(f"{day},{row}" for row in rows)]) + "\n", encoding="utf-8")
    return path


def import_with_answer(shop, path, topic, answer):
    """Check that `path` raises a question on `topic` and changes nothing, then import it with `answer`."""
    before = shop.get_status()
    with pytest.raises(UnansweredQuestionError, match=f"--answer {topic}={answer}") as caught:
        shop.import_files([path])
    assert shop.get_status() == before
    return shop.import_files([path], answers={caught.value.layout: LayoutOverrides(answers={topic: answer})})


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(
    ("case", "names", "receipt_count", "net_sales"),
    [
        ("cut-receipt", ["a", "b"], 3, "19.40"),
        ("older-export-wins", ["sales", "sales (1)"], 4, "20.80"),
        ("order-numbers-wrap", ["day-of-300"], 300, "1991.70"),
        ("same-sales-doubled", ["zeros", "zeros-resaved"], 2, "11.60"),
        ("same-sales-doubled", ["outlet", "outlet-upper"], 2, "11.60"),
        ("same-sales-doubled", ["nonum", "nonum-renamed"], 4, "12.80"),
        ("second-till-overwrites", ["till1", "till2"], 6, "27.20"),
        ("tab-over-midnight", ["fri", "sat"], 3, "23.00"),
    ],
)
def test_each_sale_counts_once_in_either_order(shop, tmp_path, case, names, receipt_count, net_sales, order):
    for name in names[::order]:  # copied in the order of import, so the modification times do not help
        shop.import_files([shutil.copyfile(CASES / case / f"{name}.csv", tmp_path / f"{name}.csv")])
    assert get_totals(shop) == (receipt_count, Decimal(net_sales))


def test_a_short_counter_that_may_wrap_raises_a_question(shop):
    import_with_answer(shop, CASES / "order-numbers-wrap" / "a.csv", "restarted-number", "two")
    assert get_totals(shop) == (6, Decimal("27.40"))


def test_an_open_tab_among_other_receipts_needs_no_question(shop, tmp_path):
    rows = ["19:00,1,Tea,1,2", "19:05,2,Beer,1,5", "19:10,3,Tea,1,2", "19:40,2,Gin,1,7", "19:45,4,Pie,1,4"]
    shop.import_files([write_sales(tmp_path / "a.csv", *rows)])
    assert get_basket_products(shop) == [["Tea"], ["Beer", "Gin"], ["Tea"], ["Pie"]]


def test_numbers_that_wrap_in_a_file_without_times_raise_a_question(shop, tmp_path):
    rows = [f"{index % 20 + 1},Dish {index % 7},1,2" for index in range(50)]
    path = write_sales(tmp_path / "a.csv", *rows, header="Date,Receipt,Product,Quantity,Price")
    import_with_answer(shop, path, "restarted-number", "two")
    assert get_totals(shop) == (50, 100)


@pytest.mark.parametrize(("answer", "receipt_count"), [("same", 2), ("other", 4)])
def test_second_till_or_corrected_export_is_asked_once(shop, tmp_path, answer, receipt_count):
    def write_pair(day):
        return (
            write_sales(tmp_path / f"{day}-a.csv", "09:00,1,Tea,1,2", "09:10,2,Pie,1,4", day=day),
            write_sales(tmp_path / f"{day}-b.csv", "09:00,1,Pie,1,4", "09:10,2,Tea,1,2", day=day),
        )

    first, second = write_pair("2026-03-13")
    shop.import_files([first])
    import_with_answer(shop, second, "overlap", answer)
    assert shop.get_status().receipts == receipt_count
    shop.import_files(write_pair("2026-03-14"))
    assert shop.get_status().receipts == 2 * receipt_count


@pytest.mark.parametrize(
    ("outlet", "hour"), [("Quay Cafe Ltd", 9), ("Quay", 10)], ids=["renamed outlet", "other time zone"]
)
def test_the_same_sales_under_another_label_raise_a_question(shop, tmp_path, outlet, hour):
    def write_export(name, outlet, hour):
        rows = [f"{hour:02}:{10 * n:02},{outlet},{n + 1},Dish {n},1,{n + 2}" for n in range(5)]
        return write_sales(tmp_path / name, *rows, header="Date,Time,Outlet,Receipt,Product,Quantity,Price")

    shop.import_files([write_export("a.csv", "Quay", 9)])
    import_with_answer(shop, write_export("b.csv", outlet, hour), "overlap", "same")
    assert get_totals(shop) == (5, 20)


@pytest.mark.parametrize("order", [1, -1])
def test_of_two_exports_of_one_extent_the_one_saved_later_counts(shop, tmp_path, order):
    paths = []
    for saved_at, product in enumerate(["Tea,1,2", "Cake,1,4"], 1_700_000_000):
        rows = "09:00,1,Pie,1,4", f"09:10,2,{product}", "09:20,3,Tea,1,2"
        paths.append(write_sales(tmp_path / f"{saved_at}.csv", *rows))
        os.utime(paths[-1], (saved_at, saved_at))
    for path in paths[::order]:
        shop.import_files([path])
    assert get_basket_products(shop) == [["Pie"], ["Cake"], ["Tea"]]


def test_a_file_in_another_currency_is_not_added_without_a_question(shop, tmp_path):
    shop.import_files([write_sales(tmp_path / "a.csv", "09:00,1,Tea,1,£2.00")])
    import_with_answer(shop, write_sales(tmp_path / "b.csv", "09:10,2,Tea,1,€2.00"), "currency", "same")
    assert get_totals(shop) == (2, 4)


def mark_as_format_1(shop):
    with closing(sqlite3.connect(shop.path)) as db, db:
        db.execute("UPDATE files SET digest = NULL, format_version = 1, edge_rows = '[[0], [-1]]', saved_at_ns = 0")


@pytest.mark.parametrize("is_format_1", [False, True])
def test_importing_a_misread_file_again_replaces_its_reading_until_that_is_undone(tmp_path, is_format_1):
    rows = [f"09:{n:02},{n // 2 + 1},Dish {n % 3},2,{n % 3 + 1}" for n in range(12)]
    path = write_sales(tmp_path / "a.csv", *rows)
    with Shop.open(tmp_path / "shop") as shop:
        shop.import_files([path], columns={"receipt": "", "total": "Price", "price": ""})
        assert get_totals(shop) == (12, 24)
        if is_format_1:
            mark_as_format_1(shop)
        summary = shop.import_files([path], columns={"receipt": "Receipt", "price": "Price", "total": ""})
        assert get_totals(shop) == (6, 48)
        assert get_receipt_counts(shop.import_files([path])) == (0, 0, 6)
        for import_id in (summary.id + 1, summary.id):
            shop.imports.undo_import(import_id)
        assert get_totals(shop) == (12, 24)


def test_another_days_file_of_the_same_name_and_size_replaces_no_format_1_reading(shop, tmp_path):
    shop.import_files([write_sales(tmp_path / "sales.csv", "09:00,1,Tea,1,2", "09:10,2,Pie,1,4")])
    mark_as_format_1(shop)
    shop.import_files([write_sales(tmp_path / "sales.csv", "09:00,1,Tea,1,2", "09:10,2,Pie,1,4", day="2026-03-14")])
    assert get_totals(shop) == (4, 12)
