"""The Bought together page: suggestions and pairings for a cart, and all pairings as lists and a graph."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from posbasket.core.i18n import _
from posbasket.core.progress import Progress
from posbasket.core.sales import Sales
from posbasket.insights.pairings import Pairing, Pairings, UntestedPair
from posbasket.reports.table_export import export_pairings, export_suggestions
from posbasket.ui.actions import export_table
from posbasket.ui.charts.pair_map import PairMap
from posbasket.ui.pages.base import Page, create_level_box, create_title_row, get_no_sales_text
from posbasket.ui.pages.pairings.pairing_list import PairingBrowser
from posbasket.ui.session import SALES_KEY_PREFIX
from posbasket.ui.widgets.cart import CartEditor
from posbasket.ui.widgets.factories import (
    create_checkbox,
    create_column,
    create_label,
    create_menu_button,
    create_panel,
    create_row,
    create_scroll_column,
    create_tabs,
    set_layout,
    set_optional_text,
    set_stretch,
)
from posbasket.ui.widgets.suggestion_cards import SuggestionCards

CATEGORY_TASK_KEY = SALES_KEY_PREFIX + "categories"


class PairingsPage(Page):
    help_page = "pairings.md"

    def build_widgets(self) -> None:
        session = self.session
        self._displayed_pairings: Pairings | None = None
        self.level_box = create_level_box(self.refresh_view)
        self.cart = CartEditor()
        self.suggestions = SuggestionCards(session, self.cart, at_counter=False)
        self._margin_checkbox = create_checkbox(_("Put the best earners first"), self._update_ranking)
        self._heading_label = create_label(role="heading")
        self.product_browser = PairingBrowser(session, _("Bought together"), is_compact=True)
        self.together_browser = PairingBrowser(session, _("Pairings"))
        self.apart_browser = PairingBrowser(session, _("Rarely together"))
        self.pair_map = PairMap(_("Map of pairings"))
        self._sample_size_warning = create_label(role="warning")
        suggestion_panel = create_panel(
            create_column(
                self._heading_label, set_stretch(create_scroll_column(self.suggestions)), self._margin_checkbox
            )
        )
        lookup_tab = create_panel(
            create_column(
                self.cart, create_row(set_stretch(suggestion_panel), set_stretch(self.product_browser), spacing=12)
            ),
            margin=2,
        )
        titles = _("Look up"), _("Pairings"), _("Map"), _("Rarely together")
        self.tabs = create_tabs(
            dict(zip(titles, (lookup_tab, self.together_browser, self.pair_map, self.apart_browser), strict=True))
        )
        title_row = create_title_row(
            _("Bought together"), self.level_box, create_menu_button(_("Export"), self._get_export_actions)
        )
        set_layout(self, create_column(title_row, self._sample_size_warning, set_stretch(self.tabs)))
        self.cart.changed.connect(self._show_cart_pairings)
        self.pair_map.product_clicked.connect(self._look_up_product)
        self.tabs.currentChanged.connect(lambda index: self.level_box.setVisible(index > 0))
        self.level_box.hide()
        self.setFocusProxy(self.cart.field)

    def refresh_view(self) -> None:
        session, level = self.session, self.level_box.currentData()
        assert session.overview
        self.cart.field.set_sales(session.overview.sales)
        self._margin_checkbox.setVisible(session.overview.status.net_sales is not None)
        if self.has_changed("suggestions", session.suggester, session.is_stopped):
            self.suggestions.request_suggestions()
        if not self.has_changed("pairings", session.pairings, session.is_stopped, level == "product"):
            return
        session.task_runner.discard_tasks(CATEGORY_TASK_KEY)
        self._show_cart_pairings()
        self._set_pairings(
            session.overview.sales, session.pairings if level == "product" else None, session.pending_text
        )
        if level == "category" and session.pairings:
            sales = session.overview.sales
            session.run_query(
                lambda shop, progress: (shop.get_sales(level=level), shop.get_pairings(level=level, progress=progress)),
                lambda sales_and_pairings: self._set_pairings(*sales_and_pairings),
                label=_("Looking for pairings"),
                key=CATEGORY_TASK_KEY,
                on_failure=lambda error: self._set_pairings(sales, None, self.handle_load_error(error)),
            )

    def _set_pairings(self, sales: Sales, pairings: Pairings | None, pending_text: str = "") -> None:
        self._displayed_pairings = pairings
        insufficient_sample = pairings.insufficient_sample if pairings and len(sales) else None
        set_optional_text(self._sample_size_warning, insufficient_sample.sentence if insufficient_sample else "")
        no_together_text = _get_no_pairing_text()
        no_apart_text = _("No products are bought together more rarely than chance explains.")
        if not len(sales) or pairings is None:
            no_together_text = no_apart_text = pending_text if len(sales) else get_no_sales_text()
        self.together_browser.set_pairings(sales, _list_pairings(pairings), no_together_text)
        self.apart_browser.set_pairings(sales, pairings.apart if pairings else (), no_apart_text)
        self.pair_map.set_pairings(pairings.together if pairings else (), no_together_text)

    def _show_cart_pairings(self) -> None:
        """List the pairings of the product last added to the cart, or all pairings if the cart is empty."""
        session, cart = self.session, self.cart.products
        self._heading_label.setText(_("Likeliest additions") if cart else _("Likeliest first choices"))
        if session.overview is None:
            return
        sales, product = session.overview.sales, cart[-1] if cart else ""
        if session.pairings is None:
            empty_text = session.pending_text
        elif product and not session.pairings.insufficient_sample:
            empty_text = _("Nothing goes with {product} more than chance explains.").format(product=product[:60])
        else:
            empty_text = _get_no_pairing_text() if len(sales) else get_no_sales_text()
        self.product_browser.set_pairings(sales, _list_pairings(session.pairings, product), empty_text)

    def _update_ranking(self) -> None:
        self.suggestions.by_margin = self._margin_checkbox.isChecked()
        self.suggestions.request_suggestions()

    def _look_up_product(self, product: str) -> None:
        if self.level_box.currentData() == "product":
            self.tabs.setCurrentIndex(0)
            self.cart.clear_products()
            self.cart.add_product(product)

    def _get_export_actions(self) -> dict[str, Callable[[], object]]:
        actions: dict[str, Callable[[], object]] = {}

        def add_action(title: str, default_name: str, write_table: Callable[[Path, Progress], object]) -> None:
            actions[title] = partial(export_table, self, self.session, default_name, write_table)

        if pairings := self._displayed_pairings:
            add_action(_("Pairings…"), _("pairings"), partial(export_pairings, pairings.together))
            add_action(_("Rarely together…"), _("apart"), partial(export_pairings, pairings.apart))
        if suggester := self.session.suggester:
            title = _("Each product's suggestions, for the till…")
            add_action(title, _("suggestions"), partial(export_suggestions, suggester))
        return actions


def _list_pairings(pairings: Pairings | None, product: str = "") -> Sequence[Pairing | UntestedPair]:
    """Return the positive pairings, restricted to those with `product` if it is given.

    If the sample is too small for testing, the most frequent untested pairs are appended.
    """
    if pairings is None:
        return ()
    together = pairings.together.filter_by_product(product) if product else pairings.together
    if pairings.insufficient_sample is None:
        return together
    tested_itemsets = {frozenset(pairing.items) for pairing in together}
    frequent_pairs = (
        pair for pair in pairings.insufficient_sample.most_frequent_pairs if not product or product in pair.products
    )
    return [*together, *(pair for pair in frequent_pairs if frozenset(pair.items) not in tested_itemsets)]


def _get_no_pairing_text() -> str:
    return _("No pairing holds up yet. Import more days: patterns show as the receipts add up.")
