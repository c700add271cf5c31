"""Planning, starting, correcting, stopping and evaluating a shop's trials."""

import random
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import date, timedelta
from decimal import Decimal
from functools import cache

from posbasket.core.errors import PosbasketError
from posbasket.core.i18n import _
from posbasket.core.money import round_to_cents
from posbasket.core.periods import ALL_TIME, NO_DAY, Period, to_date, to_day_number
from posbasket.core.sales import Level
from posbasket.core.serialization import from_json, to_json
from posbasket.promotions.context import SalesContext
from posbasket.promotions.offers import Idea, Offer
from posbasket.promotions.trials.daily_counts import DailyCounts, compute_daily_counts
from posbasket.promotions.trials.planning import HISTORY_WINDOW, MAX_WEEKS, TrialPlan, find_open_weekdays, plan_trial
from posbasket.promotions.trials.sequential_test import Verdict, evaluate_trial
from posbasket.promotions.trials.trial import DayState, TillEntryMethod, Trial, randomise_calendar
from posbasket.store import ShopFile
from posbasket.store.documents import DocumentStore

MAX_START_OFFSET = timedelta(weeks=52 * 30)  # from the last sale; a larger offset is a mistyped year


class TrialService:
    """Methods that take a `trial_id` raise `PosbasketError` if there is no such trial."""

    def __init__(self, shop_file: ShopFile) -> None:
        self._shop_file = shop_file
        self._documents = DocumentStore(shop_file, "trial")

    def list_trials(self) -> list[Trial]:
        """Return all trials, newest first."""
        trials = (from_json(Trial, json_text) for json_text in self._documents.read_all().values())
        return sorted(trials, key=lambda trial: -trial.id)

    def get_trial(self, trial_id: int) -> Trial:
        for trial in self.list_trials():
            if trial.id == trial_id:
                return trial
        raise PosbasketError(_("There is no trial {id}.").format(id=trial_id))

    def get_next_start_day(self) -> date:
        """Return the default first day of a new trial: after the last sale and, except in the demo, after today."""
        day_after_sales = self._get_last_sale_day() + timedelta(1)
        return day_after_sales if self._shop_file.is_demo else max(day_after_sales, date.today() + timedelta(1))

    def plan_trial(self, offer: Offer) -> TrialPlan:
        """Compute the length of a trial of `offer` from recent sales, excluding the days on which it was offered."""
        _validate_offer_kind(offer)
        last_day = self._get_last_sale_day()
        context = self.build_sales_context(level=offer.level)
        daily_counts = compute_daily_counts(context, self._shop_file, offer, last_day - 2 * HISTORY_WINDOW, last_day)
        open_days = [total.day for total in self._shop_file.get_day_totals() if total.basket_count]
        return plan_trial(_exclude_offer_days(daily_counts, offer, self.list_trials()), find_open_weekdays(open_days))

    def start_trial(
        self,
        idea: Idea,
        first_day: date | None = None,
        rung_up: TillEntryMethod = "unseen",
        till_name: str = "",
        every_day_weeks: int | None = None,
        rng: random.Random | None = None,
    ) -> Trial:
        """Store a trial of `idea` from `first_day`, with a calendar of on and off days that `rng` randomises.

        `rung_up` is how the till records the deal, and `till_name` is the deal's name there. With `every_day_weeks`,
        the offer is on for every day of that many weeks instead, and `first_day` may be in the past. Raises
        `PosbasketError` for an invalid argument, or if the same products are in another trial on those days.
        """
        _validate_till_entry(rung_up, till_name)
        if first_day and abs(first_day - self._get_last_sale_day()) > MAX_START_OFFSET:
            message = _("{day} is too far from the shop's sales for a trial to start.")
            raise PosbasketError(message.format(day=first_day))
        if every_day_weeks is not None and not 1 <= every_day_weeks <= MAX_WEEKS:
            raise PosbasketError(_("A trial lasts from 1 to {most} weeks.").format(most=MAX_WEEKS))
        offer, first_day = idea.offer, first_day or self.get_next_start_day()
        _validate_offer_kind(offer)
        if every_day_weeks:
            calendar = "1" * 7 * every_day_weeks
        elif first_day <= self._get_last_sale_day():
            raise PosbasketError(_("A calendar can only be drawn for days that have no sales yet."))
        else:
            plan = self.plan_trial(offer)
            calendar = randomise_calendar(first_day, plan.weeks, plan.open_weekdays, rng or random.Random())
        margin, margin_assumed = self._compute_add_on_margin(offer)
        with self._shop_file.write_transaction():
            existing_trials = self.list_trials()
            trial = Trial(
                id=existing_trials[0].id + 1 if existing_trials else 1,
                offer=offer,
                headline=idea.headline,
                first_day=first_day,
                calendar=calendar,
                margin=margin,
                margin_assumed=margin_assumed,
                net_discount=idea.deal.net_discount if idea.deal else Decimal(0),
                rung_up=rung_up,
                till_name=till_name.strip(),
                every_day=bool(every_day_weeks),
            )
            days = set(trial.list_days())
            if any(other.offer.key == offer.key and days.intersection(other.list_days()) for other in existing_trials):
                raise PosbasketError(_("These products are in another trial on those days. Stop that one first."))
            return self._save_trial(trial)

    def correct_day(self, trial_id: int, day: date, state: DayState) -> Trial:
        """Replace the calendar's state for `day` with the `state` that actually applied."""
        return self._save_trial(self.get_trial(trial_id).replace_day_state(day, state))

    def set_till_entry(self, trial_id: int, rung_up: TillEntryMethod, till_name: str = "") -> Trial:
        """Change how the till records the deal, and the deal's name there."""
        _validate_till_entry(rung_up, till_name)
        return self._save_trial(replace(self.get_trial(trial_id), rung_up=rung_up, till_name=till_name.strip()))

    def stop_trial(self, trial_id: int) -> Trial:
        """End a trial after the last day that has imported sales."""
        trial = self.get_trial(trial_id)
        return self._save_trial(replace(trial, stopped_after=min(self._get_last_sale_day(), trial.last_day)))

    def remove_trial(self, trial_id: int) -> None:
        """Delete a trial that was started by mistake. Its days then count as days without an offer."""
        self._documents.delete_document(str(self.get_trial(trial_id).id))

    def list_verdicts(self) -> list[Verdict]:
        """Return each trial's verdict, newest trial first. They are cached in the shop file until an input changes."""
        if not (trials := self.list_trials()):
            return []

        def compute_verdicts() -> tuple[Verdict, ...]:
            get_context = cache(lambda level: self.build_sales_context(level=level))
            return tuple(self._compute_verdict(trial, trials, get_context) for trial in trials)

        inputs = trials, self._shop_file.get_settings().default_margin
        return list(self._shop_file.read_or_compute("verdicts", inputs, tuple[Verdict, ...], compute_verdicts))

    def get_verdict(self, trial_id: int) -> Verdict:
        trial = self.get_trial(trial_id)
        return next(verdict for verdict in self.list_verdicts() if verdict.trial.id == trial.id)

    def build_sales_context(self, period: Period = ALL_TIME, level: Level = "product") -> SalesContext:
        """Return the sales of `period`, with the default margin and the days on which each tried offer was on."""
        default_margin = self._shop_file.get_settings().default_margin
        return SalesContext(self._shop_file.get_sales(period), level, default_margin, self.get_offer_days())

    def get_offer_days(self) -> dict[str, set[int]]:
        """Return the day numbers on which each tried offer was on, by `Offer.key` under the current product names."""
        days_by_key: dict[str, set[int]] = {}
        for trial in self.list_trials():
            key = self.resolve_product_names(trial.offer).key
            days_by_key.setdefault(key, set()).update(map(to_day_number, trial.list_on_days()))
        return days_by_key

    def resolve_product_names(self, offer: Offer) -> Offer:
        """Return `offer` with its products' current names, which merges may have changed since it was stored."""
        if offer.level == "category":
            return offer
        catalogue = self._shop_file.get_catalogue()
        names = [
            name if (index := catalogue.find_index(name)) is None else catalogue.entries[index].name
            for name in offer.products
        ]
        return replace(offer, products=(*names[:-1], offer.add_on if offer.kind == "modifier" else names[-1]))

    def _compute_verdict(
        self, trial: Trial, all_trials: Sequence[Trial], get_context: Callable[[Level], SalesContext]
    ) -> Verdict:
        offer = self.resolve_product_names(trial.offer)
        try:
            context, last_sale_day = get_context(offer.level), self._get_last_sale_day()
        except PosbasketError:  # the trial's imports have been undone, or its categories removed
            return evaluate_trial(trial, {}, date.min)
        daily_counts = compute_daily_counts(
            context, self._shop_file, offer, trial.first_compared_day, trial.last_day, replace(trial, offer=offer)
        )
        daily_counts = _exclude_offer_days(daily_counts, trial.offer, [other for other in all_trials if other != trial])
        items = context.find_items(offer.products)
        substitute_margin = context.compute_substitute_margin(items) if items else 0
        return evaluate_trial(trial, daily_counts, last_sale_day, substitute_margin)

    def _compute_add_on_margin(self, offer: Offer) -> tuple[Decimal | None, bool]:
        """Return the margin on one add-on, or None if it has no price, and whether the default margin was assumed."""
        if offer.kind == "modifier":
            counts = self._shop_file.count_modifiers()
            typical = max(
                (count for count in counts if count.modifier == offer.add_on and count.surcharge),
                key=lambda count: (count.product in offer.anchor, count.line_count),
                default=None,
            )
            if not (typical and typical.surcharge):
                return None, True
            return round_to_cents(typical.surcharge * self._shop_file.get_settings().default_margin), True
        context = self.build_sales_context(level=offer.level)
        pricing = context.get_pricing(items[0]) if (items := context.find_items((offer.add_on,))) else None
        return (pricing.margin, pricing.margin_assumed) if pricing else (None, False)

    def _get_last_sale_day(self) -> date:
        last_day = int(self._shop_file.get_sales().day.max(initial=NO_DAY))
        if last_day == NO_DAY:
            raise PosbasketError(_("A trial needs dated sales, and there are none yet."))
        return to_date(last_day)

    def _save_trial(self, trial: Trial) -> Trial:
        self._documents.write_document(str(trial.id), to_json(trial))
        return trial


def _exclude_offer_days(daily_counts: DailyCounts, offer: Offer, trials: Sequence[Trial]) -> DailyCounts:
    """Remove the days on which one of `trials` had an offer on the same products as `offer`."""
    offer_days = {day for trial in trials if trial.offer.key == offer.key for day in trial.list_on_days()}
    return {day: counts for day, counts in daily_counts.items() if day not in offer_days}


def _validate_offer_kind(offer: Offer) -> None:
    if offer.kind == "no-discount":
        raise PosbasketError(_("This idea is to change nothing, so there is nothing to try."))


def _validate_till_entry(rung_up: TillEntryMethod, till_name: str) -> None:
    if rung_up in ("item", "discount-line") and not till_name.strip():
        raise PosbasketError(_("Give the name that the deal has on the till, exactly as the till spells it."))
