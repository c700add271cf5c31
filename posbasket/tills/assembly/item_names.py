"""Removes a till's own notation from item names: HTML entities, and a code in front of the name."""

import html
import re

from posbasket.tills.columns import EncodedColumn

_ENTITY = re.compile(r"&(?:[A-Za-z]\w{1,9}|#\d{1,7}|#[xX][\dA-Fa-f]{1,6});")
_CODE_AND_NAME = re.compile(r"^([A-Z]{0,3}\d{3,}) ?(?:[:：|]| - ) ?(\S.*)$", re.MULTILINE)


def decode_entities(column: EncodedColumn, is_declared: bool) -> EncodedColumn:
    """Decode entities such as &amp;, if `is_declared` or if no value has an unescaped & or <."""
    if "&" not in column.text or not (is_declared or {"&", "<"}.isdisjoint(_ENTITY.sub("", column.text))):
        return column
    return column.map_values(lambda value: " ".join(_ENTITY.sub(lambda match: html.unescape(match[0]), value).split()))


def split_code_from_name(product: EncodedColumn) -> tuple[EncodedColumn, EncodedColumn] | None:
    """Return (code, name) if nearly all values are like "0011:Soba" and the codes tell them apart, or else None."""
    matches = _CODE_AND_NAME.findall(product.text) if _CODE_AND_NAME.search(product.text[:1000]) else []
    if not matches or len({code for code, _name in matches}) < 0.8 * (len(product.values) - 1):
        return None
    code = product.map_values(lambda value: match[1] if (match := _CODE_AND_NAME.match(value)) else "")
    return code, product.map_values(lambda value: _CODE_AND_NAME.sub(r"\2", value))
