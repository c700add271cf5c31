"""Owner-facing text of ideas. It states counts and break-even points, and never a predicted gain."""

from dataclasses import dataclass, replace
from decimal import Decimal
from functools import partial

from posbasket.core.formats import Formats
from posbasket.core.i18n import _, ngettext
from posbasket.promotions.context import SalesContext
from posbasket.promotions.deals import Deal
from posbasket.promotions.evidence_text import describe_evidence
from posbasket.promotions.offers import Candidate, Idea, Offer

SUBSTITUTION_WARNING_RATIO = 1.15  # break-even sales with substitution / without
MIN_LARGE_PRICE = 200  # from this full price, a deal's whole amounts are shown without decimals


@dataclass(frozen=True)
class IdeaFormatter:
    formats: Formats

    def build_idea(self, context: SalesContext, candidate: Candidate) -> Idea:
        """Return `candidate` as an idea, with its headline, action, evidence and deal summary."""
        evidence = describe_evidence(context, candidate, self.formats)
        return self._apply_deal(Idea(candidate.offer, "", "", evidence, candidate.evidence_grade), candidate.deal)

    def apply_discount(self, idea: Idea, discount: Decimal) -> Idea:
        """Return `idea` with its deal at `discount`, or unchanged if it has no deal.

        It reads no sales, so it is fast enough to call on every change of an input field.
        """
        return self._apply_deal(idea, replace(idea.deal, discount=discount)) if idea.deal else idea

    def _apply_deal(self, idea: Idea, deal: Deal | None) -> Idea:
        """Return `idea` with `deal` and with the texts that depend on it."""
        headline, action = self.format_headline(idea.offer, deal), self.format_action(idea.offer, deal)
        deal_summary = self.format_deal_summary(idea.offer, deal) if deal else ""
        return replace(idea, headline=headline, action=action, deal=deal, deal_summary=deal_summary)

    def format_headline(self, offer: Offer, deal: Deal | None) -> str:
        if deal and offer.level == "category":
            template = _("Take {discount} off {add_on} bought with {anchor}")
        elif deal and offer.kind == "shift-stock":
            template = _("Sell more {add_on}: offer it with {anchor} for {price}")
        elif deal:
            template = _("Offer {anchor} with {add_on} for {price}")
        else:
            template = {
                "prompt": _("With {anchor}, suggest {add_on}"),
                "modifier": _("With {anchor}, offer {add_on}"),
                "placement": _("Show {add_on} next to {anchor}"),
                "combo": _("Offer {anchor} with {add_on} as a set"),
                "shift-stock": _("Sell more {add_on}: suggest it with {anchor}"),
                "quiet-hour": _("Feature {anchor} with {add_on}"),
                "no-discount": _("With {anchor}, suggest {add_on} at full price"),
            }[offer.kind]
        return (template + (_(", {hours}") if offer.hours else "")).format(**self._format_fields(offer, deal))

    def format_action(self, offer: Offer, deal: Deal | None) -> str:
        """Return the instructions for running `offer`."""
        if deal and offer.level == "category":
            template = _("Put up a sign, and take the discount off when one of each is on the bill.")
        elif deal:
            template = _("Put up a sign: together {price} instead of {full_price}.")
        else:
            template = {
                "prompt": _("Mention it once, before the customer pays. It costs nothing."),
                "modifier": _("Ask once, as the order is taken. It costs nothing."),
                "placement": _("Put them side by side on the shelf, the counter or the menu, and keep both in stock."),
                "combo": _("List them as one choice on the menu or the shelf."),
                "shift-stock": _("Put it where those buyers will see it, and have staff mention it."),
                "quiet-hour": _("Put the pair on your board or in the window for these quiet hours."),
                "no-discount": _("Don't discount the pair: most buy both anyway. Ask the rest, and stock both."),
            }[offer.kind]
        hours_template = _("Run it only {hours}.") if deal and offer.hours else ""
        return f"{template} {hours_template}".strip().format(**self._format_fields(offer, deal))

    def format_deal_summary(self, offer: Offer, deal: Deal) -> str:
        """Return a paragraph with the discount's cost, the break-even point, any warnings and the add-on's margin."""
        format_money, format_number = partial(self.format_money, deal), self.formats.format_number
        tax_note = "" if deal.net_discount == deal.discount else _(" before tax")
        cost_text = ngettext(
            "{count} basket held both anyway, so {discount} off would have given away {giveaway}.",
            "{count} baskets held both anyway, so {discount} off would have given away {giveaway}.",
            deal.with_add_on_count,
        ).format(
            count=format_number(deal.with_add_on_count),
            discount=format_money(deal.discount),
            giveaway=format_money(deal.discount_cost) + tax_note,
        )
        period_template = ngettext("In {days} day, ", "In {days} days, ", deal.day_count) if deal.day_count else ""
        margin_template = (
            _("Assumed margin on {add_on}: {margin}.") if deal.margin_assumed else _("Margin on {add_on}: {margin}.")
        )
        sentences = [
            period_template.format(days=format_number(deal.day_count)) + cost_text,
            self._format_break_even(deal),
            self._format_warnings(deal),
            margin_template.format(add_on=offer.add_on, margin=format_money(deal.margin)),
        ]
        return " ".join(filter(None, sentences))

    def format_money(self, deal: Deal, amount: Decimal) -> str:
        """Format `amount` at a precision that suits the deal's price: 50 off 1,280, rather than 50.00."""
        if deal.full_price >= MIN_LARGE_PRICE:
            return self.formats.format_money(amount, min_whole_amount=0)
        return self.formats.format_money(amount)

    def format_hours(self, hours: tuple[int, ...]) -> str:
        """Format consecutive hours of the day as a range that ends when the last of them ends."""
        start, end = self.formats.format_hour(hours[0]), self.formats.format_hour(hours[-1] + 1)
        return _("from {start} to {end}").format(start=start, end=end)

    def _format_fields(self, offer: Offer, deal: Deal | None) -> dict[str, str]:
        """Return the values of the placeholders in the headline and action templates."""
        fields = {"anchor": offer.anchor_label, "add_on": offer.add_on}
        if offer.hours:
            fields["hours"] = self.format_hours(offer.hours)
        if deal:
            amounts = {"price": deal.price, "full_price": deal.full_price, "discount": deal.discount}
            fields |= {name: self.format_money(deal, amount) for name, amount in amounts.items()}
        return fields

    def _format_break_even(self, deal: Deal) -> str:
        sale_count = deal.break_even_sales
        if sale_count is None:
            return _("It cannot pay: the discount takes the whole margin.")
        if not sale_count:
            return _("Every sale that it wins is a gain.")
        return ngettext(
            "It breaks even at {extra} more sale{pace}.", "It breaks even at {extra} more sales{pace}.", sale_count
        ).format(extra=self.formats.format_number(sale_count), pace=self._format_sales_rate(sale_count, deal.day_count))

    def _format_sales_rate(self, sale_count: int, day_count: int) -> str:
        """Format the rate in the shortest unit of time in which it is large enough to round, or return ""."""
        units = (  # days per unit, minimum sales per unit, template
            (1, 3, _(", about {n} a day")),
            (7, 3, _(", about {n} a week")),
            (30, 1, _(", about {n} a month")),
        )
        for unit_days, min_sales, template in units:
            if day_count > unit_days and sale_count * unit_days >= min_sales * day_count:
                return template.format(n=self.formats.format_number(sale_count * unit_days / day_count))
        return ""

    def _format_warnings(self, deal: Deal) -> str:
        """Return warnings about substitution and about an implausible break-even point, or ""."""
        if deal.break_even_sales is None:
            return ""
        sales_with_substitution = deal.break_even_sales_with_substitution
        if sales_with_substitution is None:
            return _("It cannot pay if the new buyers give up what they take instead today.")
        warnings = []
        if sales_with_substitution > SUBSTITUTION_WARNING_RATIO * deal.break_even_sales:
            template = _("It needs {extra} if the new buyers give up what they take instead today.")
            warnings.append(template.format(extra=self.formats.format_number(sales_with_substitution)))
        if not deal.can_break_even:
            warnings.append(_("That is more than an offer is likely to win."))
        return " ".join(warnings)
