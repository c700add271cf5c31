"""Assigns the columns of an undeclared till to roles, giving each role the column with the highest score."""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from posbasket.tills.declarations import AMOUNT_ROLES
from posbasket.tills.detection.column_profile import ColumnProfile, contains_counts
from posbasket.tills.detection.header import TableHeader
from posbasket.tills.detection.header_terms import RoleMatch, make_header_key, match_role, mentions_concept
from posbasket.tills.detection.role_checks import TableProfile, is_counter
from posbasket.tills.detection.role_scores import (
    ASSIGN_THRESHOLD,
    PROMPT_THRESHOLD,
    SCORERS,
    UNSPECIFIC_ROLES,
    score_column,
)

_MIN_LEAD = 0.004  # over the next column, for a role in _EXCLUSIVE_ROLES that no name supports
_EXCLUSIVE_ROLES = ("receipt", "product", "quantity", "price", "total")
_PROMPTED_ROLES = {  # role: the roles that make a prompt for it unnecessary
    "receipt": (),
    "product": ("code",),
    "date": (),
    "time": (),
    "outlet": (),
    "till": (),
    "quantity": (),
    **dict.fromkeys(("price", "total"), AMOUNT_ROLES),
}


@dataclass(frozen=True)
class InferredRoles:
    columns: Mapping[str, int]  # role: column index
    tentative_roles: Mapping[str, int] = field(default_factory=dict)  # proposed in a prompt, and never used without one
    unknown_columns: Sequence[int] = ()  # non-empty, with neither a role nor a known name
    profiles: Sequence[ColumnProfile] = ()  # empty for a declared till


def infer_roles(
    header: TableHeader, assigned_indices: Mapping[str, int], disabled_roles: Collection[str]
) -> InferredRoles:
    """Return the roles of the columns of `header`. `assigned_indices` and `disabled_roles` come from the user.

    A first pass assigns only named columns. That is the context in which a second pass scores every column.
    """
    profiles = _profile_columns(header)
    # A table with one column per product can have thousands of columns, which need no scores.
    candidates = [
        column for column in profiles if column.named_role or not column.is_sparse or column.mentions(*SCORERS)
    ]
    table = TableProfile(candidates, {role: profiles[index] for role, index in assigned_indices.items()})
    open_roles = [role for role in SCORERS if role not in {*assigned_indices, *disabled_roles}]
    for role in open_roles:
        _assign_role(table, role, is_name_required=True)
    _assign_date_parts(table, open_roles)
    named_roles = dict(table.roles)
    tentative_roles: dict[str, ColumnProfile] = {}
    # The date and time identify the receipt column, which in turn shows which timestamp is the receipt's.
    for role in [role for role in ("date", "time", "receipt") if role in open_roles] + open_roles:
        if role in ("date", "time") and table.get_columns("year", "minute"):
            continue
        if not table.solved_roles and role in ("quantity", *AMOUNT_ROLES):
            unnamed = [column for column in table.get_unused_columns() if column.named_role in UNSPECIFIC_ROLES]
            table.solved_roles = table.solve_line_arithmetic(unnamed)
        tentative_roles.pop(role, None)
        if (column := _assign_role(table, role, reserved=tentative_roles.values())) and role in _PROMPTED_ROLES:
            tentative_roles[role] = column
    if "receipt" in open_roles and "receipt" in table.roles:
        _assign_role(table, "spare_receipt", is_name_required=True)
    # Values alone only complete a header that is partly understood, or identify the last two columns of a table.
    value_roles = {role: column for role, column in table.roles.items() if role not in (*named_roles, "date", "time")}
    unknown_count = len(_find_unknown_columns(table, profiles)) + len(value_roles)
    if len(table.roles) - len(value_roles) < 2 and (header.has_header or unknown_count != 2):
        tentative_roles |= {role: table.roles.pop(role) for role in value_roles}
    return InferredRoles(
        {role: column.index for role, column in table.roles.items()},
        {
            role: column.index
            for role, column in tentative_roles.items()
            if role in _PROMPTED_ROLES and not table.get_columns(*_PROMPTED_ROLES[role])
        },
        _find_unknown_columns(table, profiles),
        profiles,
    )


def group_columns_by_role(header: TableHeader, excluded_indices: Collection[int]) -> defaultdict[str, list[int]]:
    """Return the column indices by the role of their name, the most certain first. Unknown names are under ""."""
    matches = {index: match_role(name) or RoleMatch("", 0) for index, name in enumerate(header.column_names)}
    indices_by_role = defaultdict(list)
    for index in sorted(matches.keys() - excluded_indices, key=lambda index: (matches[index].rank, index)):
        indices_by_role[matches[index].role].append(index)
    return indices_by_role


