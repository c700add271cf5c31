"""Maps column names to roles, and classifies status cells, with the vocabulary in resources/tills/words/columns.toml.

A name is segmented into known words, including compounds such as "Artikelnummer". Each word maps to concepts (the keys
of the vocabulary's `[parts]` table), and an unordered set of concepts maps to a role.
"""

import re
import tomllib
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import accumulate, combinations, islice, product

from posbasket.core.paths import RESOURCES_DIRECTORY
from posbasket.core.text import strip_accents

# A currency, a unit or a legend in brackets: "Pris (SEK)", "Amount ($)", "Weight [kg]", "区分 (1:通常、2:返品)".
_ANNOTATION = re.compile(r"[(\[]\s*(?:(?!ttc|net|vat|tax)[a-z]{3}|[^\w%]+|kr\.?|\d:[^)]*)\s*[)\]]", re.IGNORECASE)
_WORD = re.compile(r"[^\W_]+")
_CAMEL_CASE_BOUNDARY = re.compile(r"(?<=[a-z])(?=[A-Z])")
_PERCENTAGE = re.compile(r"\d[\d.,]* ?%")
# A path prefix or an outlet suffix: "Lignes de la commande/Produit", "D.Item", "Price [High Street]".
_QUALIFIER = re.compile(r"^[^/ ]{1,40} [^/]{1,40}/|^[A-Z]\.|\[[^\]]{0,100}\]$")
_TRANSLITERATIONS = str.maketrans({"ø": "o", "ł": "l", "ı": "i", "æ": "ae", "#": " no ", "%": " percent "})
_UNSPACED_SCRIPT = re.compile("[\u0e00-\u0e7f\u1100-\u11ff\u3040-\u9fff]")  # Thai, Hangul, kana and Han
_SHORT_SUFFIXES = ("id", "no", "nr")  # any other ASCII part of a compound must have three or more letters
_MAX_NAME_LENGTH = 50
_MAX_TEXT_LENGTH = 200
_FILLER = ""  # the concept of a word that may be ignored
_FILLER_RANK_PENALTY = 100
_QUALIFIER_RANK_PENALTY = 200


@dataclass(frozen=True)
class RoleMatch:
    role: str
    rank: int  # lower is more certain


@dataclass(frozen=True)
class _Vocabulary:
    concepts_by_word: dict[str, list[str]]
    match_by_concepts: dict[frozenset[str], RoleMatch]
    terms_by_category: dict[str, frozenset[str]]  # the `[values]` table


def split_words(text: str) -> list[str]:
    """Split `text` at punctuation and camelCase boundaries into case-folded words without accents or annotations."""
    # Accents are stripped last, because the two patterns must see them: stored keys depend on this order.
    decomposed = unicodedata.normalize("NFKD", text[:_MAX_TEXT_LENGTH])
    separated = _CAMEL_CASE_BOUNDARY.sub(" ", _ANNOTATION.sub(" ", decomposed))
    return _WORD.findall(strip_accents(separated, all_marks=True).casefold().translate(_TRANSLITERATIONS))


@lru_cache(maxsize=10_000)
def make_header_key(text: str) -> str:
    """Return the form in which column names are compared: "Invoice No." and "invoice_no" both give "invoiceno".

    Shop files store digests of these keys, so the output must never change.
    """
    return "".join(split_words(text))


@lru_cache(maxsize=10_000)
def match_role(column_name: str) -> RoleMatch | None:
    """Return the best role for `column_name`, or None. An unknown name that mentions a person is "personal"."""
    if match := _match_whole_name(column_name):
        return match
    if mentions_concept(column_name, "personal", "customer"):
        return RoleMatch("personal", 0)
    unqualified_name = _QUALIFIER.sub("", column_name)
    match = _match_whole_name(unqualified_name) if unqualified_name != column_name else None
    return match and RoleMatch(match.role, match.rank + _QUALIFIER_RANK_PENALTY)


def get_role(column_name: str) -> str:
    """Return the role of `column_name`, or "" if it has none."""
    match = match_role(column_name)
    return match.role if match else ""


def mentions_concept(column_name: str, *concepts: str) -> bool:
    """Return whether any word of `column_name`, or any part of a compound, maps to one of `concepts`."""
    return not find_concepts(column_name).isdisjoint(concepts)


