"""`posbasket products` and its subcommands."""

from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any

import click

from posbasket.cli.options import DefaultListGroup, json_option, shop_option
from posbasket.cli.output import print_json, print_lines
from posbasket.core.i18n import _
from posbasket.core.money import round_to_cents
from posbasket.shop import Shop
from posbasket.shop.products import ProductRow, ProductService

name_argument = click.argument("name")
names_argument = click.argument("names", nargs=-1, required=True)


@click.group("products", cls=DefaultListGroup)
def products_group() -> None:
    """List the products, or hide, merge, split and price them. Every change can be undone."""


@products_group.command("list")
@click.option("--hidden", is_flag=True, help="Only those that are left out of baskets.")
@shop_option
@json_option
def list_products(hidden: bool, shop_path: Path, as_json: bool) -> None:
    """List the products, the best sellers first: baskets, price, name and notes."""
    with Shop.open(shop_path, create=False) as shop:
        rows = [row for row in shop.products.list_products() if row.hidden or not hidden]
    if as_json:
        print_json([vars(row) for row in rows])
    else:
        print_lines(map(_format_product, rows))


def _format_product(row: ProductRow) -> str:
    hidden_note = _("hidden: {why}").format(why=row.why_hidden) if row.hidden else ""
    notes = "; ".join(filter(None, (row.category, row.stock, hidden_note)))
    price = "" if row.price is None else round_to_cents(row.price)
    return f"{row.baskets:>8,}  {price:>10}  {row.name}" + (f"  ({notes})" if notes else "")


@products_group.command("offers")
@shop_option
@json_option
def list_merge_candidates(shop_path: Path, as_json: bool) -> None:
    """List the products that look like sizes or misspellings of one another."""
    with Shop.open(shop_path, create=False) as shop:
        candidates = shop.products.propose_merges()
    if as_json:
        print_json([vars(candidate) for candidate in candidates])
    else:
        print_lines(
            f"{candidate.into}: {' | '.join(candidate.names)}  ({candidate.reason})" for candidate in candidates
        )


def edit_command(command_name: str) -> Callable[[Callable[..., str | None]], click.Command]:
    """Return a decorator that registers a function as the subcommand `command_name`.

    The function receives the shop's ProductService and the parsed arguments. The command prints the text that it
    returns or, if that is None, the description of the shop's latest edit.
    """

    def register_command(apply_edit: Callable[..., str | None]) -> click.Command:
        @products_group.command(command_name)
        @shop_option
        @json_option
        @wraps(apply_edit)
        def run_command(shop_path: Path, as_json: bool, **kwargs: Any) -> None:
            with Shop.open(shop_path, create=False) as shop:
                description = apply_edit(shop.products, **kwargs) or shop.products.get_last_edit_description() or ""
            if as_json:
                print_json({"done": description})
            else:
                print_lines([description])

        return run_command

    return register_command


@edit_command("hide")
@names_argument
def hide_products(products: ProductService, names: tuple[str, ...]) -> None:
    """Leave products out of baskets. Their money still counts."""
    products.hide_products(names)


@edit_command("show")
@names_argument
def show_products(products: ProductService, names: tuple[str, ...]) -> None:
    """Bring hidden products back."""
    products.show_products(names)


@edit_command("category")
@names_argument
@click.option("--to", "value", required=True, help="Empty for the till's own.")
def set_category(products: ProductService, names: tuple[str, ...], value: str) -> None:
    """Set the category."""
    products.set_category(names, value)


@edit_command("cost")
@names_argument
@click.option("--to", "value", required=True, help="Per unit and without tax. Empty for the till's own.")
def set_cost(products: ProductService, names: tuple[str, ...], value: str) -> None:
    """Set what a product costs the shop."""
    products.set_cost(names, value)


@edit_command("price")
@names_argument
@click.option("--to", "value", required=True, help="As on the shelf. Empty for the till's own.")
def set_price(products: ProductService, names: tuple[str, ...], value: str) -> None:
    """Set the price."""
    products.set_price(names, value)


@edit_command("stock")
@names_argument
@click.option("--as", "flag", type=click.Choice(["expiring", "overstocked", "normal"]), required=True)
def set_stock_flag(products: ProductService, names: tuple[str, ...], flag: str) -> None:
    """Flag stock that must go."""
    products.set_stock_flag(names, "" if flag == "normal" else flag)


@edit_command("merge")
@names_argument
@click.option("--into", required=True, help="The name of the merged product.")
def merge_products(products: ProductService, names: tuple[str, ...], into: str) -> None:
    """Count several products as one, or rename one."""
    products.merge_products(names, into)


@edit_command("unmerge")
@name_argument
def unmerge_product(products: ProductService, name: str) -> None:
    """Part what was merged into a product."""
    products.unmerge_product(name)


@edit_command("split")
@name_argument
def split_product(products: ProductService, name: str) -> None:
    """Make each variant a product of its own."""
    products.split_product(name)


@edit_command("unsplit")
@name_argument
def unsplit_product(products: ProductService, name: str) -> None:
    """Put the variants together again."""
    products.unsplit_product(name)


@edit_command("undo")
def undo_last_edit(products: ProductService) -> str:
    """Take back the last change to products."""
    return _("Undone: {change}").format(change=products.undo_last_edit())
