"""Resolves a table's shape and column roles from its till's declaration, the user's assignments and inference."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum, auto

from posbasket.core.i18n import _
from posbasket.core.import_prompts import COLUMN_ROLES, AmbiguousColumnsError
from posbasket.tills.declarations import ExportFormat
from posbasket.tills.detection import basket_format, unsupported_tables, wide_formats
from posbasket.tills.detection.column_profile import ColumnProfile
from posbasket.tills.detection.header import TableHeader
from posbasket.tills.detection.header_terms import find_concepts, get_role
from posbasket.tills.detection.list_format import has_several_rows_per_receipt, infer_list_format
from posbasket.tills.detection.role_inference import InferredRoles, find_customer_column, infer_roles
from posbasket.tills.errors import MAX_COLUMNS, NotSalesError, make_no_sales_error

HEADERLESS_BASKETS_DIGEST = "baskets"

_PREVIEW_ROW_COUNT = 20
_MAX_LIST_COLUMN_CANDIDATES = 12
_RECEIPT_KEY_ROLES = ("receipt", "date", "time")
_REMEMBERED_ROLES = ("receipt", "outlet", "till", "quantity")
_ITEM_ROLES = ("product", "code", "variant", "category", "modifiers")
_SUPERSEDED_ROLES = {  # assigned role: the alternative roles that it disables
    "total": ("with_tax", "gross", "receipt_total", "refunded"),
    "cost": ("unit_cost", "line_cost"),
    "receipt": ("spare_receipt",),
}
_PROMPT_SUBSTITUTES = {  # role in the column prompt: the internal roles that it can display
    "total": ("with_tax", "gross", "receipt_total"),
    "product": ("items",),
}


class TableShape(Enum):
    ROW_PER_LINE = auto()  # one row per line sold
    ITEM_LIST_CELL = auto()  # one row per receipt, with all its items in one cell
    COLUMN_PER_PRODUCT = auto()  # one row per receipt, with a quantity in each product's column
    ITEM_PER_CELL = auto()  # one row per receipt, with one item name in each cell


@dataclass(frozen=True)
class RowPredicate:
    """Sets `flag` on the rows whose cell at `column_index` satisfies `matches`."""

    flag: str  # one of declarations.ROW_FLAGS
    column_index: int
    matches: Callable[[str], object]


@dataclass(frozen=True)
class TableLayout:
    """Everything that is needed to read a sheet's body as sales."""

    header: TableHeader
    shape: TableShape
    columns: Mapping[str, int] = field(default_factory=dict)  # role: column index
    export_format: ExportFormat = field(default_factory=ExportFormat)  # its `till` is empty for an inferred layout
    row_predicates: Sequence[RowPredicate] = ()
    item_columns: Sequence[int] = ()  # indices, for COLUMN_PER_PRODUCT and ITEM_PER_CELL; empty means all columns
    assigned_columns: Mapping[str, str] = field(default_factory=dict)  # role: column name, from the user
    profiles: Sequence[ColumnProfile] = ()  # one per column, if the roles were inferred

    @property
    def digest(self) -> str:
        """The key under which answers are stored. All headerless basket files share one, whatever their width."""
        is_basket_file = self.shape is TableShape.ITEM_PER_CELL and not self.item_columns
        return HEADERLESS_BASKETS_DIGEST if is_basket_file else self.header.digest


class UnrecognisedTableError(AmbiguousColumnsError, NotSalesError):
    """The table has no receipt or date column. It prompts the user if imported alone, and is skipped among sales."""


