from decimal import Decimal

import pytest

from posbasket.core.errors import PosbasketError
from posbasket.core.receipts import ListedProduct
from posbasket.tills import is_product_list, read_inventory, read_product_list
from tests.tills.factories import make_receipts, to_csv, to_rows, write_file

EXPECTED_PRODUCTS = [
    ListedProduct("11", "Latte", "Drinks", Decimal("3.20"), Decimal("0.80")),
    ListedProduct("12", "Scone", "Bakery", Decimal("2.50"), None),
]
PRODUCT_LISTS = {
    "plain": "Code,Name,Category,Price,Cost\n11,Latte,Drinks,3.20,0.80\n12,Scone,Bakery,2.50,\n",
    "german": "Art.-Nr.;Bezeichnung;Warengruppe;EK;VK brutto\n11;Latte;Drinks;0,80 €;3,20 €\n12;Scone;Bakery;;2,50 €\n",
    "titled, with a total": (
        "Price list\n\nPLU,Item,Department,Unit cost,Retail price\n11.0,Latte,Drinks,0.80,3.20\n\n"
        "12.0,Scone,Bakery,,2.50\nTotal,,,0.80,5.70\n"
    ),
    "a price for each store": (
        "Handle,SKU,Name,Category,Description,Cost,Barcode,Available for sale [Quay],Price [Quay],In stock [Quay]\n"
        "latte,11,Latte,Drinks,With milk,0.80,,Y,3.20,\nscone,12,Scone,Bakery,,,,Y,2.50,4\n"
    ),
    "item library": (
        "Token,Item Name,Variation Name,SKU,Description,Categories,Price,Default Unit Cost,Current Quantity Quay\n"
        "K1,Latte,Regular,11,,Drinks,3.20,0.80,\nK2,Scone,Regular,12,,Bakery,2.50,,4\n"
    ),
    "web shop": (
        "Handle,Title,Body (HTML),Vendor,Type,Variant SKU,Variant Price,Variant Compare At Price,Cost per item,Status\n"
        "latte,Latte,,Us,Drinks,11,3.20,,0.80,active\nscone,Scone,,Us,Bakery,12,2.50,,,active\n"
    ),
}


@pytest.mark.parametrize("case_name", PRODUCT_LISTS)
def test_a_product_list_is_recognised_and_read(tmp_path, case_name):
    path = write_file(tmp_path, PRODUCT_LISTS[case_name])
    assert is_product_list(path)
    assert read_product_list(path) == EXPECTED_PRODUCTS


def test_sales_and_baskets_are_not_product_lists(tmp_path):
    assert not is_product_list(write_file(tmp_path, "tea,bun\njam\nbun,tea,jam\n"))
    sales_path = write_file(tmp_path, to_csv(to_rows(make_receipts())))
    assert not is_product_list(sales_path)
    with pytest.raises(PosbasketError, match="not a product list"):
        read_product_list(sales_path)


def test_a_product_list_with_an_overlong_row_is_rejected(tmp_path):
    with pytest.raises(PosbasketError, match="row 3, has more cells"):
        read_product_list(write_file(tmp_path, "Name,Price,Cost\nTea,2.10,0.30\nBun,2,50,0.40\n"))


def test_category_names_are_read_from_a_sibling_file(tmp_path):
    write_file(tmp_path, "aisle_id,aisle\n1,Drinks\n2,Bakery\n", "aisles.csv")
    path = write_file(tmp_path, "product_id,product_name,aisle_id\n11,Latte,1\n12,Scone,2\n", "products.csv")
    assert [product.category for product in read_product_list(path)] == ["Drinks", "Bakery"]


@pytest.mark.parametrize("text", ["1\tIced tea\n2\tBun\n", "id,name\n1,Iced tea\n2,Bun", "1 Iced tea\n\n2 Bun\n"])
def test_an_inventory_maps_ids_to_names(tmp_path, text):
    assert read_inventory(write_file(tmp_path, text)) == [ListedProduct("1", "Iced tea"), ListedProduct("2", "Bun")]


@pytest.mark.parametrize(
    ("text", "expected_message"), [("1\tTea\n2\n", "line 2, is not"), ("1\tTea\n1\tBun\n", "second name")]
)
def test_the_error_for_an_invalid_inventory_names_the_line(tmp_path, text, expected_message):
    with pytest.raises(PosbasketError, match=expected_message):
        read_inventory(write_file(tmp_path, text))
