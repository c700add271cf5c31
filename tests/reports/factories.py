"""Shops with synthetic sales and known pairings, including product names that are difficult to render."""

import csv
import random
from datetime import date, timedelta
from decimal import Decimal

from posbasket import Shop

LONG_NAME = "Slow-roasted heritage tomato tart " * 5 + "with basil and burnt honey END"
LONG_WORD = "W" * 197 + "END"
JAPANESE, THAI, ARABIC = "抹茶ラテ", "ชาไทยเย็น", "قهوة عربية"
SPECIAL_CHARACTER_PAIRS = [
    ("Size <S>", "M&M"),
    (LONG_NAME, LONG_WORD),
    ("=1+1", "<b>{0}</b> &amp;"),
    (JAPANESE, THAI),
    (ARABIC, "<r>Bun</r>"),
]
PLAIN_PAIRS = [("Coffee", "Muffin"), ("Tea", "Scone"), ("Soup", "Roll"), ("Wrap", "Juice"), ("Pie", "Mash")]
FIRST_DAY, CLOSED_DAY = date(2026, 3, 2), date(2026, 3, 18)


def make_synthetic_shop(path, pairs=PLAIN_PAIRS, day_count=42, baskets_per_day=70, with_prices=True, with_dates=True):
    """Return an open shop at `path` in which each (anchor, add-on) of `pairs` is a pairing. The caller closes it."""
    rng = random.Random(1)
    products = [name for pair in pairs for name in pair]
    rows = []
    for day in (FIRST_DAY + timedelta(offset) for offset in range(day_count)):
        for basket_index in range(baskets_per_day * (day != CLOSED_DAY)):
            anchor, add_on = rng.choice(pairs)
            basket = [anchor, add_on][: 1 + (rng.random() < 0.25)]
            basket += rng.sample(products, rng.random() < 0.3)
            for name in dict.fromkeys(basket):
                row = {"Receipt": f"{day:%j}{basket_index:03}", "Product": name, "Quantity": 1}
                if with_dates:
                    row |= {"Date": day, "Time": f"{9 + 8 * basket_index // baskets_per_day:02}:{basket_index % 60:02}"}
                rows.append(row | ({"Unit price": f"{3 + products.index(name) / 2:.2f}"} if with_prices else {}))
    export_path = path.with_suffix(".csv")
    with export_path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(rows)
    shop = Shop.open(path)
    shop.import_files([export_path])
    shop.update_settings(shop_name="Corner Café", currency="GBP", locale="en_GB")
    return shop


def make_special_character_shop(path):
    """Return an open shop whose names have markup, formulas and non-Latin scripts, with own ideas and a trial."""
    shop = make_synthetic_shop(path, SPECIAL_CHARACTER_PAIRS)
    shop.update_settings(shop_name="Tom & <i>Jo</i>'s")
    for pair in SPECIAL_CHARACTER_PAIRS:
        shop.ideas.add_custom_idea(*pair, Decimal("0.50"))
    idea = shop.ideas.draft_idea(LONG_NAME, "M&M", Decimal("0.50"))
    shop.trials.start_trial(idea, FIRST_DAY + timedelta(42), "item", "<Deal> {1}", rng=random.Random(1))
    return shop
