"""The creation order of the backups in a directory, which their names do not give once the clock has been set back.

Backup names start with a timestamp, so they normally sort in creation order. While they do not, the directory also
holds an order file that lists them, oldest first.
"""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from posbasket.core.atomic_write import write_atomically

ORDER_FILE_NAME = ".order"


def sort_by_creation(directory: Path, names: Iterable[str]) -> list[str]:
    """Return the backup `names` of `directory`, oldest first.

    A name that the order file lacks follows the last listed name that has an earlier timestamp.
    """
    listed_names = []
    with suppress(OSError):
        listed_names = (directory / ORDER_FILE_NAME).read_text(encoding="utf-8", errors="replace").splitlines()

    def get_sort_key(name: str) -> tuple[int, str]:
        if name in listed_names:
            return listed_names.index(name), name
        return max((index for index, listed in enumerate(listed_names) if listed < name), default=-1), name

    return sorted(names, key=get_sort_key)


def record_creation_order(directory: Path, names: list[str]) -> None:
    """Store the order of `names`, which are oldest first. Raises `PosbasketError` or `OSError` if the write fails."""
    if names == sorted(names):
        (directory / ORDER_FILE_NAME).unlink(missing_ok=True)
        return
    with write_atomically(directory / ORDER_FILE_NAME) as file:
        file.write("".join(f"{name}\n" for name in names).encode())
