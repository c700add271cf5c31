"""The view for a shop without sales: instructions for exporting from the till."""

from functools import partial

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from posbasket.core.i18n import _
from posbasket.ui.session import Session
from posbasket.ui.widgets.factories import (
    create_button,
    create_card,
    create_column,
    create_combo_box,
    create_label,
    create_row,
    set_layout,
    set_stretch,
)


class WelcomeView(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        generic_instructions = _(
            "Look in its reports for an export that lists every item sold, with the receipt number and the date. "
            "Save it as CSV or Excel. The more months it covers, the better the ideas."
        )
        self.till_box = create_combo_box(
            _("Your till"), {generic_instructions: _("Which till do you use?")}, self._show_export_instructions
        )
        self.till_box.setMinimumWidth(260)
        self._generic_instructions = generic_instructions
        self.instructions_label = create_label(generic_instructions)
        steps = [
            create_card(
                create_label(_("1. Export your sales from the till"), "heading"),
                create_row(self.till_box, None),
                self.instructions_label,
            ),
            create_card(
                create_label(_("2. Press End of day and choose that file"), "heading"),
                create_label(
                    _("Or drop it on this window. From then on, one press takes every new export from its folder.")
                ),
            ),
            create_card(
                create_label(_("3. Print the report"), "heading"),
                create_label(_("It says what sells together, what to try next week, and what that would cost.")),
            ),
        ]
        demo_button = create_button(_("Try a made-up café"), partial(session.open_shop, None, demo=True))
        privacy_label = create_label(_("Your sales stay on this PC. Nothing is sent anywhere."), "muted")
        set_layout(self, create_column(*steps, create_row(set_stretch(privacy_label), demo_button), None, spacing=10))

    def showEvent(self, event: QShowEvent) -> None:
        if self.till_box.count() == 1:  # the till declarations are loaded only when first needed
            from posbasket.tills import load_known_tills

            for till in load_known_tills():
                self.till_box.addItem(till.name, till.export_instructions)
            self.till_box.addItem(_("Another till"), self._generic_instructions)

    def _show_export_instructions(self) -> None:
        self.instructions_label.setText(self.till_box.currentData())
