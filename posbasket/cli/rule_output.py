"""Streaming of association rules to standard output, in pages of PAGE_SIZE rules.

Antecedents, consequents and measure values repeat across many rules, so each distinct one is formatted once per page.
"""

import json
import math
from collections.abc import Callable
from itertools import chain, repeat
from typing import Any

import click
import numpy as np

from posbasket.core.baskets import Label
from posbasket.core.i18n import _
from posbasket.mining import MEASURES, RULE_COLUMNS, Rules

PAGE_SIZE = 50_000


def print_rules_as_json(rules: Rules) -> None:
    """Print `rules` as one JSON array. Labels become strings, and an infinite conviction becomes null."""
    json_labels = _JsonLabelCache()
    prefix = "["
    for page in rules.iter_pages(PAGE_SIZE):
        fragments: list[Any] = []
        for column in RULE_COLUMNS:
            fragments.append(repeat(f', "{column}": ' if fragments else f',\n{{"{column}": '))
            if column in MEASURES:
                fragments.append(
                    _format_measures(page, column, lambda value: "null" if value == math.inf else repr(value))
                )
            else:
                fragments.append(
                    _format_sides(page, column, lambda side: f"[{', '.join([json_labels[label] for label in side])}]")
                )
        text = "".join(chain.from_iterable(zip(*fragments, repeat("}"), strict=False)))
        # `color=True` skips Click's scan for ANSI codes, which JSON cannot contain.
        click.echo(prefix + text[1:], nl=False, color=True)
        prefix = ","
    click.echo("\n]" if len(rules) else "[]")


def print_rules_as_table(rules: Rules) -> None:
    if len(rules):
        click.echo(f"{_('Baskets'):>9} {_('Support'):>8} {_('Confidence'):>10} {_('Lift'):>8}  {_('Rule')}")
    for page in rules.iter_pages(PAGE_SIZE):
        rows = zip(
            _format_measures(page, "count", "{:9,} ".format),
            _format_measures(page, "support", "{:8.2%} ".format),
            _format_measures(page, "confidence", "{:10.2%} ".format),
            _format_measures(page, "lift", "{:8.3f}  ".format),
            _format_sides(page, "antecedent", lambda side: f"{_join_labels(side)} -> "),
            _format_sides(page, "consequent", lambda side: f"{_join_labels(side)}\n"),
            strict=True,
        )
        click.echo("".join(chain.from_iterable(rows)), nl=False)


class _JsonLabelCache(dict[Label, str]):
    """Memoises the JSON string literal of each label."""

    def __missing__(self, label: Label) -> str:
        self[label] = json.dumps(str(label))
        return self[label]


def _join_labels(side: tuple[Label, ...]) -> str:
    """Join the labels with commas, collapsing any tabs and newlines in them."""
    return " ".join(", ".join(map(str, side)).split())


def _format_sides(rules: Rules, column: str, format_side: Callable[[tuple[Label, ...]], str]) -> list[str]:
    """Return `format_side` of each rule's `column`, which is "antecedent" or "consequent"."""
    distinct, indices = rules.get_side_labels(column)
    texts = list(map(format_side, distinct))
    return [texts[index] for index in indices]


def _format_measures(rules: Rules, measure: str, format_value: Callable[[Any], str]) -> list[str]:
    """Return `format_value` of each rule's `measure`."""
    distinct, indices = np.unique(rules.measure(measure), return_inverse=True)
    texts = list(map(format_value, distinct.tolist()))
    return [texts[index] for index in indices.tolist()]
