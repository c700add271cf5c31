"""The two inner loops of reading: splitting UTF-8 text into cells, and dictionary-encoding the cells.

Each call processes one block of cells in a few milliseconds, so the caller checks for cancellation between calls.
"""

import cython

if cython.compiled:
    from cython.cimports.posbasket.core.kernel_types import Bytes, ConstBytes, Ints

LINE_FEED = cython.declare(cython.uchar, 10)
CARRIAGE_RETURN = cython.declare(cython.uchar, 13)
LINE_BREAK = cython.declare(cython.uchar, 30)  # the byte of columns.LINE_BREAK
SPACE = cython.declare(cython.uchar, 32)
QUOTE = cython.declare(cython.uchar, 34)
MAX_STRAY_QUOTES = cython.declare(cython.int, 16)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _find_cell_end(data: ConstBytes, position: cython.Py_ssize_t, separator: cython.uchar) -> cython.Py_ssize_t:
    size: cython.Py_ssize_t = len(data)
    delimiter: cython.uchar = separator
    while position < size:
        byte: cython.uchar = data[position]
        if byte == delimiter or (byte < 14 and byte in (LINE_FEED, CARRIAGE_RETURN)):
            break
        position += 1
    return position


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _find_closing_quote(data: ConstBytes, position: cython.Py_ssize_t, separator: cython.uchar) -> cython.Py_ssize_t:
    """Return the index of the quote that closes the cell whose text starts at `position`.

    Returns -1 if the opening quote is literal text. A quoted cell may contain line breaks or unescaped quotes, but not
    both: otherwise one stray quote would merge all the following rows into the cell.
    """
    size: cython.Py_ssize_t = len(data)
    stray_quote_count: cython.int = 0
    has_line_break: cython.bint = False
    while position < size and stray_quote_count < MAX_STRAY_QUOTES and not (stray_quote_count and has_line_break):
        if data[position] == QUOTE:
            lookahead: cython.Py_ssize_t = position + 1
            while lookahead < size and data[lookahead] == SPACE and separator != SPACE:
                lookahead += 1
            if lookahead == size or data[lookahead] == separator or data[lookahead] in (LINE_FEED, CARRIAGE_RETURN):
                return position
            if data[position + 1] == QUOTE:
                position += 1
            else:
                stray_quote_count += 1
        elif data[position] in (LINE_FEED, CARRIAGE_RETURN):
            has_line_break = True
        position += 1
    return -1


def split_rows(
    data: ConstBytes, position: cython.Py_ssize_t, separator: cython.uchar, starts: Ints, ends: Ints, offsets: Ints
) -> tuple[int, int]:
    """Tokenize as many complete rows from `data[position:]` as fit into the outputs `starts`, `ends` and `offsets`.

    Row r has the cells offsets[r]:offsets[r + 1], and cell c is data[starts[c]:ends[c]], excluding its quotes.
    Returns the number of rows and the byte position of the next row.
    """
    size: cython.Py_ssize_t = len(data)
    row_count: cython.Py_ssize_t = 0
    cell_count: cython.Py_ssize_t = 0
    next_row_start: cython.Py_ssize_t = position
    with cython.nogil:
        offsets[0] = 0
        while next_row_start < size and cell_count < len(starts) and row_count + 1 < len(offsets):
            while position < size and data[position] == SPACE:
                position += 1
            closing_quote: cython.Py_ssize_t = -1
            if position < size and data[position] == QUOTE:
                closing_quote = _find_closing_quote(data, position + 1, separator)
            if closing_quote < 0:
                starts[cell_count] = position
                position = _find_cell_end(data, position, separator)
                ends[cell_count] = position
            else:
                starts[cell_count] = position + 1
                ends[cell_count] = closing_quote
                position = _find_cell_end(data, closing_quote, separator)
            cell_count += 1
            position += 1
            if position > size or data[position - 1] != separator:
                if position < size and data[position - 1] == CARRIAGE_RETURN and data[position] == LINE_FEED:
                    position += 1
                row_count += 1
                offsets[row_count] = cell_count
                next_row_start = position
    return row_count, next_row_start


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _are_ranges_equal(
    text: Bytes, left_start: cython.Py_ssize_t, right_start: cython.Py_ssize_t, length: cython.Py_ssize_t
) -> cython.bint:
    i: cython.Py_ssize_t
    difference: cython.uchar = 0
    for i in range(length):  # no early exit, so that the loop vectorises; equal hashes make a mismatch rare
        difference |= text[left_start + i] ^ text[right_start + i]
    return difference == 0


