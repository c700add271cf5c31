from datetime import timedelta
from typing import get_args

import pytest

from posbasket.core.errors import Cancelled, PosbasketError
from posbasket.core.paths import get_default_shop_path
from posbasket.core.progress import Progress
from posbasket.promotions.offers import OfferKind
from posbasket.shop.demo import add_demo_day, open_demo_shop
from posbasket.shop.trials import TrialService


@pytest.fixture
def demo():
    with open_demo_shop() as shop:
        yield shop


def test_demo_is_labelled_and_separate_from_the_default_shop(demo):
    assert demo.is_demo
    assert "made up" in demo.settings.shop_name
    assert not get_default_shop_path().exists()


def test_demo_has_all_offer_kinds_but_placement_and_a_profitable_trial(demo):
    assert {idea.kind for idea in demo.get_ideas()} >= set(get_args(OfferKind)) - {"placement"}
    assert demo.get_ideas(level="category")
    assert [verdict.outcome for verdict in demo.trials.list_verdicts()] == ["paid"]


def test_reopening_the_demo_adds_nothing(demo):
    with open_demo_shop() as reopened:
        assert reopened.get_status() == demo.get_status()


def test_add_demo_day_imports_the_next_open_day(demo):
    last_day = demo.get_day_totals()[-1].day
    assert add_demo_day(demo).first_day == last_day + timedelta(2)  # closed on Mondays
    assert add_demo_day(demo).first_day == last_day + timedelta(3)


def test_demo_customers_respond_to_a_trial(demo):
    idea = next(idea for idea in demo.get_ideas() if idea.kind == "combo")
    trial = demo.trials.start_trial(idea, rung_up="item", till_name="Afternoon treat")
    for _day in range(13):
        add_demo_day(demo)
    verdict = demo.trials.get_verdict(trial.id)
    assert verdict.on_counts.deal_item_count > 0
    assert verdict.on_counts.attach_rate > verdict.off_counts.attach_rate


def test_add_demo_day_rejects_a_real_shop(shop):
    with pytest.raises(PosbasketError, match="demo"):
        add_demo_day(shop)
    assert shop.get_status().receipts == 0


def test_cancelled_generation_leaves_no_partial_demo(monkeypatch):
    progress, start_trial = Progress(), TrialService.start_trial

    def cancel_and_start_trial(*arguments, **options):
        progress.cancel()
        return start_trial(*arguments, **options)

    with monkeypatch.context() as patch:
        patch.setattr(TrialService, "start_trial", cancel_and_start_trial)
        with pytest.raises(Cancelled):
            open_demo_shop(progress)
    with open_demo_shop() as demo:
        assert len(demo.get_day_totals()) == 26 * 6
        assert len(demo.trials.list_trials()) == 1
