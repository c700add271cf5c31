"""Progress reporting and cooperative cancellation for long-running jobs."""

from collections.abc import Callable

from posbasket.core.errors import Cancelled

type Listener = Callable[[str, float | None], None]  # receives the arguments of `Progress.report`


class Progress:
    """The progress channel of one job. Any thread may call `cancel`; `listener` runs on the job's thread."""

    def __init__(self, listener: Listener | None = None) -> None:
        self._listener = listener
        self.stop_flag = bytearray(1)  # kernels poll this byte without the GIL

    def cancel(self) -> None:
        """Request cancellation. The job raises Cancelled at its next `report` or `raise_if_cancelled`."""
        self.stop_flag[0] = 1

    @property
    def cancelled(self) -> bool:
        return bool(self.stop_flag[0])

    def raise_if_cancelled(self) -> None:
        if self.cancelled:
            raise Cancelled

    def report(self, stage: str, fraction: float | None = None) -> None:
        """Pass the translated name of the current `stage` and its completed `fraction` (0 to 1) to the listener.

        `fraction` is None if unknown. Raises Cancelled if the job has been cancelled.
        """
        self.raise_if_cancelled()
        if self._listener:
            self._listener(stage, fraction)
