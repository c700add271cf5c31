"""The descriptive statistics of any two or three products, whether or not they are a significant pairing."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

from posbasket.core.basket_index import Int32Array, find_baskets_containing
from posbasket.core.errors import PosbasketError
from posbasket.core.i18n import _
from posbasket.core.sales import Sales
from posbasket.insights.pairings.evidence.attach_rates import RuleBaskets
from posbasket.insights.pairings.evidence.peak_times import describe_peak_times
from posbasket.insights.pairings.evidence.text import DEFAULT_FORMATS, TextFormats, describe_rule
from posbasket.insights.pairings.evidence.timeline import TimeBins, get_timeline
from posbasket.insights.pairings.evidence.trend import Trend, classify_trend


@dataclass(frozen=True)
class Breakdown[Label]:
    """Basket counts by time bin. The four tuples are parallel."""

    labels: tuple[Label, ...]
    joint_counts: tuple[int, ...]  # baskets with all the products
    antecedent_counts: tuple[int, ...]  # baskets with the antecedent, with or without the consequent
    basket_counts: tuple[int, ...]  # all baskets


@dataclass(frozen=True, eq=False)
class Evidence:
    """The statistics of a rule. The last product is its consequent, and the other one or two are its antecedent."""

    products: tuple[str, ...]
    count: int  # baskets with all the products
    antecedent_count: int
    consequent_count: int
    basket_count: int
    sentence: str  # compares the attach rate with that of other customers
    peak_times: str  # such as "mostly at weekends"; empty without a significant peak
    trend: Trend | None  # None if inconclusive
    by_hour: Breakdown[int] | None  # 0 to 23; None without times
    by_weekday: Breakdown[int] | None  # Monday is 0; None without dates
    by_month: Breakdown[date] | None  # each month's first day, with no gaps; None without dates
    basket_indices: Int32Array  # of the baskets with all the products

    @property
    def summary(self) -> str:
        """`sentence`, followed by the peak times and the trend if there are any."""
        peak_text = _("It happens {when}.").format(when=self.peak_times) if self.peak_times else ""
        trend_texts = {"new": _("This pairing is new."), "growing": _("It is growing."), "fading": _("It is fading.")}
        return " ".join(filter(None, [self.sentence, peak_text, trend_texts.get(self.trend or "")]))


def compute_evidence(sales: Sales, product_names: Sequence[str], formats: TextFormats = DEFAULT_FORMATS) -> Evidence:
    """Compute the statistics of the rule whose consequent is the last of `product_names`, which are names or codes.

    Raises `PosbasketError` unless they are two or three distinct products of `sales`.
    """
    items = _resolve_items(sales, product_names)
    baskets = RuleBaskets(
        joint=find_baskets_containing(sales, *items),
        antecedent=find_baskets_containing(sales, *items[:-1]),
        consequent=find_baskets_containing(sales, items[-1]),
    )
    timeline = get_timeline(sales)
    return Evidence(
        products=tuple(sales.products[item].name for item in items),
        count=len(baskets.joint),
        antecedent_count=len(baskets.antecedent),
        consequent_count=len(baskets.consequent),
        basket_count=len(sales),
        sentence=describe_rule(sales, items, baskets, formats),
        peak_times=describe_peak_times(timeline, baskets.joint, formats),
        trend=classify_trend(timeline.weeks_ago.count_baskets(baskets.joint), timeline.weeks_ago.basket_counts),
        by_hour=_build_breakdown(timeline.hours, range(24), baskets),
        by_weekday=_build_breakdown(timeline.weekdays, range(7), baskets),
        by_month=_build_breakdown(timeline.months, timeline.month_starts, baskets),
        basket_indices=baskets.joint,
    )


def _resolve_items(sales: Sales, names: Sequence[str]) -> list[int]:
    items = []
    for name in names:
        item = sales.find_item(name)
        if item is None:
            raise PosbasketError(_("There is no product called “{name}” in these sales.").format(name=name))
        items.append(item)
    if len(items) not in (2, 3) or len(set(items)) < len(items):
        raise PosbasketError(
            _("Choose two or three different products, not “{names}”.").format(names=" + ".join(names))
        )
    return items


def _build_breakdown[Label](bins: TimeBins, labels: Sequence[Label], baskets: RuleBaskets) -> Breakdown[Label] | None:
    """Count `baskets` by bin, or return None if no basket of the sales has a known bin."""
    if not bins.basket_counts.any():
        return None
    columns = (bins.count_baskets(baskets.joint), bins.count_baskets(baskets.antecedent), bins.basket_counts)
    return Breakdown(tuple(labels), *(tuple(column.tolist()) for column in columns))
