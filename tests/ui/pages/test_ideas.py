"""The Ideas page and its Trials tab."""

from decimal import Decimal

from pypdf import PdfReader

from tests.ui import cafe


def test_idea_card_on_today_opens_its_details(driver):
    second_idea = driver.session.promotions.ideas[1]
    driver.click_button(second_idea.headline)
    assert driver.window.current_page.detail.idea == second_idea
    assert second_idea.action in driver.get_text()


def test_changing_the_discount_updates_the_break_even_and_is_saved(driver, launch_window):
    detail = driver.add_custom_idea()
    before = detail.idea.deal.break_even_sales
    driver.click_button("Larger discount")
    assert detail.idea.deal.discount == Decimal("0.35")
    assert detail.idea.deal.break_even_sales > before
    assert f"{detail.idea.deal.break_even_sales:,}" in driver.get_text()
    assert "£5.75" in driver.get_text()

    driver.window.close()  # before the debounced save has run
    assert launch_window().session.promotions.ideas[0].deal.discount == Decimal("0.35")


def test_invalid_idea_is_rejected_in_its_dialog(driver):
    driver.click_button("Ideas")
    driver.click_button("Your own idea…")
    driver.type_text("Customers who buy", "Tea")
    driver.type_text("are offered", "Tea")
    driver.click_button("Add the idea")
    assert "two different products" in driver.get_text(driver.dialog)


def test_dismissed_idea_is_removed_and_can_be_restored(driver):
    driver.click_button("Ideas")
    initial_rows = driver.get_rows("Ideas")
    driver.click_button("Dismiss")
    assert initial_rows[0] not in driver.get_rows("Ideas")
    driver.trigger_menu_action("More", "Bring back")
    assert driver.get_rows("Ideas") == initial_rows


def test_saving_a_sign_stores_the_paper_setting(driver, tmp_path):
    driver.add_custom_idea()
    driver.trigger_menu_action("Print", "A sign")
    driver.select_option("Paper", "Letter")
    driver.click_button("Save PDF…")
    driver.choose_path(tmp_path / "sign.pdf")
    assert "£5.80" in PdfReader(tmp_path / "sign.pdf").pages[0].extract_text()
    assert driver.session.overview.settings.paper == "letter"


def test_ideas_since_the_last_report_are_marked_new(driver, tmp_path):
    driver.click_button("Print report")
    driver.click_button("Save PDF…")
    driver.choose_path(tmp_path / "report.pdf")
    driver.click_button("Close")
    driver.add_custom_idea()
    assert [row[0].startswith("New: ") for row in driver.get_rows("Ideas")][:2] == [True, False]


def test_trial_is_started_evaluated_corrected_stopped_and_deleted(driver, export_directory):
    driver.add_custom_idea()
    driver.click_button("Start a trial…")
    assert "weeks" in driver.get_text()
    driver.dialog.first_day_field.setDate(cafe.FIRST_DAY.replace(month=5, day=11))
    driver.click_button("Start")
    assert driver.find_widget("Print preview")
    driver.click_button("Close")
    assert "No offer day" in driver.get_text()

    driver.window.end_of_day.import_paths(
        [cafe.write_export(export_directory / "new.csv", day_count=14, first_day_index=70)]
    )
    driver.wait_until_idle()
    driver.click_button("Ideas")
    assert "On 7 offer days" in driver.get_text()

    driver.select_row("Days of the trial", "11 May")
    driver.trigger_menu_action("Correct this day", "Left out")
    assert "On 6 offer days" in driver.get_text()
    driver.trigger_menu_action("More", "Stop the trial")
    driver.click_button("Stop it")
    assert driver.session.promotions.verdicts[0].has_ended
    driver.trigger_menu_action("More", "Delete the trial")
    driver.click_button("Delete it")
    assert driver.get_rows("Trials") == []
