"""Walk-forward training of the ranker: tables from the baskets before a split predict held-out lines after it."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from posbasket.core.i18n import _
from posbasket.core.progress import Progress
from posbasket.core.sales import Sales
from posbasket.insights.suggestions.carts import Carts, select_training_lines
from posbasket.insights.suggestions.cooccurrence import Float32Array
from posbasket.insights.suggestions.feature_tables import FeatureTables
from posbasket.insights.suggestions.features import retrieve_candidates
from posbasket.insights.suggestions.history import History
from posbasket.insights.suggestions.ranker import CANDIDATE_COUNT, CandidateRanker

FOLD_BOUNDARIES = (1.0, 0.85, 0.7, 0.55, 0.4)  # fractions of the baskets; a fold is predicted from all earlier ones
MAX_SAMPLES = 20_000  # earlier folds are used only until this is reached
RETRIEVAL_BATCH_SIZE = 250
SAMPLING_PROGRESS_FRACTION = 0.8  # the part of the fit's time that generating samples takes


def train_ranker(sales: Sales, progress: Progress) -> CandidateRanker:
    """Train a ranker on the latest baskets of `sales`, or return an untrained one if they yield no samples."""
    batches = list(_generate_samples(sales, progress))
    if not batches:
        return CandidateRanker.create_untrained()
    features, is_valid, is_target = map(np.concatenate, zip(*batches, strict=True))
    del batches  # as large as `features`
    progress.report(_("Learning what goes together"), SAMPLING_PROGRESS_FRACTION)
    return CandidateRanker.train(features, is_valid, is_target, progress)


def _generate_samples(
    sales: Sales, progress: Progress
) -> Iterator[tuple[Float32Array, NDArray[np.bool_], NDArray[np.bool_]]]:
    """Yield batches of `(features, is_valid, is_target)` for `CandidateRanker.train`."""
    folds = list(_generate_folds(sales))
    completed_count, total_count = 0, sum(len(line_indices) for _first_basket, line_indices in folds)
    for first_basket, line_indices in folds:
        history = History.from_sales(sales.take(np.arange(len(sales)) < first_basket))
        tables = FeatureTables.from_history(history, progress)
        for start in range(0, len(line_indices), RETRIEVAL_BATCH_SIZE):
            progress.report(
                _("Learning what goes together"), SAMPLING_PROGRESS_FRACTION * completed_count / total_count
            )
            held_out_lines = line_indices[start : start + RETRIEVAL_BATCH_SIZE]
            carts = Carts.from_held_out_lines(sales, held_out_lines)
            items, features = retrieve_candidates(history, tables, carts, CANDIDATE_COUNT)
            yield features, items >= 0, items == sales.baskets.items[held_out_lines, None]
            completed_count += len(held_out_lines)


def _generate_folds(sales: Sales) -> Iterator[tuple[int, NDArray[np.intp]]]:
    """Yield each fold's first basket index and a random sample of its lines to hold out, latest fold first."""
    offsets, is_eligible = sales.baskets.offsets, select_training_lines(sales)
    rng = np.random.default_rng(0)
    remaining_count = MAX_SAMPLES
    for end_fraction, start_fraction in pairwise(FOLD_BOUNDARIES):
        start, end = int(start_fraction * len(sales)), int(end_fraction * len(sales))
        line_indices = offsets[start] + np.flatnonzero(is_eligible[offsets[start] : offsets[end]])
        if sample_count := min(remaining_count, len(line_indices)):
            yield start, rng.choice(line_indices, sample_count, replace=False)
            remaining_count -= sample_count
