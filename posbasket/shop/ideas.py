"""A shop's promotion ideas, and the owner's changes to them: dismissals, discounts and custom ideas."""

import json
from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal

from posbasket.core.errors import PosbasketError
from posbasket.core.i18n import _
from posbasket.core.money import CENT
from posbasket.core.periods import ALL_TIME, Period
from posbasket.core.progress import Progress
from posbasket.core.sales import Level, to_name_key
from posbasket.core.serialization import from_json, to_json
from posbasket.promotions.deals import Deal
from posbasket.promotions.discounts import build_deal
from posbasket.promotions.idea_text import IdeaFormatter
from posbasket.promotions.ideas import Preferences, find_ideas
from posbasket.promotions.offers import Candidate, Idea, Offer
from posbasket.shop.pairings import PairingService
from posbasket.shop.trials import TrialService
from posbasket.store import ShopFile
from posbasket.store.documents import DocumentStore


class IdeaService:
    def __init__(self, shop_file: ShopFile, pairings: PairingService, trials: TrialService) -> None:
        self._shop_file, self._pairings, self._trials = shop_file, pairings, trials
        self._dismissed_offers = DocumentStore(shop_file, "dismissed-idea")
        self._discounts = DocumentStore(shop_file, "idea-discount")
        self._custom_offers = DocumentStore(shop_file, "own-idea")
        self._reported_keys = DocumentStore(shop_file, "reported-ideas")

    def list_ideas(
        self, period: Period = ALL_TIME, level: Level = "product", progress: Progress | None = None
    ) -> list[Idea]:
        """Return the ideas, best first. Those for ALL_TIME are cached in the shop file until an input changes."""

        def compute_ideas() -> tuple[Idea, ...]:
            return tuple(self._compute_ideas(period, level, progress or Progress()))

        if period == ALL_TIME:
            settings = self._shop_file.get_settings()
            documents = [store.read_all() for store in (self._dismissed_offers, self._discounts, self._custom_offers)]
            formats = settings.formats
            inputs = documents, self._trials.list_trials(), settings.default_margin, formats, formats.locale
            ideas = self._shop_file.read_or_compute(f"ideas.{level}", inputs, tuple[Idea, ...], compute_ideas)
        else:
            ideas = compute_ideas()
        reported_json = self._reported_keys.read_all().get(level)
        reported = None if reported_json is None else json.loads(reported_json)
        return [replace(idea, is_new=reported is not None and idea.offer.key not in reported) for idea in ideas]

    def explain_no_ideas(self, period: Period = ALL_TIME, level: Level = "product") -> str:
        """Return the message to show when `list_ideas` returns nothing."""
        if not len(self._shop_file.get_sales(period, level)):
            return _("There are no sales to draw ideas from.")
        if insufficient_sample := self._pairings.get_pairings(period, level).insufficient_sample:
            return insufficient_sample.sentence
        return _("Nothing in these sales stands out enough to act on.")

    def find_idea(self, products: Sequence[str], level: Level = "product") -> Idea:
        """Return the listed idea for these product names. Raises `PosbasketError` if there is none."""
        key = Offer("prompt", tuple(products), level).key
        for idea in self.list_ideas(level=level):
            if idea.offer.key == key:
                return idea
        raise PosbasketError(_("There is no idea on {products}.").format(products=" + ".join(products)))

    def dismiss_offer(self, offer: Offer) -> None:
        """Exclude all ideas for the offer's products, until `restore_dismissed` or `add_custom_idea` for them."""
        with self._shop_file.write_transaction():
            self._custom_offers.delete_document(offer.key)
            self._dismissed_offers.write_document(offer.key, to_json(offer))

    def count_dismissed(self) -> int:
        return len(self._dismissed_offers.read_all())

    def restore_dismissed(self) -> None:
        with self._shop_file.write_transaction():
            for key in self._dismissed_offers.read_all():
                self._dismissed_offers.delete_document(key)

    def set_discount(self, idea: Idea, discount: Decimal) -> None:
        """Override the idea's discount, an amount off the shelf price from one cent up to less than the full price."""
        if idea.deal is None:
            raise PosbasketError(_("This idea has no discount. Make a deal of your own on its products instead."))
        self._validate_discount(replace(idea.deal, discount=discount))
        self._discounts.write_document(idea.offer.key, to_json(discount))

    def draft_idea(self, anchor: str, add_on: str, discount: Decimal | None = None, level: Level = "product") -> Idea:
        """Build an idea for two products without storing it: a combo deal, or a staff prompt if `discount` is None.

        Raises `PosbasketError` if a product is unknown, a deal's product has no price, or `discount` is out of range.
        """
        context = self._trials.build_sales_context(level=level)
        items = context.find_items((anchor, add_on))
        if items is None or not context.item_counts[items[0]]:
            raise PosbasketError(_("Choose two different products that the shop has sold."))
        deal = None
        if discount is not None:
            if (deal := build_deal(context, items, discount)) is None:
                raise PosbasketError(_("A deal needs the prices of both products. Set them under Products."))
            self._validate_discount(deal)
        offer = context.make_offer("combo" if deal else "prompt", items)
        formatter = IdeaFormatter(self._shop_file.get_settings().formats)
        return formatter.build_idea(context, Candidate(offer, "counted", 0, deal))

    def add_custom_idea(
        self, anchor: str, add_on: str, discount: Decimal | None = None, level: Level = "product"
    ) -> Idea:
        """Store the result of `draft_idea`, so that it heads the list. Its products must not be in a running trial."""
        offer = self.draft_idea(anchor, add_on, discount, level).offer
        verdicts = self._trials.list_verdicts()
        if any(verdict.trial.offer.key == offer.key and not verdict.has_ended for verdict in verdicts):
            raise PosbasketError(_("These products are in a trial now. Stop that first."))
        with self._shop_file.write_transaction():
            if discount is not None:
                self._discounts.write_document(offer.key, to_json(discount))
            for key, json_text in self._dismissed_offers.read_all().items():
                if self._trials.resolve_product_names(from_json(Offer, json_text)).key == offer.key:
                    self._dismissed_offers.delete_document(key)
            self._custom_offers.write_document(offer.key, to_json(offer))
        return self.find_idea(offer.products, level)

    def mark_reported(self, ideas: Sequence[Idea], level: Level = "product") -> None:
        """Record the ideas in the latest report. From now on, every other idea at `level` has `is_new` set."""
        self._reported_keys.write_document(level, json.dumps([idea.offer.key for idea in ideas]))

    def _validate_discount(self, deal: Deal) -> None:
        if not (deal.discount.is_finite() and CENT <= deal.discount < deal.full_price):
            message = _("The discount must be more than nothing, and less than the full price of {price}.")
            formats = self._shop_file.get_settings().formats
            raise PosbasketError(message.format(price=formats.format_money(deal.full_price)))

    def _build_preferences(self) -> Preferences:
        resolve_names = self._trials.resolve_product_names
        verdicts = self._trials.list_verdicts()
        # For each offer, the latest trial that has reached a verdict takes precedence.
        decided = {
            resolve_names(verdict.trial.offer).key: verdict
            for verdict in reversed(verdicts)
            if verdict.outcome != "too-early"
        }
        dismissed_offers = [from_json(Offer, text) for text in self._dismissed_offers.read_all().values()]
        running_offers = [verdict.trial.offer for verdict in verdicts if not verdict.has_ended]
        entries = self._shop_file.get_catalogue().visible_entries
        return Preferences(
            excluded_keys={resolve_names(offer).key for offer in dismissed_offers + running_offers},
            discounts={key: from_json(Decimal, text) for key, text in self._discounts.read_all().items()},
            own_offers=[resolve_names(from_json(Offer, text)) for text in self._custom_offers.read_all().values()],
            stock_flags={entry.name: entry.stock_flag for entry in entries if entry.stock_flag},
            deal_item_keys=frozenset(to_name_key(verdict.trial.till_name) for verdict in verdicts),
            profitable_offers={
                resolve_names(verdict.trial.offer) for verdict in decided.values() if verdict.outcome == "paid"
            },
            unprofitable_keys={key for key, verdict in decided.items() if verdict.outcome == "cost-money"},
        )

    def _compute_ideas(self, period: Period, level: Level, progress: Progress) -> list[Idea]:
        pairings = self._pairings.get_pairings(period, level, progress)
        modifier_counts = self._shop_file.count_modifiers() if period == ALL_TIME else []
        context, formats = self._trials.build_sales_context(period, level), self._shop_file.get_settings().formats
        return find_ideas(context, pairings, modifier_counts, self._build_preferences(), formats, progress)
