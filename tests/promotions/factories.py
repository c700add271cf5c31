"""Simulated shops with known associations, loaded through the regular CSV import."""

import csv
import random
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from datetime import date, timedelta
from decimal import Decimal

from posbasket import Shop

FIRST_DAY = date(2025, 1, 6)  # a Monday
MENU = {  # product: category, price, cost
    "Coffee": ("Drinks", "3.00", "0.60"),
    "Tea": ("Drinks", "2.50", "0.30"),
    "Juice": ("Drinks", "3.20", "1.00"),
    "Soup": ("Lunch", "5.50", "1.50"),
    "Wrap": ("Lunch", "6.00", "2.00"),
    "Scone": ("Cakes", "2.60", "0.60"),
    "Brownie": ("Cakes", "3.00", "0.90"),
    "Loaf": ("Shelf", "4.00", "1.50"),
    "Crisps": ("Snacks", "1.80", "0.50"),
}
HOURS = range(8, 17)

Line = tuple[str, Decimal, str]  # product, price, modifiers
Basket = list[str | Line]
BasketRule = Callable[[Basket, date, random.Random], None]  # mutates the basket


def make_add_on_rule(
    product: str, add_on: str | Line, probability: float, is_active: Callable[[date], bool] = lambda _day: True
) -> BasketRule:
    """Return a rule that adds `add_on` to a basket with `product`, with `probability`, on days when `is_active`."""

    def apply_rule(basket, day, rng):
        if product in basket and add_on not in basket and is_active(day) and rng.random() < probability:
            basket.append(add_on)

    return apply_rule


@dataclass
class SimulatedCafe:
    """Generates baskets of one random product (70%) or two (30%), and applies `basket_rules` to each."""

    shop: Shop
    basket_rules: list[BasketRule] = field(default_factory=list)
    menu: Mapping[str, tuple[str, str, str]] = field(default_factory=lambda: MENU)
    extra_menu: Mapping[str, tuple[str, str, str]] = field(default_factory=dict)  # sold only through `basket_rules`
    omitted_columns: tuple[str, ...] = ()  # of the CSV export
    baskets_per_hour: Mapping[int, int] = field(default_factory=lambda: dict.fromkeys(HOURS, 5))
    seed: int = 0
    next_day: date = FIRST_DAY

    def simulate_days(self, day_count: int) -> Shop:
        """Generate `day_count` days of sales from `next_day`, import them, and return the shop."""
        rng = random.Random(f"{self.seed} {self.next_day}")
        dates = [self.next_day + timedelta(offset) for offset in range(day_count)]
        rows = [row for day in dates for row in self._generate_rows(day, rng)]
        path = self.shop.path.with_name(f"sales-{self.next_day}.csv")
        with path.open("w", encoding="utf-8", newline="") as file:
            columns = [name for name in rows[0] if name not in self.omitted_columns]
            writer = csv.DictWriter(file, columns, extrasaction="ignore")
            writer.writeheader()
            writer.writerows(rows)
        self.next_day += timedelta(day_count)
        self.shop.import_files([path])
        return self.shop

    def _generate_rows(self, day: date, rng: random.Random) -> Iterable[dict[str, object]]:
        full_menu = {**self.menu, **self.extra_menu}
        for hour, basket_count in self.baskets_per_hour.items():
            for minute in sorted(rng.sample(range(60), basket_count)):
                basket = list(rng.sample(list(self.menu), 2 if rng.random() < 0.3 else 1))
                for rule in self.basket_rules:
                    rule(basket, day, rng)
                for line in basket:
                    product, price, modifiers = (line, full_menu[line][1], "") if isinstance(line, str) else line
                    category, _price, cost = full_menu.get(product, ("", "", ""))
                    yield {
                        "Date": day,
                        "Time": f"{hour:02}:{minute:02}",
                        "Receipt": f"{day:%y%m%d}{hour:02}{minute:02}",
                        "Product": product,
                        "Category": category,
                        "Modifiers": modifiers,
                        "Quantity": 1,
                        "Unit price": price,
                        "Unit cost": cost,
                    }


def find_idea(ideas, *products):
    """Return the idea on exactly `products`, in any order, or None."""
    return next((idea for idea in ideas if set(idea.products) == set(products)), None)


def filter_ideas_by_product(ideas, product):
    return [idea for idea in ideas if product in idea.products]


def count_baskets_containing(shop, *products):
    return sum(set(products) <= set(basket.products) for basket in shop.list_baskets())
