"""The always-on-top window that shows suggestions beside the till's own software."""

from functools import partial

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from posbasket.core.i18n import _
from posbasket.ui import preferences
from posbasket.ui.session import Session
from posbasket.ui.widgets.cart import CartEditor
from posbasket.ui.widgets.factories import (
    ElidedButton,
    create_column,
    create_label,
    create_panel,
    create_row,
    create_scroll_column,
    replace_widgets,
    set_layout,
    set_stretch,
)
from posbasket.ui.widgets.suggestion_cards import SuggestionCards

QUICK_KEY_ROW_COUNT, QUICK_KEYS_PER_ROW = 2, 3
CART_TIMEOUT_MS = 120_000  # a cart unchanged for this long belongs to an earlier customer, and is cleared


class CounterWindow(QWidget):
    """A cart, quick keys for the best sellers, and suggestions. Showing it does not take focus from the till."""

    def __init__(self, session: Session) -> None:
        super().__init__(None, Qt.WindowType.Window | Qt.WindowType.WindowStaysOnTopHint)
        self.setObjectName("counter")
        self.setWindowTitle(_("Counter – posbasket"))
        self.setAttribute(Qt.WidgetAttribute.WA_ShowWithoutActivating)
        self._session = session
        self.cart = CartEditor()
        self.suggestions = SuggestionCards(session, self.cart, at_counter=True)
        self._quick_keys = create_column(spacing=6)
        heading = create_label(_("Suggest"), "muted")
        suggestion_area = set_stretch(create_scroll_column(self.suggestions))
        set_layout(self, create_column(self.cart, self._quick_keys, heading, suggestion_area), margin=10)
        self._cart_timer = QTimer(self, singleShot=True, interval=CART_TIMEOUT_MS)
        self._cart_timer.timeout.connect(self.cart.clear_products)
        self.cart.changed.connect(lambda: self._cart_timer.start() if self.cart.products else self._cart_timer.stop())
        session.changed.connect(self._refresh_view)
        session.shop_switched.connect(self.cart.clear_products)
        if not preferences.restore_geometry(self):
            self.resize(360, 480)
            screen_area = self.screen().availableGeometry()
            # Centred vertically, so that it does not cover the main window's End of day button.
            self.move(screen_area.right() - self.width() - 10, screen_area.center().y() - self.height() // 2)

    def _refresh_view(self) -> None:
        if not self.isVisible():
            return
        overview, suggester = self._session.overview, self._session.suggester
        self.cart.field.set_sales(overview.sales if overview else None)
        best_sellers = suggester.products[: QUICK_KEY_ROW_COUNT * QUICK_KEYS_PER_ROW] if suggester else ()
        buttons = [ElidedButton(name, partial(self.cart.add_product, name)) for name in best_sellers]
        for button in buttons:
            button.setFocusPolicy(Qt.FocusPolicy.TabFocus)  # barcode input after a click must still reach the field
        rows = (
            create_row(*buttons[start : start + QUICK_KEYS_PER_ROW], spacing=6)
            for start in range(0, len(buttons), QUICK_KEYS_PER_ROW)
        )
        replace_widgets(self._quick_keys, map(create_panel, rows))
        self.suggestions.request_suggestions()

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh_view()
