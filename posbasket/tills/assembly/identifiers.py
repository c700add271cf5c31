"""Repairs ids that a spreadsheet has reformatted, and detects those that have lost digits."""

import re
import unicodedata
from decimal import Decimal

from posbasket.tills.columns import EncodedColumn

_SPREADSHEET_NUMBER = re.compile(r"""\d+[.,]00?|\d(?:[.,]\d+)?[eE]\+\d\d|=".*"|'\d+""")
_GROUPED_INTEGER = re.compile(r"[1-9]\d{0,2}(?:[., ]\d{3})+")
# The next three patterns search `EncodedColumn.text`, in which a line feed precedes each value.
_NULL_ID = re.compile(r"\n(?:#?[Nn]/?[Aa][Nn]?|NULL|null|None|-|#[A-Z/0]+[!?])(?=\n|$)")
# A spreadsheet displays 12 or more digits as 5E+17, and stores only the first 15.
_SCIENTIFIC_ID = re.compile(r"\n(\d(?:[.,]\d+)?[eE]\+\d+)(?=\n|$)")
_ROUNDED_IDS = re.compile(r"(?:\n\d{15}0{1,10})+")


def normalize_ids(column: EncodedColumn) -> EncodedColumn:
    """Undo lossless spreadsheet formatting, as in 1708.0, 1,708, 5.36365e+05 and ="007", and clear null markers."""
    text = column.text
    may_be_formatted = not text.isascii() or any(character in text for character in ".,+=' ") or _NULL_ID.search(text)
    return column.map_values(_normalize_id) if may_be_formatted else column


def normalize_basket_cells(cells: EncodedColumn) -> EncodedColumn:
    """Clear Markdown code fences in the cells of a basket file, and normalize the cells as ids if all are numeric."""
    if "```" in cells.text:
        cells = cells.map_values(lambda cell: "" if cell.startswith("```") else cell)
    return cells if re.search(r"[^\d\n.eE+]", cells.text) else normalize_ids(cells)


def find_truncated_id(column: EncodedColumn) -> str:
    """Return an id of the normalized `column` that has lost digits in a spreadsheet, such as 5E+17, or ""."""
    if "+" in column.text and (match := _SCIENTIFIC_ID.search(column.text)):
        return match[1]
    return column.values[1] if _ROUNDED_IDS.fullmatch(column.text) and len(column.values) > 5 else ""


def _normalize_id(cell: str) -> str:
    cell = unicodedata.normalize("NFKC", cell)
    if _NULL_ID.match("\n" + cell):
        return ""
    if _GROUPED_INTEGER.fullmatch(cell):
        return re.sub(r"\D", "", cell)
    if not _SPREADSHEET_NUMBER.fullmatch(cell):
        return cell
    if cell[0] in "='":
        return cell.strip("='\"")
    if "+" not in cell:
        return cell.rstrip("0")[:-1]
    number = Decimal(cell.replace(",", "."))
    is_exact = number.adjusted() < 11 or len(number.as_tuple().digits) > number.adjusted()
    return f"{number:.0f}" if is_exact else cell
