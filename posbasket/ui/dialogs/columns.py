"""The dialogs that assign roles to the columns of a file, and that correct how a source is read."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QComboBox, QGridLayout, QWidget

from posbasket.core.i18n import _
from posbasket.core.import_prompts import LayoutOverrides
from posbasket.core.questions import Question
from posbasket.core.table_preview import TablePreview
from posbasket.ui.dialogs.form import FormDialog
from posbasket.ui.widgets.factories import (
    add_caption,
    create_column,
    create_combo_box,
    create_label,
    create_row,
    create_scroll_column,
    select_value,
    set_stretch,
)
from posbasket.ui.widgets.table import TableColumn, TableView

if TYPE_CHECKING:
    from posbasket.shop.source_preview import SourcePreview

# After a correction, inference must not give a column that has lost its role to one of these.
_DESCRIPTIVE_ROLES = ("outlet", "till", "category", "code")


def get_date_order_labels() -> dict[str, str]:
    return {"dmy": _("Day, month, year"), "mdy": _("Month, day, year"), "ymd": _("Year, month, day")}


def build_tax_question() -> Question:
    choices = {"included": _("Yes, tax is in the prices"), "added": _("No, tax is added on top")}
    return Question("tax", _("Do your prices include tax?"), choices)


def get_role_labels() -> dict[str, str]:
    return {
        "product": _("Product name"),
        "receipt": _("Receipt number"),
        "date": _("Date"),
        "time": _("Time"),
        "quantity": _("Quantity"),
        "price": _("Price of one"),
        "total": _("Line total"),
        "cost": _("Your cost"),
        "category": _("Category"),
        "code": _("Product code"),
        "outlet": _("Shop or outlet"),
        "till": _("Till"),
    }


class ColumnsDialog(FormDialog):
    """Passes `on_submit` overrides that map each role to its column's header, or to "" if the file lacks it."""

    def __init__(self, parent: QWidget, table: TablePreview, on_submit: Callable[[LayoutOverrides], object]) -> None:
        super().__init__(parent, _("What is in each column?"))
        self._table, self._on_submit = table, on_submit
        self.resize_within_screen(940, 700)
        columns = [TableColumn(title, partial(_get_cell, index), 150) for index, title in enumerate(table.header)]
        rows_view = TableView(_("The first rows of the file"), columns)
        rows_view.set_rows(table.sample_rows)
        options = {"": _("Not in this file")} | {title: title for title in table.header if title}
        self.role_boxes = {role: create_combo_box(label, options) for role, label in get_role_labels().items()}
        grid = QGridLayout()
        for index, (role, box) in enumerate(self.role_boxes.items()):
            select_value(box, table.columns.get(role, ""))
            grid.addLayout(add_caption(box), *divmod(index, 4))
        self._build_form(rows_view, grid)

    def _build_form(self, rows_view: QWidget, grid: QGridLayout) -> None:
        instructions = _("posbasket is not sure how to read this file. Check the choices below: it will remember them.")
        self.build_form_layout(
            create_label(instructions), rows_view, grid, submit_text=_("Import"), on_submit=self._submit_form
        )

    def _build_overrides(self) -> LayoutOverrides:
        return LayoutOverrides(_get_values(self.role_boxes))

    def _submit_form(self) -> None:
        overrides = self._build_overrides()
        columns = {**self._table.columns, **overrides.columns}
        if columns.get("product") or columns.get("code") or not (overrides.columns and self._needs_product_column()):
            self.accept()
            self._on_submit(overrides)
        else:
            self.show_error(_("Choose the column that holds the product's name or code."))

    def _needs_product_column(self) -> bool:
        return True


class CorrectionDialog(ColumnsDialog):
    """Shows the present columns, date order and answers of a source, and passes `on_submit` only the changes.

    An unchanged role stays inferred or declared, because assigning it would disable its alternative columns.
    """

    def __init__(
        self,
        parent: QWidget,
        preview: SourcePreview,
        stored_questions: Mapping[str, Question],
        on_submit: Callable[[LayoutOverrides], object],
    ) -> None:
        self._date_order, self._answers = preview.date_order, dict(preview.questionnaire.answers)
        self._questions = {**preview.questionnaire.asked, **stored_questions}
        if preview.tax_in_price is not None:
            self._questions.setdefault("tax", build_tax_question())
            self._answers.setdefault("tax", "included" if preview.tax_in_price else "added")
        super().__init__(parent, preview.table, on_submit)

    def _build_form(self, rows_view: QWidget, grid: QGridLayout) -> None:
        self.setWindowTitle(_("How should this file be read?"))
        self._initial_columns = _get_values(self.role_boxes)
        self._date_box = create_combo_box(_("The order of the dates"), get_date_order_labels())
        select_value(self._date_box, self._date_order)
        boxes = [self._date_box] if self._date_order else []
        self._answer_boxes = {}
        for topic, question in self._questions.items():
            self._answer_boxes[topic] = box = create_combo_box(question.text, question.choices)
            select_value(box, self._answers.get(topic))
            boxes.append(box)
        rows = [create_row(set_stretch(create_label(box.accessibleName())), set_stretch(box)) for box in boxes]
        rows_view.setFixedHeight(200)
        self.build_form_layout(
            create_label(_("Change what is wrong. You will see the receipts before anything is saved.")),
            rows_view,
            create_scroll_column(create_column(*rows), grid),
            submit_text=_("Show the receipts"),
            on_submit=self._submit_form,
        )

    def _build_overrides(self) -> LayoutOverrides:
        values = _get_values(self.role_boxes)
        columns = {role: name for role, name in values.items() if name != self._initial_columns[role]}
        if columns:
            columns |= {role: "" for role in _DESCRIPTIVE_ROLES if not values[role]}
        date_order = str(self._date_box.currentData()) if self._date_order else ""
        answers = _get_values(self._answer_boxes)
        return LayoutOverrides(
            columns,
            "" if date_order == self._date_order else date_order,
            {topic: value for topic, value in answers.items() if value != self._answers.get(topic)},
        )

    def _needs_product_column(self) -> bool:
        """Return False for a table that has its products in many columns."""
        return not {"product", "code"}.isdisjoint(self._table.columns)


def _get_values(boxes: Mapping[str, QComboBox]) -> dict[str, str]:
    return {key: str(box.currentData()) for key, box in boxes.items()}


def _get_cell(index: int, row: Sequence[str]) -> str:
    return row[index] if index < len(row) else ""
