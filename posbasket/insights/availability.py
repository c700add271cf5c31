"""Inference of which products are still on sale. Tills do not export this, so the time since the last sale is used."""

import numpy as np
from numpy.typing import NDArray

from posbasket.core.basket_index import get_inverted_index
from posbasket.core.periods import NO_DAY
from posbasket.core.sales import Sales
from posbasket.insights.availability_kernel import summarize_recent_sale_days

GRACE_DAYS = 7  # calendar days; any product can be out of stock briefly
MAX_GAP_DAYS = 250  # open days; about a trading year
RECENT_SALE_DAYS = 10  # only these set a product's sales rate, which excludes the gap between two seasons
SIGNIFICANCE_LEVEL = 0.01


def infer_availability(sales: Sales) -> NDArray[np.bool_]:
    """Return a mask by item: the product has sales, and the gap since its last one is plausible at its sales rate.

    Gaps are counted in open days, so a closure makes no product unavailable. A product that has only undated sales
    is available.
    """
    inverted_index, (days, run_lengths) = get_inverted_index(sales), sales.day_runs
    available = inverted_index.get_row_lengths() > 0
    open_days = np.unique(days[days != NO_DAY])
    if not len(open_days):
        return available
    day_indices = np.where(days == NO_DAY, -1, np.searchsorted(open_days, days)).astype(np.int32).repeat(run_lengths)
    summaries = np.zeros((len(inverted_index), 3), np.int32)
    summarize_recent_sale_days(
        inverted_index.offsets.data,
        inverted_index.values.data,
        day_indices.data,
        RECENT_SALE_DAYS,
        summaries.ravel().data,
    )
    dated = summaries[:, 0] > 0
    sale_day_counts, last_day, first_day = summaries[dated].T
    span_days = last_day - first_day + 1
    gap_days = len(open_days) - 1 - last_day

    # Null hypothesis: the product was on sale throughout, so its sale days are a uniform sample without replacement
    # from the span and the gap. The p-value is the hypergeometric probability that all of them fall in the span.
    p_values = np.ones(len(last_day))
    for draw in range(RECENT_SALE_DAYS):
        active = draw < sale_day_counts
        p_values[active] *= (span_days[active] - draw) / (span_days[active] + gap_days[active] - draw)
    past_grace_period = open_days[-1] - open_days[last_day] >= GRACE_DAYS
    available[dated] = ~(past_grace_period & (p_values < SIGNIFICANCE_LEVEL)) & (gap_days < MAX_GAP_DAYS)
    return available
