from posbasket.mining.algorithms.pointers cimport *
from posbasket.mining.algorithms.workspace_kernel cimport Workspace

cdef class Miner(Workspace):
    cdef object context, encoded
    cdef IntPointer rows, occurrences, rank_offsets
    cdef BytePointer positions
    cdef bint has_long_rows
    cdef Index rank_count, min_count, max_size, budget_max_size, batch_count
    cdef Index base_node_count, next_node
    cdef IntPointer identity_ranks, item_counts, extensions, extension_supports, projection
    cdef WordPointer frequent_bits
    cdef Index projection_length

    cdef int mine_rank(self, Index rank) except -1 nogil
    cdef Index record_children(
        self, Index parent, Index size, IntPointer ranks, IntPointer counts, Index child_count
    ) except -1 nogil
    cdef IntPointer record_extensions(
        self, Index parent, Index size, IntPointer ranks, Index extension_count
    ) except NULL nogil
    cdef Index list_extensions(self, Index item) noexcept nogil
    cdef Index list_flagged_extensions(self, Index item) noexcept nogil
    cdef int project_rank(self, Index rank) except -1 nogil
    cdef int project_item(
        self, IntPointer rows, IntPointer row_starts, BytePointer positions, Index row_count, Index item
    ) except -1 nogil
    cdef Index find_extensions(self, Index item, bint should_compact) except -1 nogil
    cdef int _compact_projection(self, IntPointer cells, Index length, Index extension_count) except -1 nogil

cdef Index _find_prefix_length(IntPointer rows, Index row_start, Index position, Index item) noexcept nogil
