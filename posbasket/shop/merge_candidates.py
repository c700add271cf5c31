"""Proposing merges of products whose names differ only by a size or a misspelling. The owner accepts or rejects."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import NamedTuple

from posbasket.core.i18n import _
from posbasket.core.sales import to_name_key
from posbasket.core.text import strip_accents

MIN_MISSPELT_WORD_LENGTH = 6  # shorter words that differ by one letter are distinct: beef and beer, pasta and paste
MAX_SPELLING_PRICE_RATIO = Decimal("1.35")  # between two spellings of one product
MAX_UNSIZED_PRICE_RATIO = Decimal("2.5")  # of a name without a size to the most expensive named size
_SIZE_PATTERN = re.compile(
    r"""(?<![\w'’"])(?:
        (?:extra[ ])?(?:small|large)|medium|regular|mini|big|sm|med|reg|rg|lg|lrg|xs|xl|xxl|[sml](?!\s*[&/]\s*\w)
        |single|double|half|full|whole$|pint|tall|grande|venti|klein|mittel|gro(?:ss|ß)|petite?|moyen(?:ne)?|grand
        |pequeñ[oa]|median[oa]|piccol[oa]|groot|kecil|sedang|besar|[小中大]|(?<=\()\d\d?(?=\))
        |\d+(?:[.,]\d+)?[ ]?(?:ml|cl|dl|l|ltr|oz|g|gr|kg|lbs?|cm|inch|"|pcs?|pieces?|person|people)
    )(?![\w'’])""",
    re.IGNORECASE | re.VERBOSE,
)
_APOSTROPHE_PATTERN = re.compile("['’]")
_WORD_PATTERN = re.compile(r"\d+(?:[.,]\d+)?|[^\s\d!-/:-@\[-`{-~]+")
_DOUBLE_LETTER_PATTERN = re.compile(r"([a-z])\1")


class MergeCandidate(NamedTuple):
    name: str
    category: str
    price: Decimal | None
    basket_count: int


@dataclass(frozen=True)
class MergeProposal:
    """Arguments for `merge_products`, with a reason. The field names are JSON keys of the command line's output."""

    names: tuple[str, ...]  # by descending basket count
    into: str
    reason: str


def find_merge_proposals(products: Sequence[MergeCandidate]) -> list[MergeProposal]:
    """Return disjoint proposals, by descending total basket count.

    Names are matched through shared keys rather than compared in pairs, so the time is linear in their number.
    """
    products = sorted(products, key=lambda product: -product.basket_count)
    size_groups, spelling_index = defaultdict(list), _CollisionIndex()
    for product in products:
        if key := "".join(_split_words(_SIZE_PATTERN.sub("", product.name))):
            size_groups[key].append(product)
        spelling_index.add_product(product, set(_iter_spelling_keys(product.name)))
    existing_keys = {to_name_key(product.name) for product in products}
    proposals, proposed_names = [], set[str]()
    for group in (*size_groups.values(), *spelling_index.groups.values()):
        remaining = [product for product in group if product.name not in proposed_names]
        if len(remaining) > 1 and len((proposal := _build_proposal(remaining, existing_keys)).names) > 1:
            proposed_names.update(proposal.names)
            proposals.append(proposal)
    basket_counts = {product.name: product.basket_count for product in products}
    return sorted(proposals, key=lambda proposal: -sum(basket_counts[name] for name in proposal.names))


class _CollisionIndex:
    """Groups products by key, allocating a group only for a key that two or more products share.

    Most keys belong to one product, and a list for each would take hundreds of megabytes in a large shop.
    """

    def __init__(self) -> None:
        self._first_product_by_hash: dict[int, MergeCandidate] = {}
        self.groups: dict[str, list[MergeCandidate]] = {}

    def add_product(self, product: MergeCandidate, keys: set[str]) -> None:
        for key in sorted(keys):
            if (first_product := self._first_product_by_hash.setdefault(hash(key), product)) is not product:
                self.groups.setdefault(key, [first_product]).append(product)


def _build_proposal(group: list[MergeCandidate], existing_keys: set[str]) -> MergeProposal:
    """Propose merging the members of `group` whose prices are compatible, which may be only one of them.

    The merged name avoids `existing_keys`, the name keys of all products, unless it is that of a member.
    """
    size_terms = [{term.casefold() for term in _SIZE_PATTERN.findall(product.name)} for product in group]
    common_terms = set.intersection(*size_terms)  # a term that all names have, as in "Medium Roast", is not a size
    sized = [product for product, terms in zip(group, size_terms, strict=True) if terms != common_terms]
    if not sized:
        names = tuple(product.name for product in group if _have_similar_prices(product, group[0]))
        return MergeProposal(names, names[0], _("Nearly the same name"))
    names = tuple(product.name for product in group if product in sized or _is_plausible_size(product, sized))
    merged_name = _SIZE_PATTERN.sub(lambda match: match[0] if match[0].casefold() in common_terms else "", names[0])
    merged_name = " ".join(re.sub(r"[(\[]\W*[)\]]", "", merged_name).split()).strip("-–/,.: ")
    if to_name_key(merged_name) in existing_keys and to_name_key(merged_name) not in map(to_name_key, names):
        merged_name = _("{product} (any size)").format(product=merged_name)
    return MergeProposal(names, merged_name, _("Sizes of one product"))


def _have_similar_prices(first: MergeCandidate, second: MergeCandidate) -> bool:
    if not (first.price and second.price):
        return True
    return max(first.price, second.price) <= MAX_SPELLING_PRICE_RATIO * min(first.price, second.price)


def _is_plausible_size(unsized: MergeCandidate, sized: Sequence[MergeCandidate]) -> bool:
    """Return whether the price and category of `unsized` fit another size of the `sized` products.

    For example, beside "Earl Grey Lg", "Earl Grey" may be either a cup or a tin of loose tea.
    """
    max_price = max(product.price or 0 for product in sized)
    if not unsized.price or unsized.price <= max_price or not max_price:
        return True
    has_same_category = unsized.category in (product.category for product in sized)
    return unsized.price <= MAX_UNSIZED_PRICE_RATIO * max_price and has_same_category


def _split_words(name: str) -> list[str]:
    """Return the words and numbers of `name`, case-folded and without accents or apostrophes."""
    return _WORD_PATTERN.findall(_APOSTROPHE_PATTERN.sub("", strip_accents(name.casefold())).replace("&", " and "))


def _iter_spelling_keys(name: str) -> Iterator[str]:
    """Yield keys that names share if they differ in word order, plurals, double letters or a letter of a long word."""
    words = _split_words(name)
    if not any(word.isalpha() for word in words):
        return
    yield " ".join(sorted(word.removesuffix("s") if len(word) > 3 else word for word in words))
    yield (normalised := " ".join(words))
    yield _DOUBLE_LETTER_PATTERN.sub(r"\1", normalised)
    start = 0
    for word in words:
        if len(word) >= MIN_MISSPELT_WORD_LENGTH and word.isalpha():
            yield from (normalised[:index] + normalised[index + 1 :] for index in range(start + 1, start + len(word)))
        start += len(word) + 1
