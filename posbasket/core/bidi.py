"""Bidirectional isolation of right-to-left names in left-to-right sentences (Unicode Standard Annex #9).

Apply it only when text is drawn, so that the control characters never reach JSON, CSV or the shop file.
"""

import re

_LETTER = "[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc\U00010800-\U00010fff\U0001e800-\U0001efff]"
_APOSTROPHE = "(?:['\u2019]|&#39;)"
# A word, a number with its unit ("330ml", "3%"), or a parenthesis that starts with a word or a number and a word.
_TOKEN = rf"(?:{_LETTER}++{_APOSTROPHE}?|\d++[A-Za-z%]*+|\([\d. ]*+{_LETTER}[^()<>\n]*+\))"
# What may stand between the tokens of one name. A sentence's own separators, such as ", " and " + ", end the name.
_JOINER = r"(?: ?(?:&amp;|&#34;|[-/&\"*#\u00d7\u2013]) ?|[ .,:+\u00a0\u200c\u200d])"
_NAME_PATTERN = re.compile(rf"(?={_LETTER}){_TOKEN}(?:{_JOINER}?{_TOKEN})*+")


def isolate_rtl_names(text: str) -> str:
    """Wrap each right-to-left name in `text`, which is plain text or escaped HTML, in a directional isolate.

    Without it, the punctuation, numbers and names that follow a name join its right-to-left run and are drawn in
    reverse order. A `text` that is only one name is returned unchanged.
    """
    if text.isascii() or _NAME_PATTERN.fullmatch(text):
        return text
    return _NAME_PATTERN.sub("\N{RIGHT-TO-LEFT ISOLATE}\\g<0>\N{POP DIRECTIONAL ISOLATE}", text)
