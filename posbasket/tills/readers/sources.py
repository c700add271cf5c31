"""Expands a path into the files that it contains: directories, zip archives and gzip files."""

import io
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from compression.zstd import ZstdError
from dataclasses import dataclass
from functools import partial
from itertools import islice
from lzma import LZMAError
from pathlib import Path, PurePosixPath
from typing import IO

from posbasket.core.errors import PosbasketError
from posbasket.core.i18n import _
from posbasket.core.progress import Progress
from posbasket.tills import errors
from posbasket.tills.errors import NotSalesError, make_damaged_error, make_too_large_error

ZIP_MAGIC = b"PK\x03\x04"
DECOMPRESSION_ERRORS = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    OSError,
    RuntimeError,
    ValueError,
    LZMAError,
    ZstdError,
)

_GZIP_MAGIC = b"\x1f\x8b"
_TABLE_SUFFIXES = {"", ".csv", ".tsv", ".tab", ".txt", ".dat", ".xlsx", ".xlsm", ".xls", ".ods", ".zip", ".gz"}
_SYSTEM_FILE = re.compile(r"(^|/)(\.|~\$|__MACOSX/)")  # hidden files, Office lock files and macOS resource forks
_DOCUMENTATION_FILE = re.compile(r"(^|/)(read.?me|licen[cs]e)[^/]*$", re.IGNORECASE)
_CHUNK_BYTES = 1 << 20
_MAX_NESTING_DEPTH = 3


@dataclass(frozen=True)
class SourceFile:
    """A file on disk or in an archive, read lazily so that only one is in memory at a time."""

    name: str
    read_bytes: Callable[[], bytes]  # returns the decompressed content
    path: Path  # on disk: of the archive, for a file in one


def iter_source_files(path: Path, progress: Progress) -> Iterator[SourceFile]:
    """Yield the files in the file, directory or archive at `path`, recursively and sorted by name.

    A member whose name shows that it is not a table is yielded too, and its `read_bytes` raises NotSalesError.
    """
    if not path.is_dir():
        yield from _expand_file(SourceFile(path.name, partial(_read_file, path), path), progress)
        return
    files = sorted(islice((file for file in path.rglob("*") if file.is_file()), errors.MAX_FILES + 1))
    _check_file_count(path.name, len(files))
    for file in files:
        yield from _expand_member(
            SourceFile(file.relative_to(path).as_posix(), partial(_read_file, file), file), progress
        )


def read_single_file(path: Path, progress: Progress) -> bytes:
    """Return the decompressed content of `path`. Raises PosbasketError unless it contains exactly one file."""
    files = [source for source in iter_source_files(path, progress) if not _SYSTEM_FILE.search(source.name)]
    if len(files) != 1:
        raise PosbasketError(_("{file} does not hold exactly one file. Choose one file.").format(file=path.name))
    return files[0].read_bytes()


def open_zip(file_name: str, data: bytes) -> zipfile.ZipFile:
    """Open the zip archive in `data`. Raises PosbasketError if it is damaged, or exceeds the size or file limit."""
    try:
        archive = zipfile.ZipFile(io.BytesIO(data))
    except DECOMPRESSION_ERRORS as error:
        raise make_damaged_error(file_name, error) from error
    _check_file_count(file_name, len(archive.infolist()))
    # The declared sizes can be trusted: zipfile never returns more bytes than a member declares.
    if sum(member.file_size for member in archive.infolist()) > (limit := _compute_decompression_limit(len(data))):
        raise make_too_large_error(file_name, limit)
    return archive


def _compute_decompression_limit(compressed_bytes: int) -> int:
    """Return the maximum number of bytes that `compressed_bytes` bytes may expand to."""
    return min(errors.MAX_BYTES, max(errors.MIN_DECOMPRESSION_LIMIT, compressed_bytes * errors.MAX_COMPRESSION_RATIO))


@dataclass
class _DecompressionBudget:
    """Limits the total bytes decompressed from one archive, including its nested archives."""

    archive_name: str
    limit_bytes: int
    used_bytes: int = 0

    def consume_bytes(self, byte_count: int) -> None:
        self.used_bytes += byte_count
        if self.used_bytes > self.limit_bytes * _MAX_NESTING_DEPTH:  # content is counted once per nesting level
            raise make_too_large_error(self.archive_name, self.limit_bytes)


