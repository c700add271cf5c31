"""The undo stack of product edits. Each edit is a description and any number of field changes."""

from collections.abc import Iterable

from posbasket.store.database.connection import get_current_timestamp
from posbasket.store.products.edits import FieldChange
from posbasket.store.shop_file import ShopFile


def record_edit(shop_file: ShopFile, description: str, changes: Iterable[FieldChange]) -> None:
    with shop_file.connection.write_transaction() as db:
        cursor = db.execute(
            "INSERT INTO product_edits (made_at, description) VALUES (?, ?)", [get_current_timestamp(), description]
        )
        db.conn.executemany(
            "INSERT INTO product_changes (edit_id, product, field, value) VALUES (?, ?, ?, ?)",
            [(cursor.lastrowid, *change) for change in changes],
        )
        shop_file.connection.update_revision()


def read_last_edit_description(shop_file: ShopFile) -> str | None:
    with shop_file.connection.read_transaction() as db:
        row = db.execute("SELECT description FROM product_edits ORDER BY id DESC").fetchone()
    return row[0] if row else None


def remove_last_edit(shop_file: ShopFile) -> None:
    with shop_file.connection.write_transaction() as db:
        db.execute("DELETE FROM product_changes WHERE edit_id = (SELECT max(id) FROM product_edits)")
        db.execute("DELETE FROM product_edits WHERE id = (SELECT max(id) FROM product_edits)")
        shop_file.connection.update_revision()
