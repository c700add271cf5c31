from dataclasses import replace
from datetime import date
from decimal import Decimal

import pytest

from posbasket import Shop
from posbasket.core.errors import PosbasketError
from posbasket.core.formats import Formats
from posbasket.core.periods import Period
from posbasket.reports.documents.promotion import build_promotion_report
from posbasket.reports.layout.pagination import PAPERS
from tests.reports.factories import CLOSED_DAY, make_synthetic_shop
from tests.reports.reading import extract_page_texts, extract_text

A4 = PAPERS["a4"]


@pytest.mark.parametrize("paper", ["a4", "letter"])
def test_first_page_is_a_complete_summary(report, paper):
    first_page, second_page = extract_page_texts(build_promotion_report(report, PAPERS[paper]))
    for expected_text in ("Corner Café", "2 Mar 2026 to 12 Apr 2026", "no sales: 18 Mar 2026", "2,870", "Page 1 of 2"):
        assert expected_text in first_page
    summary_ideas = [idea for idea in report.ideas if idea.headline in first_page]
    assert 3 <= len(summary_ideas) <= 5
    assert summary_ideas == list(report.ideas[: len(summary_ideas)])
    for idea in summary_ideas:
        assert idea.action in first_page
        assert idea.evidence in first_page
        assert idea.deal_summary in first_page
    assert all(idea.headline in second_page for idea in report.ideas[len(summary_ideas) :])
    assert all(sentence in second_page for _pairing, sentence in report.pairings)
    assert "What this report assumes" in second_page


def test_deal_is_shown_with_its_break_even_and_the_assumed_margin(special_character_report):
    first_page = extract_page_texts(build_promotion_report(special_character_report, A4))[0]
    assert (
        f"{special_character_report.ideas[0].deal.break_even_sales} extra sales to break even in 42 days" in first_page
    )
    assert "the margin is assumed to be 60%" in first_page


def test_page_break_splits_no_row_and_repeats_the_header(special_character_report):
    verdict = special_character_report.verdicts[0]
    verdicts = [replace(verdict, trial=replace(verdict.trial, headline=f"Trial {index} begins")) for index in range(25)]
    pages = extract_page_texts(build_promotion_report(replace(special_character_report, verdicts=verdicts), A4))
    trial_pages = [page for page in pages if "begins" in page]
    assert len(trial_pages) > 1
    for page in trial_pages:
        assert "Trial results" in page
        assert page.count("begins") == "".join(page.split()).count("Itrunsuntil")
    assert sum(page.count("begins") for page in pages) == 25


def test_roll_report_has_three_ideas_on_one_page(report):
    (page,) = extract_page_texts(build_promotion_report(report, PAPERS["80mm"]))
    assert [idea.headline in page for idea in report.ideas[:4]] == [True, True, True, False]


def test_money_and_dates_use_the_shop_locale(report):
    german_report = replace(report, formats=Formats("EUR", "de_DE"), takings=Decimal("1234.50"))
    first_page = extract_page_texts(build_promotion_report(german_report, A4))[0]
    assert "1.234,50 €" in first_page
    assert "18.03.2026" in first_page


def test_insufficient_sample_gives_one_page_with_an_explanation(qapp, tmp_path):
    with make_synthetic_shop(tmp_path / "shop.posbasket", day_count=1, baskets_per_day=15) as shop:
        (page,) = extract_page_texts(build_promotion_report(shop.build_report(), A4))
    assert "too early to tell" in page
    assert "Keep importing your sales" in page


def test_report_without_ideas_suggests_next_steps(report):
    (page,) = extract_page_texts(build_promotion_report(replace(report, ideas=[], pairings=[]), A4))
    assert "make an idea of your own" in page


def test_report_omits_prices_and_dates_that_the_sales_lack(qapp, tmp_path):
    with make_synthetic_shop(tmp_path / "shop.posbasket", with_prices=False, with_dates=False) as shop:
        minimal_report = shop.build_report()
    text = extract_text(build_promotion_report(minimal_report, A4))
    assert minimal_report.pairings[0][1] in text
    assert "Sales without dates" in text
    assert "no discount is proposed" in text
    assert not any(word in text for word in ("Takings", "£", "1970", "None"))


def test_period_filters_the_takings_and_the_missing_days(tmp_path):
    with make_synthetic_shop(tmp_path / "shop.posbasket") as shop:
        march = shop.build_report(Period(last=date(2026, 3, 31)))
        april = shop.build_report(Period(date(2026, 4, 1)))
        assert march.takings + april.takings == shop.get_status().net_sales
        assert (list(march.missing_days), list(april.missing_days)) == ([CLOSED_DAY], [])
        assert shop.build_report(Period(hours=frozenset([9]))).takings is None
        with pytest.raises(PosbasketError, match="no sales"):
            shop.build_report(Period(date(2030, 1, 1)))


def test_date_range_includes_days_with_only_hidden_products(tmp_path):
    (early_export := tmp_path / "early.csv").write_text(
        "Receipt,Date,Product,Quantity,Unit price\n1,2026-02-27,Bag,1,0.10\n"
    )
    with make_synthetic_shop(tmp_path / "shop.posbasket") as shop:
        shop.import_files([early_export])
        assert (report := shop.build_report()).hidden_products == ["Bag"]
        assert (report.first_day, report.takings) == (date(2026, 2, 27), shop.get_status().net_sales)


def test_real_cafe_report_has_two_pages(qapp, data, tmp_path):
    with Shop.open(tmp_path / "shop.posbasket") as shop:
        shop.import_files([data / "bread-basket" / "sales.csv"])
        _first_page, second_page = extract_page_texts(build_promotion_report(shop.build_report(), A4))
    assert "Toast + Coffee" in second_page
    assert "224" in second_page
    assert "Bread + Coffee" not in second_page
