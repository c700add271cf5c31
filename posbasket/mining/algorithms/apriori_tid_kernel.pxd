from posbasket.mining.algorithms.levels_kernel cimport LevelMiner
from posbasket.mining.algorithms.pointers cimport *

cdef class AprioriTidMiner(LevelMiner):
    cdef dict buffers
    cdef object output_buffer
    cdef WordPointer input, output, itemset_bitsets
    cdef Index read_offset, write_offset, output_capacity
    cdef IntPointer candidate_offsets

    cdef int count_candidates(self, Index rank, Index candidate_count) except -1 nogil
    cdef WordPointer _build_pair_entries(self, Index rank) except NULL nogil
    cdef WordPointer _read_entries(self, Index rank) noexcept nogil
    cdef int _scan_entries(self, WordPointer entries, IntPointer values, bint should_write) except -1 nogil
    cdef int _write_frequent_candidates(self, Index rank, WordPointer entries, Index candidate_count) except -1 nogil
    cdef int _write_section(
        self, Index rank, WordPointer entries, IntPointer new_indices, Index min_capacity
    ) except -1 nogil
    cdef _grow_output(self, Index capacity)
