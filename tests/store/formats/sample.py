"""Writes the current format's sample file: `python -m tests.store.formats.sample`. Never regenerate older ones."""

import tempfile
from pathlib import Path

from posbasket import Shop
from posbasket.store.documents import DocumentStore
from tests.store.factories import import_sales, make_sale

FIRST_SALE = make_sale(1, "2026-03-02 09:00", "Latte with:Oat milk @3.50", "Scone @3", "Paper bag @0.10")
THIRD_SALE = make_sale(3, "2026-03-03 01:30", "Latte L @4")
SECOND_EXPORT = (
    FIRST_SALE,
    make_sale(2, "2026-03-02 12:00", "Soup @5"),
    THIRD_SALE,
    make_sale(4, "2026-03-03 10:00", "Tea @1.50", "Scone @3"),
    make_sale(4, "2026-03-03 10:20", "-1 Scone @-3"),
)


def populate_shop(shop):
    import_sales(
        shop, FIRST_SALE, make_sale(2, "2026-03-02 12:00", "Tea @1.50"), THIRD_SALE, skipped_rows={"A total": [9]}
    )
    import_sales(shop, *SECOND_EXPORT)
    shop.imports.undo_import(import_sales(shop, make_sale(5, "2026-03-04 10:00", "Pie @4")).id)
    shop.products.merge_products("Latte L", "Latte")
    shop.products.set_cost("Scone", "0.80")
    shop.update_settings(shop_name="The Made-Up Café", day_ends_at="03:00")
    DocumentStore(shop.file, "note").write_document("first", "{}")
    shop.get_status()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as directory, Shop.open(Path(directory) / "shop") as sample_shop:
        populate_shop(sample_shop)
        target_path = Path(__file__).with_name(f"{sample_shop.file.connection.read_format_version()}.posbasket")
        sample_shop.file.connection.db.execute("PRAGMA page_size = 512")  # keeps the sample small
        sample_shop.file.connection.db.execute("VACUUM INTO ?", [str(target_path)])