def find_customer_column(header: TableHeader) -> int | None:
    """Return the index of a customer id column that has no empty cell and no shared id for anonymous customers."""
    for index, name in enumerate(header.column_names):
        if mentions_concept(name, "customer") and mentions_concept(name, "number"):
            row_counts = np.bincount(header.sample_columns[index].codes)
            if not row_counts[0] and row_counts.max() * 5 < row_counts.sum():
                return index
    return None


def _assign_role(
    table: TableProfile, role: str, is_name_required: bool = False, reserved: Collection[ColumnProfile] = ()
) -> ColumnProfile | None:
    """Give `role` the best unused column of `table`, or return that column if its score only warrants a prompt.

    A column in `reserved` is already proposed for another role, so it is not returned.
    """
    table.roles.pop(role, None)
    scores = {
        column: score_column(table, role, column)
        for column in table.get_unused_columns()
        if not is_name_required or column.named_role == role.removeprefix("spare_")
    }
    ranking = sorted((column for column in scores if scores[column] >= PROMPT_THRESHOLD), key=lambda key: -scores[key])
    if ranking and scores[best := ranking[0]] >= ASSIGN_THRESHOLD:
        is_tied = len(ranking) > 1 and scores[best] - scores[ranking[1]] < _MIN_LEAD
        if not (is_tied and role in _EXCLUSIVE_ROLES and best.named_role != role):
            table.roles[role] = best
            return None
    return next((column for column in ranking if column not in reserved), None)


def _assign_date_parts(table: TableProfile, open_roles: Collection[str]) -> None:
    """Assign separate year, month and day columns, and a minute column next to an hour column."""
    by_role = {column.named_role: column for column in reversed(table.get_unused_columns())}
    has_parts = by_role.keys() >= {"year", "month", "date"} and contains_counts(by_role["date"].cells)
    if has_parts and "date" in open_roles and "date" not in table.roles:
        table.roles |= {role: by_role[role] for role in ("year", "month", "date")}
    if "minute" in by_role and any(contains_counts(column.cells) for column in table.get_columns("time")):
        table.roles["minute"] = by_role["minute"]


def _find_unknown_columns(table: TableProfile, profiles: Sequence[ColumnProfile]) -> list[int]:
    unused = (column for column in profiles if column not in table.roles.values())
    return [column.index for column in unused if column.named_role in ("", "tally") and column.cells.text]


def _profile_columns(header: TableHeader) -> list[ColumnProfile]:
    matches = [match_role(name) or RoleMatch("", 0) for name in header.column_names]
    columns = [
        ColumnProfile(index, name, cells, match.role, match.rank)
        for index, (name, cells, match) in enumerate(
            zip(header.column_names, header.sample_columns, matches, strict=True)
        )
    ]
    by_role = defaultdict(list)
    for column in columns:
        by_role[column.named_role].append(column)
    return [
        replace(column, named_role=role, name_rank=column.name_rank + 50)
        if (role := _disambiguate_name(column, by_role))
        else column
        for column in columns
    ]


def _disambiguate_name(column: ColumnProfile, by_role: defaultdict[str, list[ColumnProfile]]) -> str:
    """Return the role that an ambiguous name has in this table, or "" to keep `column.named_role`."""
    key, amounts = make_header_key(column.name), [other for role in AMOUNT_ROLES for other in by_role[role]]
    match column.named_role:
        case "device":
            return "till"
        case "product" if column.is_numeric and not column.cells.match_rows(_has_word).mean() > 0.1:
            if not column.mentions("item", "items") and len(by_role["product"]) > 1:  # an order's "Name" is its number
                return "some_number"
            return "quantity" if column.mentions("sold") else "tally" if column.mentions("items") else "code"
        case "product" if key.endswith("line") and by_role["code"]:  # a "product line" that spans many codes
            return "category" if by_role["code"][0].distinct_count > 1.5 * column.distinct_count else ""
        case "total" if key == "amount" and not by_role["quantity"] and column.is_count:
            return "quantity" if column.is_mostly_one or any(other.has_decimal_amounts for other in amounts) else ""
        case "time" if key == "tid" and ":" not in column.cells.text and not by_role["receipt"]:  # Swedish for time
            return "receipt" if not by_role["date"] or is_counter(column) else ""
        case "time" if column.is_date and not any(other.is_date for other in by_role["date"]):
            return "date"
        case "cost" if not amounts and column.mentions("cost") and not column.mentions("price"):
            is_only_money = not any(other.is_money for other in by_role[""])  # so it is the customer's cost
            return "" if not is_only_money else "total" if column.mentions("total") else "price"
    return ""


def _has_word(cell: str) -> bool:
    return re.search(r"[^\W\d_]{2}|[^\x00-\x7f]", cell) is not None
