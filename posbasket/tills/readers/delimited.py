"""Reads delimited text by row and column. Workbooks are converted to such text, so all tables share this reader."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from posbasket.core.arrays import concatenate_ranges
from posbasket.core.errors import PosbasketError
from posbasket.core.i18n import _
from posbasket.core.progress import Progress
from posbasket.tills.columns import ColumnBuilder, EncodedColumn, Indices, Int32Array
from posbasket.tills.errors import MAX_CELL_BYTES, MAX_ROWS
from posbasket.tills.readers import tokenizer_kernel

BLOCK_CELLS = 1 << 17  # small enough for a block's text to stay in the CPU cache
_ROW_LIMIT_CHECKPOINT = 1_000_000  # at this row, counting the file's lines against MAX_ROWS is worth its cost


@dataclass(frozen=True)
class _Block:
    """Consecutive tokenized rows. The arrays are views of buffers that the next block overwrites."""

    first_row: int
    starts: Int32Array  # cell c is Sheet.data[starts[c]:ends[c]]
    ends: Int32Array
    offsets: Int32Array  # row r has the cells offsets[r]:offsets[r + 1]


@dataclass(frozen=True)
class SheetBody:
    """Selected columns of the rows below a header."""

    columns: dict[int, EncodedColumn]  # by column index
    cell_counts: Int32Array  # per row
    overlong_rows: Indices  # the rows with text beyond the header's last column, counted from the first body row


@dataclass(frozen=True)
class Sheet:
    """One table as delimited text. Row indices start at 0. Reading raises PosbasketError past a size limit."""

    name: str  # for messages: the file name, with the sheet's title if the file has several
    data: bytes  # UTF-8
    separator: str = ","

    def read_first_rows(self, max_rows: int, keep_line_breaks: bool = False) -> list[list[str]]:
        """Return up to `max_rows` rows, or fewer if they exceed BLOCK_CELLS cells."""
        for block in self._iter_blocks(0, Progress(), max_rows):
            builder = ColumnBuilder()
            builder.add_cells(self.data, block.starts, block.ends)
            cells, offsets = builder.build_column(keep_line_breaks).to_list(), block.offsets.tolist()
            return [cells[offsets[row] : offsets[row + 1]] for row in range(len(offsets) - 1)]
        return []

    def read_body(
        self,
        first_row: int,
        column_indices: Collection[int],
        column_count: int,
        progress: Progress,
        multiline_column: int | None = None,
    ) -> SheetBody:
        """Read the columns at `column_indices`, from `first_row` on. Cells that a short row lacks are empty.

        `column_count` is the header's width. Only the column at index `multiline_column` keeps its line breaks.
        """
        builders = {index: ColumnBuilder() for index in column_indices}
        cell_count_blocks, overlong_row_blocks = [np.empty(0, np.int32)], [np.empty(0, np.intp)]
        for block in self._iter_blocks(first_row, progress):
            first_cells, cell_counts = block.offsets[:-1].astype(np.intp), np.diff(block.offsets)
            for index, builder in builders.items():
                starts = block.starts.take(first_cells + index, mode="clip")
                ends = np.where(index < cell_counts, block.ends.take(first_cells + index, mode="clip"), starts)
                builder.add_cells(self.data, starts, ends)
            cell_count_blocks.append(cell_counts)
            if len(wide_rows := np.flatnonzero(cell_counts > column_count)):
                extra_counts = cell_counts[wide_rows] - column_count
                extra_cells = concatenate_ranges(first_cells[wide_rows] + column_count, extra_counts)
                rows = np.repeat(wide_rows, extra_counts)[block.ends[extra_cells] > block.starts[extra_cells]]
                overlong_row_blocks.append(rows + block.first_row - first_row)
        columns = {index: builder.build_column(index == multiline_column) for index, builder in builders.items()}
        return SheetBody(columns, np.concatenate(cell_count_blocks), np.concatenate(overlong_row_blocks))

    def read_all_cells(self, first_row: int, progress: Progress) -> tuple[EncodedColumn, NDArray[np.int64]]:
        """Return (cells, offsets) for the rows from `first_row` on. Row r has the cells offsets[r]:offsets[r + 1]."""
        builder, cell_count_blocks = ColumnBuilder(), [np.zeros(1, np.int32)]
        for block in self._iter_blocks(first_row, progress):
            cells = slice(block.offsets[0], None)
            builder.add_cells(self.data, block.starts[cells], block.ends[cells])
            cell_count_blocks.append(np.diff(block.offsets))
        return builder.build_column(), np.cumsum(np.concatenate(cell_count_blocks), dtype=np.int64)

    def _iter_blocks(self, first_row: int, progress: Progress, max_block_rows: int = BLOCK_CELLS) -> Iterator[_Block]:
        starts, ends = np.empty((2, BLOCK_CELLS), np.int32)
        offsets = np.empty(max_block_rows + 1, np.int32)
        stage = _("Reading {file}").format(file=self.name)
        position = row_index = 0
        while position < len(self.data):
            progress.report(stage, position / len(self.data))
            row_count, position = tokenizer_kernel.split_rows(
                self.data, position, ord(self.separator), starts.data, ends.data, offsets.data
            )
            cell_count = offsets[row_count]
            block = _Block(row_index, starts[:cell_count], ends[:cell_count], offsets[: row_count + 1])
            self._check_limits(block)
            if row_index + row_count > first_row:
                skipped_count = max(first_row - row_index, 0)
                yield _Block(row_index + skipped_count, block.starts, block.ends, block.offsets[skipped_count:])
            row_index += row_count

    def _check_limits(self, block: _Block) -> None:
        row_number, cell_lengths = block.first_row + 1, block.ends - block.starts
        end_row = block.first_row + len(block.offsets) - 1
        if not len(cell_lengths):  # not even one row fits in a block
            message, limit = _("{file}, row {row}, has more than {limit} cells. Is it a till's export?"), BLOCK_CELLS
        elif cell_lengths.max() > MAX_CELL_BYTES:
            row_number += int(np.searchsorted(block.offsets, cell_lengths.argmax(), "right")) - 1
            message = _("{file}, row {row}, has a cell longer than {limit} characters. Is it a till's export?")
            limit = MAX_CELL_BYTES
        elif block.first_row < _ROW_LIMIT_CHECKPOINT <= end_row and self._count_lines() > MAX_ROWS:
            message, limit = _("{file} has more than {limit} rows. Export a shorter period."), MAX_ROWS
        else:
            return
        raise PosbasketError(message.format(file=self.name, row=row_number, limit=f"{limit:,}"))

    def _count_lines(self) -> int:
        return max(self.data.count(b"\n"), self.data.count(b"\r"))
