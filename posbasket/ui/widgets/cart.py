"""Widgets that build a cart from clicked, typed or scanned products."""

from itertools import islice

from PySide6.QtCore import QStringListModel, Qt, QTimer, Signal
from PySide6.QtWidgets import QCompleter, QLineEdit, QStyledItemDelegate, QWidget

from posbasket.core.i18n import _
from posbasket.core.sales import Sales
from posbasket.ui.widgets.factories import (
    ElidedButton,
    create_button,
    create_column,
    create_label,
    create_row,
    replace_widgets,
    set_accessible_name,
    set_layout,
    set_optional_text,
)

MAX_CHIPS = 3  # the most recent products get a remove button; earlier ones are listed in a label
MAX_COMPLETIONS = 50  # Qt lays out every match on each keystroke, and a catalogue can have 50,000 products


class ProductField(QLineEdit):
    """A product input with substring completion.

    Enter emits `product_entered` with the name from `resolve_product`, or else `unknown_text_entered` with the text.
    """

    product_entered = Signal(str)
    unknown_text_entered = Signal(str)

    def __init__(self, accessible_name: str) -> None:
        super().__init__()
        self.setAccessibleName(accessible_name)
        self.setPlaceholderText(accessible_name)
        self._sales: Sales | None = None
        self._ranked_names: list[str] | None = None  # by descending basket count; built on the first keystroke
        self._completion_model = QStringListModel(self)
        self.textEdited.connect(lambda text: self._completion_model.setStringList(self._find_matches(text)))
        completer = QCompleter(self._completion_model, self)
        completer.setCaseSensitivity(Qt.CaseSensitivity.CaseInsensitive)
        completer.setFilterMode(Qt.MatchFlag.MatchContains)
        if popup := completer.popup():
            popup.setItemDelegate(QStyledItemDelegate(popup))  # the default delegate ignores the style sheet
        self.setCompleter(completer)
        # Enter in the popup emits both signals below, and the completer sets the text last. The zero-interval timer
        # coalesces them into one submit that runs afterwards.
        self._submit_timer = QTimer(self, singleShot=True, interval=0)
        self._submit_timer.timeout.connect(self._submit_entry)
        completer.activated.connect(lambda: self._submit_timer.start())
        self.returnPressed.connect(self._submit_timer.start)

    def set_sales(self, sales: Sales | None) -> None:
        """Set the sales whose products are completed and resolved."""
        if sales is not self._sales:
            self._sales, self._ranked_names = sales, None

    def _find_matches(self, text: str) -> list[str]:
        """Return up to `MAX_COMPLETIONS` names that contain `text`: word-prefix matches first, then by basket count."""
        if self._ranked_names is None and (sales := self._sales):
            order = (-sales.baskets.count_items()).argsort(kind="stable").tolist()
            self._ranked_names = [sales.products[item].name for item in order]
        query = text.strip().casefold()
        matches = islice((name for name in self._ranked_names or () if query in name.casefold()), MAX_COMPLETIONS)
        return sorted(matches, key=lambda name: f" {query}" not in f" {name.casefold()}")

    def resolve_product(self) -> str | None:
        """Return the name of the product that the text identifies, or None.

        The text may be a name, a barcode, or a non-numeric substring of exactly one name.
        """
        text = self.text().strip()
        if not text or self._sales is None:
            return None
        if (item := self._sales.find_item(text)) is not None:
            return self._sales.products[item].name
        matches = self._find_matches(text)
        return matches[0] if len(matches) == 1 and not text.isdigit() else None

    def _submit_entry(self) -> None:
        if name := self.resolve_product():
            self.product_entered.emit(name)
        elif self.text().strip():
            self.unknown_text_entered.emit(self.text().strip())


class CartEditor(QWidget):
    """Edits `products`, a list of distinct product names in the order in which they were last added."""

    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.products: list[str] = []
        self.field = ProductField(_("Type or scan a product"))
        self.field.product_entered.connect(self.add_product)
        self.field.unknown_text_entered.connect(self._show_no_match)
        self._clear_button = create_button(_("Clear"), self.clear_products)
        # TabFocus, so that barcode input after a click still reaches the field.
        self._clear_button.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self._chips = create_row()
        self._chips.setAlignment(Qt.AlignmentFlag.AlignLeft)
        self.note_label = create_label(role="muted")
        set_layout(
            self, create_column(create_row(self.field, self._clear_button), self._chips, self.note_label, spacing=6)
        )
        self._refresh_view()

    def add_product(self, product: str) -> None:
        self.field.clear()
        self._set_products([*(name for name in self.products if name != product), product])

    def clear_products(self) -> None:
        self.field.clear()
        self._set_products([])

    def _set_products(self, products: list[str]) -> None:
        self.products = products
        self.field.setFocus()  # the focused button is about to be deleted, and barcode input needs the field
        self._refresh_view()
        self.changed.emit()

    def _refresh_view(self) -> None:
        replace_widgets(self._chips, [self._create_chip(name) for name in self.products[-MAX_CHIPS:]])
        self._clear_button.setEnabled(bool(self.products))
        earlier_products = ", ".join(self.products[:-MAX_CHIPS])
        set_optional_text(
            self.note_label, earlier_products and _("Also in the cart: {products}").format(products=earlier_products)
        )

    def _create_chip(self, product: str) -> QWidget:
        chip = ElidedButton(
            product, lambda: self._set_products([name for name in self.products if name != product]), "  ×"
        )
        chip.setMaximumWidth(self.fontMetrics().horizontalAdvance(product) + 70)
        chip.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        return set_accessible_name(chip, _("Remove {product}").format(product=product))

    def _show_no_match(self, text: str) -> None:
        self.field.selectAll()  # the next scan replaces it
        set_optional_text(self.note_label, _("No single product matches “{text}”.").format(text=text[:80]))
