"""Dictionary-encoded text columns, so that each distinct value is processed once however often it occurs."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from posbasket.tills.readers import tokenizer_kernel

type Int32Array = NDArray[np.int32]
type Indices = NDArray[np.intp]
type Mask = NDArray[np.bool_]

LINE_BREAK = "\x1e"  # represents a line break inside a value, because "\n" separates the values

_NON_ASCII_SPACES = re.compile("[\x85\xa0\u2000-\u200a\u2028\u2029\u202f]")
_ZERO_WIDTH_CHARACTERS = re.compile("[\u200b\u200e\u200f\u202a-\u202e\ufeff]")


@dataclass(frozen=True, eq=False)
class EncodedColumn:
    """A text column in which row r has the value `values[codes[r]]`. Code 0 is always the empty string."""

    codes: Int32Array
    text: str  # the distinct values joined by "\n", so that one regex search covers the whole column

    @classmethod
    def from_cells(cls, cells: Iterable[str]) -> EncodedColumn:
        """Encode `cells`, none of which may contain a line feed."""
        code_by_value = {"": 0}
        codes = [code_by_value.setdefault(cell, len(code_by_value)) for cell in cells]
        return cls(np.array(codes, np.int32), "\n".join(code_by_value))

    @cached_property
    def values(self) -> list[str]:
        """The distinct values, indexed by code."""
        return self.text.split("\n")

    @property
    def filled(self) -> Mask:
        """The mask of the non-empty rows."""
        return self.codes > 0

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, row_index: int | np.integer[Any]) -> str:
        return self.values[int(self.codes[row_index])]

    def to_list(self) -> list[str]:
        """Return the value of each row."""
        cells: list[str] = np.array(self.values, object)[self.codes].tolist()
        return cells

    def take(self, rows: NDArray[Any] | slice) -> EncodedColumn:
        """Return the rows selected by indices, a mask or a slice. `values` is unchanged, so some may be unused."""
        subset = EncodedColumn(self.codes[rows], self.text)
        if "values" in vars(self):  # share the cached list: splitting `text` again would double the time and memory
            vars(subset)["values"] = self.values
        return subset

    def map_values(self, transform: Callable[[str], str]) -> EncodedColumn:
        """Apply `transform` to each distinct non-empty value. Values that become equal share one code."""
        mapped = EncodedColumn.from_cells(value and transform(value) for value in self.values)
        return EncodedColumn(mapped.codes[self.codes], mapped.text)

    def match_rows(self, predicate: Callable[[str], object], candidate_rows: Mask | None = None) -> Mask:
        """Return the mask of the rows whose value is non-empty and satisfies `predicate`.

        Only `candidate_rows` can match, if given. `predicate` is called once per distinct value in those rows.
        """
        if candidate_rows is not None and not candidate_rows.any():
            return candidate_rows.copy()
        code_matches = np.zeros(self.text.count("\n") + 1, np.bool_)
        code_matches[self.codes if candidate_rows is None else self.codes[candidate_rows]] = True
        code_matches[0] = False
        for code in np.flatnonzero(code_matches).tolist():
            code_matches[code] = bool(predicate(self.values[code]))
        return code_matches[self.codes] if candidate_rows is None else code_matches[self.codes] & candidate_rows

    def match_value(self, value: str) -> Mask:
        """Return the mask of the rows that equal the non-empty `value`."""
        offset = (self.text + "\n").find(f"\n{value}\n")
        is_equal: Mask = self.codes == (self.text.count("\n", 0, offset + 1) if offset >= 0 else -1)
        return is_equal


class ColumnBuilder:
    """Builds an EncodedColumn incrementally from byte ranges of UTF-8 text.

    The buffers form the hash table that `tokenizer_kernel.intern_cells` describes.
    """

    def __init__(self) -> None:
        self._code_blocks = [np.empty(0, np.int32)]
        self._value_count = 1
        self._text = np.frombuffer(b"\n", np.uint8)
        self._value_offsets = np.array([0, 1], np.int32)
        self._hashes = np.zeros(1, np.int32)
        self._slots = np.zeros(1, np.int32)

    def add_cells(self, data: bytes, starts: Int32Array, ends: Int32Array) -> None:
        """Append one row for each cell `data[starts[i]:ends[i]]`."""
        self._reserve_capacity(len(starts), int((ends - starts).sum()))
        codes = np.empty(len(starts), np.int32)
        hash_table = (self._text.data, self._value_offsets.data, self._hashes.data, self._slots.data)
        self._value_count = tokenizer_kernel.intern_cells(
            data, starts.data, ends.data, codes.data, self._value_count, *hash_table
        )
        self._code_blocks.append(codes)

    def build_column(self, keep_line_breaks: bool = False) -> EncodedColumn:
        """Return the Unicode-normalized column.

        A line break inside a cell becomes LINE_BREAK if `keep_line_breaks` is set, and a space otherwise.
        """
        text = str(self._text[: self._value_offsets[self._value_count] - 1].data, "utf-8", "replace")
        column = EncodedColumn(np.concatenate(self._code_blocks), text)
        if not keep_line_breaks and LINE_BREAK in text:
            column = column.map_values(lambda value: value.replace(LINE_BREAK, " "))
        if text.isascii() or _normalize_text(text) == text:
            return column
        return column.map_values(lambda value: _normalize_text(value).strip())

    def _reserve_capacity(self, cell_count: int, byte_count: int) -> None:
        """Grow the buffers for the worst case, in which each of `cell_count` cells is a new value."""
        max_value_count = self._value_count + cell_count
        self._text = _grow_array(self._text, int(self._value_offsets[self._value_count]) + byte_count + cell_count + 1)
        self._value_offsets = _grow_array(self._value_offsets, max_value_count + 1)
        self._hashes = _grow_array(self._hashes, max_value_count)
        if len(self._slots) < 2 * max_value_count:
            self._slots = np.zeros(2 << max_value_count.bit_length(), np.int32)
            tokenizer_kernel.rehash_values(self._hashes.data, self._value_count, self._slots.data)


def _grow_array(array: NDArray[Any], min_length: int) -> NDArray[Any]:
    if len(array) >= min_length:
        return array
    grown = np.empty(max(min_length, 2 * len(array)), array.dtype)
    grown[: len(array)] = array
    return grown


def _normalize_text(text: str) -> str:
    """Give visually identical text one representation: NFC, ASCII spaces and no zero-width characters."""
    return unicodedata.normalize("NFC", _ZERO_WIDTH_CHARACTERS.sub("", _NON_ASCII_SPACES.sub(" ", text)))


def make_empty_column(row_count: int) -> EncodedColumn:
    return EncodedColumn(np.zeros(row_count, np.int32), "")


def factorize_rows(code_arrays: Sequence[NDArray[Any]]) -> tuple[Int32Array, Indices]:
    """Assign a dense id to each distinct row of `code_arrays`, which are non-negative and of equal length.

    Returns the id of each row, and for each id the index of its first row.
    """
    row_ids = code_arrays[0].astype(np.int32)
    for codes in code_arrays[1:]:
        # One code usually determines the next, as a name does its category, so only the exceptions need sorting.
        expected_codes = np.zeros(row_ids.max(initial=0) + 1, codes.dtype)
        expected_codes[row_ids] = codes
        exceptions = np.flatnonzero(expected_codes[row_ids] != codes)
        pairs = row_ids[exceptions].astype(np.int64) << 32 | codes[exceptions]
        row_ids[exceptions] = len(expected_codes) + np.unique(pairs, return_inverse=True)[1]
    first_rows = np.full(row_ids.max(initial=0) + 1, -1, np.intp)
    first_rows[row_ids[::-1]] = np.arange(len(row_ids) - 1, -1, -1)
    is_used = first_rows >= 0
    return (np.cumsum(is_used, dtype=np.int32) - 1)[row_ids], first_rows[is_used]


def join_columns(columns: Sequence[EncodedColumn], separator: str) -> EncodedColumn:
    """Return a column in which each row joins the non-empty cells of `columns` with `separator`."""
    row_ids, first_rows = factorize_rows([column.codes for column in columns])
    joined_values = (separator.join(filter(None, (column[row] for column in columns))) for row in first_rows)
    return EncodedColumn.from_cells(joined_values).take(row_ids)


def find_last_true_indices(mask: Mask) -> Indices:
    """Return for each row the index of the nearest row at or above it where `mask` is true, or 0 if there is none."""
    return np.maximum.accumulate(np.where(mask, np.arange(len(mask)), 0))
