"""The font of printed documents. It is bundled, so that a page renders identically on every machine."""

import unicodedata
from functools import cache

from PySide6.QtGui import QFont, QFontDatabase, QFontMetricsF

from posbasket.core.paths import RESOURCES_DIRECTORY

FONT_FAMILY = "Noto Sans"
POINT_SIZE = 10


@cache
def _register_bundled_fonts() -> None:
    for path in sorted((RESOURCES_DIRECTORY / "fonts").glob("*.ttf")):
        QFontDatabase.addApplicationFont(str(path))


def get_page_font() -> QFont:
    """Return the bundled font, which covers Latin, Greek and Cyrillic. Qt uses system fonts for other scripts."""
    _register_bundled_fonts()
    font = QFont(FONT_FAMILY, POINT_SIZE)
    font.setHintingPreference(QFont.HintingPreference.PreferNoHinting)
    font.setFeature(QFont.Tag("liga"), 0)  # an "ff" ligature would break a search of the PDF for "Coffee"
    return font


def find_unprintable_characters(text: str) -> str:
    """Return the distinct visible characters of `text` for which no installed font has a glyph, sorted."""
    metrics = QFontMetricsF(get_page_font())
    visible = (character for character in sorted(set(text)) if unicodedata.category(character)[0] in "LNPS")
    return "".join(character for character in visible if not metrics.inFontUcs4(ord(character)))
