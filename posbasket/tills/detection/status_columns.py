"""Finds the columns of an undeclared till that mark rows as voided, refunded, training or payments."""

import re
import zlib
from collections.abc import Callable, Sequence
from functools import cache, partial

import numpy as np

from posbasket.core.i18n import _
from posbasket.core.questions import Question, Questionnaire
from posbasket.tills.detection.column_profile import ColumnProfile, is_false_marker, is_true_marker
from posbasket.tills.detection.header_terms import find_concepts, is_term, make_header_key, split_words
from posbasket.tills.detection.layouts import RowPredicate
from posbasket.tills.detection.role_checks import TableProfile

type Classifier = Callable[[str], str]  # maps a cell to a key of _FLAG_BY_STATUS, or to any other string for a sale

_FLAG_BY_STATUS = {"void": "void", "refund": "refund", "training": "training", "payment": "skip"}
_EXCEPTIONS = ("void", "refund", "training")
_MAX_STATUS_COUNT = 8
_TIMESTAMP = re.compile(r"(?=.*[1-9])(?:\d+\D\d+\D\d|\d\d?:\d\d|[45]\d{4}(?:\.|$))")  # not 0000-00-00


def infer_row_predicates(
    table: TableProfile, unused_columns: Sequence[ColumnProfile], questionnaire: Questionnaire
) -> list[RowPredicate]:
    """Return the predicates of `unused_columns`. One may raise UnansweredQuestionError for an unknown status."""
    predicates = [RowPredicate("void", column.index, _has_void_suffix) for column in table.get_columns("product")]
    for column in unused_columns:
        if classifier := _make_marker_classifier(column) or _make_status_classifier(table, column, questionnaire):
            classify = cache(classifier)
            for flag in dict.fromkeys(_FLAG_BY_STATUS.values()):
                predicates.append(RowPredicate(flag, column.index, partial(_has_flag, classify, flag)))
    return predicates


def _has_flag(classify: Classifier, flag: str, cell: str) -> bool:
    return _FLAG_BY_STATUS.get(classify(cell)) == flag


def _has_void_suffix(product_name: str) -> bool:
    """Match a name such as "Soup (Voided)"."""
    return product_name.endswith(")") and is_term("void", product_name[:-1].rpartition("(")[2])


def _make_marker_classifier(column: ColumnProfile) -> Classifier | None:
    """Return a classifier if the column's name is a status, as in "Voided", "Void reason" or "Cancelled at"."""
    status = column.named_role.removesuffix("_flag")
    if not status and not column.mentions("total", "quantity", "price", "number", "unrelated", "status"):
        status = next((status for status in ("void", "training") if column.mentions(status)), "")
        if column.cells.match_rows(partial(_is_marker, status or "void")).mean() > 0.5:
            return None
        if status and column.has_names and not column.is_boolean and column.filled_fraction <= 0.5:
            return lambda cell: "" if is_false_marker(cell) or cell == column.name else status
    return (lambda cell: status if _is_marker(status, cell) else "") if status in _EXCEPTIONS else None


def _is_marker(status: str, cell: str) -> bool:
    return is_true_marker(cell) or is_term(status, cell) or _TIMESTAMP.match(cell) is not None


def _make_status_classifier(
    table: TableProfile, column: ColumnProfile, questionnaire: Questionnaire
) -> Classifier | None:
    """Return a classifier if the column's name or values are those of a status."""
    if column.named_role not in ("", "status"):
        return None
    is_enumeration = column.distinct_count <= _MAX_STATUS_COUNT
    values = column.cells.values[1:] if is_enumeration else []
    statuses = set(map(_look_up_status, values))
    prefix = f"rows-{make_header_key(column.name)}-"
    is_named = bool(column.named_role) or column.mentions("status")
    if not is_named and column.has_names and is_enumeration and table.is_product_attribute(column):
        return None
    is_status = is_named or ("completed" in statuses and not column.mentions("unrelated"))
    asks_about_unknown = is_enumeration and (
        (column.mentions("status") and not column.mentions("unrelated")) or _has_rare_value(table, column)
    )
    is_answered = any(topic.startswith(prefix) for topic in questionnaire.answers)
    if not (is_status or asks_about_unknown or is_answered or statuses.intersection(_EXCEPTIONS)):
        return None
    modal_value = column.cells.values[np.bincount(column.cells.codes).argmax()]
    is_usually_true = column.cells.match_rows(is_true_marker).mean() > 0.7
    # Some tills label every sale as a payment. Others list payments as extra rows, which must be skipped.
    has_payment_rows = is_named and not statuses <= _FLAG_BY_STATUS.keys()

    def classify(cell: str) -> str:
        status = _look_up_status(cell)
        if status in _EXCEPTIONS and is_status:
            return status
        if status in ("completed", "payment"):
            return status if has_payment_rows else ""
        topic = f"{prefix}{zlib.crc32(cell.encode()) % 10_000}"  # the cell may be a person's name, which is not stored
        is_usual = is_true_marker(cell) == is_usually_true if column.is_boolean else cell == modal_value
        is_unknown = asks_about_unknown and not is_usual
        resembles_exception = any(is_term(other, word) for word in split_words(cell) for other in _EXCEPTIONS)
        is_unclear = cell != column.name and (is_unknown or status or (resembles_exception and is_enumeration))
        return (
            questionnaire.ask(_make_question(topic, column, cell))
            if is_unclear or topic in questionnaire.answers
            else ""
        )

    return classify


def _look_up_status(cell: str) -> str:
    """Return the vocabulary's category for `cell`, ignoring a code as in "20:Served", or ""."""
    label = cell.lstrip("0123456789:-. ")
    if status := next((status for status in _FLAG_BY_STATUS if is_term(status, label)), ""):
        return status
    words = split_words(label)
    has_exception = any(is_term(status, word) for word in words for status in _EXCEPTIONS)
    return "completed" if not has_exception and any(is_term("completed", word) for word in (label, *words)) else ""


def _has_rare_value(table: TableProfile, column: ColumnProfile) -> bool:
    """Return whether a column of unknown name has one usual value and at most one rare one, as a void flag does."""
    if not find_concepts(column.name) <= {"flag", "item", "row", "sale", "receipt"} or not column.cells.text:
        return False
    row_counts = np.bincount(column.cells.codes)
    rare_count = len(column.cells) - row_counts.max()
    if column.is_boolean:
        is_attribute = rare_count > 3 and table.is_product_attribute(column, 0.999)
        is_rare = rare_count <= max(10, 0.3 * len(column.cells)) and not is_attribute
        return bool(is_rare or (not rare_count and not column.cells.match_rows(is_true_marker).any()))
    rare_rows = np.flatnonzero(column.cells.codes != row_counts.argmax())
    is_block = len(rare_rows) > 10 and np.ptp(rare_rows) < 2 * len(rare_rows)  # a weekend or a second outlet
    has_two_values = np.count_nonzero(row_counts) == 2 and column.has_names
    max_fraction = 0.2 if column.equals_previous[table.match_receipt_rows()].all() else 0.35
    return bool(has_two_values and rare_count <= max_fraction * len(column.cells) and not is_block)


def _make_question(topic: str, column: ColumnProfile, cell: str) -> Question:
    text = _("What are the rows that have “{value}” in the column “{header}”?").format(value=cell, header=column.name)
    choices = {"sale": _("Sales"), "void": _("Cancelled"), "refund": _("Refunds"), "training": _("Not sales at all")}
    return Question(topic, text, choices, {"column": column.name, "value": cell})
