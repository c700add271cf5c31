"""Scanning the export directory, and detecting files that have changed or are still being written."""

import hashlib
import os
import re
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from posbasket.core.i18n import _
from posbasket.core.progress import Progress

EXPORT_SUFFIXES = (".csv", ".tsv", ".tab", ".txt", ".dat", ".xlsx", ".xlsm", ".xls", ".ods", ".zip", ".gz")
PARTIAL_DOWNLOAD_SUFFIXES = (".part", ".crdownload")  # browsers create such a file beside an incomplete download
MAX_DIGEST_BYTES = 20_000_000
# How long a file must be unmodified before it is read. A file that ends with a newline is very probably complete.
STABLE_SECONDS, STABLE_SECONDS_AFTER_NEWLINE = 2.0, 0.25

_DATE_PATTERN = re.compile(r"20\d\d([-_.]?\d\d){0,2}")
_MONTH_OR_DAY_PATTERN = re.compile(r"\d\d?")


@dataclass(frozen=True)
class ExportFile:
    """A file in the export directory, with its size and modification time when it was scanned."""

    path: Path
    name: str  # the POSIX path relative to the export directory
    size: int  # in bytes
    modified_ns: int  # since the Unix epoch

    @classmethod
    def from_path(cls, path: Path, export_directory: Path) -> ExportFile:
        stat = path.stat()
        return cls(path, path.relative_to(export_directory).as_posix(), stat.st_size, stat.st_mtime_ns)

    def compute_digest(self) -> str:
        """Return the SHA-256 of the contents, or "" for a file larger than MAX_DIGEST_BYTES.

        Modification times alone are unreliable: copying changes them, and on a USB stick so does daylight saving time.
        """
        with self.path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest() if self.size <= MAX_DIGEST_BYTES else ""

    def is_continuation_of_partial_row(self, prefix_size: int, prefix_digest: str) -> bool:
        """Return whether the first `prefix_size` bytes have `prefix_digest` and end in the middle of a row."""
        if not 0 < prefix_size < self.size or not prefix_digest:
            return False
        with self.path.open("rb") as file:
            prefix, next_byte = file.read(prefix_size), file.read(1)
        ends_mid_row = set(b"\r\n").isdisjoint(prefix[-1:] + next_byte)
        return ends_mid_row and hashlib.sha256(prefix).hexdigest() == prefix_digest

    def has_changed(self) -> bool:
        """Return whether the file has been modified or removed since it was scanned."""
        try:
            stat = self.path.stat()
        except OSError:
            return True
        return (stat.st_size, stat.st_mtime_ns) != (self.size, self.modified_ns)

    def is_downloading(self) -> bool:
        return any(Path(f"{self.path}{suffix}").exists() for suffix in PARTIAL_DOWNLOAD_SUFFIXES)

    def compute_seconds_until_stable(self) -> float:
        """Return how much longer the file must stay unmodified before it is read. It is at most 0 if it is ready."""
        age_seconds = max(time.time() - self.modified_ns / 1e9, 0)
        if age_seconds >= STABLE_SECONDS:
            return 0
        with suppress(OSError), self.path.open("rb") as file:
            file.seek(-1, os.SEEK_END)
            if file.read() == b"\n":
                return STABLE_SECONDS_AFTER_NEWLINE - age_seconds
        return STABLE_SECONDS - age_seconds


def find_exports(export_directory: Path) -> list[ExportFile]:
    """Return the files with an export suffix, oldest first, so that a receipt's latest version is imported last.

    Raises `OSError` if `export_directory` cannot be listed.
    """
    files = []
    for path in _iter_export_paths(export_directory, is_root=True):
        with suppress(OSError):  # the file may have just been moved
            files.append(ExportFile.from_path(path, export_directory))
    return sorted(files, key=lambda file: (file.modified_ns, file.name))


def _iter_export_paths(directory: Path, *, is_root: bool) -> Iterator[Path]:
    """Recurse only into subdirectories that are named after a day, month or year, which some tills create."""
    with os.scandir(directory) as listing:
        entries = [entry for entry in listing if not entry.name.startswith((".", "~$"))]
    for entry in entries:
        if entry.is_file() and entry.name.lower().endswith(EXPORT_SUFFIXES):
            yield Path(entry.path)
        elif _DATE_PATTERN.fullmatch(entry.name) or (not is_root and _MONTH_OR_DAY_PATTERN.fullmatch(entry.name)):
            with suppress(OSError):
                yield from _iter_export_paths(Path(entry.path), is_root=False)


def infer_export_directory(selected_path: Path) -> Path:
    """Return the directory in which later exports will appear: that of `selected_path`, above any date directories."""
    directory = selected_path if selected_path.is_dir() else selected_path.parent
    export_directory = directory
    for ancestor in (directory, *directory.parents):
        if _DATE_PATTERN.fullmatch(ancestor.name):
            export_directory = ancestor.parent
        elif not _MONTH_OR_DAY_PATTERN.fullmatch(ancestor.name):
            break
    return export_directory


def wait_until_stable(files: Sequence[ExportFile], progress: Progress) -> None:
    """Sleep until all `files` are old enough to read. The caller must then check `has_changed`."""
    deadline = time.monotonic() + max((file.compute_seconds_until_stable() for file in files), default=0)
    while (remaining_seconds := deadline - time.monotonic()) > 0:
        progress.report(_("Waiting for the till to finish saving"))
        time.sleep(min(remaining_seconds, 0.05))
