"""Names that follow one another under one product code."""

import pytest

from tests.store.factories import get_basket_products, import_sales, make_sale


def sell_on_successive_days(shop, names):
    sales = (make_sale(day, f"2026-03-{day:02} 12:00", f"{name} #S1 @4.50") for day, name in enumerate(names, 1))
    import_sales(shop, *sales)
    return [product for (product,) in get_basket_products(shop)]


@pytest.mark.parametrize(
    ("old_name", "new_name"),
    [
        ("Tomato Soup", "Chicken Soup"),
        ("Tomato Soup", "Potato Soup"),
        ("Cream of Tomato Soup", "Cream of Mushroom Soup"),
        ("Sopa de tomate", "Sopa de pollo"),
        ("Beef Salad", "Beet Salad"),
        ("Cola 330ml", "Cola 500ml"),
        ("Ham", "Hamburger"),
        ("Schokoladenkuchen", "Schokoladenkeks"),
        ("特製塩ラーメン", "特製豚ラーメン"),
        ("ต้มยำกุ้ง", "ต้มยำไก่"),
    ],
)
def test_reused_code_is_two_products(shop, old_name, new_name):
    names = [old_name] * 3 + [new_name] * 3
    assert sell_on_successive_days(shop, names) == names


@pytest.mark.parametrize(
    ("old_name", "new_name"),
    [
        ("Tomatoe Soup", "Tomato Soup"),
        ("Cappucino", "Cappuccino"),
        ("Creme brulee", "Crème brûlée"),
        ("Choc Cake", "Chocolate Cake"),
        ("Latte Lg", "Large Latte"),
        ("Icecream", "Ice-cream"),
        ("Ham & Egg Pie", "Ham and Egg Pie"),
        ("Flat White", "Flat White Coffee"),
        ("Jumbo Storage Bag Spotty", "Jumbo Storage Bag Retrospot"),
    ],
)
def test_respelled_name_is_one_product(shop, old_name, new_name):
    assert sell_on_successive_days(shop, [old_name] * 3 + [new_name] * 3) == [new_name] * 6


def test_first_sale_under_a_reused_code_is_not_a_staff_note(shop):
    names = ["Tomato Soup"] * 5 + ["Chicken Soup"]
    assert sell_on_successive_days(shop, names) == names


def test_respelled_name_remains_one_product_after_its_code_is_reused(shop):
    names = ["Tomatoe Soup"] * 3 + ["Tomato Soup"] * 3 + ["Chicken Soup"] * 3
    assert sell_on_successive_days(shop, names) == ["Tomato Soup"] * 6 + ["Chicken Soup"] * 3


def test_unmerge_separates_a_reused_code_that_resembles_a_rename(shop):
    names = ["Homemade Tomato Soup"] * 3 + ["Homemade Chicken Soup"] * 3
    sell_on_successive_days(shop, names)
    assert [row.merged for row in shop.products.list_products()] == [("Homemade Tomato Soup",)]
    shop.products.unmerge_product("Homemade Chicken Soup")
    assert get_basket_products(shop) == [[name] for name in names]
    shop.products.undo_last_edit()
    assert len(shop.products.list_products()) == 1
