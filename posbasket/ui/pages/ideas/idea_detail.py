"""The detail view of one idea: its action, its evidence and an editable discount."""

from collections.abc import Callable
from decimal import Decimal
from functools import partial

from PySide6.QtCore import QTimer, Signal
from PySide6.QtGui import QHideEvent
from PySide6.QtWidgets import QWidget

from posbasket.core.i18n import _
from posbasket.promotions.idea_text import IdeaFormatter
from posbasket.promotions.offers import Idea, get_evidence_grade_label, get_kind_label
from posbasket.reports.documents.cards import build_idea_sheet, build_offer_sign, has_sign
from posbasket.ui.actions import print_document
from posbasket.ui.dialogs.trial import open_trial_dialog
from posbasket.ui.session import Session
from posbasket.ui.widgets.factories import (
    create_button,
    create_card,
    create_column,
    create_label,
    create_menu_button,
    create_row,
    create_scroll_column,
    set_layout,
    set_optional_text,
    set_stretch,
)
from posbasket.ui.widgets.fields import NumberField, Stepper

SAVE_DEBOUNCE_MS = 700  # delay between the last change of the discount and saving it


class IdeaDetail(QWidget):
    trial_started = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.idea: Idea | None = None
        self._kind_label = create_label(role="tag")
        self._headline_label = create_label(role="figure")
        self._action_label = create_label()
        self._evidence_label = create_label()
        self._grade_label = create_label(role="muted")
        self._deal_label = create_label()
        field = NumberField.from_currency(_("Discount"), session.formats)
        self.discount_stepper = Stepper(field, _("Smaller discount"), _("Larger discount"))
        self._deal_card = create_card(
            create_row(create_label(_("Discount"), "heading", wrap=False), None, self.discount_stepper),
            self._deal_label,
        )
        evidence_card = create_card(create_label(_("Why"), "heading"), self._evidence_label, self._grade_label)
        scroll_area = create_scroll_column(
            self._kind_label, self._headline_label, self._action_label, self._deal_card, evidence_card
        )
        self._trial_button = create_button(_("Start a trial…"), self._start_trial, "primary")
        buttons = create_row(
            create_button(_("Dismiss"), self._dismiss_idea),
            None,
            create_menu_button(_("Print"), self._get_print_actions),
            self._trial_button,
        )
        set_layout(self, create_column(set_stretch(scroll_area), buttons))
        self._save_timer = QTimer(self, singleShot=True, interval=SAVE_DEBOUNCE_MS)
        self._save_timer.timeout.connect(self._save_discount)
        self.discount_stepper.value_edited.connect(self._apply_discount)
        session.about_to_close.connect(self._flush_pending_save)

    def set_idea(self, idea: Idea | None) -> None:
        """Display `idea`, or hide the view if it is None. A discount that is being edited is not overwritten."""
        previous = self.idea
        is_same_offer = idea is not None and previous is not None and idea.offer == previous.offer
        if is_same_offer and self._save_timer.isActive():
            return  # the displayed discount is newer than `idea`'s
        self._flush_pending_save()
        self.setVisible(idea is not None)
        self.idea = idea
        if idea and (deal := idea.deal):
            is_typing = is_same_offer and self.focusWidget() is self.discount_stepper.field
            is_same_discount = previous and previous.deal and previous.deal.discount == deal.discount
            if not (is_typing and is_same_discount):  # "1" must not be reformatted as "1.00" before ".5" is typed
                digits = self._session.formats.currency_digits
                minor_unit = Decimal(1).scaleb(-digits)
                step = max(Decimal(5).scaleb(deal.full_price.adjusted() - 2), minor_unit)
                self.discount_stepper.field.setDecimals(digits)
                self.discount_stepper.set_amount(deal.discount, step, deal.full_price - minor_unit)
        self._update_labels()

    def _update_labels(self) -> None:
        if idea := self.idea:
            self._kind_label.setText(_("Your own idea") if idea.is_own else get_kind_label(idea.kind))
            self._headline_label.setText(idea.headline)
            set_optional_text(self._action_label, idea.action)
            self._evidence_label.setText(idea.evidence)
            self._grade_label.setText(get_evidence_grade_label(idea.evidence_grade))
            self._deal_label.setText(idea.deal_summary)
            self._deal_card.setVisible(bool(idea.deal or idea.deal_summary))
            self.discount_stepper.setVisible(idea.deal is not None)
            self._trial_button.setVisible(idea.kind != "no-discount")

    def _apply_discount(self) -> None:
        """Recompute the displayed idea for the entered discount, and schedule saving it."""
        if self.idea and self.idea.deal:
            self.idea = IdeaFormatter(self._session.formats).apply_discount(
                self.idea, self.discount_stepper.field.amount
            )
            self._update_labels()
            self._save_timer.start()

    def _flush_pending_save(self) -> None:
        if self._save_timer.isActive():
            self._save_timer.stop()
            self._save_discount()

    def _save_discount(self) -> None:
        if (idea := self.idea) and (deal := idea.deal):
            self._session.apply_edit(lambda shop: shop.ideas.set_discount(idea, deal.discount))

    def _dismiss_idea(self) -> None:
        if idea := self.idea:
            self._session.apply_edit(lambda shop: shop.ideas.dismiss_offer(idea.offer))

    def _start_trial(self) -> None:
        if self.idea:
            open_trial_dialog(self, self._session, self.idea, self.trial_started.emit)

    def _get_print_actions(self) -> dict[str, Callable[[], object]]:
        if not (idea := self.idea):
            return {}
        builders = {_("This idea…"): build_idea_sheet}
        if has_sign(idea):
            builders[_("A sign for customers…")] = build_offer_sign
        return {
            title: partial(print_document, self, self._session, partial(build_document, idea))
            for title, build_document in builders.items()
        }

    def hideEvent(self, event: QHideEvent) -> None:
        self._flush_pending_save()
