"""The true history of a simulated shop: every receipt, with the time of each later change."""

import string
from collections import Counter
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from random import Random

from tests.simulator.features import Features

NEVER = datetime.max
DAY = timedelta(days=1)


@dataclass(frozen=True)
class Product:
    name: str
    new_name: str  # the name after a rename
    category: str
    code: str
    price_cents: int


PRODUCTS = (
    Product("Latte", "Caffe Latte", "Drinks", "DR-01", 340),
    Product("Green Tea", "Sencha", "Drinks", "DR-02", 255),
    Product("Orange Juice", "Fresh Orange Juice", "Drinks", "DR-03", 310),
    Product("Lager", "House Lager", "Drinks", "DR-04", 520),
    Product("Red Wine", "Merlot", "Drinks", "DR-05", 675),
    Product("Tomato Soup", "Roast Tomato Soup", "Food", "FO-01", 590),
    Product("Cheese Toastie", "Grilled Cheese", "Food", "FO-02", 645),
    Product("Greek Salad", "Feta Salad", "Food", "FO-03", 820),
    Product("Burger", "Beef Burger", "Food", "FO-04", 1150),
    Product("Scone", "Fruit Scone", "Bakery", "BA-01", 280),
    Product("Brownie", "Chocolate Brownie", "Bakery", "BA-02", 325),
    Product("Croissant", "Butter Croissant", "Bakery", "BA-03", 230),
)
POPULARITIES = (9, 4, 3, 5, 3, 3, 4, 2, 3, 4, 3, 4)


@dataclass(frozen=True)
class Till:
    name: str
    outlet: str


@dataclass(eq=False)
class Line:
    product: Product
    quantity: int  # negative on a refund
    sold_at: datetime
    added_at: datetime  # later than `sold_at` if an edit added the line
    removed_at: datetime = NEVER


@dataclass(eq=False)
class Receipt:
    till: Till
    opened_at: datetime
    lines: list[Line]
    number: str = ""
    is_tab: bool = False
    is_refund: bool = False
    voided_at: datetime = NEVER


@dataclass
class Ledger:
    features: Features
    tills: list[Till]
    first_day: datetime  # midnight
    day_count: int
    opening_offset: timedelta  # from midnight
    opening_duration: timedelta
    tax_basis_points: int
    receipts: list[Receipt] = field(default_factory=list)  # ordered by `opened_at`
    renamed_products: tuple[Product, ...] = ()
    renamed_at: datetime = NEVER

    def get_opening_time(self, day_index: int) -> datetime:
        return self.first_day + day_index * DAY + self.opening_offset

    def compute_amounts(self, line: Line) -> tuple[int, int]:
        """Return the net amount and the tax of `line`, in cents."""
        amount, rate = line.product.price_cents * abs(line.quantity), self.tax_basis_points
        is_included = "tax-included" in self.features
        divisor = 10_000 + rate * is_included
        tax = (2 * amount * rate + divisor) // (2 * divisor)
        sign = 1 if line.quantity > 0 else -1
        return sign * (amount - tax * is_included), sign * tax


def generate_ledger(rng: Random, features: Features) -> Ledger:
    tills = [Till("Till 1", "High Street")]
    if features & {"several-tills", "several-outlets"}:
        tills.append(Till("Till 2", "Harbour" if "several-outlets" in features else "High Street"))
        if rng.random() < 0.25:
            tills.append(Till("Till 3", "High Street"))
    tax_rates = (700, 1000, 1900, 2000, 2500) if "tax-included" in features else (600, 725, 825, 1000, 2000)
    ledger = Ledger(
        features,
        tills,
        first_day=datetime(2025, 1, 1) + rng.randrange(365) * DAY,
        day_count=rng.randint(1 if features & {"single-export", "noon-and-closing"} else 2, 4),
        opening_offset=timedelta(hours=18 if "late-hours" in features else 8),
        opening_duration=timedelta(hours=8),
        tax_basis_points=rng.choice(tax_rates) if features & {"tax-included", "tax-added"} else 0,
    )
    _add_sales(rng, ledger)
    if "refunds" in features:
        _add_refunds(rng, ledger)
    ledger.receipts.sort(key=lambda receipt: receipt.opened_at)
    _assign_numbers(rng, ledger)
    if features & {"rename", "retroactive-rename"}:
        ledger.renamed_products = tuple(rng.sample(PRODUCTS, rng.randint(1, 2)))
        ledger.renamed_at = rng.choice(ledger.receipts).opened_at
    return ledger


def _draw_lines(rng: Random, sold_at: datetime, line_count: int) -> list[Line]:
    products = rng.choices(PRODUCTS, POPULARITIES, k=line_count)
    return [Line(product, rng.choices((1, 2, 3), (8, 2, 1))[0], sold_at, sold_at) for product in products]


