"""The `rules` and `mine` commands."""

from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any

import click

from posbasket.cli.options import FILE_PATH, json_option, scope_options, shop_option
from posbasket.cli.output import print_to_stderr
from posbasket.cli.rule_output import print_rules_as_json, print_rules_as_table
from posbasket.core.errors import PosbasketError
from posbasket.core.i18n import _, ngettext
from posbasket.core.periods import Period
from posbasket.core.sales import Level
from posbasket.mining import ALGORITHMS, ITEMSET_KINDS, Budget, RuleQuery, Rules, mine_rules


def rule_options(find_rules: Callable[..., Rules]) -> Callable[..., None]:
    """Decorate `find_rules` with the mining options, passed as the RuleQuery `query`, and print or save its result."""

    @click.option("--min-support", type=float, metavar="SHARE", help="As 0.01 for 1%.  [default: chosen to suit]")
    @click.option("--min-confidence", type=float, default=0.0, metavar="SHARE", help="As 0.5 for 50%.")
    @click.option("--min-lift", type=float, default=0.0, metavar="NUMBER", help="1 is chance.")
    @click.option("--max-size", type=int, help="Most products in a rule.")
    @click.option("--max-consequent", type=int, help="Most products on the right of a rule.")
    @click.option("--containing", multiple=True, metavar="PRODUCT", help="Only rules with it. May be repeated.")
    @click.option("--top", type=int, help="Only this many rules, those with the most baskets. Needs no support.")
    @click.option(
        "--itemsets", "kind", type=click.Choice(list(ITEMSET_KINDS)), default="all", help="The sets to make rules from."
    )
    @click.option("--drop-redundant", is_flag=True, help="Leave out a rule if a simpler one is as confident.")
    @click.option("--algorithm", type=click.Choice(list(ALGORITHMS)), default="auto", help="All give the same rules.")
    @click.option("--spark-master", metavar="URL", help="For --algorithm spark.  [default: this PC]")
    @click.option("--result-limit", default=Budget.results, show_default=True, help="Refuse more itemsets or rules.")
    @click.option("--memory-limit", default=Budget.megabytes, show_default=True, help="Refuse to use more MB.")
    @click.option("--output", type=FILE_PATH, help="Save the rules as .csv, .xlsx or .txt instead of listing them.")
    @json_option
    @wraps(find_rules)
    def run_rules_command(
        result_limit: int, memory_limit: int, output: Path | None, as_json: bool, **kwargs: Any
    ) -> None:
        input_paths = [path for path in kwargs.values() if isinstance(path, Path) and path.exists()]
        if output and output.exists() and any(map(output.samefile, input_paths)):
            raise PosbasketError(_("The rules would replace {path}, which they are made from.").format(path=output))
        query_fields = {name: kwargs.pop(name) for name in RuleQuery.__dataclass_fields__ if name in kwargs}
        rules = find_rules(query=RuleQuery(**query_fields, budget=Budget(result_limit, memory_limit)), **kwargs)
        count_text = ngettext("{count:,} rule.", "{count:,} rules.", len(rules)).format(count=len(rules))
        summary = f"{rules.advice or count_text} {rules.threshold}" if rules.threshold.basket_count else rules.advice
        print_to_stderr(summary)
        if output:
            from posbasket.reports.table_export import export_rules

            export_rules(rules, output)
            print_to_stderr(_("Saved to {path}.").format(path=output))
        if as_json:
            print_rules_as_json(rules)
        elif not output:
            print_rules_as_table(rules)

    return run_rules_command


@click.command("rules")
@shop_option
@scope_options
@rule_options
def mine_shop(query: RuleQuery, shop_path: Path, period: Period, level: Level) -> Rules:
    """List the association rules in the shop's sales."""
    from posbasket.shop import Shop

    with Shop.open(shop_path, create=False) as shop:
        return shop.rules(query, period=period, level=level)


@click.command("mine")
@click.argument("file", type=FILE_PATH)
@click.option("--inventory", type=FILE_PATH, help="A file with each product's number and name.")
@rule_options
def mine_file(query: RuleQuery, file: Path, inventory: Path | None) -> Rules:
    """List the association rules in a FILE with one basket per line. Uses no shop, and hides nothing."""
    from posbasket.tills import read_baskets

    baskets, notes = read_baskets(file, inventory)
    print_to_stderr(*notes)
    return mine_rules(baskets, query)
