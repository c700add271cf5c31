"""The exceptions for an unusable shop file. Their messages are shown to the owner."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from posbasket.core.errors import PosbasketError
from posbasket.core.i18n import _


class DamagedShop(PosbasketError):
    """The file at `path` is corrupt, or is not an SQLite database."""

    def __init__(self, path: Path) -> None:
        message = _(
            "{path} is damaged, or is not a shop file. Restore a backup, in the window or with `posbasket restore`."
            " This file is then set aside, not deleted."
        )
        super().__init__(message.format(path=path))
        self.path = path


class NewerShop(PosbasketError):
    """The file's format version is higher than this release supports."""

    def __init__(self, path: Path) -> None:
        super().__init__(_("{path} was saved by a newer posbasket. Update posbasket to open it.").format(path=path))


class UnavailableShop(PosbasketError):
    """The file is intact, but is locked, read-only or unreachable, or its disk is full or has failed."""


@contextmanager
def translate_storage_errors(path: Path) -> Iterator[None]:
    """Convert OS and SQLite failures on `path` to `UnavailableShop` or `DamagedShop`. SQL errors propagate."""
    try:
        yield
    except OSError as error:
        message = _("{path} cannot be used: {cause}.")
        raise UnavailableShop(message.format(path=error.filename or path, cause=error.strerror or error)) from error
    except sqlite3.DatabaseError as error:
        match getattr(error, "sqlite_errorcode", 0) & 0xFF:
            case sqlite3.SQLITE_CORRUPT | sqlite3.SQLITE_NOTADB:
                raise DamagedShop(path) from error
            case sqlite3.SQLITE_BUSY | sqlite3.SQLITE_LOCKED:
                message = _("{path} is in use by another program or another copy of posbasket. Try again in a moment.")
            case sqlite3.SQLITE_FULL:
                message = _("The disk that holds {path} is full. Nothing was changed. Free some space and try again.")
            case sqlite3.SQLITE_READONLY | sqlite3.SQLITE_CANTOPEN | sqlite3.SQLITE_PERM:
                message = _("{path} or its folder is read-only or out of reach. Use a folder that you may write to.")
            case sqlite3.SQLITE_IOERR:
                message = _("The disk that holds {path} failed, or is full or unplugged. Nothing was changed.")
            case 0 if "decode to UTF-8" in str(error):
                raise DamagedShop(path) from error
            case _:
                raise
        raise UnavailableShop(message.format(path=path)) from error
