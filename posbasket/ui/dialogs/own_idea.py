"""The dialog that adds a custom idea: any two products, with an optional discount."""

from collections.abc import Callable

from PySide6.QtWidgets import QWidget

from posbasket.core.i18n import _
from posbasket.promotions.offers import Idea
from posbasket.ui.dialogs.form import FormDialog
from posbasket.ui.session import Session
from posbasket.ui.widgets.cart import ProductField
from posbasket.ui.widgets.factories import add_caption, create_label
from posbasket.ui.widgets.fields import NumberField


class OwnIdeaDialog(FormDialog):
    def __init__(self, parent: QWidget, session: Session, on_created: Callable[[Idea], object]) -> None:
        super().__init__(parent, _("Your own idea"))
        assert session.overview
        self._session, self._on_created = session, on_created
        self.anchor_field, self.add_on_field = ProductField(_("Customers who buy")), ProductField(_("are offered"))
        for field in self.anchor_field, self.add_on_field:
            field.set_sales(session.overview.sales)
            field.setPlaceholderText(_("Type a product"))
        self.discount_field = NumberField.from_currency(
            _("Discount on the pair"), session.formats, _("None: staff just ask")
        )
        description = create_label(
            _("posbasket counts how the two sell now, and works out what a discount would cost.")
        )
        fields = map(add_caption, (self.anchor_field, self.add_on_field, self.discount_field))
        self.build_form_layout(description, *fields, submit_text=_("Add the idea"), on_submit=self._submit_form)

    def _submit_form(self) -> None:
        anchor, add_on = self.anchor_field.resolve_product(), self.add_on_field.resolve_product()
        discount = self.discount_field.amount or None
        if anchor and add_on:
            self.commit_edit(
                self._session, lambda shop: shop.ideas.add_custom_idea(anchor, add_on, discount), self._on_created
            )
        else:
            self.show_error(_("Choose two products that the shop has sold."))