@lru_cache(maxsize=10_000)
def find_concepts(text: str) -> frozenset[str]:
    """Return the concepts of the known words in `text`. In a script without spaces, any substring may be a word."""
    concepts_by_word, words = _load_vocabulary().concepts_by_word, split_words(text[:_MAX_NAME_LENGTH])
    segments = {*words, *next(_iter_segmentations(words), ())}
    for word in filter(_UNSPACED_SCRIPT.search, words):
        substrings = (word[start:end] for start, end in combinations(range(len(word) + 1), 2) if end - start > 1)
        segments.update(filter(_UNSPACED_SCRIPT.search, substrings))
    return frozenset(concept for segment in segments for concept in concepts_by_word.get(segment, ())) - {_FILLER}


def has_only_known_words(column_name: str) -> bool:
    return all(word in _load_vocabulary().concepts_by_word for word in split_words(column_name[:_MAX_NAME_LENGTH]))


def is_term(category: str, cell: str) -> bool:
    """Return whether `cell` is a word for `category`, a key of the vocabulary's `[values]` table."""
    return len(cell) <= _MAX_NAME_LENGTH and make_header_key(cell) in _load_vocabulary().terms_by_category[category]


def _match_whole_name(column_name: str) -> RoleMatch | None:
    """Return the best-ranked role among the readings that account for every word of `column_name`."""
    if len(column_name) > _MAX_NAME_LENGTH:
        return None
    vocabulary, words = _load_vocabulary(), split_words(_PERCENTAGE.sub(" statedrate ", column_name))
    matches = [
        RoleMatch(match.role, match.rank + _FILLER_RANK_PENALTY * concepts.count(_FILLER))
        for segments in islice(_iter_segmentations(words), 20)
        for concepts in islice(product(*(vocabulary.concepts_by_word[segment] for segment in segments)), 100)
        if (match := vocabulary.match_by_concepts.get(frozenset(concepts) - {_FILLER}))
        # "Order name" and "Line id" do not mean the same as "Name" and "Id".
        and not (_FILLER in concepts and set(concepts) < {_FILLER, "name", "number"})
    ]
    return min(matches, key=lambda match: match.rank, default=None)


def _iter_segmentations(words: Sequence[str]) -> Iterator[Sequence[str]]:
    """Return the ways to split the concatenated `words` into vocabulary words, by dynamic programming over suffixes.

    A segment may repeat only if it is aligned with the boundaries of `words`.
    """
    text, boundaries = "".join(words), {0, *accumulate(map(len, words))}
    known_words = _load_vocabulary().concepts_by_word
    segmentations: list[list[tuple[str, ...]]] = [[] for _ in text] + [[()]]  # at index i, those of text[i:]
    for start in reversed(range(len(text))):
        for end in range(len(text), start, -1):
            segment = text[start:end]
            if segmentations[end] and segment in known_words:
                is_aligned = start in boundaries and end in boundaries
                is_short_suffix = segment in _SHORT_SUFFIXES and end in boundaries
                if is_aligned or len(segment) > 2 or not segment.isascii() or is_short_suffix:
                    segmentations[start] += [
                        (segment, *rest) for rest in segmentations[end][:10] if segment not in rest or is_aligned
                    ]
    return iter(segmentations[0])


@cache
def _load_vocabulary() -> _Vocabulary:
    """Parse columns.toml. In a `[roles]` entry, "{x}" is the concept x, and a literal word w is the concept "=w"."""
    tables = tomllib.loads((RESOURCES_DIRECTORY / "tills" / "words" / "columns.toml").read_text("utf-8"))
    concepts_by_word = defaultdict(list)
    for concept, entries in (*tables["parts"].items(), (_FILLER, tables["fillers"])):
        for word in _split_entries(entries):
            concepts_by_word[word].append(concept)
    match_by_concepts: dict[frozenset[str], RoleMatch] = {}
    for role, entries in tables["roles"].items():
        for rank, entry in enumerate(entries.split(",")):
            words = list(map(_normalize_word, entry.split()))
            for word in words:
                if word[0] != "{" and f"={word}" not in concepts_by_word[word]:
                    concepts_by_word[word].append(f"={word}")
            concepts = frozenset(word.strip("{}") if word[0] == "{" else f"={word}" for word in words)
            match_by_concepts.setdefault(concepts, RoleMatch(role, rank))
    terms_by_category = {category: frozenset(_split_entries(entries)) for category, entries in tables["values"].items()}
    return _Vocabulary(dict(concepts_by_word), match_by_concepts, terms_by_category)


def _split_entries(entries: str) -> list[str]:
    return [_normalize_word("".join(entry.split())) for entry in entries.split(",")]


def _normalize_word(word: str) -> str:
    return word if word.isascii() else make_header_key(word)
