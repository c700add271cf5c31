"""The suggestions for a cart, as cards. Clicking a card adds its product to the cart."""

from datetime import datetime
from functools import partial

from PySide6.QtWidgets import QWidget

from posbasket.core.i18n import _
from posbasket.insights.suggestions import Suggestion
from posbasket.ui.session import SALES_KEY_PREFIX, Session
from posbasket.ui.tasks import WorkerQueue
from posbasket.ui.widgets.cart import CartEditor
from posbasket.ui.widgets.factories import CardButton, create_column, create_label, replace_widgets, set_layout


class SuggestionCards(QWidget):
    def __init__(self, session: Session, cart: CartEditor, at_counter: bool) -> None:
        """With `at_counter`, cards use large type and omit the reason, and the ranking uses the current time."""
        super().__init__()
        self._session, self._cart, self._at_counter = session, cart, at_counter
        self.max_count = 3 if at_counter else 5
        self.by_margin = False
        self.suggestions: list[Suggestion] = []
        self._cards = create_column(spacing=6)
        set_layout(self, self._cards)
        cart.changed.connect(self.request_suggestions)

    def request_suggestions(self) -> None:
        """Compute suggestions for the cart in the background, superseding any earlier request."""
        session, task_key = self._session, f"{SALES_KEY_PREFIX}suggest/{id(self)}"
        suggester, overview = session.suggester, session.overview
        if suggester is None or overview is None:
            self._set_suggestions([], session.pending_text)
            return
        timestamp = datetime.now() if self._at_counter else None
        default_margin = float(overview.settings.default_margin)
        compute_suggestions = partial(
            suggester.suggest, list(self._cart.products), timestamp, self.max_count, self.by_margin, default_margin
        )
        empty_text = _("Nothing to suggest yet. Import some sales with End of day.")
        session.task_runner.start_task(
            WorkerQueue.LOOKUP,
            lambda _progress: compute_suggestions(),
            lambda suggestions: self._set_suggestions(suggestions, empty_text),
            key=task_key,
        )

    def _set_suggestions(self, suggestions: list[Suggestion], empty_text: str) -> None:
        self.suggestions = suggestions
        replace_widgets(
            self._cards,
            [self._create_card(suggestion) for suggestion in suggestions] or [create_label(empty_text, "muted")],
        )

    def _create_card(self, suggestion: Suggestion) -> QWidget:
        name_label = create_label(suggestion.product[:80], "title" if self._at_counter else "heading")
        labels = [name_label] if self._at_counter else [name_label, create_label(suggestion.reason, "muted")]
        return CardButton(suggestion.product, partial(self._cart.add_product, suggestion.product), *labels)
