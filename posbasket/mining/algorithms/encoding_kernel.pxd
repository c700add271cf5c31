from posbasket.mining.algorithms.pointers cimport *
from posbasket.mining.algorithms.workspace_kernel cimport Workspace

cdef class PartitionEncoder(Workspace):
    cdef object baskets
    cdef LongPointer offsets
    cdef IntPointer items, basket_markers, window_ranks, window_baskets
    cdef Index next_basket, end_basket, next_entry

    cdef Index _read_window(self, IntPointer ranks) except -2 nogil
