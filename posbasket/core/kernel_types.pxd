# The array types of the kernels. A kernel imports them from `cython.cimports.posbasket.core.kernel_types` under
# `if cython.compiled:`, and because annotations are deferred, it does not need them when uncompiled.
# Pass each array as a memoryview: uncompiled, its elements are then Python numbers, which are faster than NumPy scalars.

ctypedef unsigned char[::1] Bytes
ctypedef const unsigned char[::1] ConstBytes
ctypedef int[::1] Ints
ctypedef long long[::1] Longs
ctypedef unsigned long long[::1] Words
ctypedef float[::1] Floats
ctypedef double[::1] Doubles
