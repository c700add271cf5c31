cimport cython

from posbasket.mining.results.lattice_kernel cimport find_child
from posbasket.mining.algorithms.pointers cimport *
from posbasket.mining.algorithms.workspace_kernel cimport Workspace

@cython.final
cdef class RuleGenerator(Workspace):
    cdef object lattice, links
    cdef IntPointer parents, ranks, counts, first_child, subsets
    cdef LongPointer base_offsets
    cdef double min_confidence, min_lift
    cdef Index max_consequent, itemset_size, split_count
    cdef bint drop_redundant
    cdef IntPointer itemset_ranks, splits

    cdef int _split_itemset(self, Index itemset) except -1 nogil
    cdef bint _extend_consequent(self, Index split, Index position, Index consequent_size) noexcept nogil
    cdef int _record_rule(self, Index consequent_size) except -1 nogil
    cdef bint _is_redundant(
        self, IntPointer split, Index consequent_size, Index itemset, Index antecedent, Index size, Index end_position
    ) noexcept nogil
    cdef inline Index _get_subset(self, Index node, Index size, Index position) noexcept nogil
