"""Telling what is rung up but is not goods, by the words in resources/non-goods.toml, by price and by how it sells."""

import re
import tomllib
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import pairwise

import numpy as np

from posbasket.core.arrays import compute_weighted_medians
from posbasket.core.i18n import _
from posbasket.core.money import MISSING
from posbasket.core.paths import RESOURCES_DIRECTORY
from posbasket.core.text import strip_accents
from posbasket.store.products.item_statistics import ItemStatistics

# As shares of what a line usually costs in the shop.
CHEAP_PRICE_FRACTION = 0.3
TINY_PRICE_FRACTION = 0.08
MIN_FEE_LINE_COUNT = 20

_WORD = re.compile(r"[^\W\d_]+")
_ASIDE = re.compile(r"\s[-–/]\s|[(\[:]")


@cache
def get_reason_text(kind: str) -> str:
    return {
        "": "",
        "owner": _("You left it out"),
        "placeholder": _("A placeholder, not a product"),
        "catch-all": _("A catch-all key"),
        "adjustment": _("A correction or a payment"),
        "discount": _("A discount"),
        "deduction": _("Only ever taken off a sale"),
        "gift-card": _("A gift card or voucher"),
        "tip": _("A tip or donation"),
        "postage": _("Postage or delivery"),
        "charge": _("A service or cover charge, or a fee"),
        "bag": _("A bag or packaging"),
        "add-on": _("A tiny add-on fee"),
    }[kind]


@dataclass(frozen=True)
class SalesProfile:
    """How a product has been selling."""

    price: int  # or MISSING
    line_count: int
    sole_line_count: int


@dataclass(frozen=True)
class ShopSalesProfile(SalesProfile):
    """How the shop as a whole has been selling. Its price is that of a usual line."""

    has_cheap_goods: bool

    @classmethod
    def from_statistics(cls, recent: ItemStatistics, prices: Iterable[int]) -> ShopSalesProfile:
        paid = np.where(recent.shelf_price > 0, recent.shelf_price, MISSING)
        usual = int(compute_weighted_medians(np.zeros_like(recent.item_id), paid, recent.line_count, 1)[0])
        has_cheap_goods = any(TINY_PRICE_FRACTION * usual < price <= CHEAP_PRICE_FRACTION * usual for price in prices)
        return cls(usual, int(recent.line_count.sum()), int(recent.sole_line_count.sum()), has_cheap_goods)


@dataclass(frozen=True)
class _Words:
    filler: frozenset[str]
    whole: dict[str, str]  # words: kind
    cheap: dict[str, str]
    ending: dict[str, str]
    categories: dict[str, str]
    within: dict[str, str]
    any_within: re.Pattern[str]
    add_on: frozenset[str]
    last_words: frozenset[str]


def _words(text: str) -> list[str]:
    if not text.isascii():
        text = strip_accents(text)
    return _WORD.findall(text.casefold())


@cache
def _word_list() -> _Words:
    declared = tomllib.loads((RESOURCES_DIRECTORY / "non-goods.toml").read_text(encoding="utf-8"))
    filler = frozenset(_words(declared["filler"]))

    def phrases(rule: str) -> dict[str, str]:
        return {
            " ".join(word for word in _words(phrase) if word not in filler): kind
            for kind, rules in declared["kinds"].items()
            for phrase in rules.get(rule, "").split(",")
            if phrase.strip()
        }

    whole, cheap, ending, categories, within = map(phrases, ("whole", "cheap", "ending", "categories", "within"))
    last_words = frozenset(phrase.rpartition(" ")[2] for phrase in (*whole, *cheap, *ending))
    any_within = re.compile("|".join(map(re.escape, within)))
    return _Words(
        filler, whole, cheap, ending, categories, within, any_within, frozenset(_words(declared["add-on"])), last_words
    )


def classify_non_merchandise(name: str, category: str, product: SalesProfile, shop: ShopSalesProfile) -> str:
    """Why a product is not goods, or "" if it is."""
    priced = product.price != MISSING and shop.price > 0
    share = product.price / shop.price if priced else 0
    if kind := _kind_by_name(name, share <= CHEAP_PRICE_FRACTION) or _kind_by_category(category):
        return kind
    if not product.line_count:
        return "deduction"
    if share < 0:
        return "discount"
    if not priced or share > TINY_PRICE_FRACTION:
        return ""
    add_on, words = _word_list().add_on, _words(name)
    if kind := _kind_mentioned(words, free=not share):
        return kind
    if share:
        return "add-on" if _sells_as_a_fee(product, shop) or not add_on.isdisjoint(words) else ""
    return "add-on" if len(words) > 1 and words[0] in add_on else ""


@lru_cache(maxsize=2**17)  # each import asks again about every product
def _kind_by_name(name: str, cheap: bool) -> str:
    listed, words = _word_list(), _words(name)
    if not listed.last_words.isdisjoint(words):
        for part in (words, _words(_ASIDE.split(name)[0])):
            if kind := _kind_by_words([word for word in part if word not in listed.filler], cheap):
                return kind
    if name.isascii():
        return "" if any(map(str.isalnum, name)) else "placeholder"
    found = listed.any_within.search(" ".join(words))
    return listed.within[found[0]] if found else ""


def _sells_as_a_fee(product: SalesProfile, shop: ShopSalesProfile) -> bool:
    """A fee is never bought alone. That tells in a shop where other things are, or where nothing else is cheap."""
    if product.sole_line_count:
        return False
    if shop.has_cheap_goods:
        return product.line_count >= MIN_FEE_LINE_COUNT and shop.sole_line_count >= 0.15 * shop.line_count
    return 2 * product.line_count >= MIN_FEE_LINE_COUNT


def _kind_by_words(words: list[str], cheap: bool) -> str:
    listed, phrase = _word_list(), " ".join(words)
    endings = (" ".join(words[start:]) for start in range(len(words))[-4:])
    by_ending = next((listed.ending[ending] for ending in endings if ending in listed.ending), "")
    return listed.whole.get(phrase) or (listed.cheap.get(phrase) if cheap else "") or by_ending


def _kind_mentioned(words: list[str], *, free: bool) -> str:
    """At next to no price, "White shopping bag with logo" is a bag. "Tea bag" is one only if it is free."""
    cheap = _word_list().cheap
    phrases = [*map(" ".join, pairwise(words)), *(words if free else ())]
    return next((cheap[phrase] for phrase in phrases if phrase in cheap), "")


@cache
def _kind_by_category(category: str) -> str:
    listed = _word_list()
    return listed.categories.get(" ".join(word for word in _words(category) if word not in listed.filler), "")
