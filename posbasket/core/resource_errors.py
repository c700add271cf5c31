"""Owner-facing messages for exhausted memory or disk space, which can interrupt any operation."""

import errno

from posbasket.core.i18n import _

_DISK_FULL_ERRNOS = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
# The dynamic loader and `threading` report a failed allocation only in the message of another exception type.
_ALLOCATION_FAILURE_TEXTS = ("failed to map segment", "cannot allocate memory", "can't start new thread")


def describe_resource_error(error: BaseException) -> str:
    """Return a one-line message if exhausted memory or disk space caused `error`, and otherwise ""."""
    error_number = error.errno if isinstance(error, OSError) else None
    if error_number in _DISK_FULL_ERRNOS:
        return _("The disk is full, or takes no file this large. Free some space and try again.")
    if isinstance(error, MemoryError) or error_number == errno.ENOMEM or _is_allocation_failure(error):
        return _("This PC ran out of memory. Close other programs and try again.")
    return describe_resource_error(error.__cause__) if error.__cause__ else ""


def _is_allocation_failure(error: BaseException) -> bool:
    message = str(error).lower()
    return isinstance(error, ImportError | RuntimeError) and any(text in message for text in _ALLOCATION_FAILURE_TEXTS)
