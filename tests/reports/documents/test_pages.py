"""Properties of every document, and the content of the staff card, idea sheet, sign and calendar."""

import math
from dataclasses import replace
from decimal import Decimal

import pytest
from PySide6.QtGui import QPalette

from posbasket.core.formats import Formats
from posbasket.reports.documents.calendar import build_trial_calendar
from posbasket.reports.documents.cards import build_idea_sheet, build_offer_sign, build_staff_card, has_sign
from posbasket.reports.documents.promotion import build_promotion_report
from posbasket.reports.layout.fonts import find_unprintable_characters
from posbasket.reports.layout.pagination import PAPERS
from tests.reports.factories import JAPANESE, LONG_NAME, LONG_WORD, THAI
from tests.reports.reading import extract_page_texts, extract_text, render_dark_pixel_mask

A4 = PAPERS["a4"]


def find_idea_with(report, product):
    return next(idea for idea in report.ideas if product in idea.products)


def adapt_builder(build_document, get_subject):
    """Wrap the builder of an idea's or a trial's document so that it takes (report, paper)."""
    return lambda report, paper: build_document(
        get_subject(report), report.shop_name, report.formats, paper, report.is_demo
    )


DOCUMENT_BUILDERS = {
    "report": build_promotion_report,
    "staff card": build_staff_card,
    "idea": adapt_builder(build_idea_sheet, lambda report: find_idea_with(report, LONG_WORD)),
    "sign": adapt_builder(build_offer_sign, lambda report: find_idea_with(report, LONG_WORD)),
    "calendar": adapt_builder(build_trial_calendar, lambda report: report.verdicts[0].trial),
}


@pytest.mark.parametrize("paper", PAPERS)
@pytest.mark.parametrize("kind", DOCUMENT_BUILDERS)
def test_long_names_are_complete_and_within_the_margins(special_character_report, kind, paper):
    document = DOCUMENT_BUILDERS[kind](special_character_report, PAPERS[paper])
    text = extract_text(document)
    assert LONG_NAME in text
    assert "Tom & <i>Jo</i>'s" in text
    margin = math.floor(document.paper.margin) - 1
    for page_index in range(len(document)):
        dark_pixels = render_dark_pixel_mask(document, page_index)
        assert dark_pixels.sum() == dark_pixels[margin:-margin, margin:-margin].sum() > 0


@pytest.mark.parametrize("kind", ["report", "staff card"])
def test_markup_in_names_is_escaped(special_character_report, kind):
    text = extract_text(DOCUMENT_BUILDERS[kind](special_character_report, A4))
    for name in ("Size <S>", "M&M", "=1+1", "<b>{0}</b> &amp;", LONG_WORD):
        assert name in text


@pytest.mark.parametrize("name", [JAPANESE, THAI])
def test_non_latin_scripts_are_rendered(special_character_report, name):
    if find_unprintable_characters(name):
        pytest.skip("this machine has no font for the script")
    assert name in extract_text(build_staff_card(special_character_report, A4))


def test_character_without_a_glyph_gives_a_warning(report):
    rare_characters = (
        "\N{TANGUT COMPONENT-001}\N{NUSHU CHARACTER-1B170}\N{KHITAN SMALL SCRIPT CHARACTER-18B00}\U00031350"
    )
    if not find_unprintable_characters(rare_characters):
        pytest.skip("this machine has a font for each")
    assert "no font" in extract_text(build_staff_card(replace(report, shop_name=rare_characters), A4))
    assert not build_staff_card(report, A4).font_warning


@pytest.mark.parametrize("kind", DOCUMENT_BUILDERS)
def test_demo_documents_have_a_notice(special_character_report, kind):
    assert (
        "made up" in extract_page_texts(DOCUMENT_BUILDERS[kind](replace(special_character_report, is_demo=True), A4))[0]
    )
    assert "made up" not in extract_text(DOCUMENT_BUILDERS[kind](special_character_report, A4))


def test_dark_theme_does_not_change_the_rendered_page(report, qapp):
    expected_pixels, original_palette = render_dark_pixel_mask(build_staff_card(report, A4), 0), qapp.palette()
    qapp.setPalette(QPalette("black"))
    try:
        assert (render_dark_pixel_mask(build_staff_card(report, A4), 0) == expected_pixels).all()
    finally:
        qapp.setPalette(original_palette)


def test_sign_shows_the_price_and_omits_the_margin(special_character_report):
    idea = find_idea_with(special_character_report, "M&M")
    (sign,) = extract_page_texts(build_offer_sign(idea, "Corner Café", special_character_report.formats, A4))
    assert "Size <S> + M&M £6.00 instead of £6.50 Corner Café" in sign
    assert "margin" not in sign.lower()
    assert has_sign(idea)
    assert not has_sign(replace(idea, offer=replace(idea.offer, kind="no-discount")))


def test_long_price_does_not_wrap_on_the_sign(special_character_report):
    idea = find_idea_with(special_character_report, "M&M")
    expensive_idea = replace(idea, deal=replace(idea.deal, full_price=Decimal(12_500_000), discount=Decimal(500_000)))
    (sign,) = extract_page_texts(build_offer_sign(expensive_idea, "", Formats("IDR", "en"), A4))
    assert any("".join(line.split()).endswith("12,000,000") for line in sign.splitlines())


def test_long_word_does_not_wrap_on_the_sign(special_character_report):
    idea = find_idea_with(special_character_report, "M&M")
    long_word_idea = replace(idea, offer=replace(idea.offer, products=("Kaffee", "Schwarzwälderkirschtorte")))
    (sign,) = extract_page_texts(build_offer_sign(long_word_idea, "", special_character_report.formats, A4))
    assert "Schwarzwälderkirschtorte" in ["".join(line.split()) for line in sign.splitlines()]


def test_idea_sheet_states_that_a_deal_never_breaks_even(special_character_report):
    idea = find_idea_with(special_character_report, "M&M")
    unprofitable_idea = replace(idea, deal=replace(idea.deal, discount=Decimal(5)))
    assert "Never Breaks even" in extract_text(
        build_idea_sheet(unprofitable_idea, "", special_character_report.formats, A4)
    )


def test_staff_card_without_ideas_has_a_placeholder(report):
    assert "nothing to suggest yet" in extract_text(build_staff_card(replace(report, ideas=[]), A4))


@pytest.mark.parametrize("paper", PAPERS)
def test_calendar_shows_the_state_of_each_trial_day(special_character_report, paper):
    trial = replace(special_character_report.verdicts[0].trial, headline="Tea and cake", calendar="10-1100" * 26)
    (page,) = extract_page_texts(build_trial_calendar(trial, "", special_character_report.formats, PAPERS[paper]))
    labels = {"on": "ON", "off": "off", "skip": "–"}
    assert (
        "".join(
            special_character_report.formats.format_short_day(day) + labels[trial.get_day_state(day)]
            for day in trial.list_days()
        )
        in page
    )
    assert "Ring it up as “<Deal> {1}”" in page


def test_trial_stopped_before_its_first_day_has_an_empty_calendar(special_character_report):
    trial = special_character_report.verdicts[0].trial
    stopped_trial = replace(trial, stopped_after=special_character_report.first_day)
    assert "Stopped before it began" in extract_text(
        build_trial_calendar(stopped_trial, "", special_character_report.formats, A4)
    )