def resolve_layout(header: TableHeader, get_assigned_columns: Callable[[str], Mapping[str, str]]) -> TableLayout:
    """Return the layout of the table under `header`.

    `get_assigned_columns` maps a header digest to the user's {role: column name}, in which "" disables a role. Raises
    NotSalesError for a table without baskets, and AmbiguousColumnsError if the user must assign columns.
    """
    file_name, export_format = header.sheet.name, header.export_format
    if export_format and export_format.use_instead:
        message = _("{file} is {till}'s {kind}, which does not show what was bought together. {advice}")
        raise NotSalesError(
            message.format(
                file=file_name, till=export_format.till, kind=export_format.title, advice=export_format.use_instead
            )
        )
    if not header.has_known_names or basket_format.is_header_a_basket(header):
        basket_header, header = basket_format.detect_basket_file(header), wide_formats.resolve_unknown_header(header)
        if basket_header and not get_assigned_columns(header.digest):
            return TableLayout(basket_header, TableShape.ITEM_PER_CELL)
        if (leading_columns := basket_format.infer_leading_roles(header)) and not get_assigned_columns(header.digest):
            item_columns = range(len(leading_columns), MAX_COLUMNS)
            return TableLayout(header, TableShape.ITEM_PER_CELL, leading_columns, item_columns=item_columns)
    assigned_columns = get_assigned_columns(header.digest)
    if not header.sample_rows:
        raise make_no_sales_error(file_name)
    roles = _resolve_roles(header, assigned_columns)
    layout = TableLayout(
        header,
        TableShape.ROW_PER_LINE,
        roles.columns,
        export_format or ExportFormat(),
        _build_declared_predicates(header, export_format) if export_format else (),
        assigned_columns=assigned_columns,
        profiles=roles.profiles,
    )
    layout = _detect_shape(layout, roles)
    if "receipt" not in {*assigned_columns, *roles.tentative_roles}:
        layout = _add_customer_column(layout)
    _validate_layout(layout, roles)
    return _remember_proven_columns(layout)


def _resolve_roles(header: TableHeader, assigned_columns: Mapping[str, str]) -> InferredRoles:
    """Return the declared or inferred roles, overridden by `assigned_columns`, all of which must be in `header`."""
    assigned_indices = {
        role: index
        for role, name in assigned_columns.items()
        if name and (index := header.find_column(name)) is not None
    }
    disabled_roles = {role for role, name in assigned_columns.items() if not name}
    disabled_roles |= {superseded for role in assigned_columns for superseded in _SUPERSEDED_ROLES.get(role, ())}
    if header.export_format:
        columns = _get_declared_columns(header, header.export_format, assigned_indices)
        roles = InferredRoles({role: index for role, index in columns.items() if role not in disabled_roles})
    else:
        roles = infer_roles(header, assigned_indices, disabled_roles)
    if missing_names := [name for role, name in assigned_columns.items() if name and role not in assigned_indices]:
        raise _make_column_prompt(header, roles, _("It has no column “{header}”.").format(header=missing_names[0]))
    return roles


def _get_declared_columns(
    header: TableHeader, export_format: ExportFormat, assigned_indices: Mapping[str, int]
) -> dict[str, int]:
    columns = {}
    for role, names in export_format.columns.items():
        if indices := [index for name in names if (index := header.find_column(name)) is not None]:
            columns[role] = indices[0]
    if "items" in columns:  # the prompt displays the item list column as "product"
        assigned_indices = {"items" if role == "product" else role: index for role, index in assigned_indices.items()}
    if "outlet" in assigned_indices and columns.get("till") == assigned_indices["outlet"]:
        del columns["till"]
    return columns | dict(assigned_indices)


def _build_declared_predicates(header: TableHeader, export_format: ExportFormat) -> list[RowPredicate]:
    return [
        RowPredicate(flag, index, re.compile(pattern, re.IGNORECASE).fullmatch)
        for flag, patterns in export_format.flag_patterns.items()
        for name, pattern in patterns.items()
        if (index := header.find_column(name)) is not None
    ]


def _detect_shape(layout: TableLayout, roles: InferredRoles) -> TableLayout:
    """Return the ROW_PER_LINE `layout`, converted to another shape if the table has one row per receipt."""
    header, columns, assigned_columns = layout.header, layout.columns, layout.assigned_columns
    receipt_columns = {role: index for role, index in columns.items() if role not in _ITEM_ROLES}
    if "items" in columns:
        return replace(layout, shape=TableShape.ITEM_LIST_CELL)
    if layout.export_format.till:
        return layout
    numbered_columns = () if "product" in assigned_columns else wide_formats.find_numbered_item_columns(header)
    if item_columns := numbered_columns or wide_formats.find_trailing_item_columns(header, columns):
        return replace(layout, shape=TableShape.ITEM_PER_CELL, columns=receipt_columns, item_columns=item_columns)
    product_index = columns.get("product", columns.get("code"))
    for index in roles.unknown_columns[:_MAX_LIST_COLUMN_CANDIDATES] if product_index is None else [product_index]:
        is_named = index == product_index and bool(find_concepts(header.column_names[index]) or assigned_columns)
        if list_format := infer_list_format(header, index, {**roles.tentative_roles, **columns}, is_named):
            list_columns = receipt_columns | {"items": index}
            return replace(layout, shape=TableShape.ITEM_LIST_CELL, columns=list_columns, export_format=list_format)
    if assigned_columns.get("product") or assigned_columns.get("code") or has_several_rows_per_receipt(header, columns):
        return layout
    certain_columns = {
        role: index
        for role, index in receipt_columns.items()
        if role in _RECEIPT_KEY_ROLES or get_role(header.column_names[index])
    }
    quantity_columns = wide_formats.find_quantity_columns(header, set(certain_columns.values()))
    # Next to a product column, a few sparse columns are flags. With many, the "product" column is a location or a note.
    if quantity_columns and (
        product_index is None
        or product_index in quantity_columns
        or len(quantity_columns) > (9 if get_role(header.column_names[product_index]) else 4)
    ):
        other_columns = {role: index for role, index in certain_columns.items() if index not in quantity_columns}
        return replace(
            layout, shape=TableShape.COLUMN_PER_PRODUCT, columns=other_columns, item_columns=quantity_columns
        )
    return layout


