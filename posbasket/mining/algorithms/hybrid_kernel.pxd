from posbasket.mining.algorithms.eclat_kernel cimport EclatMiner
from posbasket.mining.algorithms.pointers cimport *

cdef class HybridMiner(EclatMiner):
    cdef int mine_siblings(
        self, Index first_node, Index size, IntPointer ranks, Index sibling_count, Index basket_count
    ) except -1 nogil
    cdef int deliver_occurrences(
        self, Index first_node, Index size, IntPointer ranks, Index sibling_count
    ) except -1 nogil
    cdef bint is_dense(self, Index sibling_count, Index basket_count) noexcept nogil
