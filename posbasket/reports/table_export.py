"""Export of rules, pairings, ideas and suggestions as tables. This module does not import Qt.

The suffix of `path` selects the format, and errors are those of `save_table`. The column names are a public interface.
"""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from posbasket.core.atomic_write import validate_suffix, write_atomically
from posbasket.core.money import round_to_cents
from posbasket.core.progress import Progress
from posbasket.reports.spreadsheets import SPREADSHEET_SUFFIXES, Cell, ExportTable, Row, save_table

if TYPE_CHECKING:
    from posbasket.insights.pairings import Pairing
    from posbasket.insights.suggestions import Suggester
    from posbasket.mining import Rules
    from posbasket.promotions.offers import Idea

RULE_PAGE_SIZE = 8192
SUGGESTIONS_PER_PRODUCT = 3
IDEA_COLUMNS = ("headline", "kind", "anchor", "add_on", "action", "evidence", "sureness", "arithmetic")
DEAL_COLUMNS = ("full_price", "price", "discount", "margin", "giveaway", "extra_sales", "days", "margin_assumed")


def export_rules(rules: Rules, path: Path, progress: Progress | None = None) -> None:
    """Write `rules` with all their measures, or to a .txt file as lines of antecedent, tab and consequent."""
    from posbasket.mining import MEASURES, RULE_COLUMNS

    def iter_rows(measures: Sequence[str]) -> Iterator[Row]:
        for page in rules.iter_pages(RULE_PAGE_SIZE):
            sides = _format_rule_side(page, "antecedent"), _format_rule_side(page, "consequent")
            yield from zip(*sides, *(page.measure(name).tolist() for name in measures), strict=True)

    if validate_suffix(path, [*SPREADSHEET_SUFFIXES, ".txt"]) != ".txt":
        save_table(ExportTable(RULE_COLUMNS, iter_rows(list(MEASURES)), len(rules)), path, progress)
        return
    with write_atomically(path) as file:
        for batch in ExportTable((), iter_rows([]), len(rules)).iter_batches(progress):
            lines = [
                f"{_collapse_whitespace(antecedent)}\t{_collapse_whitespace(consequent)}\n"
                for antecedent, consequent in batch
            ]
            file.write("".join(lines).encode())


def export_pairings(pairings: Sequence[Pairing], path: Path, progress: Progress | None = None) -> None:
    """Write one row per pairing. Each product has its own column, since a name may contain any separator."""
    header = ["product_1", "product_2", "product_3", "grade", "count", "expected", "count_1", "count_2", "count_3"]

    def make_row(pairing: Pairing) -> Row:
        products = (*pairing.products, None)[:3]
        return [*products, pairing.grade, pairing.count, round(pairing.expected, 2), *pairing.product_counts]

    save_table(ExportTable(header, map(make_row, pairings), len(pairings)), path, progress)


def export_ideas(ideas: Sequence[Idea], path: Path, progress: Progress | None = None) -> None:
    """Write one row per idea. DEAL_COLUMNS are empty for an idea without a deal."""

    def make_row(idea: Idea) -> Row:
        cells: list[Cell] = [idea.headline, idea.kind, idea.offer.anchor_label, idea.offer.add_on]
        cells += [idea.action, idea.evidence, idea.evidence_grade, idea.deal_summary]
        if deal := idea.deal:
            cells += map(round_to_cents, (deal.full_price, deal.price, deal.discount, deal.margin, deal.discount_cost))
            cells += [deal.break_even_sales, deal.day_count or None, "yes" if deal.margin_assumed else "no"]
        return cells

    save_table(ExportTable([*IDEA_COLUMNS, *DEAL_COLUMNS], map(make_row, ideas), len(ideas)), path, progress)


def export_suggestions(suggester: Suggester, path: Path, progress: Progress | None = None) -> None:
    """Write a lookup table for till software: each product on sale, with the suggestions for a cart of only it.

    A product with several codes has one row per code, so that a till can find it by any of them.
    """
    products = sorted(suggester.products, key=str.casefold)
    codes_by_product = {product: suggester.get_product_codes(product) or (None,) for product in products}

    def iter_rows() -> Iterator[Row]:
        for product, codes in codes_by_product.items():
            cells: list[Cell] = []
            for suggestion in suggester.suggest([product], top=SUGGESTIONS_PER_PRODUCT):
                first_code = next(iter(suggester.get_product_codes(suggestion.product)), None)
                cells += [suggestion.product, first_code, round(suggestion.chance, 4)]
            yield from ([product, code, *cells] for code in codes)

    header = ["product", "code"]
    for rank in range(1, SUGGESTIONS_PER_PRODUCT + 1):
        header += [f"suggestion_{rank}", f"code_{rank}", f"chance_{rank}"]
    row_count = sum(map(len, codes_by_product.values()))
    save_table(ExportTable(header, iter_rows(), row_count), path, progress, for_till=True)


def _format_rule_side(rules: Rules, side: str) -> list[str]:
    """Return the comma-separated products of each rule's `side`, which is "antecedent" or "consequent"."""
    distinct_sides, side_indices = rules.get_side_labels(side)
    labels = [", ".join(map(str, products)) for products in distinct_sides]
    return [labels[index] for index in side_indices]


def _collapse_whitespace(cell: Cell) -> str:
    return " ".join(str(cell).split())
