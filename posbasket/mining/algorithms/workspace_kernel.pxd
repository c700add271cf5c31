from posbasket.mining.algorithms.pointers cimport *

cdef class Workspace:
    cdef object job, block
    cdef list stack_segments, result_chunks
    cdef FlagPointer cancel_flag, abort_flag
    cdef WordPointer stack
    cdef Index stack_base, stack_top, stack_limit
    cdef IntPointer results
    cdef Index flushed_length, used_length, block_capacity

    cdef int check_cancelled(self) except -1 nogil
    cdef WordPointer allocate_words(self, Index length) except NULL nogil
    cdef IntPointer allocate_ints(self, Index length) except NULL nogil
    cdef void release_to(self, Index saved_top) noexcept nogil
    cdef IntPointer reserve_results(self, Index row_count) except NULL nogil
    cdef _grow_stack(self, Index length)
    cdef _start_block(self, Index min_length)
    cdef _flush_block(self)
    cdef list collect_results(self)