def _expand_member(
    source: SourceFile, progress: Progress, depth: int = 0, budget: _DecompressionBudget | None = None
) -> Iterator[SourceFile]:
    """Expand a member of a directory or an archive, unless its name shows that it is not a table."""
    suffix = PurePosixPath(source.name).suffix.lower()
    has_table_suffix = suffix in _TABLE_SUFFIXES or suffix[1:].isdigit()
    if has_table_suffix and not _SYSTEM_FILE.search(source.name) and not _DOCUMENTATION_FILE.search(source.name):
        yield from _expand_file(source, progress, depth, budget)
    else:
        yield SourceFile(source.name, partial(_reject_non_table_file, source.name), source.path)


def _expand_file(
    source: SourceFile, progress: Progress, depth: int = 0, budget: _DecompressionBudget | None = None
) -> Iterator[SourceFile]:
    """Yield the members of `source` if it is a zip archive, or else `source` itself with gzip decompression."""
    progress.raise_if_cancelled()
    if not source.name.lower().endswith(".zip"):
        yield SourceFile(
            source.name, lambda: _decompress_if_gzip(source.name, source.read_bytes(), progress, budget), source.path
        )
        return
    if depth == _MAX_NESTING_DEPTH:
        raise PosbasketError(_("{file} is packed too many times over. Unpack it first.").format(file=source.name))
    data = source.read_bytes()
    archive = open_zip(source.name, data)
    budget = budget or _DecompressionBudget(source.name, _compute_decompression_limit(len(data)))
    for member in sorted(archive.infolist(), key=lambda member: member.filename):
        if not member.filename.endswith("/"):
            name = f"{source.name}/{member.filename.removeprefix('./')}"
            read_bytes = partial(
                _decompress_stream, name, partial(archive.open, member), data.__len__, progress, budget
            )
            yield from _expand_member(SourceFile(name, read_bytes, source.path), progress, depth + 1, budget)


def _decompress_if_gzip(file_name: str, data: bytes, progress: Progress, budget: _DecompressionBudget | None) -> bytes:
    if not data.startswith(_GZIP_MAGIC):
        return data
    import gzip

    compressed = io.BytesIO(data)
    return _decompress_stream(file_name, partial(gzip.GzipFile, fileobj=compressed), compressed.tell, progress, budget)


def _decompress_stream(
    file_name: str,
    open_stream: Callable[[], IO[bytes] | io.BufferedIOBase],
    get_compressed_size: Callable[[], int],
    progress: Progress,
    budget: _DecompressionBudget | None,
) -> bytes:
    """Read a decompressing stream to its end, within `budget` and the limit for the input consumed so far."""
    output = io.BytesIO()
    try:
        with open_stream() as stream:
            while chunk := stream.read(_CHUNK_BYTES):
                progress.raise_if_cancelled()
                output.write(chunk)
                if output.tell() > (limit := _compute_decompression_limit(get_compressed_size())):
                    raise make_too_large_error(file_name, limit)
                if budget:
                    budget.consume_bytes(len(chunk))
    except DECOMPRESSION_ERRORS as error:
        raise make_damaged_error(file_name, error) from error
    return output.getvalue()


def _read_file(path: Path) -> bytes:
    try:
        if path.stat().st_size > errors.MAX_BYTES:
            raise make_too_large_error(path.name)
        return path.read_bytes()
    except FileNotFoundError as error:
        raise PosbasketError(_("There is no file {file}.").format(file=path)) from error
    except OSError as error:
        message = _("{file} cannot be opened ({error}). If another program has it open, close it there.")
        raise PosbasketError(message.format(file=path, error=error.strerror)) from error


def _reject_non_table_file(file_name: str) -> bytes:
    raise NotSalesError(_("{file} is not a till's export.").format(file=file_name))


def _check_file_count(container_name: str, file_count: int) -> None:
    if file_count > errors.MAX_FILES:
        message = _("{file} holds more than {limit} files. Choose the folder that has only the till's exports.")
        raise PosbasketError(message.format(file=container_name, limit=f"{errors.MAX_FILES:,}"))
