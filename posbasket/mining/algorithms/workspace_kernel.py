# cython: infer_types=True, cdivision=True
"""The base class of all mining kernels: scratch memory, result buffers and cancellation checks.

Memory is allocated from the `MiningJob` in blocks of growing size. The GIL is therefore acquired rarely, and the budget
is checked at the same time. The C types of each kernel's fields and methods are in the .pxd file of the same name.
"""

import cython
import numpy as np

from posbasket.core.errors import Cancelled
from posbasket.mining.job import Int32Array, MiningJob

if not cython.compiled:
    from posbasket.mining.algorithms.pointers import (
        Index,
        IntPointer,
        WordPointer,
        cast_to_ints,
        slice_ints,
        slice_words,
        to_flag_pointer,
        to_int_pointer,
        to_word_pointer,
    )

MIN_STACK_WORDS = 8192
MIN_BLOCK_INTS, MAX_BLOCK_INTS = 3 * 4096, 3 * 65536


class Workspace:
    """The memory of one kernel instance. Not thread-safe: each thread creates its own.

    Scratch memory is a stack allocator: save `stack_top`, allocate, then pass the saved value to `release_to`.
    Results are rows of three int32 values, appended to blocks.
    """

    def __init__(self, job: MiningJob) -> None:
        self.job = job
        self.cancel_flag = to_flag_pointer(job.progress.stop_flag)
        self.abort_flag = to_flag_pointer(job.abort_flag)
        self.stack_segments: list[object] = []
        self.stack_base = self.stack_top = self.stack_limit = 0  # word offsets, counted across all segments
        self.result_chunks: list[Int32Array] = []
        self.flushed_length = self.used_length = self.block_capacity = 0  # int32 counts in the current block

    def check_cancelled(self) -> None:
        """Raise `Cancelled` if the job was cancelled or another of its threads failed."""
        if self.cancel_flag[0] or self.abort_flag[0]:
            with cython.gil:
                raise Cancelled

    def allocate_words(self, length: Index) -> WordPointer:
        """Return `length` uninitialised 64-bit words of scratch memory. Raises `OverBudget` at the memory limit."""
        if self.stack_top + length >= self.stack_limit:
            with cython.gil:
                self._grow_stack(length)
        self.stack_top += length
        return slice_words(self.stack, self.stack_top - length - self.stack_base, length)

    def allocate_ints(self, length: Index) -> IntPointer:
        """Return `length` uninitialised int32 values of scratch memory. Raises `OverBudget` at the memory limit."""
        return cast_to_ints(self.allocate_words((length + 1) // 2))

    def release_to(self, saved_top: Index) -> None:
        """Free the scratch memory that was allocated since `stack_top` equalled `saved_top`."""
        self.stack_top = max(saved_top, self.stack_base)

    def reserve_results(self, row_count: Index) -> IntPointer:
        """Append `row_count` uninitialised result rows, and return a pointer to them for the caller to fill."""
        if self.used_length + 3 * row_count >= self.block_capacity:
            with cython.gil:
                self._start_block(3 * row_count)
        self.used_length += 3 * row_count
        return slice_ints(self.results, self.used_length - 3 * row_count)

    def _grow_stack(self, length: Index) -> None:
        # Existing pointers must stay valid, so earlier segments are retained. They are never reused.
        size = max(length + length // 2 + 1, 2 * (self.stack_limit - self.stack_base), MIN_STACK_WORDS)
        segment = self.job.allocate_array(size, np.uint64)
        self.stack_segments.append(segment)
        self.stack = to_word_pointer(segment)
        self.stack_base = self.stack_top = self.stack_limit
        self.stack_limit += size

    def _start_block(self, min_length: Index) -> None:
        self._flush_block()
        self.block_capacity = max(min_length, min(2 * self.block_capacity, MAX_BLOCK_INTS), MIN_BLOCK_INTS)
        self.block = self.job.allocate_array(self.block_capacity)
        self.results = to_int_pointer(self.block)
        self.flushed_length = self.used_length = 0

    def _flush_block(self) -> None:
        """Move the current block's new rows to `result_chunks`, and count them against the result limit."""
        if self.used_length > self.flushed_length:
            self.job.add_result_count((self.used_length - self.flushed_length) // 3)
            self.result_chunks.append(self.block[self.flushed_length : self.used_length])
            self.flushed_length = self.used_length

    def collect_results(self) -> list[Int32Array]:
        """Return the result rows added since the previous call, as flat arrays."""
        self._flush_block()
        chunks, self.result_chunks = self.result_chunks, []
        return chunks
