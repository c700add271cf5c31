"""Converts a text file to UTF-8, given the encodings that fit its source."""

import locale
import re
from collections.abc import Collection, Sequence
from itertools import islice

from posbasket.core.errors import PosbasketError
from posbasket.core.i18n import _
from posbasket.tills.declarations import KnownTill, recognise_format
from posbasket.tills.detection.header_terms import get_role
from posbasket.tills.errors import MAX_BYTES, NotSalesError, make_too_large_error, make_truncated_error

_UNICODE_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
_HEADER_CODE_PAGES = ("cp1252", "cp1250", "cp1251", "cp1253", "cp1254", "cp932", "cp949", "cp874", "gb18030")
_HEADER_BYTES = 2_000
_ASCII_BYTES = bytes(range(128))
_BLOCK_BYTES = 4_096
_MAX_SCANNED_BLOCKS = 4
_PREDOMINANT_FRACTION = 0.5
# In cp932: a run of two-byte kana or kanji, or of half-width katakana.
_JAPANESE_RUN = re.compile(rb"(?:[\x81-\x9f][\x40-\x7e\x80-\xfc]){2,}|[\xa6-\xdf]{4,}")
# In cp1252: punctuation, Š, Œ or Ž before an ASCII character, as in "’n’s".
_WESTERN_RUN = re.compile(rb"(?:[\x80\x84\x85\x8a\x8c\x8e\x91-\x9f][\x40-\x7e]){2}")


def transcode_to_utf8(file_name: str, data: bytes, code_pages: Collection[str]) -> bytes:
    """Return `data`, which is in a Unicode encoding or one of `code_pages`, as UTF-8.

    Raises NotSalesError for binary data, and PosbasketError for a truncated or oversized file or an unknown code page.
    """
    import chardet

    if data.endswith(bytes(16)):  # disk space that was allocated but never written, as after a power failure
        raise make_truncated_error(file_name)
    candidates = {*_UNICODE_ENCODINGS, *code_pages}
    # chardet matches cp932 only by its two-byte characters, which text in half-width katakana lacks.
    is_japanese = "cp932" in code_pages and _measure_japanese_fraction(data) > _PREDOMINANT_FRACTION
    no_match_encoding = "cp932" if is_japanese else "cp1252"
    try:
        detection = chardet.detect(
            data,
            max_bytes=len(data) + 1,
            include_encodings=candidates,
            no_match_encoding=no_match_encoding,
            compat_names=False,
        )
    except ValueError as error:
        message = _("“{encoding}” is not a known encoding. Name one such as cp1250 or cp932.")
        raise PosbasketError(message.format(encoding=", ".join(code_pages))) from error
    encoding = detection["encoding"]
    if encoding is None:
        raise NotSalesError(_("{file} is not a table. Export the sales as a CSV or Excel file.").format(file=file_name))
    if encoding not in ("ascii", "utf-8"):
        data = data.decode(encoding, "replace").encode()
    if len(data) > MAX_BYTES:
        raise make_too_large_error(file_name)
    return data


def list_code_pages(data: bytes, tills: Sequence[KnownTill], shop_code_pages: Collection[str]) -> list[str]:
    """Return the code pages that fit the source of `data`.

    These are its declared till's or its column names', or else `shop_code_pages`, or else cp1252 and the system's.
    cp932 joins the last two groups if `data` has Japanese text, and replaces cp1252 if that text predominates.
    """
    defaults = list(shop_code_pages or {"cp1252", locale.getencoding()} - {"ANSI_X3.4-1968"})
    declared = [(encoding, till) for till in tills for encoding in till.encodings]
    for encoding, till in declared:
        if recognise_format(_split_header_cells(data, encoding), [till]):
            return list(till.encodings)
    if japanese_fraction := _measure_japanese_fraction(data):
        excluded = {"cp1252"} if japanese_fraction > _PREDOMINANT_FRACTION else set()
        defaults = sorted({*defaults, "cp932"} - excluded)
    if data[:_HEADER_BYTES].isascii():
        return defaults
    name_counts = {encoding: _count_column_names(data, encoding) for encoding in (*_HEADER_CODE_PAGES, *defaults)}
    best = [encoding for encoding, count in name_counts.items() if count == max(name_counts.values())]
    return [encoding for encoding in defaults if encoding in best] or best[:1]


def _measure_japanese_fraction(data: bytes) -> float:
    """Return the fraction of the first non-ASCII bytes of `data` that are in cp932 runs, which Western text lacks."""
    if data.isascii():
        return 0
    blocks = (data[start : start + _BLOCK_BYTES] for start in range(0, len(data), _BLOCK_BYTES))
    sample = b"".join(islice((block for block in blocks if not block.isascii()), _MAX_SCANNED_BLOCKS))
    runs = b"".join(run for run in _JAPANESE_RUN.findall(sample) if not _WESTERN_RUN.fullmatch(run))
    return len(runs.translate(None, _ASCII_BYTES)) / len(sample.translate(None, _ASCII_BYTES))


def _count_column_names(data: bytes, encoding: str) -> int:
    """Count the distinct known column names, such as "Ilość", that `data` has in `encoding` but not in ASCII."""
    cells = {cell for cell in _split_header_cells(data, encoding) if not cell.isascii() and "\ufffd" not in cell}
    return sum(bool(get_role(cell)) for cell in cells)


def _split_header_cells(data: bytes, encoding: str) -> list[str]:
    return re.split(r'[",;|\t\r\n]+', data[:_HEADER_BYTES].decode(encoding, "replace"))
