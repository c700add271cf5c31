"""The workflow from a till export to a PDF report, and its cancellation and interruption."""

import threading

from pypdf import PdfReader

from posbasket import Shop
from posbasket.ui.tasks import WorkerQueue
from tests.ui import cafe


def test_real_export_is_imported_analysed_and_saved_as_a_pdf_report(empty_driver, data, tmp_path):
    driver = empty_driver
    driver.import_first_file(data / "bread-basket" / "sales.csv")
    assert "9,531 new receipts" in driver.get_text()

    driver.click_button("Rules")
    driver.type_text("Filter by product", "toast")
    assert ["Toast", "Coffee", "224"] in [row[:3] for row in driver.get_rows("Rules")]
    driver.type_text("Filter by product", "NONE")
    assert driver.get_rows("Rules") == []

    driver.click_button("Bought together")
    driver.type_text("Type or scan a product", "toast", press_enter=True)
    assert driver.window.current_page.suggestions.suggestions[0].product == "Coffee"

    idea_products = [set(idea.products) for idea in driver.session.promotions.ideas]
    assert {"Toast", "Coffee"} in idea_products
    assert {"Bread", "Coffee"} not in idea_products

    driver.click_button("Today")
    driver.click_button("Print report")
    driver.click_button("Save PDF…")
    driver.choose_path(tmp_path / "report.pdf")
    printed = " ".join(PdfReader(tmp_path / "report.pdf").pages[0].extract_text().split())
    assert driver.session.promotions.ideas[0].headline in printed


def test_welcome_view_shows_export_instructions_for_the_selected_till(empty_driver):
    before = empty_driver.get_text()
    empty_driver.select_option("Your till", "Loyverse")
    assert empty_driver.get_text() != before
    assert "Receipts by item" in empty_driver.get_text()


def test_second_import_of_a_file_adds_nothing(empty_driver, export_directory):
    empty_driver.import_first_file(export_path := cafe.write_export(export_directory / "sales.csv", day_count=3))
    empty_driver.click_button("Imports")
    empty_driver.click_button("Import files…")
    empty_driver.choose_path(export_path)
    assert "0 new receipts, 180 already in" in empty_driver.get_text()
    assert empty_driver.receipt_count == 180


def test_unreadable_file_is_named_in_the_error_and_changes_nothing(empty_driver, export_directory):
    (export_directory / "holiday.csv").write_bytes(b"\x89PNG\r\n\x1a\n" + bytes(range(256)))
    empty_driver.import_first_file(export_directory / "holiday.csv", confirm=False)
    assert "holiday.csv" in empty_driver.dialog.text
    empty_driver.click_button("Close")
    assert empty_driver.receipt_count == 0
    assert empty_driver.session.overview.settings.export_folder is None


def test_cancel_stops_an_import_and_changes_nothing(driver, export_directory):
    cafe.write_export(export_directory / "new.csv", day_count=2, first_day_index=70)
    unblock = threading.Event()
    driver.session.task_runner.start_task(WorkerQueue.SHOP, lambda _progress: unblock.wait(), lambda _result: None)
    driver.click_button("End of day", wait=False)
    driver.wait_until(driver.window.progress_panel.isVisible)
    driver.click_button("Cancel", wait=False)
    unblock.set()
    driver.wait_until_idle()
    assert "cancelled" in driver.get_text()
    assert driver.receipt_count == 4200
    assert driver.session.promotions.ideas


def test_cancelled_analysis_can_be_resumed(driver):
    unblock = threading.Event()
    driver.session.task_runner.start_task(WorkerQueue.SHOP, lambda _progress: unblock.wait(), lambda _result: None)
    driver.session.refresh_analysis()
    driver.wait_until(driver.window.progress_panel.isVisible)
    driver.click_button("Cancel", wait=False)
    unblock.set()
    driver.wait_until_idle()
    assert "stopped" in driver.get_text()
    driver.click_button("Carry on")
    assert not driver.window.progress_panel.isVisible()


def test_import_is_atomic_when_the_window_closes(empty_driver, export_directory):
    export_path = cafe.write_export(export_directory / "sales.csv", day_count=300, receipts_per_day=200)
    empty_driver.click_button("End of day")
    empty_driver.choose_path(export_path)
    empty_driver.click_button("Yes, import", wait=False)
    empty_driver.wait_until(
        lambda: any(task.fraction is not None for task in empty_driver.session.task_runner.visible_tasks)
    )
    empty_driver.window.close()
    assert not [thread for thread in threading.enumerate() if thread.name.startswith("posbasket-")]
    with Shop.open() as shop:
        assert shop.get_status().receipts in (0, 60_000)


def test_stale_result_is_never_displayed(driver):
    """Toast is hidden while an analysis that includes it is pending."""
    displayed_products = []

    def record_ideas():
        if "Toast" not in {product.name for product in driver.session.overview.sales.products}:
            displayed_products.extend(
                name for idea in getattr(driver.session.promotions, "ideas", ()) for name in idea.products
            )

    assert any("Toast" in idea.products for idea in driver.session.promotions.ideas)
    driver.session.changed.connect(record_ideas)
    driver.session.refresh_analysis()
    driver.session.apply_edit(lambda shop: shop.products.hide_products("Toast"))
    driver.wait_until_idle()
    assert displayed_products
    assert "Toast" not in displayed_products
    assert "Toast" not in driver.session.suggester.products


def test_demo_shop_is_labelled_and_rejects_real_imports(empty_driver, export_directory):
    empty_driver.click_button("Try a made-up café")
    assert "made up" in empty_driver.get_text()
    assert len(empty_driver.session.promotions.ideas) >= 3
    initial_receipt_count = empty_driver.receipt_count
    empty_driver.click_button("End of day")
    assert empty_driver.receipt_count > initial_receipt_count

    empty_driver.window.end_of_day.import_paths([cafe.write_export(export_directory / "sales.csv", day_count=1)])
    assert "kept apart" in empty_driver.dialog.text
    empty_driver.click_button("Close")
    empty_driver.click_button("Back to my shop")
    assert empty_driver.receipt_count == 0
