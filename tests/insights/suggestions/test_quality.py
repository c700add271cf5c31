"""Hit rate and calibration on held-out baskets."""

import numpy as np
import pytest

from tests.insights.pairings.simulated import simulate_grocer, simulate_restaurant
from tests.insights.suggestions import protocol
from tests.insights.suggestions.real_shops import load_real_sales


@pytest.fixture(scope="module", params=["grocer", "restaurant", "bread-basket", "odoo"])
def sales(request):
    if request.param == "grocer":
        return simulate_grocer(11, planted=8, days=90, per_day=60, products=100).sales
    if request.param == "restaurant":
        return simulate_restaurant(12, planted=6, per_day=25).sales
    return load_real_sales(request.getfixturevalue("data"), request.param)


def test_hit_rate_exceeds_the_ease_and_best_seller_baselines(sales):
    evaluation = protocol.HoldoutEvaluation.from_sales(sales, 3000)
    _probabilities, is_hit = evaluation.evaluate_suggester()
    assert is_hit.sum(axis=1).mean() > max(
        protocol.evaluate_ease(evaluation)[0], protocol.evaluate_best_sellers(evaluation)
    )


def test_probabilities_are_calibrated_in_each_tercile(sales):
    """The model is refitted daily, since it cannot predict a menu change after its last training basket."""
    probabilities, is_hit = protocol.HoldoutEvaluation.from_sales(sales, 3000).evaluate_suggester(refreshed_from=sales)
    for tercile in np.array_split(np.argsort(probabilities.ravel()), 3):
        assert is_hit.ravel()[tercile].mean() == pytest.approx(
            probabilities.ravel()[tercile].mean(), rel=0.15, abs=0.02
        )
