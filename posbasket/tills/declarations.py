"""Loads till declarations: TOML files, bundled or in the user's data directory, that describe known exports."""

import codecs
import re
import tomllib
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from posbasket.core.errors import PosbasketError
from posbasket.core.i18n import _
from posbasket.core.import_prompts import COLUMN_ROLES
from posbasket.core.paths import RESOURCES_DIRECTORY, get_data_directory
from posbasket.tills.detection.header_terms import make_header_key

AMOUNT_ROLES = ("total", "with_tax", "gross", "price")
RECEIPT_MONEY_ROLES = ("receipt_total", "receipt_subtotal", "receipt_discount", "receipt_tax", "receipt_fee")
MONEY_ROLES = (
    *AMOUNT_ROLES,
    *RECEIPT_MONEY_ROLES,
    *("discount", "discount_share", "refunded", "tax", "cost", "unit_cost", "line_cost"),
)
DECLARED_ROLES = frozenset(
    (*COLUMN_ROLES, *MONEY_ROLES, "spare_receipt", "till", "items", "variant", "modifiers", "currency")
)
ROW_FLAGS = ("skip", "refund", "void", "cancelled", "training")

_TRAINING_PATTERN = (
    r"(training|trainee|practice|test|schulung|formation|formaci.n|entrenamiento|treinamento|addestramento|latihan)"
    r"([ _-]?(mode|modus|sale|receipt|order|transaction))?|トレーニング.*|練習.*"
)


@dataclass(frozen=True)
class ExportFormat:
    """One `[[layout]]` or `[[wrong_export]]` table of a declaration.

    The fields are named after the declaration's keys, which the manual page till-declarations.md documents.
    """

    till: str = ""  # the till's name; empty for an inferred format
    title: str = ""
    recognise: Sequence[Sequence[str]] = ()  # a header must contain all the column names of one of these lists
    checked: bool = False
    columns: Mapping[str, Sequence[str]] = field(default_factory=dict)  # role: column names, the preferred one first
    flag_patterns: Mapping[str, Mapping[str, str]] = field(default_factory=dict)  # row flag: {column name: regex}
    remove: Mapping[str, str] = field(default_factory=dict)  # role: regex to delete from its cells
    unique_numbers: bool = False
    tax_in_price: bool = False
    tax_mode: str = "added"  # how the amounts relate to the tax column: "added", "included", or "either" to infer it
    html_entities: bool = False
    date_order: str = ""
    currency: str = ""
    item_separator: str = ""
    item_pattern: str = ""
    use_instead: str = ""  # for an export without receipts, the instructions for the correct export

    def count_recognised_columns(self, header_keys: Collection[str]) -> int:
        """Return the length of the longest `recognise` list that is entirely in `header_keys`, or 0."""
        return max(
            (len(names) for names in self.recognise if all(make_header_key(name) in header_keys for name in names)),
            default=0,
        )


@dataclass(frozen=True)
class KnownTill:
    """The contents of one declaration file."""

    name: str
    is_verified: bool  # at least one format was checked against a real export
    export_instructions: str  # tells the shop owner which export to use
    formats: Sequence[ExportFormat] = field(default=(), repr=False)
    encodings: Sequence[str] = field(default=(), repr=False)
    is_user_declared: bool = False


def load_known_tills() -> list[KnownTill]:
    """Return the user's declarations, then the bundled ones. Raises PosbasketError if one is invalid."""
    return [*_load_directory(get_data_directory() / "tills", is_user_declared=True), *_load_bundled_tills()]


def recognise_format(column_names: Sequence[str], tills: Sequence[KnownTill]) -> ExportFormat | None:
    """Return the format that matches the most of `column_names`, or None. User-declared formats take precedence."""
    header_keys = set(map(make_header_key, column_names))
    matches = [
        (till.is_user_declared, column_count, export_format)
        for till in tills
        for export_format in till.formats
        if (column_count := export_format.count_recognised_columns(header_keys))
    ]
    return max(matches, key=lambda match: match[:2])[2] if matches else None


@cache
def _load_bundled_tills() -> Sequence[KnownTill]:
    return _load_directory(RESOURCES_DIRECTORY / "tills", is_user_declared=False)


def _load_directory(directory: Path, is_user_declared: bool) -> list[KnownTill]:
    return [_load_declaration(path, is_user_declared) for path in sorted(directory.glob("*.toml"))]