def _add_sales(rng: Random, ledger: Ledger) -> None:
    till_weights = [1, *(rng.choice((1, 0.6, 0.15)) for _till in ledger.tills[1:])]
    has_tabs = bool(ledger.features & {"tabs-line-times", "tabs-opening-time"})
    duration_seconds = int(ledger.opening_duration.total_seconds())
    for index in range(rng.randint(20, 145)):
        opening_time = ledger.get_opening_time(index % ledger.day_count)
        opened_at = opening_time + timedelta(seconds=rng.randrange(duration_seconds))
        lines = _draw_lines(rng, opened_at, rng.choices((1, 2, 3, 4), (4, 4, 2, 1))[0])
        receipt = Receipt(rng.choices(ledger.tills, till_weights)[0], opened_at, lines)
        if has_tabs and rng.random() < 0.2:
            sold_at = opened_at
            for _round in range(rng.randint(1, 3)):
                sold_at += timedelta(seconds=rng.randint(300, 2700))
                if sold_at < opening_time + ledger.opening_duration:
                    repeated_line = Line(lines[0].product, lines[0].quantity, sold_at, sold_at)
                    lines += [repeated_line] if rng.random() < 0.3 else _draw_lines(rng, sold_at, rng.randint(1, 2))
                    receipt.is_tab = True
        ledger.receipts.append(receipt)


def _add_refunds(rng: Random, ledger: Ledger) -> None:
    """Refund one line each of a few sales, on a receipt with its own number, on the same day or a later one."""
    for sale in rng.sample(ledger.receipts, rng.randint(1, 5)):
        opening_time = ledger.get_opening_time(rng.randrange(ledger.day_count))
        refunded_at = opening_time + timedelta(seconds=rng.randrange(int(ledger.opening_duration.total_seconds())))
        if refunded_at > sale.lines[-1].sold_at:
            line = rng.choice(sale.lines)
            refund_line = Line(line.product, -line.quantity, refunded_at, refunded_at)
            ledger.receipts.append(Receipt(sale.till, refunded_at, [refund_line], is_refund=True))


def _assign_numbers(rng: Random, ledger: Ledger) -> None:
    """Number the receipts. Unique numbers come from one counter, and the others from a counter per till."""
    features = ledger.features
    if "no-numbers" in features:
        return
    modulus = rng.choice((20, 30, 50, 99))
    first_number = rng.randint(1, 9000)
    offsets = {till: rng.randrange(modulus) for till in ledger.tills}
    reset_at = rng.choice(ledger.receipts[5:-5]).opened_at
    offset_before_reset = rng.choice((0, 0, 10, 400))
    restart_offset = timedelta(hours=rng.choice((0, 5)))  # a daily counter restarts at midnight or after closing
    counts: Counter[object] = Counter()
    for receipt in ledger.receipts:
        if "unique-numbers" in features:
            counter_key, offset = None, first_number
        elif "daily-numbers" in features:
            counter_key, offset = (receipt.till, (receipt.opened_at - restart_offset).date()), 0
        elif "reset-numbers" in features:
            is_before_reset = receipt.opened_at < reset_at
            counter_key, offset = (receipt.till, is_before_reset), offset_before_reset * is_before_reset
        else:
            counter_key, offset = receipt.till, offsets[receipt.till]
        value = offset + counts[counter_key]
        counts[counter_key] += 1
        value = (value % modulus if "wrapping-numbers" in features else value) + 1
        receipt.number = f"{value:06}" if "leading-zeros" in features else str(value)
        if "square" in features:
            receipt.number = "".join(rng.choices(string.ascii_letters + string.digits, k=24)) + "eV"


def apply_changes(rng: Random, ledger: Ledger, export_times: list[datetime]) -> None:
    """Edit and void a few sales, each once, just before one of the `export_times` that follow the sale."""
    features = ledger.features
    change_kinds = rng.choices(("add", "remove", "replace", "quantity"), k=rng.randint(1, 4) * ("edits" in features))
    change_kinds += ["void"] * rng.randint(1, 3) * bool(features & {"voids-marked", "voids-deleted"})
    sales = [receipt for receipt in ledger.receipts if not receipt.is_tab and not receipt.is_refund]
    for kind, receipt in zip(change_kinds, rng.sample(sales, len(sales)), strict=False):
        later_times = sorted({time for time in export_times if time > receipt.opened_at})
        changed_at = rng.choice(later_times[1:] or later_times) - timedelta(microseconds=1)
        line = rng.choice(receipt.lines)
        if kind == "void":
            receipt.voided_at = changed_at
        elif kind == "quantity":
            line.removed_at = changed_at
            new_line = Line(line.product, line.quantity + 1, line.sold_at, changed_at)
            receipt.lines.insert(receipt.lines.index(line), new_line)
        else:
            if kind != "add" and len(receipt.lines) > 1:
                line.removed_at = changed_at
            if kind != "remove":
                other_products = [product for product in PRODUCTS if product != line.product]
                receipt.lines.append(Line(rng.choice(other_products), 1, line.sold_at, changed_at))
