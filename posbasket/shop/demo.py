"""The demo shop: a café with synthetic sales. It has its own directory, and is filled through the regular import."""

import csv
import random
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import date, timedelta
from decimal import Decimal
from pathlib import Path
from typing import NamedTuple

from posbasket.core.errors import PosbasketError
from posbasket.core.i18n import _
from posbasket.core.paths import get_demo_shop_path
from posbasket.core.periods import to_day_number
from posbasket.core.progress import Progress
from posbasket.promotions.trials.trial import Trial
from posbasket.shop.imports import ImportSummary
from posbasket.shop.shop import Shop

HISTORY_WEEKS, TRIAL_START_WEEKS_AGO = 26, 14
TRIAL_PRODUCTS, TRIAL_DISCOUNT = ("Eggs on toast", "Orange juice"), Decimal("0.50")
OFFER_ACCEPTANCE_PROBABILITY = 0.4  # for a customer who buys the anchor and would not have bought the add-on
# By category, then by product: (price, cost, sampling weight).
MENU = {
    "Hot drinks": {
        "Flat white": ("3.40", "0.70", 9),
        "Latte": ("3.50", "0.75", 8),
        "Americano": ("2.90", "0.45", 6),
        "Espresso": ("2.30", "0.40", 2),
        "Pot of tea": ("2.80", "0.30", 6),
        "Hot chocolate": ("3.60", "0.90", 3),
    },
    "Cold drinks": {"Orange juice": ("3.20", "1.10", 3), "Lemonade": ("2.90", "0.80", 3)},
    "Breakfast": {
        "Croissant": ("2.60", "0.85", 5),
        "Cinnamon bun": ("3.20", "0.95", 4),
        "Eggs on toast": ("6.50", "1.90", 3),
        "Porridge": ("4.50", "0.80", 2),
    },
    "Lunch": {
        "Soup of the day": ("5.50", "1.40", 4),
        "Cheese toastie": ("6.20", "1.90", 5),
        "Falafel wrap": ("6.80", "2.20", 3),
    },
    "Sides": {"Sourdough roll": ("1.80", "0.40", 5), "Side salad": ("2.80", "0.90", 2)},
    "Cakes": {
        "Fruit scone": ("3.00", "0.70", 4),
        "Brownie": ("3.30", "0.90", 5),
        "Lemon cake": ("3.80", "1.10", 3),
        "Almond biscotti": ("1.80", "0.45", 1),
    },
    "To take home": {
        "House beans 250 g": ("9.50", "4.80", 4),
        "Filter papers": ("4.00", "1.90", 1),
        "Plum jam": ("4.80", "2.30", 1),
    },
}
# By category: the probability that a customer buys from it before 11:00, from 11:00 to 14:00, and later.
PURCHASE_PROBABILITIES = {
    "Hot drinks": (0.85, 0.5, 0.8),
    "Cold drinks": (0.06, 0.25, 0.12),
    "Breakfast": (0.4, 0.08, 0.02),
    "Lunch": (0.01, 0.55, 0.06),
    "Sides": (0.03, 0.05, 0.01),
    "Cakes": (0.06, 0.1, 0.35),
    "To take home": (0.03, 0.03, 0.04),
}
# By product: an add-on, and the probability that a customer who buys the product adds it.
PLANTED_PAIRINGS = {
    "Soup of the day": ("Sourdough roll", 0.7),
    "Pot of tea": ("Fruit scone", 0.2),
    "Espresso": ("Almond biscotti", 0.22),
    "Eggs on toast": ("Orange juice", 0.24),
    "Cheese toastie": ("Side salad", 0.15),
    "House beans 250 g": ("Filter papers", 0.18),
    "Flat white": ("Cinnamon bun", 0.1),
    "Falafel wrap": ("Lemonade", 0.25),
    "Americano": ("Croissant", 0.12),
}
SYRUP, SYRUP_PRICE = "Vanilla syrup", Decimal("0.50")
SYRUP_PROBABILITIES = {"Latte": 0.24, "Flat white": 0.04, "Hot chocolate": 0.06}
RECEIPTS_BY_HOUR = {8: 13, 9: 16, 10: 14, 11: 11, 12: 17, 13: 16, 14: 9, 15: 5, 16: 5, 17: 6}
TRAFFIC_FACTOR_BY_WEEKDAY = (0, 0.85, 0.9, 0.95, 1.05, 1.35, 1.1)  # closed on Mondays
# By product: (category, price, cost, sampling weight).
PRODUCTS = {name: (category, *values) for category, products in MENU.items() for name, values in products.items()}
HEADER = ["Date", "Time", "Receipt", "Product", "Category", "Modifiers", "Quantity", "Unit price", "Unit cost"]


class _Line(NamedTuple):
    product: str
    has_syrup: bool
    price: Decimal


def open_demo_shop(progress: Progress | None = None) -> Shop:
    """Open the demo shop, and generate its history if it has no receipts."""
    shop = Shop.open(get_demo_shop_path())
    try:
        if not shop.get_status().receipts:
            with shop.transaction():
                _generate_history(shop, progress)
    except BaseException:
        shop.close()
        raise
    return shop


def add_demo_day(shop: Shop, progress: Progress | None = None) -> ImportSummary:
    """Generate and import the next open day, as the demo's End of day. Raises `PosbasketError` for any other shop."""
    if not shop.is_demo:
        raise PosbasketError(_("Made-up sales go only into the demo café."))
    totals = shop.get_day_totals()
    day = totals[-1].day + timedelta(1) if totals else date.today()
    if not TRAFFIC_FACTOR_BY_WEEKDAY[day.weekday()]:
        day += timedelta(1)
    return import_generated_days(shop, [day], progress)


