"""`posbasket trials` and its subcommands."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from itertools import groupby
from pathlib import Path
from typing import get_args

import click

from posbasket.cli.options import ISO_DATE, DefaultListGroup, json_option, level_option, products_argument, shop_option
from posbasket.cli.output import print_json, print_lines, print_to_stderr
from posbasket.core.formats import Formats
from posbasket.core.i18n import _
from posbasket.core.sales import Level
from posbasket.promotions.trials.planning import MAX_WEEKS
from posbasket.promotions.trials.sequential_test import Estimate, Verdict
from posbasket.promotions.trials.text import format_outcome, format_plan, format_verdict
from posbasket.promotions.trials.trial import DayState, TillEntryMethod, Trial
from posbasket.shop import Shop

TILL_ENTRY_METHODS = click.Choice(get_args(TillEntryMethod))
trial_id_argument = click.argument("trial_id", metavar="ID", type=int)
till_name_option = click.option("--till-name", default="", metavar="NAME", help="Of the deal's item or discount line.")


@click.group("trials", cls=DefaultListGroup)
def trials_group() -> None:
    """List the trials with their verdicts, or start, correct or stop one."""


@trials_group.command("list")
@shop_option
@json_option
def list_trials(shop_path: Path, as_json: bool) -> None:
    """List the trials with their verdicts, the newest first."""
    with Shop.open(shop_path, create=False) as shop:
        verdicts, formats = shop.trials.list_verdicts(), shop.formats
    if as_json:
        print_json([_to_json_object(verdict, formats) for verdict in verdicts])
    elif verdicts:
        print_lines(_format_trial(verdict, formats) for verdict in verdicts)
    else:
        print_to_stderr(_("No trial has been started."))


@trials_group.command("plan")
@products_argument
@level_option
@shop_option
@json_option
def plan_trial(products: Sequence[str], level: Level, shop_path: Path, as_json: bool) -> None:
    """Say how long a trial of the listed idea on these products would take."""
    with Shop.open(shop_path, create=False) as shop:
        plan = shop.trials.plan_trial(shop.ideas.find_idea(products, level).offer)
    if as_json:
        print_json(vars(plan) | {"open_weekdays": sorted(plan.open_weekdays)})
    else:
        print_lines([format_plan(plan)])


@trials_group.command("start")
@products_argument
@click.option("--from", "first", type=ISO_DATE, metavar="DATE", help="The first day.  [default: tomorrow]")
@click.option("--rung-up", type=TILL_ENTRY_METHODS, help="How the till rings the discount up. A deal needs it.")
@till_name_option
@click.option(
    "--every-day", type=click.IntRange(1, MAX_WEEKS), metavar="WEEKS", help="It runs or ran without off days."
)
@level_option
@shop_option
@json_option
def start_trial(
    products: Sequence[str],
    first: datetime | None,
    rung_up: TillEntryMethod | None,
    till_name: str,
    every_day: int | None,
    level: Level,
    shop_path: Path,
    as_json: bool,
) -> None:
    """Start a trial of the listed idea on these products, and print its calendar."""
    with Shop.open(shop_path, create=False) as shop:
        idea = shop.ideas.find_idea(products, level)
        if idea.deal and not rung_up:
            raise click.UsageError(_("Say with --rung-up how the till will ring up this deal."))
        trial = shop.trials.start_trial(
            idea, first.date() if first else None, rung_up or "unseen", till_name, every_day
        )
        if not every_day:
            print_to_stderr(format_plan(shop.trials.plan_trial(idea.offer)))
        _print_trial(shop, trial, as_json, with_calendar=True)


@trials_group.command("calendar")
@trial_id_argument
@shop_option
@json_option
def show_calendar(trial_id: int, shop_path: Path, as_json: bool) -> None:
    """Print a trial's verdict and its calendar."""
    with Shop.open(shop_path, create=False) as shop:
        _print_trial(shop, shop.trials.get_trial(trial_id), as_json, with_calendar=True)


