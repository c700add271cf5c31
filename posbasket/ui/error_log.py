"""The log of unexpected errors. It records code locations, and never sales data."""

import platform
import traceback
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from posbasket import __version__
from posbasket.core.paths import get_data_directory

MAX_LOG_CHARACTERS = 200_000  # of earlier entries; older text is truncated


def get_log_path() -> Path:
    return get_data_directory() / "errors.log"


def log_error(error: BaseException) -> None:
    """Append the type and traceback of `error` and of its causes to the log.

    Exception messages are omitted, because they can quote sales data.
    """
    lines = [f"{datetime.now():%Y-%m-%d %H:%M:%S} posbasket {__version__} on {platform.system()}"]
    visited: list[BaseException] = []
    cause: BaseException | None = error
    while cause and cause not in visited:
        visited.append(cause)
        lines.append(type(cause).__qualname__)
        lines += [
            f"  {'/'.join(Path(frame.filename).parts[-3:])}:{frame.lineno} in {frame.name}"
            for frame in traceback.extract_tb(cause.__traceback__)
        ]
        cause = cause.__cause__ or cause.__context__
    with suppress(OSError):  # the error being logged may be a full disk
        get_log_path().parent.mkdir(parents=True, exist_ok=True)
        previous_text = get_log_path().read_text(encoding="utf-8", errors="replace") if get_log_path().exists() else ""
        get_log_path().write_text(previous_text[-MAX_LOG_CHARACTERS:] + "\n".join(lines) + "\n\n", encoding="utf-8")