def _load_declaration(path: Path, is_user_declared: bool) -> KnownTill:
    try:
        declaration = tomllib.loads(path.read_text("utf-8-sig"))
        name = _require_type(declaration["name"], str)
        instructions = _require_type(declaration.get("export", ""), str)
        layouts_by_title: dict[str, dict[str, Any]] = {}
        for layout in declaration["layout"]:
            base = layouts_by_title[layout.pop("like")] if "like" in layout else {}
            columns = base.get("columns", {}) | layout.get("columns", {})
            layouts_by_title[layout.get("title", str(len(layouts_by_title)))] = base | layout | {"columns": columns}
        formats = [_parse_format(name, layout) for layout in layouts_by_title.values()]
        formats += [
            _parse_format(name, wrong_export | {"use_instead": instructions or name})
            for wrong_export in declaration.get("wrong_export", ())
        ]
        if is_user_declared:  # the tests validate the bundled patterns
            for export_format in formats:
                _validate_patterns(export_format)
        encodings = [codecs.lookup(encoding).name for encoding in declaration.get("encodings", ())]
    except (OSError, ValueError, TypeError, LookupError, AttributeError, re.error) as error:
        cause = _("{name} is missing").format(name=error) if isinstance(error, KeyError) else error
        message = _("The till declaration {file} cannot be used: {cause}. Correct it, or remove it.")
        raise PosbasketError(message.format(file=path, cause=cause)) from error
    is_verified = any(export_format.checked for export_format in formats)
    return KnownTill(name, is_verified, instructions, formats, encodings, is_user_declared)


def _parse_format(till_name: str, layout: Mapping[str, Any]) -> ExportFormat:
    """Convert one TOML table. Raises KeyError, TypeError or ValueError for a missing, mistyped or unknown key."""
    columns = {role: _parse_column_names(names) for role, names in layout.get("columns", {}).items()}
    flag_patterns = {flag: _require_type(layout[flag], dict) for flag in ROW_FLAGS if flag in layout}
    status_columns = {name for patterns in flag_patterns.values() for name in patterns} - {*columns.get("product", ())}
    training_patterns = dict.fromkeys(sorted(status_columns), _TRAINING_PATTERN)
    flag_patterns["training"] = training_patterns | flag_patterns.get("training", {})
    remove = _require_type(layout.get("remove", {}), dict)
    scalars = {key: value for key, value in layout.items() if key not in (*ROW_FLAGS, "columns", "remove", "recognise")}
    defaults = vars(ExportFormat())
    if unknown_keys := sorted({*columns, *remove} - DECLARED_ROLES | scalars.keys() - defaults.keys()):
        raise ValueError(_("“{name}” has no meaning there").format(name=unknown_keys[0]))
    for key, value in scalars.items():
        _require_type(value, type(defaults[key]))
    recognise = [_parse_column_names(_require_type(names, list)) for names in layout["recognise"]]
    export_format = ExportFormat(
        till_name, recognise=recognise, columns=columns, flag_patterns=flag_patterns, remove=remove, **scalars
    )
    if export_format.date_order not in ("", "dmy", "mdy"):
        raise ValueError(_("date_order must be dmy or mdy, not “{value}”").format(value=export_format.date_order))
    if export_format.tax_mode not in ("added", "included", "either"):
        message = _("tax_mode must be added, included or either, not “{value}”")
        raise ValueError(message.format(value=export_format.tax_mode))
    return export_format


def _validate_patterns(export_format: ExportFormat) -> None:
    """Compile every regex of `export_format`, so that an invalid one is reported with its declaration file."""
    flag_patterns = [pattern for patterns in export_format.flag_patterns.values() for pattern in patterns.values()]
    for pattern in (*export_format.remove.values(), *flag_patterns):
        re.compile(_require_type(pattern, str))
    if re.compile(export_format.item_separator).groups:
        message = _("item_separator “{value}” must have no groups: write (?:…)")
        raise ValueError(message.format(value=export_format.item_separator))
    if export_format.item_pattern and "name" not in re.compile(export_format.item_pattern).groupindex:
        message = _("item_pattern “{value}” lacks the group (?P<name>…)")
        raise ValueError(message.format(value=export_format.item_pattern))


def _parse_column_names(names: Any) -> list[str]:
    """Accept one name or a list of names."""
    return [names] if isinstance(names, str) else [_require_type(name, str) for name in names]


def _require_type(value: Any, expected_type: type) -> Any:
    if not isinstance(value, expected_type):
        raise TypeError(_("{value} is not of the kind {kind}").format(value=repr(value), kind=expected_type.__name__))
    return value
