"""Parses money and quantities in any locale's notation, with currency symbols, units and accounting signs."""

import re
import unicodedata
from collections.abc import Iterable
from decimal import ROUND_HALF_UP, Decimal

import numpy as np
from numpy.typing import NDArray

from posbasket.core.money import MISSING
from posbasket.tills.columns import EncodedColumn

type Amounts = NDArray[np.int64]  # fixed-point money or quantities, scaled as in core.money

UNPARSABLE = MISSING + 1
MAX_SCALED_VALUE = 10**15  # exact in a float64, and thousands of such values still sum within an int64

_MAX_NUMBER_LENGTH = 50
_CURRENCY_BY_SYMBOL = {
    "€": "EUR",
    "£": "GBP",
    "₹": "INR",
    "₩": "KRW",
    "₫": "VND",
    "฿": "THB",
    "₱": "PHP",
    "₺": "TRY",
    "₪": "ILS",
    "₽": "RUB",
    "₴": "UAH",
    "₦": "NGN",
    "円": "JPY",
    "R$": "BRL",
    "Rp": "IDR",
    "zł": "PLN",
    "Kč": "CZK",
}
_ISO_CODE = (
    "USD|EUR|GBP|CHF|SEK|NOK|DKK|ISK|PLN|CZK|HUF|RON|BGN|RSD|TRY|UAH|RUB|CAD|AUD|NZD|JPY|CNY|HKD|TWD|KRW|SGD|MYR|THB|"
    "IDR|PHP|VND|INR|PKR|LKR|BDT|AED|SAR|QAR|KWD|BHD|OMR|JOD|ILS|EGP|MAD|TND|ZAR|NGN|KES|GHS|BRL|MXN|ARS|CLP|COP|PEN"
)
_CURRENCY = (
    rf"(?:[A-Z]{{0,3}}\$|[£¥€฿₠-₿円元원]|(?i:{_ISO_CODE}|euros?|kr|s?fr|rs|rp|rm|zł|kč|ft|lei|tl|лв|руб)\.?|R|S/)"
)
_UNIT = r"(?i:x|×|%|kg|pcs?|ea|each|nos?|units?|lbs?|l|stk?|stück|uds?|und?|pz|szt|kpl|ks|db|шт|個|点|개)\.?"
_NUMBER = re.compile(
    rf"(?P<prefix>[-+(' ]*(?:{_CURRENCY}|[x×])?[-+( ]*)"
    r"(?P<digits>[.,]?\d(?:[\d.,' ]*\d)?)(?:[.,]-{0,2})?(?P<exponent>[eE][-+]?\d{1,2})?"
    rf"(?P<suffix>[-) ]*(?:{_CURRENCY}|{_UNIT})?[-) ]*)",
    re.ASCII,
)
_GROUPED_INTEGER = re.compile(r"\d{1,3}(?P<separator>[.,' ])(?:\d{2,3}(?P=separator))*\d{3}")
_AMBIGUOUS_NUMBER = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")  # 1.234 has either a decimal or a thousands separator
_NULL_MARKER = re.compile(rf"{_CURRENCY}? *-* *{_CURRENCY}?|(?i:#?n/?a|nan|null|none)")
_SIMPLE_NUMBER = re.compile(r"-?\d{1,10}(?:\.\d{1,2})?", re.ASCII)  # a float is precise enough to scale these exactly
_PUNCTUATION_TO_ASCII = str.maketrans("−–—’", "---'")


def parse_numbers(column: EncodedColumn, scale: int, decimal_separator: str) -> Amounts:
    """Return each row's number multiplied by `scale` and rounded.

    An empty cell or a null marker gives MISSING, and other text or an out-of-range number gives UNPARSABLE.
    `decimal_separator` applies only to ambiguous values such as 1.234 and 1,234.
    """
    numbers = [
        round(float(value) * scale)
        if _SIMPLE_NUMBER.fullmatch(value)
        else _parse_scaled(value, scale, decimal_separator)
        for value in column.values
    ]
    return np.array(numbers, np.int64)[column.codes]


