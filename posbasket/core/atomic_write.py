"""Atomic file output: a failed write leaves the existing file unchanged."""

import os
import secrets
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from posbasket.core.errors import PosbasketError
from posbasket.core.i18n import _


def validate_suffix(path: Path, allowed_suffixes: Collection[str]) -> str:
    """Return the lower-case suffix of `path`, or raise PosbasketError if it is not in `allowed_suffixes`.

    This also prevents a mistyped output path from overwriting a shop file.
    """
    suffix = path.suffix.lower()
    if suffix not in allowed_suffixes:
        message = _("The name {name} must end in {endings}.")
        raise PosbasketError(message.format(name=path.name, endings=_(" or ").join(allowed_suffixes)))
    return suffix


@contextmanager
def write_atomically(path: Path) -> Iterator[BinaryIO]:
    """Yield a temporary file that is synced to disk and renamed to `path` if the block succeeds.

    If `path` is a symbolic link, its target is replaced. An OSError is re-raised as a PosbasketError.
    """
    target_path = Path(os.path.realpath(path))
    temporary_path = target_path.with_name(f".posbasket-{secrets.token_hex(4)}.part")
    try:
        with temporary_path.open("xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        temporary_path.replace(target_path)
    except OSError as error:
        message = _("{path} could not be saved: {cause}.").format(path=path, cause=error.strerror or error)
        if isinstance(error, PermissionError):
            message += " " + _("If it is open in another program, close it there. Or choose another folder.")
        raise PosbasketError(message) from error
    finally:
        with suppress(OSError):
            temporary_path.unlink()
