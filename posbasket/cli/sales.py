"""`posbasket status` and `baskets`."""

from pathlib import Path

import click

from posbasket.cli.options import json_option, shop_option
from posbasket.cli.output import print_json, print_lines
from posbasket.core.i18n import _
from posbasket.core.money import round_to_cents
from posbasket.shop import Shop


@click.command("status")
@shop_option
@json_option
def show_status(shop_path: Path, as_json: bool) -> None:
    """Show what the shop holds."""
    with Shop.open(shop_path, create=False) as shop:
        status = shop.get_status()
    if as_json:
        print_json(vars(status))
        return
    rows = {
        _("Receipts"): f"{status.receipts:,}",
        _("Baskets"): f"{status.baskets:,}",
        _("Products"): f"{status.products:,}",
        _("First sale"): status.first_sale,
        _("Last sale"): status.last_sale,
        _("Net sales"): None if status.net_sales is None else f"{round_to_cents(status.net_sales):,}",
    }
    print_lines(f"{label:<12}{value}" for label, value in rows.items() if value is not None)


@click.command("baskets")
@shop_option
@json_option
def list_baskets(shop_path: Path, as_json: bool) -> None:
    """List the baskets that the analysis uses, in time order: receipt, time and products, separated by tabs."""
    with Shop.open(shop_path, create=False) as shop:
        baskets = shop.list_baskets()
    if as_json:
        print_json([vars(basket) for basket in baskets])
    else:
        print_lines("\t".join([row.receipt or "", str(row.time or ""), *row.products]) for row in baskets)
