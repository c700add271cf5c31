from posbasket.mining.algorithms.pointers cimport *
from posbasket.mining.algorithms.workspace_kernel cimport Workspace

cdef class LatticeBuilder(Workspace):
    pass

cdef Index find_child(IntPointer ranks, Index start, Index end, Index rank) noexcept nogil
