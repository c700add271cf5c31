"""Sample receipts and the last day's takings of a parsed source, for the owner to confirm before they are stored."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date, time
from decimal import Decimal

import numpy as np
from numpy.typing import NDArray

from posbasket.core.i18n import _
from posbasket.core.money import MISSING, QUANTITY_SCALE, from_units, round_to_cents
from posbasket.core.periods import NO_DAY, NO_TIME, to_date
from posbasket.core.questions import Questionnaire
from posbasket.core.receipts import LineState, SalesFile
from posbasket.core.table_preview import TablePreview

MAX_SAMPLE_LINES = 6
_CANDIDATE_COUNT = 500  # the most recent receipts, which the owner can still look up on the till


@dataclass(frozen=True)
class SampleLine:
    name: str
    quantity: Decimal
    amount: Decimal | None  # after discounts, and with tax if the prices include it


@dataclass(frozen=True)
class SampleReceipt:
    number: str
    day: date | None
    time_of_day: time | None
    outlet: str
    lines: Sequence[SampleLine]  # the first MAX_SAMPLE_LINES with a product
    line_count: int
    tax: Decimal | None
    total: Decimal | None  # with tax


@dataclass(frozen=True)
class SourcePreview:
    """How the most recent file of one layout was read."""

    layout: str
    file_name: str
    table: TablePreview
    questionnaire: Questionnaire
    date_order: str
    tax_in_price: bool | None  # None if the file has no tax
    currency: str
    receipts: Sequence[SampleReceipt]
    last_day: date | None  # the last trading day with a sale; if None, the next three fields cover the whole file
    receipt_count: int
    outlet_count: int
    takings: Decimal | None


def build_source_preview(sales_files: Sequence[SalesFile], day_end_seconds: int) -> SourcePreview:
    """Return the preview of `sales_files`, which share a layout. Only one is used, because they may overlap."""
    sales = max(sales_files, key=lambda each: (int(each.receipts.day.max(initial=NO_DAY)), len(each.receipts)))
    receipts, lines = sales.receipts, sales.lines
    is_before_day_end = (receipts.seconds_of_day != NO_TIME) & (receipts.seconds_of_day < day_end_seconds)
    days = receipts.day - (is_before_day_end & (receipts.day != NO_DAY))
    has_sold_line = np.logical_or.reduceat(lines.state == LineState.SOLD, receipts.offsets[:-1])
    last_day = int((days[has_sold_line] if has_sold_line.any() else days).max(initial=NO_DAY))
    is_last_day, is_counted = days == last_day, lines.state != LineState.VOIDED
    day_lines = np.flatnonzero(np.repeat(is_last_day, np.diff(receipts.offsets)) & is_counted)
    candidates = [_build_receipt(sales, int(index)) for index in np.flatnonzero(has_sold_line)[-_CANDIDATE_COUNT:]]
    return SourcePreview(
        layout=sales.layout,
        file_name=sales.name,
        table=sales.table,
        questionnaire=sales.questionnaire,
        date_order=sales.date_order,
        tax_in_price=None if lines.tax is None else bool(sales.tax_in_price),
        currency=sales.currency,
        receipts=_select_samples(candidates[::-1]),
        last_day=None if last_day == NO_DAY else to_date(last_day),
        receipt_count=int(is_last_day.sum()),
        outlet_count=len(np.unique(receipts.outlet[is_last_day])),
        takings=_sum_money(day_lines, lines.amount, lines.tax),
    )


def _build_receipt(sales: SalesFile, index: int) -> SampleReceipt:
    receipts, lines = sales.receipts, sales.lines
    indices = np.arange(receipts.offsets[index], receipts.offsets[index + 1])
    indices = indices[lines.state[indices] != LineState.VOIDED]
    item_indices = indices[lines.item[indices] >= 0]
    sample_lines = []
    for line_index in item_indices[:MAX_SAMPLE_LINES]:
        item = sales.items[lines.item[line_index]]
        name = item.name or _("product {code}").format(code=item.code)
        name += f" ({item.variant})" if item.variant else ""
        amount = _sum_money(np.array([line_index]), lines.amount, lines.tax if sales.tax_in_price else None)
        sample_lines.append(SampleLine(name, Decimal(int(lines.quantity[line_index])) / QUANTITY_SCALE, amount))
    day, seconds = int(receipts.day[index]), int(receipts.seconds_of_day[index])
    return SampleReceipt(
        number="" if receipts.number is None else receipts.number[index],
        day=None if day == NO_DAY else to_date(day),
        time_of_day=None if seconds == NO_TIME else time(seconds // 3600 % 24, seconds // 60 % 60),
        outlet=sales.outlets[receipts.outlet[index]],
        lines=sample_lines,
        line_count=len(item_indices),
        tax=_sum_money(indices, lines.tax),
        total=_sum_money(indices, lines.amount, lines.tax),
    )


def _sum_money(
    indices: NDArray[np.intp], amounts: NDArray[np.int64] | None, taxes: NDArray[np.int64] | None = None
) -> Decimal | None:
    """Return the sum of `amounts` and `taxes` at `indices`, or None if all those amounts are missing."""
    if amounts is None or (amounts[indices] == MISSING).all():
        return None
    values = amounts[indices] if taxes is None else np.append(amounts[indices], taxes[indices])
    return round_to_cents(from_units(int(values[values != MISSING].sum())))


def _select_samples(candidates: list[SampleReceipt]) -> list[SampleReceipt]:
    """Return up to three receipts: with several lines, a quantity and a discount. Earlier `candidates` win ties."""
    price_counts = defaultdict[str, Counter[Decimal]](Counter)
    for line in (line for receipt in candidates for line in receipt.lines):
        if line.amount is not None and line.quantity > 0:
            price_counts[line.name][line.amount / line.quantity] += 1
    usual_prices = {name: counts.most_common(1)[0][0] for name, counts in price_counts.items()}

    def is_discounted(line: SampleLine) -> bool:
        return line.amount is not None and line.amount < round_to_cents(usual_prices.get(line.name, 0) * line.quantity)

    criteria: list[Callable[[SampleLine], bool]] = [lambda _line: True, lambda line: line.quantity != 1, is_discounted]
    samples: list[SampleReceipt] = []
    for criterion in criteria[: len(candidates)]:
        scores = [
            (any(map(criterion, each.lines)), each.line_count <= MAX_SAMPLE_LINES, min(each.line_count, 3))
            for each in candidates
        ]
        samples.append(candidates.pop(scores.index(max(scores))))
    return samples
