from posbasket.mining.results.lattice_kernel cimport find_child
from posbasket.mining.algorithms.miner_kernel cimport Miner
from posbasket.mining.algorithms.pointers cimport *

cdef class LevelMiner(Miner):
    cdef object lattice, links
    cdef IntPointer parents, node_ranks, first_child, subsets
    cdef Index level_size, subset_base, start_node, end_node
    cdef IntPointer left_nodes, right_nodes, support_counts
    cdef WordPointer block_bitsets

    cdef int mine_rank(self, Index rank) except -1 nogil
    cdef int count_candidates(self, Index rank, Index candidate_count) except -1 nogil
    cdef Index _generate_candidates(self, Index capacity) except -1 nogil
    cdef bint _has_frequent_subsets(self, Index left_node, Index rank) noexcept nogil
    cdef int _record_frequent_candidates(self, Index candidate_count) except -1 nogil
    cdef Index count_blocks(self, Index rank) noexcept nogil
    cdef int read_block(self, Index rank, Index block) except -1 nogil

cdef class PairMiner(Miner):
    cdef int mine_rank(self, Index rank) except -1 nogil
