# The kernels' pointer and bit operations as inline C. pointers.py documents them.

from cpython.buffer cimport PyBUF_C_CONTIGUOUS, PyBuffer_Release, PyObject_GetBuffer
from libc.string cimport memcpy, memset

ctypedef Py_ssize_t Index
ctypedef unsigned long long Word
ctypedef unsigned char* BytePointer
ctypedef int* IntPointer
ctypedef long long* LongPointer
ctypedef Word* WordPointer
ctypedef volatile unsigned char* FlagPointer

cdef extern from *:
    """
    #ifdef _MSC_VER
    #include <intrin.h>
    #define __builtin_popcountll __popcnt64
    #define __builtin_prefetch(address) _mm_prefetch((const char*)(address), _MM_HINT_T0)
    #endif
    """
    void prefetch "__builtin_prefetch"(IntPointer values) noexcept nogil
    int popcount "__builtin_popcountll"(Word word) noexcept nogil

cdef inline void* _get_address(object array, Index item_size) except? NULL:
    cdef Py_buffer view
    PyObject_GetBuffer(array, &view, PyBUF_C_CONTIGUOUS)
    cdef void* address = view.buf
    cdef bint has_item_size = view.itemsize == item_size
    PyBuffer_Release(&view)
    if not has_item_size:
        raise TypeError("the itemsize of the array does not match the pointer type that the kernel requires")
    return address

cdef inline BytePointer to_byte_pointer(object array) except? NULL:
    return <BytePointer>_get_address(array, 1)

cdef inline IntPointer to_int_pointer(object array) except? NULL:
    return <IntPointer>_get_address(array, 4)

cdef inline LongPointer to_long_pointer(object array) except? NULL:
    return <LongPointer>_get_address(array, 8)

cdef inline WordPointer to_word_pointer(object array) except? NULL:
    return <WordPointer>_get_address(array, 8)

cdef inline FlagPointer to_flag_pointer(object array) except? NULL:
    return <FlagPointer>_get_address(array, 1)

cdef inline IntPointer slice_ints(IntPointer values, Index start) noexcept nogil:
    return values + start

cdef inline BytePointer slice_bytes(BytePointer values, Index start) noexcept nogil:
    return values + start

cdef inline BytePointer cast_to_bytes(IntPointer values) noexcept nogil:
    return <BytePointer>values

cdef inline WordPointer slice_words(WordPointer values, Index start, Index length) noexcept nogil:
    return values + start

cdef inline IntPointer cast_to_ints(WordPointer values) noexcept nogil:
    return <IntPointer>values

cdef inline void copy_ints(IntPointer target, IntPointer source, Index length) noexcept nogil:
    memcpy(target, source, 4 * length)

cdef inline void clear_ints(IntPointer values, Index length) noexcept nogil:
    memset(values, 0, 4 * length)

cdef inline void clear_words(WordPointer values, Index length) noexcept nogil:
    memset(values, 0, 8 * length)

cdef inline Word make_bit(Index index) noexcept nogil:
    return (<Word>1) << (index & 63)

cdef inline double compute_ratio(long long numerator, long long denominator) noexcept nogil:
    return <double>numerator / <double>denominator
