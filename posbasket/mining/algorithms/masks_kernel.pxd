from posbasket.mining.algorithms.eclat_kernel cimport intersect_bitsets
from posbasket.mining.algorithms.hybrid_kernel cimport HybridMiner
from posbasket.mining.algorithms.pointers cimport *

cdef class MaskMiner(HybridMiner):
    cdef WordPointer masks
    cdef Index basket_count

    cdef int mine_rank(self, Index rank) except -1 nogil
    cdef int _mine_planes(self, Index rank, WordPointer planes, Index stride, Index basket_count) except -1 nogil
    cdef Index _gather_masks(self, Index rank, WordPointer planes, Index stride) except -1 nogil
    cdef int _transpose_plane(self, WordPointer plane, Index word_count, Index row_count) except -1 nogil
    cdef int _project_masks(self, Index rank, Index extension_count, WordPointer planes, Index stride) except -1 nogil
