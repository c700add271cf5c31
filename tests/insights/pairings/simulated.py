"""Simulated shops with known associations and many confounders.

In each `simulate_` function, `planted` is the number of associated pairs and `per_day` the mean number of receipts.
"""

import csv
import json
import subprocess
import sys
import tempfile
from dataclasses import dataclass, replace
from datetime import date, time
from pathlib import Path

import numpy as np

from posbasket.core.baskets import Baskets
from posbasket.core.periods import NO_DAY, NO_TIME, to_day_number
from posbasket.core.sales import Product, Sales

MONDAY = to_day_number(date(2025, 1, 6))


@dataclass(frozen=True)
class SimulatedShop:
    sales: Sales
    planted_pairs: set[frozenset[str]]

    def drop_times(self):
        return replace(self, sales=replace(self.sales, seconds_of_day=np.full(len(self.sales), NO_TIME, np.int32)))

    def drop_dates(self):
        """Remove the dates and times, keeping the order of the receipts."""
        return replace(self, sales=make_sales(self.sales.baskets))

    def add_rare_pairs(self, seed, pairs, baskets):
        """Add `pairs` pairs of new products. Each is in `baskets` baskets, two thirds of them with its partner."""
        rng = np.random.default_rng(seed)
        basket_lists = [self.sales.baskets[index] for index in range(len(self.sales))]
        planted = {frozenset((f"Slow {pair}a", f"Slow {pair}b")) for pair in range(pairs)}
        for first, second in sorted(map(sorted, planted)):
            indices = rng.choice(len(basket_lists), baskets + baskets // 3, replace=False)
            for name, product_indices in ((first, indices[:baskets]), (second, indices[-baskets:])):
                for index in product_indices:
                    basket_lists[index].append(name)
        return SimulatedShop(
            make_sales(basket_lists, self.sales.day, self.sales.seconds_of_day), self.planted_pairs | planted
        )

    def group_by_category(self):
        """Replace products by categories. `planted_pairs` is not translated, so it must be empty."""
        return replace(self, sales=self.sales.group_by_category())


def make_sales(baskets, day=None, seconds_of_day=None):
    """Create `Sales` from `Baskets` or lists of names in time order. Empty baskets are dropped."""
    baskets = baskets if isinstance(baskets, Baskets) else Baskets.from_lists(baskets)
    sales = Sales(
        baskets,
        tuple(Product(name) for name in baskets.labels),
        np.arange(len(baskets)),
        np.full(len(baskets), NO_DAY if day is None else day, np.int32),
        np.full(len(baskets), NO_TIME if seconds_of_day is None else seconds_of_day, np.int32),
    )
    return sales.take(baskets.get_sizes() > 0)


def simulate_cafe(simulator, seed, planted=0, days=180):
    """Run the script at the path `simulator`, and parse the café export that it writes."""
    with tempfile.TemporaryDirectory() as directory:
        export_path = Path(directory) / "sales.csv"
        options = ["--seed", str(seed), "--planted", str(planted), "--days", str(days)]
        pairs = json.loads(subprocess.check_output([sys.executable, simulator, export_path, *options]))
        receipts, categories = {}, {}
        with export_path.open(encoding="utf-8", newline="") as file:
            for row in csv.DictReader(file):
                receipts.setdefault((row["Date"], row["Time"], row["Receipt"]), []).append(row["Product"])
                categories[row["Product"]] = row["Category"]
    day = [to_day_number(date.fromisoformat(day)) for day, _, _ in receipts]
    times = [time.fromisoformat(text) for _, text, _ in receipts]
    seconds_of_day = [
        receipt_time.hour * 3600 + receipt_time.minute * 60 + receipt_time.second for receipt_time in times
    ]
    sales = make_sales(receipts.values(), day, seconds_of_day)
    products = tuple(Product(product.name, categories[product.name]) for product in sales.products)
    return SimulatedShop(replace(sales, products=products), {frozenset(pair) for pair in pairs})


def simulate_grocer(seed, planted=0, days=180, per_day=100, products=400):
    """Simulate independent purchases, at rates that depend on the customer's size factor and on the time.

    Regulars differ tenfold in basket size, and buy more at weekends. Products have hour and weekday effects,
    trends, listing dates and promotion weeks, and a tenth of them depend on the weather.
    """
    rng = np.random.default_rng(seed)
    day, hour = _draw_visits(rng, days, per_day, lambda count: rng.uniform(7, 22, count))
    size_factors = rng.choice(rng.lognormal(0, 0.8, 300), len(day)) * np.where(day % 7 >= 5, 1.6, 1)

    day_indices = np.arange(days)[:, None]
    day_factors = rng.lognormal(0, 0.4, (7, products))[day_indices[:, 0] % 7]
    day_factors *= np.exp(rng.normal(0, 0.8, products) * (day_indices / days - 0.5))
    listing_days, promotion_days = rng.integers(-days, days, products), rng.integers(0, days, products)
    seasonal = rng.random(products) < 0.3
    day_factors *= ~seasonal | ((day_indices >= listing_days % days) & (day_indices < listing_days % days + 30))
    day_factors *= np.where(day_indices // 7 == promotion_days // 7, 5, 1)
    day_factors *= np.where(rng.random(products) < 0.1, rng.lognormal(0, 0.8, (days, 1)), 1)
    peak_hours, amplitudes = rng.uniform(7, 22, products), rng.uniform(0, 1.5, products)
    hour_factors = np.exp(amplitudes * np.cos((hour[:, None] - peak_hours) * np.pi / 12))

    popularity = 1 / (np.arange(products) + 5)
    rate = size_factors[:, None] * day_factors[day] * hour_factors * (4 * popularity / popularity.sum())
    purchases = rng.exponential(1, rate.shape) < rate
    pairs = rng.permutation(np.flatnonzero(~seasonal)[:100])[: 2 * planted].reshape(-1, 2)
    return _build_shop(rng, purchases, pairs, day, hour)


def simulate_restaurant(seed, planted=0, days=180, per_day=50):
    """Simulate diners who order at most one dish per course. A party of up to eight shares a receipt.

    Lunch, dinner and weekend brunch have their own dishes, a third of the menu changes every seven weeks, each day
    has its special in every course, and each party has a random effect on the order rate of every course.
    """
    rng = np.random.default_rng(seed)
    course_count, choice_count = 5, 14
    day, hour = _draw_visits(
        rng, days, per_day, lambda count: rng.normal(rng.choice([12.5, 19.5], count), 1.1).clip(9, 23)
    )
    service = np.where(hour > 16.5, 2, day % 7 >= 5)
    party_sizes = rng.choice(np.arange(1, 9), len(day), p=[0.2, 0.4, 0.12, 0.15, 0.04, 0.05, 0.02, 0.02])
    order_rates = rng.uniform(0.2, 0.95, (3, course_count))[service] ** rng.lognormal(0, 0.4, (len(day), 1))
    diner_receipts = np.repeat(np.arange(len(day)), party_sizes)

    purchases = np.zeros((len(day), course_count * choice_count), bool)
    for course in range(course_count):
        on_menu = (rng.random((3, choice_count)) < 0.55)[service] & (rng.random((days, choice_count)) < 0.67)[day // 49]
        on_menu[:, :3] = True  # staples, which are always on the menu
        is_special = np.arange(choice_count) == rng.integers(0, choice_count, days)[day, None]
        choice_weights = on_menu * rng.lognormal(0, 0.5, choice_count) * np.where(is_special, 3, 1)
        choice = (choice_weights[diner_receipts] / rng.exponential(1, (len(diner_receipts), choice_count))).argmax(
            axis=1
        )
        has_ordered = rng.random(len(diner_receipts)) < order_rates[diner_receipts, course]
        purchases[diner_receipts[has_ordered], course * choice_count + choice[has_ordered]] = True
    # Staples of different courses, each in one pair at most.
    staples = (np.arange(3)[:, None] + rng.permutation(course_count) * choice_count).ravel()
    return _build_shop(rng, purchases, staples[: 2 * planted].reshape(-1, 2), day, hour)


def simulate_burger_bar(seed, planted=0, days=180, per_day=300):
    """Simulate few products and many receipts, which exposes any small bias. Each diner orders exactly one main."""
    rng = np.random.default_rng(seed)
    choice_count = 6
    day, hour = _draw_visits(rng, days, per_day, lambda count: rng.uniform(11, 23, count))
    diner_receipts = np.repeat(np.arange(len(day)), rng.choice([1, 2, 4], len(day), p=[0.7, 0.2, 0.1]))
    purchases = np.zeros((len(day), 4 * choice_count), bool)
    for course, order_rates in enumerate([1, 0.7, 0.8, 0.15]):
        choice_weights = np.exp(np.outer(hour[diner_receipts] - 17, rng.normal(0, 0.1, choice_count))) / np.arange(
            1, choice_count + 1
        )
        choice = (choice_weights / rng.exponential(1, choice_weights.shape)).argmax(axis=1)
        has_ordered = rng.random(len(diner_receipts)) < order_rates
        purchases[diner_receipts[has_ordered], course * choice_count + choice[has_ordered]] = True
    cross_course_items = (np.arange(2, choice_count)[:, None] + rng.permutation(4) * choice_count).ravel()
    return _build_shop(rng, purchases, cross_course_items[: 2 * planted].reshape(-1, 2), day, hour)


def simulate_bakery(seed, planted=0, days=180, per_day=120, products=40):
    """Simulate customers who draw a geometrically distributed number of distinct products from those in stock.

    Half of the range sells out at a random time each day, a quarter is baked only on some weekdays, and Saturday
    morning's baskets are bigger.
    """
    rng = np.random.default_rng(seed)
    day, hour = _draw_visits(rng, days, per_day, lambda count: rng.triangular(6, 8, 17, count))
    sell_out_hours = np.where(
        rng.random(products) < 0.5, rng.normal(12, 2, (days, 1)) + rng.normal(0, 1, (days, products)), 24
    )
    is_baked = (rng.random(products) < 0.75) | (rng.random((7, products)) < 0.4)
    in_stock = (hour[:, None] < sell_out_hours[day]) & is_baked[day % 7]
    preference_ranks = (
        (rng.exponential(1, in_stock.shape) * (np.arange(products) + 2) + 1e9 * ~in_stock).argsort().argsort()
    )
    basket_sizes = rng.geometric(np.where((day % 7 == 5) & (hour < 11), 0.3, 0.55))
    purchases = in_stock & (preference_ranks < basket_sizes[:, None])
    return _build_shop(rng, purchases, rng.permutation(products // 2)[: 2 * planted].reshape(-1, 2), day, hour)


def _draw_visits(rng, days, per_day, draw_hours):
    """Return each receipt's day index and hour. Traffic peaks on Fridays and Saturdays, and grows by half overall."""
    day_indices = np.arange(days)
    traffic_factors = np.where(np.isin(day_indices % 7, (4, 5)), 1.3, 0.9) * (0.8 + 0.4 * day_indices / days)
    day = np.repeat(day_indices, rng.poisson(per_day * traffic_factors))
    hour = draw_hours(len(day))
    return day, hour[np.lexsort((hour, day))]


def _build_shop(rng, purchases, pairs, day, hour):
    """Add each pair's second product to 30% of the rows of `purchases` [receipt, product] that have its first."""
    for first, second in pairs:
        purchases[:, second] |= purchases[:, first] & (rng.random(len(purchases)) < 0.3)
    names = [f"Product {item}" for item in range(purchases.shape[1])]
    offsets = np.concatenate([[0], np.cumsum(purchases.sum(axis=1))])
    baskets = Baskets(offsets, np.nonzero(purchases)[1].astype(np.int32), names)
    planted = {frozenset((names[first], names[second])) for first, second in pairs}
    return SimulatedShop(make_sales(baskets, MONDAY + day, (hour * 3600).astype(np.int32)), planted)
