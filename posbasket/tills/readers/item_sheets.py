"""Selects the sheets of a workbook that list sold items, among its sheets of receipts, payments and products."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from posbasket.core.import_prompts import AmbiguousColumnsError
from posbasket.core.progress import Progress
from posbasket.tills.detection.header import TableHeader
from posbasket.tills.detection.header_terms import get_role
from posbasket.tills.detection.layouts import HEADERLESS_BASKETS_DIGEST, TableLayout, TableShape

_PRODUCT_ROLES = ("items", "product", "code")
_RECEIPT_ROLES = ("receipt", "date")
_WIDE_SHAPES = (TableShape.COLUMN_PER_PRODUCT, TableShape.ITEM_PER_CELL)


@dataclass(frozen=True, eq=False)
class SheetCandidate:
    """A sheet that may list sold items, with its layout or the prompt that its columns need."""

    header: TableHeader
    layout: TableLayout | AmbiguousColumnsError

    @property
    def column_names(self) -> Sequence[str]:
        return self.layout.header.column_names if isinstance(self.layout, TableLayout) else self.layout.header

    @cached_property
    def columns(self) -> Mapping[str, int]:
        """The resolved or proposed column index of each role."""
        if isinstance(self.layout, TableLayout):
            return self.layout.columns
        return {role: self.column_names.index(name) for role, name in self.layout.inferred_columns.items()}

    @property
    def shape(self) -> TableShape:
        return self.layout.shape if isinstance(self.layout, TableLayout) else TableShape.ROW_PER_LINE

    @property
    def has_named_product(self) -> bool:
        """Whether a declaration, the user or a column name identifies the product column, and not only its values."""
        assigned_columns = self.layout.assigned_columns if isinstance(self.layout, TableLayout) else {}
        return bool(self.header.export_format) or any(
            assigned_columns.get(role) or get_role(self.column_names[self.columns[role]]) in _PRODUCT_ROLES
            for role in self.columns.keys() & _PRODUCT_ROLES
        )

    @cached_property
    def lines(self) -> list[tuple[str, str]]:
        """(receipt number or else date, product) for each row with a product."""
        indices = [
            next((self.columns[role] for role in roles if role in self.columns), None)
            for roles in (_RECEIPT_ROLES, _PRODUCT_ROLES)
        ]
        receipt_index, product_index = indices
        if receipt_index is None or product_index is None:
            return []
        header = self.header
        columns = header.sheet.read_body(
            header.row_index + 1, {receipt_index, product_index}, len(header.column_names), Progress()
        ).columns
        rows = zip(columns[receipt_index].to_list(), columns[product_index].to_list(), strict=True)
        return [row for row in rows if row[1]]

    @property
    def is_catalogue(self) -> bool:
        """Whether each row has its own product and its own number, with no quantity."""
        is_unique = all(len(set(values)) == len(values) for values in zip(*self.lines, strict=True))
        return self.shape is TableShape.ROW_PER_LINE and "quantity" not in self.columns and is_unique

    def compute_rank(self) -> tuple[int, ...]:
        """Return a sort key that is highest for the sheet most likely to list sold items."""
        has_items = self.shape in _WIDE_SHAPES or not self.is_catalogue
        return (
            bool(self.header.export_format),
            has_items and self.has_named_product,
            has_items,
            self.shape is TableShape.ROW_PER_LINE and "quantity" in self.columns,
            self.has_named_product,
            isinstance(self.layout, TableLayout),
            len({product for _receipt, product in self.lines}),  # a shop has more products than payment methods
        )


def select_item_sheets(candidates: Sequence[SheetCandidate]) -> list[SheetCandidate]:
    """Return the best of `candidates` and those that hold further sales, such as other months, in their given order."""
    groups: dict[str, list[SheetCandidate]] = {}  # by header digest
    for candidate in candidates:
        if not isinstance(candidate.layout, TableLayout) or candidate.layout.digest != HEADERLESS_BASKETS_DIGEST:
            groups.setdefault(candidate.header.digest, []).append(candidate)
    if len(groups) < 2:
        return list(candidates)
    selected, *other_groups = sorted(
        groups.values(), key=lambda group: max(map(SheetCandidate.compute_rank, group)), reverse=True
    )
    for group in other_groups:
        if any(_has_further_sales(candidate, selected) for candidate in group):
            selected += group
    return [candidate for candidate in candidates if candidate in selected]


def _has_further_sales(candidate: SheetCandidate, selected: Sequence[SheetCandidate]) -> bool:
    """Return whether `candidate`, whose header differs, lists sales that the `selected` sheets do not describe."""
    has_same_shape = candidate.shape is selected[0].shape
    if candidate.shape in _WIDE_SHAPES:
        return has_same_shape
    if candidate.is_catalogue:
        return False
    lines, known_lines = set(candidate.lines), {line for sheet in selected for line in sheet.lines}
    receipts, products = map(set, zip(*lines, strict=True)) if lines else (set(), set())
    if has_same_shape and not products.isdisjoint(product for _receipt, product in known_lines):
        return len(lines & known_lines) < 0.9 * len(lines)
    shared_receipts = receipts.intersection(receipt for receipt, _product in known_lines)
    return candidate.has_named_product and 2 * len(shared_receipts) < len(receipts)
