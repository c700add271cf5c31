"""End of day in a shop with too few products for their names alone to identify its exports."""

import pytest

from tests.shop.test_exports import write_export


def make_csv(day, number, *products):
    rows = "".join(f"2026-03-{day},09:00,{number},{product},1,2.20\n" for product in products)
    return "Date,Time,Receipt,Product,Quantity,Price\n" + rows


@pytest.fixture
def export_directory(shop, tmp_path):
    path = write_export(tmp_path / "exports" / "sales-13.csv", make_csv(13, 1, "Tea", "Cake"))
    shop.end_of_day.import_selected_files([path])
    return path.parent


@pytest.mark.parametrize(
    ("file_name", "number", "products", "is_imported"),
    [
        ("other.csv", 7, ["Hammer", "Nails"], False),
        ("other.csv", 1, ["Hammer", "Nails"], False),
        ("sales-14.csv", 5012, ["Hammer", "Nails"], False),
        ("other.csv", 7, [f"Tool {letter}" for letter in "ABCDEFGHIJKLMNOPQRSTUVWXYZ"], False),
        ("quiet.csv", 7, ["TEA"], True),
        ("mostly-new.csv", 7, ["Tea", "Scone", "Soup", "Pie", "Bun"], True),
        ("next-number.csv", 2, ["Scone", "Soup"], True),
        ("sales-14.csv", 1, ["Scone", "Soup"], True),
    ],
)
def test_only_the_shops_own_export_is_imported(shop, export_directory, file_name, number, products, is_imported):
    write_export(export_directory / file_name, make_csv(14, number, *products), age_seconds=30)
    assert (shop.end_of_day.import_new_files().summary is not None) == is_imported


def test_products_of_an_earlier_file_in_the_same_run_count_as_known(shop, export_directory):
    write_export(export_directory / "a.csv", make_csv(14, 20, "Tea", "Scone"), age_seconds=40)
    write_export(export_directory / "b.csv", make_csv(15, 40, "Scone"), age_seconds=30)
    assert shop.end_of_day.import_new_files().summary.files == ("a.csv", "b.csv")


def test_rejected_file_is_imported_once_its_products_are_known(shop, export_directory):
    first_path = write_export(export_directory / "a.csv", make_csv(14, 20, "Scone"))
    write_export(export_directory / "b.csv", make_csv(15, 40, "Scone"))
    assert shop.end_of_day.import_new_files().summary is None
    shop.end_of_day.import_selected_files([first_path])
    assert shop.end_of_day.import_new_files().summary.files == ("b.csv",)
