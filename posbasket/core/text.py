"""Unicode normalisation for comparing names and headers."""

import re
import unicodedata

_DIACRITICAL_MARKS = re.compile("[\u0300-\u036f]")


def strip_accents(text: str, *, all_marks: bool = False) -> str:
    """Return `text` in NFKD form without the combining diacritical marks U+0300 to U+036F. Case is preserved.

    Other combining characters, such as Japanese voicing marks and Thai tone marks, distinguish words and are retained.
    `all_marks=True` removes every character with a non-zero combining class instead.
    """
    if text.isascii():
        return text
    decomposed = unicodedata.normalize("NFKD", text)
    if all_marks:
        return "".join(character for character in decomposed if not unicodedata.combining(character))
    return _DIACRITICAL_MARKS.sub("", decomposed)
