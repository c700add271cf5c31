"""An open shop file. Modules that need NumPy are imported inside methods, so that `posbasket status` starts quickly."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import date, datetime
from decimal import Decimal
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from posbasket.core.errors import PosbasketError
from posbasket.core.i18n import _
from posbasket.core.paths import get_demo_shop_path
from posbasket.core.periods import ALL_TIME, Period
from posbasket.core.progress import Progress
from posbasket.core.serialization import from_json
from posbasket.store import backups
from posbasket.store.database import cache
from posbasket.store.database.connection import Connection
from posbasket.store.errors import DamagedShop, translate_storage_errors
from posbasket.store.records import BasketLines, BasketRow, DayTotal, ModifierCount, Receipt, Status, Timestamp
from posbasket.store.settings import Settings, read_settings, write_settings

if TYPE_CHECKING:
    from posbasket.core.sales import Level, Sales
    from posbasket.store.products.catalogue import Catalogue
    from posbasket.store.queries.snapshot import Snapshot


class ShopFile:
    """The store's entry point, for one thread at a time, which need not be the thread that opened it.

    Only the store package may use `connection`.
    """

    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        self.path = connection.path
        self._snapshot: Snapshot | None = None
        self._catalogue: tuple[str, Catalogue] | None = None  # with the revision that it is valid for

    @classmethod
    def open(cls, path: str | Path, create: bool = True) -> ShopFile:
        """Open the shop file at `path`. A file in an older format is backed up and then upgraded.

        A missing file is created if `create` is true, and otherwise raises `PosbasketError`. Also raises
        `DamagedShop`, `NewerShop` and `UnavailableShop`.
        """
        path = Path(path).absolute()
        with translate_storage_errors(path):
            existed = path.exists()
            if not existed and not create:
                raise _make_missing_shop_error(path)
            path.parent.mkdir(parents=True, exist_ok=True)
        connection = Connection(path)
        try:
            if not connection.has_current_format():
                if connection.read_format_version():
                    backups.create_backup(connection, backups.BackupKind.UPGRADE)
                elif existed and _has_backups(path):
                    raise DamagedShop(path)  # an empty file that has backups was truncated, and is not a new shop
                elif not create:
                    raise _make_missing_shop_error(path)
                connection.apply_migrations()
        except BaseException:
            connection.close()
            raise
        return cls(connection)

    def close(self) -> None:
        self.connection.close()

    @property
    def is_demo(self) -> bool:
        return self.path == get_demo_shop_path().absolute()

    @contextmanager
    def read_transaction(self) -> Iterator[None]:
        """Open a transaction in which all queries see the same state."""
        with self.connection.read_transaction():
            yield

    @contextmanager
    def write_transaction(self) -> Iterator[None]:
        """Open an atomic transaction, which may be nested. Disk and lock failures raise `UnavailableShop`."""
        with self.connection.write_transaction():
            yield

    @contextmanager
    def product_edit_transaction(self) -> Iterator[None]:
        """Open a write transaction that changes only product edits, so that the catalogue is updated incrementally."""
        from posbasket.store.products.edits import read_edits

        with self.connection.write_transaction() as db:
            catalogue = self.get_catalogue()
            yield
            if updated_catalogue := catalogue.apply_edits(read_edits(db)):
                self._catalogue = self.get_revision(), updated_catalogue

    def get_revision(self) -> str:
        """Return a token that changes whenever the sales or the products change."""
        return self.connection.get_revision()

    def compute_fingerprint(self, inputs: object) -> bytes:
        """Return the cache fingerprint of a result that depends on the sales, the products and `repr(inputs)`."""
        return cache.compute_fingerprint(self.connection, inputs)

    def read_or_compute[Result](
        self, key: str, inputs: object, result_type: type[Result], compute: Callable[[], Result]
    ) -> Result:
        """Return the result cached under `key`, or compute and cache it if the fingerprint of `inputs` has changed."""
        return cache.read_or_compute(self.connection, key, inputs, compute, partial(from_json, result_type))

    def read_cache(self, key: str) -> bytes | None:
        """Return the bytes cached under `key` at any revision, or None if they are absent or corrupt."""
        return self.connection.read_cache(key)

    def write_cache(self, key: str, value: bytes) -> None:
        """Cache `value`, unless the file is locked or read-only, or the disk is full."""
        self.connection.write_cache(key, value)

    def create_backup(self, kind: backups.BackupKind, progress: Progress | None = None) -> backups.Backup:
        return backups.create_backup(self.connection, kind, progress)

    def restore_backup(self, backup_path: Path) -> None:
        """Back up the current contents, then replace them with those of `backup_path`."""
        backups.restore_into_connection(self.connection, backup_path)

    def get_settings(self) -> Settings:
        return read_settings(self.connection)

    def update_settings(self, **changes: object) -> None:
        write_settings(self.connection, changes)

    def get_catalogue(self) -> Catalogue:
        """Return the current products. Unlike `get_snapshot`, the cost does not grow with the sales history."""
        from posbasket.store.products.catalogue import build_catalogue
        from posbasket.store.queries.day_cache import read_item_statistics

        with self.connection.read_transaction() as db:
            if self._catalogue is None or self._catalogue[0] != self.get_revision():
                self._catalogue = self.get_revision(), build_catalogue(db, read_item_statistics(self.connection))
            return self._catalogue[1]

    def get_snapshot(self) -> Snapshot:
        """Return the sales at the current revision. It is the same object until the revision changes."""
        from posbasket.store.queries.snapshot import read_snapshot

        if self._snapshot is None or self._snapshot.revision != self.get_revision():
            self._snapshot = read_snapshot(self.connection, self.get_catalogue, self._snapshot)
        return self._snapshot

    def get_status(self) -> Status:
        """Return the shop's totals. They are cached in the file, so only the first call per revision loads NumPy."""
        with self.read_transaction():
            return cache.read_or_compute(
                self.connection, "store.status", None, lambda: self.get_snapshot().compute_status(), _parse_status
            )

    def get_sales(self, period: Period = ALL_TIME, level: Level = "product") -> Sales:
        return self.get_snapshot().sales.select_period(period).to_level(level)

    def get_day_totals(self) -> list[DayTotal]:
        """Return the totals of each trading day that has receipts, in date order."""
        return self.get_snapshot().compute_day_totals()

    def list_baskets(self) -> list[BasketRow]:
        """Return all baskets in time order."""
        with self.connection.read_transaction() as db:
            return self.get_snapshot().read_basket_rows(db)

    def get_receipts(self, receipt_ids: Iterable[int]) -> list[Receipt]:
        """Return receipts in the order of `receipt_ids`, which come from `Sales.receipt_id` at the same revision."""
        from posbasket.store.queries.receipts import read_receipts

        with self.connection.read_transaction() as db:
            return read_receipts(db, self.get_catalogue(), receipt_ids)

    def get_basket_lines(self, product_names: Sequence[str]) -> BasketLines:
        """Return the sales of these products, including hidden ones, in time order. An unknown name has no rows."""
        from posbasket.store.queries.receipts import read_basket_lines

        with self.connection.read_transaction() as db:
            return read_basket_lines(db, self.get_snapshot(), product_names)

    def count_modifiers(self) -> list[ModifierCount]:
        """Return one count for each visible product and each modifier that it was sold with."""
        from posbasket.store.queries.modifiers import count_modifiers

        with self.read_transaction():
            return count_modifiers(self.connection, self.get_snapshot())


def _has_backups(path: Path) -> bool:
    return bool(backups.list_backups(backups.get_backup_directory(path)))


def _make_missing_shop_error(path: Path) -> PosbasketError:
    if _has_backups(path):
        message = _("{path} is gone, but it has backups. `posbasket restore` brings back the newest.")
    else:
        message = _("There is no shop at {path} yet. Import a till export first.")
    return PosbasketError(message.format(path=path))


def _parse_status(json_text: bytes) -> Status:
    """Deserialise a cached `Status`. `from_json` cannot, because a `Timestamp` is either a date or a datetime."""
    values = json.loads(json_text)
    for name in ("first_sale", "last_sale"):
        values[name] = _parse_timestamp(values[name])
    values["net_sales"] = values["net_sales"] and Decimal(values["net_sales"])
    return Status(**values)


def _parse_timestamp(text: str | None) -> Timestamp:
    if text is None:
        return None
    return datetime.fromisoformat(text) if ":" in text else date.fromisoformat(text)
