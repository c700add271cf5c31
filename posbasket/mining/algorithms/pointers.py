"""Pure-Python versions of the kernels' pointer and bit operations. Compiled kernels inline those of pointers.pxd.

A C pointer does not keep its array alive, so an object that stores a pointer must also store the array. Here a pointer
is a memoryview, which is bounds-checked: the uncompiled tests therefore detect out-of-bounds access in a kernel.
"""

import numpy as np
from numpy.typing import NDArray

type Index = int
type Word = int  # an unsigned 64-bit integer, used as a bitset
type BytePointer = memoryview
type IntPointer = memoryview
type WordPointer = memoryview

popcount = int.bit_count
to_flag_pointer = memoryview


def to_int_pointer(array: NDArray[np.integer]) -> memoryview:
    """Return a pointer to the first element of the C-contiguous `array`.

    The compiled versions raise TypeError if the element size does not match the pointer type.
    """
    return array.reshape(-1).data


to_byte_pointer = to_long_pointer = to_word_pointer = to_int_pointer


def slice_ints(values: IntPointer, start: Index) -> IntPointer:
    return values[start:]


def slice_bytes(values: BytePointer, start: Index) -> BytePointer:
    return values[start:]


def cast_to_bytes(values: IntPointer) -> BytePointer:
    return values.cast("B")


def slice_words(values: WordPointer, start: Index, length: Index) -> WordPointer:
    """Return a pointer to `values[start]`. Only the uncompiled version enforces `length`."""
    return values[start : start + length]


def cast_to_ints(values: WordPointer) -> IntPointer:
    return values.cast("B").cast("i")


def copy_ints(target: IntPointer, source: IntPointer, length: Index) -> None:
    target.cast("B")[: 4 * length] = source.cast("B")[: 4 * length]


def clear_ints(values: IntPointer, length: Index) -> None:
    values.cast("B")[: 4 * length] = bytes(4 * length)


def clear_words(values: WordPointer, length: Index) -> None:
    clear_ints(values, 2 * length)


def prefetch(values: IntPointer) -> None:
    """Hint the CPU to load the cache line at `values`. Does nothing when uncompiled."""


def make_bit(index: Index) -> Word:
    """Return a word in which only bit `index % 64` is set."""
    return 1 << (index & 63)


def compute_ratio(numerator: int, denominator: int) -> float:
    """Divide in floating point. Under `cdivision`, `/` on two C integers may truncate."""
    return numerator / denominator
