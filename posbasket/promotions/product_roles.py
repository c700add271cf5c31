"""Classification of products by the keywords in resources/menu-words.toml."""

import re
import tomllib
import unicodedata
from functools import cache, lru_cache

from posbasket.core.paths import RESOURCES_DIRECTORY
from posbasket.core.sales import Product
from posbasket.core.text import strip_accents

MIN_COMMON_WORD_LENGTH = 3


def is_drink(product: Product) -> bool:
    texts = product.name, product.category
    return not _has_keyword("not_drinks", product.name) and any(
        _has_keyword("drinks", text) and not _has_keyword("not_drinks", text) for text in texts
    )


def is_topping(product: Product) -> bool:
    return _has_keyword("toppings", product.name) or _has_keyword("toppings", product.category)


def is_deal(product: Product) -> bool:
    return _has_keyword("deals", product.name) or _has_keyword("deals", product.category)


def is_catch_all_category(category: str) -> bool:
    """Return whether the whole name of `category` is a word such as "Other"."""
    return bool(_load_patterns()["leftovers"].fullmatch(_normalise_text(category)))


def have_common_word(first: Product, second: Product) -> bool:
    """Return whether the two names share a word, as "Bacon bap" and "Sausage bap" do. Short words are ignored."""
    first_words, second_words = (re.findall(r"[^\W\d_]+", _normalise_text(product.name)) for product in (first, second))
    return any(len(word) >= MIN_COMMON_WORD_LENGTH and word in second_words for word in first_words)


@lru_cache(maxsize=8192)
def _has_keyword(role: str, text: str) -> bool:
    return bool(_load_patterns()[role].search(_normalise_text(text)))


def _normalise_text(text: str) -> str:
    return strip_accents(text).casefold().strip(" *-.()[]")


@cache
def _load_patterns() -> dict[str, re.Pattern[str]]:
    """Return the pattern that matches each role's keywords, by role."""
    keywords_by_role = tomllib.loads((RESOURCES_DIRECTORY / "menu-words.toml").read_text("utf-8"))
    return {
        role: _compile_keywords(unicodedata.normalize("NFKD", keywords).split())
        for role, keywords in keywords_by_role.items()
    }


def _compile_keywords(keywords: list[str]) -> re.Pattern[str]:
    """Return a pattern that matches an ASCII keyword as a whole word, and any other keyword as a substring."""
    ascii_alternatives = "|".join(keyword for keyword in keywords if keyword.isascii())
    # A keyword that ends in a symbol, such as "+", needs no word boundary after it.
    whole_word_pattern = rf"(?<!\w)(?:{ascii_alternatives})(?!(?<=\w)\w)"
    return re.compile("|".join([whole_word_pattern, *(keyword for keyword in keywords if not keyword.isascii())]))
