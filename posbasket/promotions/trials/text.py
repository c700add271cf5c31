"""Owner-facing text of a trial's plan and verdict."""

from decimal import Decimal

from posbasket.core.formats import Formats
from posbasket.core.i18n import _, ngettext
from posbasket.core.money import round_to_cents
from posbasket.promotions.trials.planning import TrialPlan
from posbasket.promotions.trials.sequential_test import Estimate, Verdict

MIN_PAIRS_FOR_INTERVAL = 5
MIN_WHOLE_ESTIMATE = 100  # from this amount, an estimate is rounded to whole units, since its cents are noise


def format_plan(plan: TrialPlan) -> str:
    """Return the trial's length, and the rise in attach rate that it can detect."""
    template = (
        _("An answer will take about {weeks} weeks. That is enough to see take-up rise from {now} to {then} in 100.")
        if plan.long_enough
        else _(
            "These sell too rarely for a sure answer: even {weeks} weeks may miss a rise from {now} to {then} in 100."
        )
    )
    return template.format(weeks=plan.weeks, now=round(100 * plan.take_up), then=round(100 * plan.visible_take_up))


def format_outcome(verdict: Verdict) -> str:
    """Return the outcome as a short label, such as "It paid"."""
    if verdict.outcome == "too-early":
        return _("No clear answer") if verdict.has_ended else _("Too early to tell")
    return _("It paid") if verdict.outcome == "paid" else _("It cost money")


def format_verdict(verdict: Verdict, formats: Formats) -> str:
    """Return a paragraph with the counts, the estimated changes, any caveats and a recommendation."""
    trial = verdict.trial
    sentences = [_format_counts(verdict, formats)]
    add_on_count = verdict.on_counts.add_on_count + verdict.off_counts.add_on_count
    if verdict.attach_rate_change and verdict.pair_count >= MIN_PAIRS_FOR_INTERVAL and add_on_count:
        sentences.append(_format_rate_change(verdict.attach_rate_change, verdict.off_counts.attach_rate, formats))
        if verdict.margin_change:
            sentences.append(_format_margin_change(verdict.margin_change, trial.margin_assumed, formats))
        elif verdict.outcome != "too-early":
            sentences.append(_("Without prices, this is judged on take-up alone."))
    if trial.rung_up == "item" and verdict.pair_count and not verdict.on_counts.deal_item_count:
        sentences.append(_("Nothing was rung up as “{name}”: check the name.").format(name=trial.till_name))
    if trial.every_day:
        sentences.append(
            _("This is weaker evidence: it compares with the weeks before, and much else may have changed.")
        )
    sentences.append(_format_recommendation(verdict, formats))
    return " ".join(sentences)


def _format_counts(verdict: Verdict, formats: Formats) -> str:
    if not verdict.pair_count:
        return _("No offer day has been compared with an ordinary one yet.")
    on_text, off_text = (
        _("{took} of {buyers}").format(
            took=formats.format_number(counts.add_on_count), buyers=formats.format_number(counts.basket_count)
        )
        for counts in (verdict.on_counts, verdict.off_counts)
    )
    offer = verdict.trial.offer
    return ngettext(
        "On {count} offer day, {on} {anchor} buyers took {add_on}; on the day compared, {off} did.",
        "On {count} offer days, {on} {anchor} buyers took {add_on}; on the days compared, {off} did.",
        verdict.pair_count,
    ).format(count=verdict.pair_count, on=on_text, off=off_text, anchor=offer.anchor_label, add_on=offer.add_on)


def _format_rate_change(change: Estimate, base_rate: float, formats: Formats) -> str:
    """Format `change` in percentage points, with its interval clipped so that the rate stays between 0 and 1."""
    clipped_low = min(max(change.low, -base_rate), change.value)
    clipped_high = max(min(change.high, 1 - base_rate), change.value)
    value, low, high = (
        formats.format_decimal(100 * fraction, signed=True) for fraction in (change.value, clipped_low, clipped_high)
    )
    return _("Take-up changed by {value} in 100 (between {low} and {high}).").format(value=value, low=low, high=high)


def _format_margin_change(change: Estimate, margin_assumed: bool, formats: Formats) -> str:
    value, low, high = (_format_signed_amount(amount, formats) for amount in (change.value, change.low, change.high))
    template = (
        _("On those days the assumed margin changed by {value} (between {low} and {high}).")
        if margin_assumed
        else _("On those days the margin changed by {value} (between {low} and {high}).")
    )
    return template.format(value=value, low=low, high=high)


def _format_signed_amount(amount: float, formats: Formats) -> str:
    plus_sign = "+" if amount > 0 else ""
    if abs(amount) >= MIN_WHOLE_ESTIMATE:
        return plus_sign + formats.format_money(Decimal(round(amount)), MIN_WHOLE_ESTIMATE)
    return plus_sign + formats.format_money(round_to_cents(Decimal(amount)))


def _format_recommendation(verdict: Verdict, formats: Formats) -> str:
    has_ended = verdict.has_ended
    if verdict.outcome == "paid":
        return _("It is worth running every day.") if has_ended else _("You can stop the trial and run it every day.")
    if verdict.outcome == "cost-money":
        return _("Drop the offer.") if has_ended else _("Stop the trial and drop the offer.")
    if not has_ended:
        return _("It runs until {day}.").format(day=formats.format_day(verdict.trial.last_day))
    if verdict.attach_rate_change and verdict.attach_rate_change.low > 0:
        return _("More took it, but not clearly enough to cover what it cost.")
    return _("The trial has ended without a clear difference.")
