"""`posbasket pairings`."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import click

from posbasket.cli.options import FILE_PATH, json_option, scope_options, shop_option
from posbasket.cli.output import print_json, print_lines, print_to_stderr
from posbasket.core.errors import PosbasketError
from posbasket.core.i18n import _
from posbasket.core.periods import Period
from posbasket.core.sales import Level, Sales
from posbasket.insights.pairings import Pairing, PairingList, Pairings, UntestedPair, compute_evidence
from posbasket.shop import Shop

DEFAULT_TEXT_LIMIT = 20  # the default of --top for text output; a large shop has thousands of pairings


@click.command("pairings")
@click.option("--apart", is_flag=True, help="List the pairs that are bought together less than chance explains.")
@click.option("--containing", multiple=True, metavar="PRODUCT", help="Only pairings with it. May be repeated.")
@click.option(
    "--top", type=click.IntRange(1), help=f"Only the best so many.  [default: {DEFAULT_TEXT_LIMIT} as text, else all]"
)
@click.option("--output", type=FILE_PATH, help="Save the pairings as .csv or .xlsx instead of listing them.")
@shop_option
@scope_options
@json_option
def list_pairings(
    apart: bool,
    containing: tuple[str, ...],
    top: int | None,
    output: Path | None,
    shop_path: Path,
    period: Period,
    level: Level,
    as_json: bool,
) -> None:
    """List the products that are bought together more than chance explains, best first."""
    with Shop.open(shop_path, create=False) as shop:
        sales, pairings = shop.get_sales(period, level), shop.get_pairings(period, level)
    for name in containing:
        if sales.find_item(name) is None:
            raise PosbasketError(_("There is no product called “{name}” in these sales.").format(name=name))
        pairings = pairings.filter_by_product(name)
    selected = pairings.apart if apart else pairings.together
    print_to_stderr(_format_summary(sales, pairings, selected))
    if output:
        from posbasket.reports.table_export import export_pairings

        export_pairings(selected[:top], output)
        print_to_stderr(_("Saved to {path}.").format(path=output))
    if as_json:
        print_json([_to_json_object(pairing) for pairing in selected[:top]])
    elif not output:
        print_lines(_format_pairings(sales, selected[: top or DEFAULT_TEXT_LIMIT]))
        if not top and len(selected) > DEFAULT_TEXT_LIMIT:
            print_to_stderr(_("These are the best {count}. Use --top for more.").format(count=DEFAULT_TEXT_LIMIT))
    if pairings.insufficient_sample and pairings.insufficient_sample.most_frequent_pairs and not (apart or containing):
        lines = _format_untested_pairs(pairings.insufficient_sample.most_frequent_pairs[:top])
        if as_json:
            print_to_stderr(*lines)  # these pairs are not significance-tested, so they are excluded from the JSON
        else:
            print_lines(lines)


def _format_summary(sales: Sales, pairings: Pairings, selected: PairingList) -> str:
    if not len(sales):
        return _("There are no sales to look at.")
    confirmed_count = len(selected.filter_confirmed())
    counts = _("Baskets: {baskets:,}. Confirmed: {confirmed:,}. Promising: {promising:,}.").format(
        baskets=len(sales), confirmed=confirmed_count, promising=len(selected) - confirmed_count
    )
    return f"{counts} {pairings.insufficient_sample.sentence}" if pairings.insufficient_sample else counts


def _to_json_object(pairing: Pairing) -> dict[str, object]:
    return {
        "products": pairing.products,
        "grade": pairing.grade,
        "count": pairing.count,
        "expected": float(f"{pairing.expected:.6g}"),
        "product_counts": pairing.product_counts,
    }


def _format_pairings(sales: Sales, selected: PairingList) -> Iterator[str]:
    grade_labels = {"confirmed": _("confirmed"), "promising": _("promising")}
    trend_labels = {"new": _("new"), "growing": _("growing"), "fading": _("fading"), "steady": _("steady")}
    for pairing in selected:
        evidence = compute_evidence(sales, pairing.products)
        counts = _("{count:,} together, {expected:,.1f} by chance").format(**vars(pairing))
        yield f"{' + '.join(pairing.products)}  ({grade_labels[pairing.grade]})"
        yield f"    {evidence.sentence}"
        details = [counts, evidence.peak_times, evidence.trend and trend_labels[evidence.trend]]
        yield "    " + "; ".join(filter(None, details))


def _format_untested_pairs(pairs: Iterable[UntestedPair]) -> Iterator[str]:
    yield _("Too early to tell. Most often in one basket so far, which may well be chance:")
    for pair in pairs:
        yield f"{pair.count:6,}  {' + '.join(pair.products)}"
