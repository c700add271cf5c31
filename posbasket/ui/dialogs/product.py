"""The dialogs that edit and merge products."""

from collections.abc import Callable, Sequence

from PySide6.QtWidgets import QWidget

from posbasket.core.i18n import _
from posbasket.shop import Shop
from posbasket.shop.products import ProductRow, ProductService
from posbasket.ui.dialogs.form import FormDialog
from posbasket.ui.session import Session
from posbasket.ui.widgets.cart import ProductField
from posbasket.ui.widgets.factories import (
    add_caption,
    create_combo_box,
    create_label,
    create_row,
    join_truncated,
    select_value,
)
from posbasket.ui.widgets.fields import NumberField

MAX_LISTED_NAMES = 8


def get_stock_labels() -> dict[str, str]:
    return {"": _("As usual"), "expiring": _("Expiring"), "overstocked": _("Overstocked")}


class ProductDialog(FormDialog):
    """Edits one or more products. Only the fields that the user changes are applied, to all of them."""

    def __init__(
        self, parent: QWidget, session: Session, products: Sequence[ProductRow], categories: Sequence[str]
    ) -> None:
        first, blank_text = products[0], _("Not set")
        self._session, self._names = session, [product.name for product in products]
        super().__init__(parent, _format_names(self._names))
        self.category_box = create_combo_box(_("Category"), {name: name for name in categories})
        self.category_box.setEditable(True)
        self.category_box.setCurrentText(
            first.category if all(product.category == first.category for product in products) else ""
        )
        self.price_field = NumberField.from_currency(_("Shelf price"), session.formats, blank_text)
        self.cost_field = NumberField.from_currency(_("Your cost for one, without tax"), session.formats, blank_text)
        self.stock_box = create_combo_box(_("Stock"), get_stock_labels())
        if len(products) == 1:
            self.price_field.setValue(float(first.price or 0))
            self.cost_field.setValue(float(first.cost or 0))
        select_value(self.stock_box, first.stock if all(product.stock == first.stock for product in products) else "")
        self._initial_values = self._get_values()
        hint_label = create_label(_("Flag stock that must go, and Ideas ties it to its best partner."), "muted")
        fields = (
            add_caption(self.category_box),
            create_row(add_caption(self.price_field), add_caption(self.cost_field)),
            add_caption(self.stock_box),
        )
        self.build_form_layout(*fields, hint_label, submit_text=_("Save"), on_submit=self._submit_form)

    def _get_values(self) -> dict[Callable[..., None], object]:
        """Return the field values, keyed by the unbound `ProductService` method that saves each."""
        return {
            ProductService.set_stock_flag: self.stock_box.currentData(),
            ProductService.set_category: self.category_box.currentText().strip(),
            ProductService.set_cost: self.cost_field.amount or None,
            ProductService.set_price: self.price_field.amount or None,
        }

    def _submit_form(self) -> None:
        names = self._names
        changes = {
            setter: value for setter, value in self._get_values().items() if value != self._initial_values[setter]
        }

        def save_changes(shop: Shop) -> None:
            with shop.transaction():  # one rejected value rolls back the others
                for setter, value in changes.items():
                    setter(shop.products, names, value)

        self.commit_edit(self._session, save_changes)


class MergeDialog(FormDialog):
    """Merges the products in `names` under one name, initially `target_name`. With one product, this renames it."""

    def __init__(self, parent: QWidget, session: Session, names: Sequence[str], target_name: str) -> None:
        super().__init__(parent, _("Count as one product"))
        self.target_field = ProductField(_("Under this name: another product's, or a new one"))
        self.target_field.set_sales(session.sales)
        self.target_field.setText(target_name)

        def submit_merge() -> None:
            name = self.target_field.text()
            self.commit_edit(session, lambda shop: shop.products.merge_products(names, name))

        self.build_form_layout(
            create_label(_format_names(names)),
            add_caption(self.target_field),
            submit_text=_("Merge"),
            on_submit=submit_merge,
        )


def _format_names(names: Sequence[str]) -> str:
    return join_truncated([name[:60] for name in names], MAX_LISTED_NAMES)
