"""Threading, cancellation and budget accounting for one mining step."""

import os
import threading
import weakref
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from posbasket.core.i18n import _
from posbasket.core.progress import Progress
from posbasket.mining.budget import Budget, OverBudget

type Int32Array = NDArray[np.int32]

MAX_THREADS = min(os.cpu_count() or 1, 4)
MIN_PARALLEL_ENTRIES = 30_000  # on fewer array entries, waking a thread costs more than it saves
BATCHES_PER_THREAD = 8  # enough for load balancing and for progress reports
_thread_pool = ThreadPoolExecutor(MAX_THREADS, "mining")


def choose_thread_count(entry_count: int) -> int:
    return MAX_THREADS if entry_count >= MIN_PARALLEL_ENTRIES else 1


def choose_batch_count(entry_count: int) -> int:
    return MAX_THREADS * BATCHES_PER_THREAD if entry_count >= MIN_PARALLEL_ENTRIES else 1


class MiningJob:
    """The state that the threads of one mining step share. Allocation and result counting are thread-safe.

    `stage` is the user-facing name in progress reports. `make_overflow_error` creates the error for the result limit.
    """

    def __init__(
        self, stage: str, budget: Budget, make_overflow_error: Callable[[], OverBudget], progress: Progress
    ) -> None:
        self.stage = stage
        self.budget = budget
        self.make_overflow_error = make_overflow_error
        self.progress = progress
        self.abort_flag = bytearray(1)  # set when one thread fails, to stop the others
        self._result_count = 0
        self._array_references: list[weakref.ref[NDArray[Any]]] = []
        self._allocated_bytes = 0  # an upper bound on the total size of the arrays that are still alive
        self._lock = threading.Lock()

    @classmethod
    def for_itemsets(cls, budget: Budget, progress: Progress) -> MiningJob:
        return cls(_("Finding what sells together"), budget, budget.make_itemset_limit_error, progress)

    @classmethod
    def for_rules(cls, budget: Budget, progress: Progress) -> MiningJob:
        return cls(_("Making rules"), budget, budget.make_rule_limit_error, progress)

    def allocate_array(self, length: int, dtype: DTypeLike = np.int32) -> NDArray[Any]:
        """Return an uninitialised array, which counts against the memory limit until it is garbage-collected.

        Raises `OverBudget` if it would exceed that limit.
        """
        byte_count, max_bytes = length * np.dtype(dtype).itemsize, int(self.budget.megabytes) << 20
        with self._lock:
            if self._allocated_bytes + byte_count > max_bytes:
                self._allocated_bytes = sum(
                    live_array.nbytes for reference in self._array_references if (live_array := reference()) is not None
                )
            if self._allocated_bytes + byte_count > max_bytes:
                raise self.budget.make_memory_limit_error()
            array = np.empty(length, dtype)
            self._array_references.append(weakref.ref(array))
            self._allocated_bytes += byte_count
        return array

    def add_result_count(self, increment: int) -> None:
        """Count `increment` more results. Raises `OverBudget` if the total exceeds the result limit."""
        with self._lock:
            self._result_count += increment
            if self._result_count > self.budget.results:
                raise self.make_overflow_error()

    def concatenate_results(self, batch_results: Sequence[Sequence[Int32Array]]) -> Int32Array:
        """Concatenate the flat result chunks of all batches into one array of shape (result count, 3)."""
        chunks = [chunk for batch in batch_results for chunk in batch]
        results = self.allocate_array(sum(map(len, chunks)))
        end = 0
        for chunk in chunks:
            self.progress.raise_if_cancelled()
            start, end = end, end + len(chunk)
            results[start:end] = chunk
        return results.reshape(-1, 3)

    def run_batches[Result](
        self, batch_count: int, create_worker: Callable[[], Callable[[int], Result]]
    ) -> list[Result]:
        """Process the batch indices `range(batch_count)` in parallel, and return the results in batch order.

        Each thread calls `create_worker` once, and calls that worker for each batch that it takes. The calling thread
        takes part, and is the only one that reports progress. The first exception of any thread is re-raised.
        """
        pending_batches = iter(range(batch_count))
        results: dict[int, Result] = {}
        errors: list[BaseException] = []

        def process_batches(should_report: bool) -> None:
            try:
                worker = create_worker()
                for batch in pending_batches:
                    if should_report:
                        self.progress.report(self.stage, batch / batch_count)
                    results[batch] = worker(batch)
            except BaseException as error:
                errors.append(error)
                self.abort_flag[0] = 1

        futures = [_thread_pool.submit(process_batches, False) for _thread in range(min(MAX_THREADS, batch_count) - 1)]
        process_batches(True)
        for future in futures:
            if not future.cancel():  # do not wait for a task that is still queued behind another job
                future.result()
        if errors:
            del errors[1:]  # the other threads failed only because of `abort_flag`
            raise errors.pop()
        return [results[batch] for batch in range(batch_count)]


def run_cancellable[Result](operation: Callable[[], Result], entry_count: int, progress: Progress) -> Result:
    """Run a NumPy `operation`, which cannot poll `progress`, so that cancelling still raises `Cancelled` promptly.

    `entry_count` is the number of array entries that it processes. A small operation runs on the calling thread.
    """
    progress.raise_if_cancelled()
    return operation() if entry_count < MIN_PARALLEL_ENTRIES else run_in_background(operation, progress)


def run_in_background[Result](operation: Callable[[], Result], progress: Progress) -> Result:
    """Run `operation` on a new thread, and wait for its result.

    Raises `Cancelled` once `progress` is cancelled. The operation then runs to completion and its result is discarded.
    """
    executor = ThreadPoolExecutor(1, "background")
    future = executor.submit(operation)
    executor.shutdown(wait=False)
    while not wait([future], timeout=0.02).done:
        progress.raise_if_cancelled()
    return future.result()
