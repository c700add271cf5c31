"""The Products page: hiding, editing, merging and splitting products."""

from collections.abc import Callable, Sequence
from decimal import Decimal
from functools import partial
from operator import attrgetter

from posbasket.core.i18n import _
from posbasket.core.money import round_to_cents
from posbasket.shop.products import MergeProposal, ProductRow, ProductService
from posbasket.ui.dialogs.product import MergeDialog, ProductDialog, get_stock_labels
from posbasket.ui.pages.base import Page, create_title_row, get_no_sales_text
from posbasket.ui.session import SALES_KEY_PREFIX
from posbasket.ui.widgets.factories import (
    create_button,
    create_column,
    create_combo_box,
    create_label,
    create_menu_button,
    create_panel,
    create_row,
    create_tabs,
    create_text_field,
    select_value,
    set_accessible_name,
    set_layout,
    set_stretch,
)
from posbasket.ui.widgets.table import TableColumn, TableView


class ProductsPage(Page):
    help_page = "products.md"

    def build_widgets(self) -> None:
        self._products: Sequence[ProductRow] | None = None
        self._search_texts: Sequence[str] = ()
        self._proposal_index = 0
        self.search_field = create_text_field(_("Search products"))
        # Each key except "all" names the `ProductRow` field that must be truthy.
        view_labels = {"all": _("All products"), "hidden": _("Left out"), "stock": _("Stock to shift")}
        self.view_box = create_combo_box(_("Show"), view_labels, self._apply_filter)
        self.table = TableView(_("Products"), self._create_columns(), multi_select=True)
        self._hide_button = create_button(_("Leave out"), self._toggle_hidden)
        self._selection_buttons = (
            self._hide_button,
            create_button(_("Edit…"), self._open_product_dialog),
            create_menu_button(_("Merge or split"), self._get_merge_actions),
        )
        self._last_edit_label = create_label(role="muted")
        self._undo_button = create_button(_("Undo"), partial(self._apply_edit, ProductService.undo_last_edit))
        self.proposal_table = TableView[MergeProposal](
            _("Possible merges"),
            [
                TableColumn(_("These look like one product"), lambda proposal: ", ".join(proposal.names)),
                TableColumn(_("Why"), lambda proposal: proposal.reason, 200),
            ],
        )
        self._merge_button = create_button(_("Merge…"), self._merge_selected_proposal, "primary")
        products_tab = create_panel(
            create_column(
                create_row(self.search_field, self.view_box),
                set_stretch(self.table),
                create_row(*self._selection_buttons, None),
            ),
            margin=2,
        )
        merge_tab = create_panel(
            create_column(set_stretch(self.proposal_table), create_row(self._merge_button, None)), margin=2
        )
        self.tabs = create_tabs({_("Products"): products_tab, _("Possible merges"): merge_tab})
        title_row = create_title_row(_("Products"), set_stretch(self._last_edit_label, 3), self._undo_button)
        set_layout(self, create_column(title_row, set_stretch(self.tabs, 9)))
        self.search_field.textChanged.connect(self._apply_filter)
        self.table.selection_changed.connect(self._update_buttons)
        self.table.activated.connect(self._open_product_dialog)
        self.proposal_table.selection_changed.connect(
            lambda: self._merge_button.setEnabled(self.proposal_table.get_current_row() is not None)
        )
        self.tabs.currentChanged.connect(self.refresh_view)
        self.setFocusProxy(self.search_field)
        self._undo_button.hide()
        self._apply_filter()

    def refresh_view(self) -> None:
        session = self.session
        if self.has_changed("products", session.revision_token):
            session.run_query(
                lambda shop, _progress: _load_listing(shop.products),
                self._set_listing,
                key=SALES_KEY_PREFIX + "products",
            )
        if self.tabs.currentIndex() and self.has_changed("proposals", session.revision_token):
            if self.proposal_table.rows:
                self._proposal_index = self.proposal_table.cursor_index
            self.proposal_table.set_rows([], _("Comparing the names…"))
            empty_text = _("No names look like sizes or misspellings of one another.")
            session.run_query(
                lambda shop, _progress: shop.products.propose_merges(),
                lambda proposals: self.proposal_table.set_rows(proposals, empty_text, self._proposal_index),
                key=SALES_KEY_PREFIX + "merges",
            )

    def show_subject(self, subject: object) -> None:
        """Show the product list, with `subject` ("all", "hidden" or "stock") as its filter."""
        self.tabs.setCurrentIndex(0)
        select_value(self.view_box, subject)
        self.search_field.clear()
        self._apply_filter()

    def _set_listing(self, listing: tuple[list[ProductRow], list[str], str | None]) -> None:
        self._products, self._search_texts, last_edit = listing
        self._last_edit_label.setText(_("Last change: {edit}").format(edit=last_edit[:90]) if last_edit else "")
        self._undo_button.setVisible(bool(last_edit))
        self.table.update_rows(*self._filter_products(), attrgetter("name"))

    def _apply_filter(self) -> None:
        self.table.set_rows(*self._filter_products(), selected_index=0)

    def _filter_products(self) -> tuple[list[ProductRow], str]:
        """Return the products that match the search text and the view, and the text to display if there are none."""
        query, view = self.search_field.text().strip().casefold(), self.view_box.currentData()
        rows = [
            product for product, text in zip(self._products or (), self._search_texts, strict=True) if query in text
        ]
        if view != "all":
            rows = [product for product in rows if getattr(product, view)]
        empty_text = (
            _("No product fits. Clear the search, or show all products.") if self._products else get_no_sales_text()
        )
        return rows, _("Listing the products…") if self._products is None else empty_text

    def _create_columns(self) -> list[TableColumn[ProductRow]]:
        def format_amount(amount: Decimal | None) -> str:
            return "" if amount is None else self.session.formats.format_money(round_to_cents(amount))

        return [
            TableColumn(_("Product"), lambda product: product.name),
            TableColumn(_("Category"), lambda product: product.category, 160),
            TableColumn(_("Price"), lambda product: format_amount(product.price), 100, is_numeric=True),
            TableColumn(_("Cost"), lambda product: format_amount(product.cost), 100, is_numeric=True),
            TableColumn(
                _("Receipts"), lambda product: self.session.formats.format_number(product.baskets), 84, is_numeric=True
            ),
            TableColumn(_("Note"), _format_note, 170),
        ]

    def _update_buttons(self) -> None:
        product = self.table.get_current_row()
        for button in self._selection_buttons:
            button.setEnabled(product is not None)
        text = _("Bring back") if product and product.hidden else _("Leave out")
        set_accessible_name(self._hide_button, text).setText(text)

    def _apply_edit(self, edit_method: Callable[..., object], *arguments: object) -> None:
        """Call the unbound `ProductService` method `edit_method` with `arguments`, as a background edit."""
        self.session.apply_edit(lambda shop: edit_method(shop.products, *arguments))

    def _toggle_hidden(self) -> None:
        if selected_products := self.table.get_selected_rows():
            self._apply_edit(
                ProductService.show_products if selected_products[0].hidden else ProductService.hide_products,
                [product.name for product in selected_products],
            )

    def _open_product_dialog(self) -> None:
        if selected_products := self.table.get_selected_rows():
            categories = sorted({product.category for product in self._products or ()} - {""})
            ProductDialog(self, self.session, selected_products, categories).open()

    def _get_merge_actions(self) -> dict[str, Callable[[], object]]:
        names = [product.name for product in self.table.get_selected_rows()]
        actions: dict[str, Callable[[], object]] = {}
        if names:
            title = _("Merge or rename…") if len(names) == 1 else _("Merge these…")
            actions[title] = lambda: MergeDialog(self, self.session, names, names[0]).open()
        if (product := self.table.get_current_row()) and len(names) == 1:
            for title, part_names, edit_method in [
                (_("Split by variant: {parts}"), product.variants, ProductService.split_product),
                (
                    _("Put {parts} together again"),
                    [product.split_from] if product.split_from else [],
                    ProductService.unsplit_product,
                ),
                (_("Unmerge {parts}"), product.merged, ProductService.unmerge_product),
            ]:
                if part_names:
                    actions[title.format(parts=", ".join(part_names)[:50])] = partial(
                        self._apply_edit, edit_method, product.name
                    )
        return actions

    def _merge_selected_proposal(self) -> None:
        if proposal := self.proposal_table.get_current_row():
            MergeDialog(self, self.session, proposal.names, proposal.into).open()


def _load_listing(products: ProductService) -> tuple[list[ProductRow], list[str], str | None]:
    """Return the product rows, the case-folded search text of each, and the description of the last edit."""
    rows = products.list_products()
    return (
        rows,
        [f"{product.name}\n{product.category}".casefold() for product in rows],
        products.get_last_edit_description(),
    )


def _format_note(product: ProductRow) -> str:
    if product.hidden:
        return _("Left out: {why}").format(why=product.why_hidden)
    if product.stock:
        return get_stock_labels()[product.stock]
    return _("Merged with {names}").format(names=", ".join(product.merged)) if product.merged else ""