def _add_customer_column(layout: TableLayout) -> TableLayout:
    """Add the "customer" role to a table without receipt numbers or times, so a customer's day forms one basket."""
    header, columns = layout.header, layout.columns
    if layout.shape is not TableShape.ROW_PER_LINE or "receipt" in columns or "date" not in columns:
        return layout
    index = None if unsupported_tables.has_receipt_timestamps(header, columns) else find_customer_column(header)
    return layout if index is None else replace(layout, columns={**columns, "customer": index})


def _remember_proven_columns(layout: TableLayout) -> TableLayout:
    """Store the roles that only the values proved as assignments, because a quiet day's file may not prove them."""
    if layout.shape is not TableShape.ROW_PER_LINE or not layout.profiles or not layout.header.has_header:
        return layout
    columns = {role: layout.profiles[index] for role, index in layout.columns.items() if role in _REMEMBERED_ROLES}
    proven_columns = {role: column.name for role, column in columns.items() if column.named_role != role}
    return replace(layout, assigned_columns={**proven_columns, **layout.assigned_columns})


def _validate_layout(layout: TableLayout, roles: InferredRoles) -> None:
    """Raise NotSalesError for a table without baskets, and AmbiguousColumnsError for a missing or tentative role."""
    header, columns, assigned_columns = layout.header, layout.columns, layout.assigned_columns
    if layout.shape is TableShape.COLUMN_PER_PRODUCT:
        unsupported_tables.reject_daily_totals(header, columns)
    if layout.shape is not TableShape.ROW_PER_LINE:
        return
    if not assigned_columns and "customer" not in columns:
        unsupported_tables.reject_non_sales_table(header, roles)
    if "product" not in columns and "code" not in columns:
        raise _make_column_prompt(header, roles, _("No column was recognised as the product."))
    if not {"receipt", "customer"} & columns.keys() and not unsupported_tables.has_receipt_timestamps(header, columns):
        raise _make_column_prompt(header, roles, _("No column was recognised as the receipt number."))
    # Stored answers may name the outlet and omit the till. They settle both.
    settled_roles = {"till"} if assigned_columns.keys() >= {"outlet", "product"} else set()
    if indices := [index for role, index in roles.tentative_roles.items() if role not in settled_roles]:
        name = header.column_names[indices[0]]
        cause = _("It is not clear what the column “{header}” holds.").format(header=name)
        raise _make_column_prompt(header, roles, cause)


def _make_column_prompt(header: TableHeader, roles: InferredRoles, cause: str) -> AmbiguousColumnsError:
    """Return the error that asks the user to assign columns, with `roles` as the proposal and `cause` as the reason."""
    index_by_role = {**roles.tentative_roles, **roles.columns}
    proposed_indices = {role: index_by_role[role] for role in COLUMN_ROLES if role in index_by_role}
    for role, substitutes in _PROMPT_SUBSTITUTES.items():
        if indices := [index_by_role[substitute] for substitute in substitutes if substitute in index_by_role]:
            proposed_indices.setdefault(role, indices[0])
    message = _(
        "The columns of {file} could not be told for sure. {cause} Name them with --column ROLE=HEADER, "
        "such as --column receipt=… --column product=…, or rule a role out, as in --column price=. "
        "The columns are: {headers}."
    ).format(file=header.sheet.name, cause=cause, headers=", ".join(header.column_names[:40]))
    error_type = AmbiguousColumnsError if {"receipt", "date"} & index_by_role.keys() else UnrecognisedTableError
    proposed_names = {role: header.column_names[index] for role, index in proposed_indices.items()}
    return error_type(
        message, header.digest, header.column_names, header.sample_rows[:_PREVIEW_ROW_COUNT], proposed_names
    )
