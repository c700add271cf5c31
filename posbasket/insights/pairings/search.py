"""The pairing search: screen all pairs, extend some to triples, then test the candidates in every stratification."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np

from posbasket.core.i18n import _
from posbasket.core.progress import Progress
from posbasket.core.sales import Sales
from posbasket.insights.pairings.pair_candidates import PairCandidates
from posbasket.insights.pairings.ranked_sales import RankedSales
from posbasket.insights.pairings.results import PairingList, Pairings
from posbasket.insights.pairings.sample_size import check_sample_size
from posbasket.insights.pairings.screening import PairScreener
from posbasket.insights.pairings.significance.hypothesis_tests import estimate_baseline_odds_ratio, run_tests
from posbasket.insights.pairings.significance.null_model import compute_rest_size_null
from posbasket.insights.pairings.significance.strata import build_stratifications, stratify_by_time
from posbasket.insights.pairings.triple_candidates import MAX_SEEDS, TripleCandidates

MIN_CONFIRMED_PAIRINGS = 3  # with this many, the sample is never reported as insufficient
BASELINE_PRODUCTS = 40  # the pairs of this many best sellers give the shop's baseline odds ratio
THREAD_COUNT = 2  # the core count of a typical till PC


def find_pairings(sales: Sales, progress: Progress | None = None) -> Pairings:
    """Find the pairs and triples with a significant positive association, and the pairs with a negative one.

    Each candidate must pass a Mantel-Haenszel test in several stratifications by time and basket size, at
    Bonferroni-corrected critical values. Raises `Cancelled` if `progress` is cancelled.
    """
    progress = progress or Progress()
    progress.report(_("Counting what is bought together"))
    with ThreadPoolExecutor(THREAD_COUNT) as executor:
        stratifications_future = executor.submit(build_stratifications, sales)
        ranked = RankedSales(sales)
        screener = PairScreener(ranked, executor, progress)
        top_pairs = screener.count_all_pairs(BASELINE_PRODUCTS)
        pairs = PairCandidates(ranked, screener)
        stratifications = stratifications_future.result()
        baseline_odds_ratio = estimate_baseline_odds_ratio(
            ranked.inverted_index, top_pairs, stratify_by_time(sales), executor, progress
        )
        triples = TripleCandidates(ranked, screener, [top_pairs.select_most_frequent(MAX_SEEDS), pairs.positive])

        positive_test, negative_test = pairs.create_positive_test(baseline_odds_ratio), pairs.create_negative_test()
        triple_test = triples.create_test(baseline_odds_ratio)
        run_tests([positive_test, negative_test, triple_test], triples.basket_sets, stratifications, executor, progress)
        negative_test.apply_test("size", compute_rest_size_null(ranked, negative_test.remaining_overlaps))
        positive_records = np.concatenate([pairs.collect_records(positive_test), triples.collect_records(triple_test)])
        together = PairingList.from_unsorted(sales, positive_records)
        insufficient_sample = None
        if len(together.filter_confirmed()) < MIN_CONFIRMED_PAIRINGS:
            insufficient_sample = check_sample_size(sales, ranked, screener)
    apart = PairingList.from_unsorted(sales, pairs.collect_records(negative_test))
    return Pairings(together, apart, insufficient_sample)
