"""Deciding whether two names that were sold under one product code denote the same product."""

import unicodedata
from difflib import SequenceMatcher
from itertools import groupby

from posbasket.core.text import strip_accents

MIN_TYPO_WORD_LENGTH = 5  # shorter words that differ in one letter are usually different words: "beef", "beet"
LONG_WORD_LENGTH = 9  # from this length, a typo may affect two letters
MIN_CONTENT_WORD_LENGTH = 3  # excludes particles such as "of" and "de"
LONG_NAME_WORD_COUNT = 6  # from this count, it suffices that half of the words are unchanged


def is_same_product_name(first_name: str, second_name: str) -> bool:
    """Return whether the names differ only by spelling, abbreviations, word order or a few added words.

    A word that is replaced by an unrelated one, as in "Tomato Soup" and "Chicken Soup", indicates another product,
    unless more than half of the words are unchanged content words.
    """
    first_words, second_words = _split_words(first_name), _split_words(second_name)
    if "".join(first_words) == "".join(second_words):
        return bool(first_words)
    shorter, longer = sorted((first_words, second_words), key=lambda words: (len(words), words))
    has_common_word = not set(shorter).isdisjoint(longer)  # without one, "Ham" would abbreviate "Hamburger"
    shared_words = [
        word
        for word in shorter
        if any(
            word == other or _is_typo(word, other) or (has_common_word and _is_abbreviation(word, other))
            for other in longer
        )
    ]
    if len(shared_words) == len(shorter):
        return 2 * len(shared_words) >= len(longer)
    content_word_count = sum(len(word) >= MIN_CONTENT_WORD_LENGTH for word in shared_words)
    return 2 * content_word_count > len(longer) or 2 * content_word_count == len(longer) >= LONG_NAME_WORD_COUNT


def _split_words(name: str) -> list[str]:
    """Return the runs of letters and of digits. Unlike `\\w+`, this does not split a word at a combining mark."""
    text = unicodedata.normalize("NFC", strip_accents(name)).casefold().replace("'", "").replace("\u2019", "")
    runs = groupby(text, key=lambda character: unicodedata.category(character)[0].replace("M", "L"))
    return ["".join(characters) for category, characters in runs if category in "LN"]


def _is_typo(word: str, other: str) -> bool:
    length = max(len(word), len(other))
    if length < MIN_TYPO_WORD_LENGTH or not _have_same_initial_letter(word, other):
        return False
    matcher = SequenceMatcher(None, min(word, other), max(word, other))
    matching_count = sum(block.size for block in matcher.get_matching_blocks())
    return length - matching_count <= (2 if length >= LONG_WORD_LENGTH else 1)


def _is_abbreviation(word: str, other: str) -> bool:
    """Return whether one word is a subsequence of the other with the same initial, as "lg" is of "large"."""
    short_word, long_word = sorted((word, other), key=len)
    remaining_letters = iter(long_word)
    return _have_same_initial_letter(word, other) and all(letter in remaining_letters for letter in short_word)


def _have_same_initial_letter(word: str, other: str) -> bool:
    """Return False also for numbers and for East Asian scripts, in which one character changes the meaning."""
    return word[0] == other[0] and word[0].isalpha() and unicodedata.east_asian_width(word[0]) != "W"
