"""A table view over any sequence. Only visible cells are formatted, so display cost is independent of the row count."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any

from PySide6.QtCore import (
    QAbstractTableModel,
    QItemSelection,
    QItemSelectionModel,
    QModelIndex,
    QPersistentModelIndex,
    Qt,
    Signal,
)
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QAbstractItemView, QHeaderView, QScroller, QTableView

from posbasket.core.bidi import isolate_rtl_names
from posbasket.ui.theme import TOUCH_TARGET_PX, get_colours

type ModelIndex = QModelIndex | QPersistentModelIndex
ROOT_INDEX = QModelIndex()


@dataclass(frozen=True)
class TableColumn[Row]:
    title: str
    format_cell: Callable[[Row], str]
    width: int = 0  # in pixels; columns of width 0 divide the remaining space
    is_numeric: bool = False  # right-aligned, and sorted in descending order first


class _SequenceModel(QAbstractTableModel):
    def __init__(self, columns: Sequence[TableColumn[Any]], parent: QTableView) -> None:
        super().__init__(parent)
        self.columns = columns
        self.rows: Sequence[Any] = ()
        self.row_count = 0
        # Title prefixes by column index. The style's own sort arrow would overlap a right-aligned title.
        self.sort_indicators: dict[int, str] = {}

    def rowCount(self, parent: ModelIndex = ROOT_INDEX) -> int:
        return self.row_count

    def columnCount(self, parent: ModelIndex = ROOT_INDEX) -> int:
        return len(self.columns)

    def data(self, index: ModelIndex, role: int = Qt.ItemDataRole.DisplayRole) -> object:
        if role == Qt.ItemDataRole.DisplayRole:
            return isolate_rtl_names(self.columns[index.column()].format_cell(self.rows[index.row()]))
        return self._get_alignment(index.column()) if role == Qt.ItemDataRole.TextAlignmentRole else None

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Qt.ItemDataRole.DisplayRole) -> object:
        if orientation == Qt.Orientation.Vertical:
            return None
        if role == Qt.ItemDataRole.DisplayRole:
            return self.sort_indicators.get(section, "") + self.columns[section].title
        if role == Qt.ItemDataRole.InitialSortOrderRole and self.columns[section].is_numeric:
            return Qt.SortOrder.DescendingOrder.value
        return self._get_alignment(section) if role == Qt.ItemDataRole.TextAlignmentRole else None

    def _get_alignment(self, column: int) -> Qt.AlignmentFlag:
        horizontal_alignment = (
            Qt.AlignmentFlag.AlignRight if self.columns[column].is_numeric else Qt.AlignmentFlag.AlignLeft
        )
        return horizontal_alignment | Qt.AlignmentFlag.AlignVCenter


class TableView[Row](QTableView):
    """A read-only table that selects whole rows, each a `Row` object."""

    selection_changed = Signal()
    sort_changed = Signal()  # the receiver sorts the rows itself, which is much faster than a proxy model

    def __init__(self, accessible_name: str, columns: Sequence[TableColumn[Row]], multi_select: bool = False) -> None:
        super().__init__()
        self._model = _SequenceModel(columns, self)
        self._empty_text = ""
        self.setModel(self._model)
        self.setAccessibleName(accessible_name)
        self.setShowGrid(False)
        self.setTabKeyNavigation(False)
        self.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
        modes = QAbstractItemView.SelectionMode
        self.setSelectionMode(modes.ExtendedSelection if multi_select else modes.SingleSelection)
        self.setVerticalScrollMode(QAbstractItemView.ScrollMode.ScrollPerPixel)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(TOUCH_TARGET_PX)
        header = self.horizontalHeader()
        header.setFixedHeight(TOUCH_TARGET_PX)
        # With the table's selection model, each paint of the header would query every selected cell.
        header.setSelectionModel(QItemSelectionModel(self._model, header))
        header.setSectionsClickable(False)
        for index, column in enumerate(columns):
            if column.width:
                header.resizeSection(index, column.width)
            else:
                header.setSectionResizeMode(index, QHeaderView.ResizeMode.Stretch)
        QScroller.grabGesture(self.viewport(), QScroller.ScrollerGestureType.TouchGesture)

    def use_list_style(self, line_count: int) -> None:
        """Hide the header and make each row `line_count` lines tall, for a single column of wrapped text."""
        self.horizontalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(line_count * self.fontMetrics().lineSpacing() + 14)

    def enable_sorting(self, column: int, descending: bool) -> None:
        """Make header clicks emit `sort_changed`, and set the initial `sort_state`."""
        header = self.horizontalHeader()
        header.setSectionsClickable(True)
        header.sortIndicatorChanged.connect(self._update_sort_indicator)
        header.setSortIndicator(column, Qt.SortOrder.DescendingOrder if descending else Qt.SortOrder.AscendingOrder)

    def _update_sort_indicator(self) -> None:
        column, descending = self.sort_state
        self._model.sort_indicators = {column: "▾ " if descending else "▴ "}
        self.horizontalHeader().viewport().update()
        self.sort_changed.emit()

    @property
    def sort_state(self) -> tuple[int, bool]:
        """The index of the sort column, and whether the order is descending."""
        header = self.horizontalHeader()
        return header.sortIndicatorSection(), header.sortIndicatorOrder() == Qt.SortOrder.DescendingOrder

    @property
    def cursor_index(self) -> int:
        """The index of the row with the keyboard cursor, or 0 if there is none."""
        return max(self.currentIndex().row(), 0)

    @property
    def rows(self) -> Sequence[Row]:
        return self._model.rows

    def set_rows(self, rows: Sequence[Row], empty_text: str = "", selected_index: int | None = None) -> None:
        """Replace the rows and emit `selection_changed`.

        `empty_text` is displayed if there are no rows. `selected_index` is clamped to the last row; None selects
        nothing.
        """
        self._empty_text = empty_text
        self._model.beginResetModel()
        self._model.rows, self._model.row_count = rows, len(rows)
        self._model.endResetModel()
        if selected_index is not None and len(rows):
            self.selectRow(min(selected_index, len(rows) - 1))
        else:
            self.selection_changed.emit()

    def update_rows(self, rows: Sequence[Row], empty_text: str, key: Callable[[Row], object]) -> None:
        """Replace the rows, and reselect those whose `key` was selected, or else the row at `cursor_index`."""
        selected_keys = set(map(key, self.get_selected_rows()))
        selected_indices = [index for index, row in enumerate(rows) if key(row) in selected_keys]
        self.set_rows(rows, empty_text, selected_indices[0] if selected_indices else self.cursor_index)
        selection, last_column = QItemSelection(), len(self._model.columns) - 1
        # Consecutive indices have the same offset from their rank, so each group is one contiguous range.
        for _offset, group in groupby(enumerate(selected_indices), lambda pair: pair[1] - pair[0]):
            run = [index for _rank, index in group]
            selection.select(self._model.index(run[0], 0), self._model.index(run[-1], last_column))
        self.selectionModel().select(selection, QItemSelectionModel.SelectionFlag.Select)

    def get_selected_rows(self) -> list[Row]:
        selection = self.selectionModel().selection()
        ranges = map(selection.at, range(selection.count()))
        return [
            self.rows[index]
            for selection_range in ranges
            for index in range(selection_range.top(), selection_range.bottom() + 1)
        ]

    def get_current_row(self) -> Row | None:
        """Return the first selected row, or None if nothing is selected."""
        selection = self.selectionModel().selection()
        return self.rows[selection.at(0).top()] if selection.count() else None

    def selectionChanged(self, selected: QItemSelection, deselected: QItemSelection) -> None:
        super().selectionChanged(selected, deselected)
        self.selection_changed.emit()

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if not self._model.row_count:
            with QPainter(self.viewport()) as painter:
                painter.setPen(QColor(get_colours().muted))
                area = self.viewport().rect().adjusted(24, 0, -24, 0)
                painter.drawText(area, Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap, self._empty_text)
