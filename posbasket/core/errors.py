"""The expected exceptions, which front ends handle without a traceback."""


class PosbasketError(Exception):
    """An error that is shown to the shop owner. Its translated message names the cause and, if known, the remedy."""


class Cancelled(Exception):
    """The job stopped because its `Progress` was cancelled."""
