"""Input size limits, and the errors and message fragments that several reading steps share."""

from collections.abc import Sequence

from posbasket.core.errors import PosbasketError
from posbasket.core.i18n import _

MEGABYTE = 1_000_000
# A file is read into memory whole. These two limits keep the worst case, one receipt per row, within 4 GB of RAM.
MAX_ROWS = 6_000_000
MAX_BYTES = 500 * MEGABYTE  # applies to one file, and to the decompressed total of one archive
MAX_COMPRESSION_RATIO = 200  # real exports compress by a factor of 5 to 30
MIN_DECOMPRESSION_LIMIT = 50 * MEGABYTE  # up to this decompressed size, any ratio is accepted
MAX_FILES = 20_000
MAX_COLUMNS = 5_000
MAX_CELL_BYTES = 100_000
MAX_SHEET_CELLS = 20_000_000
MAX_SHEET_SPARSITY = 100  # cells in a sheet's bounding rectangle per non-empty cell
MIN_SHEET_CELL_LIMIT = 3_000_000  # up to this rectangle size, any sparsity is accepted

_MAX_QUOTED_LENGTH = 60
_MAX_LISTED_NAMES = 20


class NotSalesError(PosbasketError):
    """The file clearly contains no sales. It is skipped if its directory, archive or workbook also contains sales."""


def make_too_large_error(file_name: str, limit_bytes: int = MAX_BYTES) -> PosbasketError:
    """Return the error for an oversized file. A `limit_bytes` below MAX_BYTES is an archive's decompression limit."""
    message = _("{file} is too large: it holds more than {limit} MB. Export a shorter period and import each part.")
    if limit_bytes < MAX_BYTES:
        message = _("{file} is too large for so small an archive: it unpacks to more than {limit} MB. Unpack it first.")
    return PosbasketError(message.format(file=file_name, limit=f"{limit_bytes // MEGABYTE:,}"))


def make_damaged_error(file_name: str, cause: Exception) -> PosbasketError:
    message = _("{file} is damaged, incomplete or locked with a password ({error}). Export it again.")
    return PosbasketError(message.format(file=file_name, error=cause))


def make_too_many_columns_error(file_name: str) -> PosbasketError:
    message = _("{file} has more than {limit} columns. Export one row for each item sold.")
    return PosbasketError(message.format(file=file_name, limit=f"{MAX_COLUMNS:,}"))


def make_truncated_error(file_name: str) -> PosbasketError:
    return PosbasketError(_("{file} breaks off, so it is incomplete. Export or copy it again.").format(file=file_name))


def make_no_sales_error(file_name: str) -> NotSalesError:
    return NotSalesError(_("{file} holds no sales. Check the period that was exported.").format(file=file_name))


def make_cell_error(file_name: str, row_number: int, column_name: str, value: str, cause: str) -> PosbasketError:
    """Return the error for an invalid cell. `cause` continues the sentence after `value`, as in "is not a date"."""
    message = _("{file}, row {row}, column “{header}”: “{value}” {cause}. Correct it, or export the file again.")
    return PosbasketError(
        message.format(file=file_name, row=row_number, header=column_name, value=truncate_cell(value), cause=cause)
    )


def truncate_cell(value: str) -> str:
    """Shorten `value` for quoting in a message."""
    return value if len(value) <= _MAX_QUOTED_LENGTH else value[: _MAX_QUOTED_LENGTH - 1] + "…"


def format_name_list(names: Sequence[str]) -> str:
    """Join `names` with commas for a message, truncating a long list with an ellipsis."""
    return ", ".join(names[:_MAX_LISTED_NAMES]) + ("…" if len(names) > _MAX_LISTED_NAMES else "")
