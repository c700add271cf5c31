"""The placeholder page that is shown while a shop is opening, or after it failed to open."""

from PySide6.QtWidgets import QWidget

from posbasket.core.i18n import _
from posbasket.ui.session import Session
from posbasket.ui.widgets.factories import (
    create_button,
    create_column,
    create_label,
    create_panel,
    create_row,
    set_layout,
)
from posbasket.ui.widgets.shop_menu import create_shop_menu_button


class NoShopPage(QWidget):
    help_page = "backups.md"

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._title_label = create_label(_("Opening…"), "title")
        instructions_label = create_label(_("If its file is on a USB stick or another PC, connect that and try again."))
        buttons = create_row(
            create_button(_("Try again"), session.reopen_shop, "primary"), create_shop_menu_button(self, session), None
        )
        self._recovery_panel = create_panel(create_column(instructions_label, buttons))
        self._recovery_panel.hide()
        set_layout(self, create_column(self._title_label, self._recovery_panel, None))

    def refresh_view(self) -> None:
        self._title_label.setText(_("The shop is not open") if self._session.is_stopped else _("Opening…"))
        self._recovery_panel.setVisible(self._session.is_stopped)
