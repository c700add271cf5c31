"""The SQLite connection to a shop file: transactions, format version, revision and the cache table."""

import json
import os
import sqlite3
import zlib
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from datetime import datetime
from pathlib import Path

from sqlite_utils import Database

from posbasket.core.errors import PosbasketError
from posbasket.core.i18n import _
from posbasket.store.database.schema import APPLICATION_ID, FORMAT_VERSION, MIGRATIONS
from posbasket.store.errors import DamagedShop, NewerShop, UnavailableShop, translate_storage_errors

LOCK_TIMEOUT_MS = 15_000  # longer than another process's import or backup on a slow computer

type _CacheWrite = Callable[[Database], object]


def get_current_timestamp() -> str:
    """Return the local time in ISO 8601, to the second."""
    return datetime.now().isoformat(timespec="seconds")


class Connection:
    """A connection for one thread at a time, which need not be the thread that opened it."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._deferred_writes: list[tuple[str, _CacheWrite]] = []  # each with the revision that it is valid for
        with translate_storage_errors(path):
            raw_connection = sqlite3.connect(
                path.absolute(), timeout=LOCK_TIMEOUT_MS / 1000, isolation_level=None, check_same_thread=False
            )
            self.db = Database(raw_connection, execute_plugins=False)
            try:
                raw_connection.execute("PRAGMA synchronous = EXTRA")
                # An import that overflows the page cache takes the exclusive lock early, which blocks readers.
                raw_connection.execute("PRAGMA cache_size = -40000")
            except BaseException:
                raw_connection.close()
                raise

    def close(self) -> None:
        self.db.close()

    @contextmanager
    def _run_transaction(self, begin_statement: str) -> Iterator[Database]:
        with translate_storage_errors(self.path):
            if self.db.conn.in_transaction:
                yield self.db
                return
            self.db.conn.execute(begin_statement)
            try:
                yield self.db
                self.db.conn.commit()
            except (LookupError, ValueError, sqlite3.IntegrityError) as error:
                # Corruption that SQLite did not detect while reading surfaces as a missing, duplicate or invalid row.
                self.db.conn.rollback()
                if not self.passes_integrity_check():
                    raise DamagedShop(self.path) from error
                raise
            finally:
                self.db.conn.rollback()
                deferred_writes, self._deferred_writes = self._deferred_writes, []
        if deferred_writes:
            self._try_cache_writes(deferred_writes)

    def read_transaction(self) -> AbstractContextManager[Database]:
        """Open a transaction in which all queries see the same state. If nested, it joins the outer transaction."""
        return self._run_transaction("BEGIN")

    @contextmanager
    def write_transaction(self) -> Iterator[Database]:
        """Open a transaction that commits on exit and rolls back on an exception. If nested, it joins the outer one.

        It takes the write lock immediately, so that concurrent writers queue.
        """
        with self._run_transaction("BEGIN IMMEDIATE") as db:
            self.read_format_version()  # a newer release may have upgraded the file since it was opened
            yield db

    def defer_cache_write(self, write: _CacheWrite) -> None:
        """Call `write` after the outermost transaction, unless the revision changes or the file is not writable."""
        with self.read_transaction():
            self._deferred_writes.append((self.get_revision(), write))

    def _try_cache_writes(self, deferred_writes: list[tuple[str, _CacheWrite]]) -> None:
        """Run the writes that are valid for the current revision, without waiting for a lock."""
        self.db.conn.execute("PRAGMA busy_timeout = 0")
        try:
            with suppress(UnavailableShop), self.write_transaction() as db:
                for revision, write in deferred_writes:
                    if revision == self.get_revision():
                        write(db)
        finally:
            self.db.conn.execute(f"PRAGMA busy_timeout = {LOCK_TIMEOUT_MS}")

    def read_format_version(self) -> int:
        """Return the file's format version, or 0 for an empty file.

        Raises `NewerShop` for a version above FORMAT_VERSION, and `PosbasketError` for another program's database.
        """
        with self.read_transaction() as db:
            version: int = db.execute("PRAGMA user_version").fetchone()[0]
            if db.execute("PRAGMA application_id").fetchone()[0] != APPLICATION_ID:
                if db.table_names():
                    raise PosbasketError(_("{path} belongs to another program.").format(path=self.path))
                return 0
            if version > FORMAT_VERSION:
                raise NewerShop(self.path)
            return version

    def passes_integrity_check(self) -> bool:
        """Run SQLite's integrity check, which reads the whole file."""
        with translate_storage_errors(self.path):
            return bool(self.db.execute("PRAGMA integrity_check(1)").fetchone()[0] == "ok")

    def has_current_format(self) -> bool:
        return self.read_format_version() == FORMAT_VERSION

    def apply_migrations(self) -> None:
        """Upgrade the file to FORMAT_VERSION in one transaction, and give it a new revision."""
        with self.write_transaction() as db:
            MIGRATIONS.apply(db)
            db.execute(f"PRAGMA application_id = {APPLICATION_ID}")
            db.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
            self.update_revision()

    def get_revision(self) -> str:
        """Return the token that identifies the current state of the sales and products."""
        with self.read_transaction() as db:
            return str(json.loads(db.execute("SELECT value FROM settings WHERE key = 'revision'").fetchone()[0]))

    def update_revision(self) -> None:
        """Store a new revision token. It is random, because a counter would repeat values after a restore."""
        self.db.execute("REPLACE INTO settings VALUES ('revision', ?)", [json.dumps(os.urandom(8).hex())])

    def read_cache(self, key: str) -> bytes | None:
        """Return the cached value, or None if it is absent or fails its checksum.

        The checksum is needed because SQLite verifies the structure of a file, but not its contents.
        """
        with self.read_transaction() as db:
            row = db.execute("SELECT value, checksum FROM cache WHERE key = ?", [key]).fetchone()
        return row[0] if row and zlib.crc32(row[0]) == row[1] else None

    def write_cache(self, key: str, value: bytes) -> None:
        """Cache `value` on a best-effort basis: see `defer_cache_write`."""
        self.defer_cache_write(lambda db: write_cache_row(db, key, value))


def write_cache_row(db: Database, key: str, value: bytes) -> None:
    """Cache `value` immediately, in the caller's write transaction."""
    db.execute("REPLACE INTO cache VALUES (?, ?, ?)", [key, zlib.crc32(value), value])