@trials_group.command("correct")
@trial_id_argument
@click.argument("day", type=ISO_DATE, metavar="DATE")
@click.argument("state", type=click.Choice(get_args(DayState)))
@shop_option
@json_option
def correct_day(trial_id: int, day: datetime, state: DayState, shop_path: Path, as_json: bool) -> None:
    """Record that the offer was on or off on a day, or that the day should be skipped."""
    with Shop.open(shop_path, create=False) as shop:
        _print_trial(shop, shop.trials.correct_day(trial_id, day.date(), state), as_json)


@trials_group.command("rung-up")
@trial_id_argument
@click.argument("way", type=TILL_ENTRY_METHODS)
@till_name_option
@shop_option
@json_option
def set_till_entry(trial_id: int, way: TillEntryMethod, till_name: str, shop_path: Path, as_json: bool) -> None:
    """Change how a trial's deal is rung up."""
    with Shop.open(shop_path, create=False) as shop:
        _print_trial(shop, shop.trials.set_till_entry(trial_id, way, till_name), as_json)


@trials_group.command("stop")
@trial_id_argument
@shop_option
@json_option
def stop_trial(trial_id: int, shop_path: Path, as_json: bool) -> None:
    """End a trial after the last imported day."""
    with Shop.open(shop_path, create=False) as shop:
        _print_trial(shop, shop.trials.stop_trial(trial_id), as_json)


@trials_group.command("remove")
@trial_id_argument
@shop_option
def remove_trial(trial_id: int, shop_path: Path) -> None:
    """Forget a trial that was started by mistake."""
    with Shop.open(shop_path, create=False) as shop:
        shop.trials.remove_trial(trial_id)
    print_to_stderr(_("Trial {id} has been removed.").format(id=trial_id))


def _print_trial(shop: Shop, trial: Trial, as_json: bool, with_calendar: bool = False) -> None:
    verdict = shop.trials.get_verdict(trial.id)
    if as_json:
        print_json(_to_json_object(verdict, shop.formats))
    else:
        print_lines(
            [_format_trial(verdict, shop.formats), *(_format_calendar(trial, shop.formats) if with_calendar else ())]
        )


def _format_trial(verdict: Verdict, formats: Formats) -> str:
    trial = verdict.trial
    return f"{trial.id}. {trial.headline}\n   {format_outcome(verdict)}. {format_verdict(verdict, formats)}"


def _format_calendar(trial: Trial, formats: Formats) -> Iterator[str]:
    """Yield a header of weekdays, then one line per ISO week with the state of each trial day."""
    state_labels = {"on": _("ON"), "off": _("off"), "skip": "-"}
    yield " " * 14 + "".join(f"{formats.format_weekday(weekday):>5}" for weekday in range(7))
    for _week, week_days in groupby(trial.list_days(), lambda day: day.isocalendar()[:2]):
        days = list(week_days)
        cells = [""] * days[0].weekday() + [state_labels[trial.get_day_state(day)] for day in days]
        yield f"   {days[0]} " + "".join(f"{cell:>5}" for cell in cells)


def _to_json_object(verdict: Verdict, formats: Formats) -> dict[str, object]:
    trial = verdict.trial
    return {
        "id": trial.id,
        "kind": trial.offer.kind,
        "products": trial.offer.products,
        "headline": trial.headline,
        "first_day": trial.first_day,
        "last_day": trial.last_day,
        "on_days": trial.list_on_days(),
        "rung_up": trial.rung_up,
        "every_day": trial.every_day,
        "ended": verdict.has_ended,
        "verdict": verdict.outcome,
        "days_compared": verdict.pair_count,
        "take_up_change": verdict.attach_rate_change and vars(verdict.attach_rate_change),
        "margin_change": verdict.margin_change and _format_money_estimate(verdict.margin_change),
        "text": format_verdict(verdict, formats),
    }


def _format_money_estimate(estimate: Estimate) -> dict[str, str]:
    return {name: f"{amount:.2f}" for name, amount in vars(estimate).items()}
