"""`posbasket suggest`."""

from contextlib import suppress
from datetime import date, datetime, time
from pathlib import Path

import click

from posbasket.cli.options import FILE_PATH, json_option, shop_option
from posbasket.cli.output import print_json, print_lines, print_to_stderr
from posbasket.core.i18n import _
from posbasket.insights.suggestions import format_percent
from posbasket.shop import Shop

DEFAULT_TOP = 3


def _parse_time(_context: click.Context, _option: click.Parameter, text: str | None) -> datetime | date | time | None:
    """Parse `--at` as an ISO 8601 date, datetime or time of day. A time's hour may have one digit."""
    if text is None:
        return None
    for parse in (date.fromisoformat, datetime.fromisoformat, lambda value: time.fromisoformat(value.zfill(5))):
        with suppress(ValueError):
            return parse(text)
    message = _("“{value}” is not a time. Write it as 2026-03-01T08:30, or only the date, or only the time of day.")
    raise click.BadParameter(message.format(value=text))


@click.command("suggest")
@click.argument("cart", metavar="[PRODUCT]...", nargs=-1)
@click.option("--top", type=click.IntRange(1), default=DEFAULT_TOP, show_default=True, help="How many to suggest.")
@click.option(
    "--at", callback=_parse_time, metavar="TIME", help="When, as 2026-03-01T08:30 or 08:30.  [default: any time]"
)
@click.option("--by-margin", is_flag=True, help="Rank by chance times margin instead of by chance.")
@click.option(
    "--table", type=FILE_PATH, help="Write the suggestions for every product to a .csv or .xlsx file instead."
)
@shop_option
@json_option
def suggest_products(
    cart: tuple[str, ...],
    top: int,
    at: datetime | date | time | None,
    by_margin: bool,
    table: Path | None,
    shop_path: Path,
    as_json: bool,
) -> None:
    """Suggest the likeliest additions to a cart of product names, codes or barcodes. The cart may be empty."""
    if table and (cart or at or by_margin or top != DEFAULT_TOP):
        raise click.UsageError(_("--table covers every product. It takes no cart, --top, --at or --by-margin."))
    with Shop.open(shop_path, create=False) as shop:
        suggester = shop.get_suggester()
        suggestions = [] if table else shop.suggest(cart, at, top, by_margin)
    if table:
        from posbasket.reports.table_export import export_suggestions

        export_suggestions(suggester, table)
        print_to_stderr(_("Saved {path}.").format(path=table))
        if as_json:
            print_json({"table": str(table)})
        return
    for name in suggester.find_unknown_entries(cart) if suggester.basket_count else ():
        print_to_stderr(
            _("“{name}” was left out: no product has that name or code, or it is hidden.").format(name=name)
        )
    if not suggestions:
        print_to_stderr(
            _("Nothing else is on sale.") if suggester.basket_count else _("There are no sales to learn from yet.")
        )
    if as_json:
        print_json([vars(suggestion) for suggestion in suggestions])
    else:
        print_lines(
            f"{format_percent(suggestion.chance):>5}  {suggestion.product}\n       {suggestion.reason}"
            for suggestion in suggestions
        )
