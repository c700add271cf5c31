"""Key-value storage for the owner's records, such as trials and dismissed ideas, as JSON text."""

from posbasket.store.shop_file import ShopFile


class DocumentStore:
    """The documents of one `kind`. They are backed up with the sales. Writing one does not change the revision."""

    def __init__(self, shop_file: ShopFile, kind: str) -> None:
        self._connection = shop_file.connection
        self._kind = kind

    def read_all(self) -> dict[str, str]:
        """Return each document's JSON text by key, in key order."""
        with self._connection.read_transaction() as db:
            return dict(db.execute("SELECT key, record FROM documents WHERE kind = ? ORDER BY key", [self._kind]))

    def write_document(self, key: str, json_text: str) -> None:
        with self._connection.write_transaction() as db:
            db.execute("REPLACE INTO documents VALUES (?, ?, ?)", [self._kind, key, json_text])

    def delete_document(self, key: str) -> None:
        with self._connection.write_transaction() as db:
            db.execute("DELETE FROM documents WHERE kind = ? AND key = ?", [self._kind, key])
