"""Background tasks: the only module in `ui` that starts threads.

Threading contract:

- The GUI thread owns every Qt object. Call `TaskRunner`'s methods from that thread only.
- Each `WorkerQueue` is one worker thread that runs its tasks in submission order. Queues run concurrently, with no
  ordering between them.
- A task's `operation` runs on the worker. It must not touch a widget or mutate state that the GUI thread reads, so
  read its inputs from widgets before submitting it. Its result must not be mutated once returned.
- Only `WorkerQueue.SHOP` may use the open `Shop`, through `Session.run_query` and `Session.run_mutation`. The one
  exception is `Session.close`, which closes the shop on the GUI thread after the workers have been joined. The other
  queues work on immutable snapshots such as `Sales`.
- `on_success`, `on_failure` and the signals run on the GUI thread. A task calls at most one of its callbacks, always
  from the event loop and never from within `start_task`. It calls neither once it is discarded or the runner is closed.
- Cancellation is cooperative: `operation` stops where its `Progress` raises `Cancelled`. A cancelled task still
  calls back, whereas a discarded task is cancelled and also has its outcome ignored.
- The cyclic garbage collector is disabled while any task is pending. On a worker, a collection would hold the GIL
  for long and destroy Qt objects outside their thread.
"""

import gc
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from enum import Enum
from typing import Any

from PySide6.QtCore import QObject, Qt, Signal

from posbasket.core.errors import Cancelled
from posbasket.core.progress import Progress


class WorkerQueue(Enum):
    """Identifies a worker thread and its FIFO task queue."""

    SHOP = "shop"  # the only queue that accesses the shop file
    MINING = "mining"  # long computations on an immutable snapshot
    TRAINING = "training"  # suggestion model training, which must not block the other queues
    LOOKUP = "lookup"  # short computations on a snapshot, which must not wait behind long ones


@dataclass(eq=False)
class Task:
    """The state of one queued or running operation."""

    label: str  # progress bar caption; if empty, the task is hidden and the user cannot cancel it
    key: str  # matched by `TaskRunner.discard_tasks`; if empty, the task is never discarded
    on_success: Callable[[Any], object]
    on_failure: Callable[[Exception], object]
    progress: Progress = field(default_factory=Progress)
    fraction: float | None = None  # completed part of the current stage, 0 to 1; None if indeterminate
    is_discarded: bool = False


class TaskRunner(QObject):
    """Runs operations on worker threads and delivers their outcomes on the GUI thread."""

    changed = Signal()  # a task was submitted, reported progress or ended
    error_raised = Signal(object)  # an exception to show to the user; see `report_error`
    _task_ended = Signal(object, object, object)  # task, result, error
    _progress_reported = Signal(object, str, object)  # task, stage, fraction

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.pending_tasks: list[Task] = []
        self._executors = {queue: ThreadPoolExecutor(1, f"posbasket-{queue.value}") for queue in WorkerQueue}
        self._is_closed = False
        self._task_ended.connect(self._finish_task, Qt.ConnectionType.QueuedConnection)
        self._progress_reported.connect(self._update_progress, Qt.ConnectionType.QueuedConnection)

    def start_task[Result](
        self,
        queue: WorkerQueue,
        operation: Callable[[Progress], Result],
        on_success: Callable[[Result], object],
        *,
        label: str = "",
        key: str = "",
        on_failure: Callable[[Exception], object] | None = None,
    ) -> None:
        """Submit `operation` to `queue`, and pass its result to `on_success`. Does nothing after `close`.

        A non-empty `label` shows the task in the progress panel. A non-empty `key` first discards the pending tasks
        whose keys start with it. `on_failure` receives any exception, including `Cancelled`, and defaults to
        `report_error`. An operation that completes despite cancellation calls `on_success`, because its effects have
        taken place.
        """
        if self._is_closed:
            return
        if key:
            self.discard_tasks(key)
        task = Task(label, key, on_success, on_failure or self.report_error)
        task.progress = Progress(lambda stage, fraction: self._progress_reported.emit(task, stage, fraction))
        self.pending_tasks.append(task)
        gc.disable()  # see the threading contract
        self._executors[queue].submit(self._run_task, task, operation)
        self.changed.emit()

    def discard_tasks(self, key_prefix: str) -> None:
        """Cancel the tasks whose non-empty key starts with `key_prefix`, and suppress their callbacks."""
        for task in self.pending_tasks:
            if task.key and task.key.startswith(key_prefix):
                task.is_discarded = True
                task.progress.cancel()

    @property
    def visible_tasks(self) -> list[Task]:
        return [task for task in self.pending_tasks if task.label and not task.is_discarded]

    def cancel_visible_tasks(self) -> None:
        for task in self.visible_tasks:
            task.progress.cancel()

    def report_error(self, error: Exception) -> None:
        """Emit `error_raised`, unless `error` is `Cancelled`."""
        if not isinstance(error, Cancelled):
            self.error_raised.emit(error)

    def close(self) -> None:
        """Cancel the tasks that have a key or a label, and join the workers.

        Tasks with neither are the user's edits, and run to completion.
        """
        self._is_closed = True
        self.discard_tasks("")
        self.cancel_visible_tasks()
        for executor in self._executors.values():
            executor.shutdown()
        gc.enable()

    def _run_task(self, task: Task, operation: Callable[[Progress], object]) -> None:
        try:
            task.progress.raise_if_cancelled()
            self._task_ended.emit(task, operation(task.progress), None)
        except Exception as error:
            self._task_ended.emit(task, None, error)

    def _update_progress(self, task: Task, stage: str, fraction: float | None) -> None:
        if task.label:
            task.label, task.fraction = stage, fraction
            self.changed.emit()

    def _finish_task(self, task: Task, result: object, error: Exception | None) -> None:
        self.pending_tasks.remove(task)
        if not self.pending_tasks:
            gc.enable()
        if self._is_closed:
            return
        self.changed.emit()
        if task.is_discarded:
            return
        if error is None:
            task.on_success(result)
        else:
            task.on_failure(error)