def intern_cells(
    data: ConstBytes,
    starts: Ints,
    ends: Ints,
    codes: Ints,
    value_count: cython.int,
    text: Bytes,
    value_offsets: Ints,
    hashes: Ints,
    slots: Ints,
) -> int:
    """Write the code of each cell data[starts[i]:ends[i]] to codes[i], and return the updated `value_count`.

    Value v is text[value_offsets[v]:value_offsets[v + 1]]: trimmed, with control characters replaced by LINE_BREAK or
    a space, and terminated by a line feed. Value 0 is the empty string. `hashes[v]` is the value's hash, and `slots` is
    a linear-probing hash table of codes whose length is a power of two. New values are appended to these four arrays,
    so the caller must reserve capacity for every cell to be new.
    """
    slot_mask: cython.Py_ssize_t = len(slots) - 1
    cell_index: cython.Py_ssize_t
    with cython.nogil:
        for cell_index in range(len(codes)):
            position: cython.Py_ssize_t = starts[cell_index]
            end: cython.Py_ssize_t = ends[cell_index]
            is_quoted: cython.bint = position > 0 and data[position - 1] == QUOTE
            while position < end and data[position] <= SPACE:
                position += 1
            while position < end and data[end - 1] <= SPACE:
                end -= 1
            if position == end:
                codes[cell_index] = 0
                continue
            value_start: cython.Py_ssize_t = value_offsets[value_count]
            value_end: cython.Py_ssize_t = value_start
            value_hash: cython.longlong = 0
            while position < end:
                byte: cython.uchar = data[position]
                position += 1
                if byte < SPACE:
                    if data[position - 2] < SPACE:
                        continue
                    byte = LINE_BREAK if byte in (LINE_FEED, CARRIAGE_RETURN) else SPACE
                elif byte == QUOTE and is_quoted and position < end and data[position] == QUOTE:
                    position += 1
                text[value_end] = byte
                value_end += 1
                value_hash = (value_hash * 257 + byte + (value_hash >> 23)) & 0x7FFFFFFF
            text[value_end] = LINE_FEED
            value_end += 1
            value_hash = (value_hash * 1640531527 >> 20) & 0x7FFFFFFF
            slot: cython.Py_ssize_t = value_hash & slot_mask
            code: cython.int = slots[slot]
            while code and not (
                hashes[code] == value_hash
                and value_offsets[code + 1] - value_offsets[code] == value_end - value_start
                and _are_ranges_equal(text, value_offsets[code], value_start, value_end - value_start)
            ):
                slot = (slot + 1) & slot_mask
                code = slots[slot]
            if not code:
                code = value_count
                slots[slot] = code
                hashes[code] = value_hash
                value_count += 1
                value_offsets[value_count] = value_end
            codes[cell_index] = code
    return int(value_count)


def rehash_values(hashes: Ints, value_count: cython.int, slots: Ints) -> None:
    """Insert the codes 1 to `value_count` - 1 into `slots`, a zeroed hash table whose length is a power of two."""
    slot_mask: cython.Py_ssize_t = len(slots) - 1
    code: cython.int
    with cython.nogil:
        for code in range(1, value_count):
            slot: cython.Py_ssize_t = hashes[code] & slot_mask
            while slots[slot]:
                slot = (slot + 1) & slot_mask
            slots[slot] = code