def parse_number(value: str, decimal_separator: str = ".") -> Decimal | None:
    """Parse a cell such as "$1,234.50" or "(8,50 €)", or return None. `decimal_separator` resolves 1.234 and 1,234."""
    if _SIMPLE_NUMBER.fullmatch(value):
        return Decimal(value)
    match = _match_number(value)
    if not match:
        return None
    digits = match["digits"]
    if match["exponent"] or not _AMBIGUOUS_NUMBER.fullmatch(digits):
        decimal_separator = _infer_decimal_separator(digits, assume_decimal=True)
    integer_part, _separator, fraction = digits.partition(decimal_separator or "\n")
    if _GROUPED_INTEGER.fullmatch(integer_part):
        integer_part = re.sub(r"\D", "", integer_part)
    if not (integer_part + fraction).isdigit():
        return None
    number = Decimal(f"{integer_part}.{fraction}{match['exponent'] or ''}")
    affixes = match["prefix"] + match["suffix"]
    return -number if "-" in affixes or "(" in affixes else number


def is_null_marker(value: str) -> bool:
    """Return whether `value` denotes a missing number, as "", "-" and "n/a" do."""
    return len(value) < _MAX_NUMBER_LENGTH and _NULL_MARKER.fullmatch(_normalize_characters(value)) is not None


def detect_decimal_separator(columns: Iterable[EncodedColumn]) -> str:
    """Return the decimal separator of the first value in `columns` that shows it unambiguously, or ""."""
    for column in columns:
        for value in re.finditer(r"^.*[.,].*$", column.text, re.MULTILINE):
            match = _match_number(value[0])
            if match and (separator := _infer_decimal_separator(match["digits"], bool(match["exponent"]))):
                return separator
    return ""


def find_ambiguous_number(column: EncodedColumn) -> str:
    """Return the digits of the first value such as 1.234, whose separator may be decimal or thousands, or ""."""
    match = re.search(rf"(?<![\d.,]){_AMBIGUOUS_NUMBER.pattern}(?![\d.,])", column.text)
    return match[0] if match else ""


def detect_currency(text: str) -> str:
    """Return the ISO 4217 code of the currency that `text` names, or "". "$" is ignored, as many currencies use it."""
    match = re.search(rf"(?<![A-Za-z])({_ISO_CODE})(?![A-Za-z])", text)
    return match[1] if match else next((code for symbol, code in _CURRENCY_BY_SYMBOL.items() if symbol in text), "")


def _match_number(value: str) -> re.Match[str] | None:
    return _NUMBER.fullmatch(_normalize_characters(value)) if len(value) < _MAX_NUMBER_LENGTH else None


def _normalize_characters(value: str) -> str:
    """Convert full-width digits and typographic dashes and apostrophes to ASCII."""
    return value if value.isascii() else unicodedata.normalize("NFKC", value).translate(_PUNCTUATION_TO_ASCII)


def _infer_decimal_separator(digits: str, assume_decimal: bool) -> str:
    """Return the decimal separator that `digits` implies, or "". 1.234 implies one only with `assume_decimal`."""
    last_index = max(digits.rfind("."), digits.rfind(","))
    if last_index < 0 or (_AMBIGUOUS_NUMBER.fullmatch(digits) and not assume_decimal):
        return ""
    separator = digits[last_index]
    return separator if digits.count(separator) == 1 else ".,".replace(separator, "")


def _parse_scaled(value: str, scale: int, decimal_separator: str) -> int:
    number = parse_number(value, decimal_separator)
    if number is None:
        return MISSING if is_null_marker(value) else UNPARSABLE
    is_in_range = abs(number) * scale < MAX_SCALED_VALUE
    return int((number * scale).to_integral_value(ROUND_HALF_UP)) if is_in_range else UNPARSABLE
