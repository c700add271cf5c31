"""`posbasket ideas` and its subcommands."""

from collections.abc import Sequence
from decimal import Decimal, InvalidOperation
from pathlib import Path

import click

from posbasket.cli.options import (
    FILE_PATH,
    DefaultListGroup,
    json_option,
    level_option,
    products_argument,
    scope_options,
    shop_option,
)
from posbasket.cli.output import print_json, print_lines, print_to_stderr
from posbasket.core.i18n import _, ngettext
from posbasket.core.periods import Period
from posbasket.core.sales import Level
from posbasket.promotions.offers import Idea, get_evidence_grade_label, get_kind_label
from posbasket.shop import Shop


def _parse_amount(_context: click.Context, _option: click.Parameter, text: str | None) -> Decimal | None:
    try:
        return None if text is None else Decimal(text)
    except InvalidOperation:
        raise click.BadParameter(_("“{value}” is not an amount. Write it like 0.50.").format(value=text)) from None


@click.group("ideas", cls=DefaultListGroup)
def ideas_group() -> None:
    """List the promotion ideas, dismiss one, change its discount, or add your own."""


@ideas_group.command("list")
@scope_options
@click.option("--output", type=FILE_PATH, help="Also write them to a .csv or .xlsx file.")
@shop_option
@json_option
def list_ideas(period: Period, level: Level, output: Path | None, shop_path: Path, as_json: bool) -> None:
    """List the ideas, best first."""
    with Shop.open(shop_path, create=False) as shop:
        ideas = shop.get_ideas(period, level)
        if not ideas:
            print_to_stderr(shop.ideas.explain_no_ideas(period, level))
    if output:
        from posbasket.reports.table_export import export_ideas

        export_ideas(ideas, output)
        print_to_stderr(_("Saved {path}.").format(path=output))
    if as_json:
        print_json([_to_json_object(idea) for idea in ideas])
    else:
        print_lines(f"{rank}. {_format_idea(idea)}\n" for rank, idea in enumerate(ideas, 1))


@ideas_group.command("dismiss")
@products_argument
@level_option
@shop_option
def dismiss_idea(products: Sequence[str], level: Level, shop_path: Path) -> None:
    """Dismiss the listed idea on these products for good."""
    with Shop.open(shop_path, create=False) as shop:
        idea = shop.ideas.find_idea(products, level)
        shop.ideas.dismiss_offer(idea.offer)
    print_to_stderr(_("Dismissed: {idea}").format(idea=idea.headline))


@ideas_group.command("restore")
@shop_option
def restore_dismissed_ideas(shop_path: Path) -> None:
    """Let all dismissed ideas come back."""
    with Shop.open(shop_path, create=False) as shop:
        count = shop.ideas.count_dismissed()
        shop.ideas.restore_dismissed()
    print_to_stderr(ngettext("{count} idea may come back.", "{count} ideas may come back.", count).format(count=count))


@ideas_group.command("discount")
@click.argument("amount", callback=_parse_amount)
@products_argument
@level_option
@shop_option
@json_option
def set_discount(amount: Decimal, products: Sequence[str], level: Level, shop_path: Path, as_json: bool) -> None:
    """Set the discount of the listed deal on these products, as on the shelf."""
    with Shop.open(shop_path, create=False) as shop:
        shop.ideas.set_discount(shop.ideas.find_idea(products, level), amount)
        _print_idea(shop.ideas.find_idea(products, level), as_json)


@ideas_group.command("add")
@click.argument("product")
@click.argument("add_on")
@click.option("--discount", callback=_parse_amount, metavar="AMOUNT", help="Off the pair.  [default: a staff prompt]")
@level_option
@shop_option
@json_option
def add_custom_idea(
    product: str, add_on: str, discount: Decimal | None, level: Level, shop_path: Path, as_json: bool
) -> None:
    """Add an idea of your own: offer ADD_ON to those who buy PRODUCT."""
    with Shop.open(shop_path, create=False) as shop:
        _print_idea(shop.ideas.add_custom_idea(product, add_on, discount, level), as_json)


def _print_idea(idea: Idea, as_json: bool) -> None:
    if as_json:
        print_json(_to_json_object(idea))
    else:
        print_lines([_format_idea(idea)])


def _format_idea(idea: Idea) -> str:
    labels = (get_kind_label(idea.kind), get_evidence_grade_label(idea.evidence_grade), _("New") if idea.is_new else "")
    lines = (idea.headline, " | ".join(filter(None, labels)), idea.action, idea.evidence, idea.deal_summary)
    return "\n   ".join(filter(None, lines))


def _to_json_object(idea: Idea) -> dict[str, object]:
    deal = idea.deal
    return {
        "kind": idea.kind,
        "products": idea.products,
        "headline": idea.headline,
        "action": idea.action,
        "evidence": idea.evidence,
        "sureness": idea.evidence_grade,
        "hours": idea.offer.hours,
        "own": idea.is_own,
        "new": idea.is_new,
        "break_even": deal
        and {
            "discount": deal.discount,
            "giveaway": deal.discount_cost,
            "extra_sales": deal.break_even_sales,
            "margin_assumed": deal.margin_assumed,
            "extra_sales_with_swaps": deal.break_even_sales_with_substitution,
            "full_price": deal.full_price,
            "net_discount": deal.net_discount,
            "margin": deal.margin,
            "baskets": deal.with_add_on_count,
            "days": deal.day_count,
        },
    }
