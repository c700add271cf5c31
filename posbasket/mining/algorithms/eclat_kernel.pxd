from posbasket.mining.algorithms.miner_kernel cimport Miner
from posbasket.mining.algorithms.pointers cimport *

cdef class EclatMiner(Miner):
    cdef int mine_rank(self, Index rank) except -1 nogil
    cdef int mine_node(self, Index node, Index size, Index item, IntPointer ranks) except -1 nogil
    cdef int mine_siblings(
        self, Index first_node, Index size, IntPointer ranks, Index sibling_count, Index basket_count
    ) except -1 nogil
    cdef int mine_bitsets(
        self, Index first_node, Index size, IntPointer ranks, WordPointer bitsets, Index sibling_count, Index word_count
    ) except -1 nogil

cdef Index intersect_bitsets(WordPointer target, WordPointer left, WordPointer right, Index word_count) noexcept nogil