def _generate_history(shop: Shop, progress: Progress | None) -> None:
    """Import HISTORY_WEEKS of sales up to last Sunday, with a trial that starts TRIAL_START_WEEKS_AGO."""
    last_day = date.today() - timedelta(date.today().weekday() + 1)
    days = [last_day - timedelta(offset) for offset in reversed(range(7 * HISTORY_WEEKS))]
    shop.update_settings(shop_name=_("Demo café (made up)"), currency="GBP")
    import_generated_days(shop, days[: -7 * TRIAL_START_WEEKS_AGO], progress)
    if not shop.trials.list_trials():  # trials remain after the demo's imports have been undone
        idea = shop.ideas.draft_idea(*TRIAL_PRODUCTS, TRIAL_DISCOUNT)
        shop.trials.start_trial(idea, rung_up="prices", rng=random.Random(0))
    import_generated_days(shop, days[-7 * TRIAL_START_WEEKS_AGO :], progress)


def import_generated_days(shop: Shop, days: list[date], progress: Progress | None = None) -> ImportSummary:
    """Generate a CSV export for `days`, in which customers respond to the shop's trials, and import it."""
    # The seed is the receipt count rather than the date, so that the demo is the same whenever it is first opened.
    rng, trials = random.Random(shop.get_status().receipts), shop.trials.list_trials()
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, f"made-up-sales-{days[-1]}.csv")
        with path.open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([HEADER, *(row for day in days for row in _generate_rows(day, trials, rng))])
        return shop.import_files([path], progress=progress)


def _generate_rows(day: date, trials: Sequence[Trial], rng: random.Random) -> Iterator[list[object]]:
    """Yield one day's CSV rows, with the columns of HEADER."""
    traffic_factor = TRAFFIC_FACTOR_BY_WEEKDAY[day.weekday()] * rng.uniform(0.85, 1.15)
    for hour, mean_receipt_count in RECEIPTS_BY_HOUR.items():
        active_trials = [
            trial for trial in trials if trial.get_day_state(day) == "on" and hour in (trial.offer.hours or [hour])
        ]
        for second in sorted(rng.sample(range(3600), round(mean_receipt_count * traffic_factor))):
            customer_count = rng.choices((1, 2, 3), (70, 24, 6))[0]
            lines = [line for _customer in range(customer_count) for line in _generate_order(hour, rng)]
            for trial in active_trials:
                lines = _apply_offer(lines, trial, rng)
            time_text = f"{hour:02}:{second // 60:02}:{second % 60:02}"
            receipt_number = f"{to_day_number(day)}-{hour:02}{second:04}"
            for (product, has_syrup, price), quantity in Counter(lines).items():
                category, _price, cost, _weight = PRODUCTS.get(product, ("", "", "", 0))
                modifiers = SYRUP if has_syrup else ""
                yield [day, time_text, receipt_number, product, category, modifiers, quantity, price, cost]


def _generate_order(hour: int, rng: random.Random) -> list[_Line]:
    """Return the lines of one customer."""
    daypart = (hour >= 11) + (hour >= 14)
    products = [
        _sample_product(category, rng)
        for category, probabilities in PURCHASE_PROBABILITIES.items()
        if rng.random() < probabilities[daypart]
    ]
    pairings = [PLANTED_PAIRINGS[name] for name in products if name in PLANTED_PAIRINGS]
    products += [add_on for add_on, probability in pairings if rng.random() < probability]
    return [_make_line(name, rng.random() < SYRUP_PROBABILITIES.get(name, 0)) for name in products]


def _sample_product(category: str, rng: random.Random) -> str:
    return rng.choices(list(MENU[category]), [weight for _price, _cost, weight in MENU[category].values()])[0]


def _make_line(product: str, has_syrup: bool = False) -> _Line:
    return _Line(product, has_syrup, Decimal(PRODUCTS[product][1]) + SYRUP_PRICE * has_syrup)


def _apply_offer(lines: list[_Line], trial: Trial, rng: random.Random) -> list[_Line]:
    """Return a receipt's lines after the customer responds to the offer, recorded as `trial.rung_up` specifies."""
    offer = trial.offer

    def find_line(product_or_category: str) -> _Line | None:
        menu_lines = (line for line in lines if line.product in PRODUCTS)
        return next(
            (line for line in menu_lines if product_or_category in (line.product, PRODUCTS[line.product][0])), None
        )

    anchors, add_on = [line for line in map(find_line, offer.anchor) if line], find_line(offer.add_on)
    if len(anchors) < len(offer.anchor) or (not add_on and rng.random() >= OFFER_ACCEPTANCE_PROBABILITY):
        return lines
    if offer.kind == "modifier":
        return [_make_line(line.product, has_syrup=True) if line in anchors else line for line in lines]
    other_lines = [line for line in lines if line is not add_on]
    if not add_on and offer.add_on not in PRODUCTS.keys() | MENU.keys():  # the owner has renamed the add-on
        return lines
    add_on = add_on or _make_line(offer.add_on if offer.add_on in PRODUCTS else _sample_product(offer.add_on, rng))
    discount = trial.net_discount
    if trial.rung_up == "item":
        deal_price = sum(line.price for line in anchors) + add_on.price - discount
        unrelated_lines = [line for line in other_lines if all(line is not anchor for anchor in anchors)]
        return [*unrelated_lines, _Line(trial.till_name, False, deal_price)]
    if trial.rung_up == "discount-line":
        return [*other_lines, add_on, _Line(trial.till_name, False, -discount)]
    return [*other_lines, add_on._replace(price=add_on.price - discount * (trial.rung_up == "prices"))]
