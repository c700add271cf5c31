"""A table of pairings, with a summary of the selected one and a button that opens its evidence."""

from collections.abc import Sequence

from PySide6.QtWidgets import QWidget

from posbasket.core.i18n import _
from posbasket.core.sales import Sales
from posbasket.insights.pairings import Evidence, Pairing, UntestedPair, compute_evidence
from posbasket.ui.dialogs.evidence import EvidenceDialog
from posbasket.ui.session import SALES_KEY_PREFIX, Session
from posbasket.ui.tasks import WorkerQueue
from posbasket.ui.widgets.factories import (
    create_button,
    create_column,
    create_label,
    create_panel,
    create_row,
    set_layout,
    set_stretch,
)
from posbasket.ui.widgets.table import TableColumn, TableView

type PairingRow = Pairing | UntestedPair


class PairingBrowser(QWidget):
    def __init__(self, session: Session, title: str, is_compact: bool = False) -> None:
        """With `is_compact`, the count columns are omitted and the button is below the summary."""
        super().__init__()
        self._session = session
        self._sales: Sales | None = None
        self._evidence: Evidence | None = None
        products_column = TableColumn[PairingRow](
            title if is_compact else _("Products"), lambda pairing: " + ".join(pairing.products)
        )
        grade_column = TableColumn[PairingRow](_("How sure"), _format_grade, 110 if is_compact else 150)
        count_columns = [
            TableColumn[PairingRow](
                _("Receipts"), lambda pairing: session.formats.format_number(pairing.count), 100, is_numeric=True
            ),
            TableColumn[PairingRow](_("By chance"), self._format_expected_count, 110, is_numeric=True),
        ]
        self.table = TableView(
            title, [products_column, grade_column] if is_compact else [products_column, grade_column, *count_columns]
        )
        self.summary_label = create_label()
        evidence_button = create_button(_("Evidence…"), self._open_evidence_dialog)
        items = (
            (self.summary_label, create_row(None, evidence_button))
            if is_compact
            else (set_stretch(self.summary_label), evidence_button)
        )
        self._detail_panel = create_panel((create_column if is_compact else create_row)(*items), "card", 10)
        set_layout(self, create_column(set_stretch(self.table), self._detail_panel))
        self.table.selection_changed.connect(self._load_evidence)
        self.table.activated.connect(self._open_evidence_dialog)

    def set_pairings(self, sales: Sales, pairings: Sequence[PairingRow], empty_text: str) -> None:
        self._sales = sales
        self.table.set_rows(pairings, empty_text, selected_index=0)

    def _format_expected_count(self, pairing: PairingRow) -> str:
        return self._session.formats.format_number(pairing.expected) if isinstance(pairing, Pairing) else ""

    def _load_evidence(self) -> None:
        pairing, sales, task_key = self.table.get_current_row(), self._sales, f"{SALES_KEY_PREFIX}evidence/{id(self)}"
        self._evidence = None
        self._session.task_runner.discard_tasks(task_key)
        self._detail_panel.setVisible(pairing is not None)
        if pairing and sales:
            products, formats = pairing.products, self._session.formats
            self._session.task_runner.start_task(
                WorkerQueue.LOOKUP,
                lambda _progress: compute_evidence(sales, products, formats),
                self._set_evidence,
                key=task_key,
            )

    def _set_evidence(self, evidence: Evidence) -> None:
        self._evidence = evidence
        self.summary_label.setText(evidence.summary)

    def _open_evidence_dialog(self) -> None:
        if self._evidence and self._sales:
            EvidenceDialog(self, self._session, self._sales, self._evidence).open()


def _format_grade(pairing: PairingRow) -> str:
    if isinstance(pairing, UntestedPair):
        return _("Too early")
    return _("Confirmed") if pairing.grade == "confirmed" else _("Promising")
