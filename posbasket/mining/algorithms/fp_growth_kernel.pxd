from posbasket.mining.algorithms.miner_kernel cimport Miner
from posbasket.mining.algorithms.pointers cimport *

cdef class FpGrowthMiner(Miner):
    cdef FpGrowthMiner tree_owner
    cdef IntPointer tree, header

    cdef int mine_rank(self, Index rank) except -1 nogil
    cdef int _mine_node(
        self, Index node, Index size, IntPointer tree, IntPointer header, Index item, IntPointer ranks
    ) except -1 nogil
    cdef Index _count_pattern_base(self, IntPointer tree, Index start, Index end, Index item) noexcept nogil
    cdef IntPointer _build_conditional_tree(
        self, IntPointer tree, Index start, Index end, Index extension_count, IntPointer header
    ) except NULL nogil
    cdef IntPointer _build_tree(
        self,
        IntPointer entries,
        IntPointer starts,
        IntPointer ends,
        Index item_count,
        Index path_count,
        bint is_weighted,
        IntPointer header,
    ) except NULL nogil
