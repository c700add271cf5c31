from posbasket.mining.algorithms.levels_kernel cimport LevelMiner
from posbasket.mining.algorithms.pointers cimport *

cdef class AprioriMiner(LevelMiner):
    cdef IntPointer node_slots, slot_parents, slot_ranks
    cdef Index slot_count

    cdef int count_candidates(self, Index rank, Index candidate_count) except -1 nogil
    cdef int _count_supports(
        self, Index rank, IntPointer prefixes, IntPointer suffixes, Index candidate_count
    ) except -1 nogil
    cdef Index _assign_slot(self, Index node) noexcept nogil
    cdef Index _count_descendants(self, Index rank) noexcept nogil

cdef class LatticeRecounter(AprioriMiner):
    cdef IntPointer node_counts

    cdef int mine_rank(self, Index rank) except -1 nogil
