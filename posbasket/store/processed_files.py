"""The log of files in the export directory that End of day has imported or skipped."""

from collections.abc import Mapping
from dataclasses import astuple, dataclass

from posbasket.store.importing.interning import sanitize_file_name
from posbasket.store.shop_file import ShopFile


@dataclass(frozen=True)
class ProcessedFile:
    """A file's state when it was processed, and the outcome. The fields follow the columns of `seen_exports`."""

    size: int  # in bytes
    modified_ns: int  # since the Unix epoch
    digest: str  # SHA-256 of the contents, or "" for a large file
    import_id: int | None = None  # None if the file was skipped
    skip_reason: str = ""
    filter_fingerprint: str = ""  # of the filter that skipped the file; the file is retried when this changes


def read_processed_files(shop_file: ShopFile) -> dict[str, ProcessedFile]:
    """Return the log, keyed by `sanitize_file_name` of each path relative to the export directory."""
    with shop_file.connection.read_transaction() as db:
        rows = db.execute("SELECT name, size, modified, digest, import_id, why, judged_by FROM seen_exports")
        return {name: ProcessedFile(*values) for name, *values in rows}


def record_processed_files(shop_file: ShopFile, files: Mapping[str, ProcessedFile]) -> None:
    """Log `files`. The keys are relative to the export directory, so a changed drive letter causes no re-import."""
    rows = [(sanitize_file_name(name), *astuple(file)) for name, file in files.items()]
    with shop_file.connection.write_transaction() as db:
        db.conn.executemany("REPLACE INTO seen_exports VALUES (?, ?, ?, ?, ?, ?, ?)", rows)
