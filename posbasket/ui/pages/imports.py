"""The Imports page: the import history, the skipped rows of each import, how its sources are read, and undo."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

from posbasket.core.i18n import _
from posbasket.shop.imports import ImportRecord, SkippedRows, Source
from posbasket.ui.dialogs.base import MessageDialog, choose_directory
from posbasket.ui.dialogs.columns import build_tax_question, get_date_order_labels, get_role_labels
from posbasket.ui.pages.base import Page, create_title_row
from posbasket.ui.pages.today.import_summary import format_receipt_counts
from posbasket.ui.widgets.factories import (
    create_button,
    create_column,
    create_label,
    create_menu_button,
    create_panel,
    create_row,
    create_scroll_column,
    join_truncated,
    replace_widgets,
    set_layout,
    set_stretch,
)
from posbasket.ui.widgets.table import TableColumn, TableView

MAX_LISTED_ROWS = 30


class ImportsPage(Page):
    help_page = "imports.md"

    def build_widgets(self) -> None:
        columns = [
            TableColumn[ImportRecord](_("When"), self._format_time, 190),
            TableColumn[ImportRecord](_("Files"), lambda record: ", ".join(record.files)),
            TableColumn[ImportRecord](_("Result"), self._format_result),
        ]
        self.table = TableView(_("Imports"), columns)
        self.details_label = create_label()
        self._undo_button = create_button(_("Undo this import…"), self._confirm_undo)
        self._source_buttons = create_column()
        buttons = create_column(self._source_buttons, self._undo_button, None)
        self._detail_panel = create_panel(create_row(set_stretch(create_scroll_column(self.details_label)), buttons))
        import_button = create_button(_("Import files…"), self.end_of_day.choose_and_import_files, "primary")
        title_row = create_title_row(
            _("Imports"), create_menu_button(_("Other kinds"), self._get_import_actions), import_button
        )
        set_layout(self, create_column(title_row, set_stretch(self.table, 3), set_stretch(self._detail_panel, 2)))
        self.setFocusProxy(self.table)
        self.table.selection_changed.connect(self._show_selected_import)
        self.table.set_rows([], _("Listing the imports…"))

    def refresh_view(self) -> None:
        if self.has_changed("imports", self.session.overview):
            self.session.run_query(
                lambda shop, _progress: shop.imports.list_imports(), self._set_records, key="imports/list"
            )

    def _set_records(self, records: Sequence[ImportRecord]) -> None:
        selected_index = self.table.cursor_index if len(records) == len(self.table.rows) else 0
        self.table.set_rows(records, _("Nothing has been imported yet. Press Import files."), selected_index)

    def _format_time(self, record: ImportRecord) -> str:
        return self.session.formats.format_timestamp(record.made_at)

    def _format_result(self, record: ImportRecord) -> str:
        return _("Undone") if record.undone else format_receipt_counts(record, self.session.formats)

    def _show_selected_import(self) -> None:
        record = self.table.get_current_row()
        self._detail_panel.setVisible(record is not None)
        if record:
            self._undo_button.setEnabled(not record.undone)
            self.details_label.clear()
            replace_widgets(self._source_buttons, [])
            self.session.run_query(
                lambda shop, _progress: (shop.imports.get_skipped_rows(record.id), shop.imports.get_sources(record.id)),
                lambda details: self._show_details(record, *details),
                key="imports/rows",
            )

    def _show_details(
        self, record: ImportRecord, skipped_groups: Sequence[SkippedRows], sources: Sequence[Source]
    ) -> None:
        sources = [] if record.undone else sources
        self.details_label.setText("\n".join(self._format_details(record, skipped_groups, sources)))
        if not sources or (self.session.overview and self.session.overview.is_demo):
            return
        text = _("Change how it is read…")
        actions = {
            f"{number}. {source.files[-1].name}": partial(self.end_of_day.change_source, source)
            for number, source in enumerate(sources, 1)
        }
        button = (
            create_menu_button(text, lambda: actions)
            if len(actions) > 1
            else create_button(text, next(iter(actions.values())))
        )
        replace_widgets(self._source_buttons, [button])

    def _format_details(
        self, record: ImportRecord, skipped_groups: Sequence[SkippedRows], sources: Sequence[Source]
    ) -> Iterator[str]:
        yield self._format_result(record)
        if record.tills:
            yield _("Till: {names}").format(names=", ".join(record.tills))
        format_number = self.session.formats.format_number
        yield _("Rows: {read} read, {kept} kept, {skipped} skipped.").format(
            read=format_number(record.rows_read),
            kept=format_number(record.rows_kept),
            skipped=format_number(record.rows_read - record.rows_kept),
        )
        for source in sources:
            yield from _format_source(source)
        yield from record.notes
        for group in skipped_groups:
            rows = join_truncated(group.rows, MAX_LISTED_ROWS)
            template = _("{count} skipped, {reason}. In {file}, rows {rows}")
            yield template.format(count=format_number(len(group.rows)), reason=group.reason, file=group.file, rows=rows)

    def _confirm_undo(self) -> None:
        if record := self.table.get_current_row():
            template = _("The receipts of {files} are taken out again, but for those that other imports hold too.")
            undo_import = partial(
                self.session.run_mutation,
                lambda shop, progress: shop.imports.undo_import(record.id, progress),
                label=_("Undoing"),
            )
            text = template.format(files=", ".join(record.files)[:200])
            MessageDialog(self, _("Undo this import?"), text, {_("Undo it"): undo_import}, has_primary=False).open()

    def _get_import_actions(self) -> dict[str, Callable[[], object]]:
        import_paths, choose_exports = self.end_of_day.import_paths, self.end_of_day.choose_export_files

        def choose_inventory(basket_paths: list[Path]) -> None:
            choose_exports(
                _("Now choose the inventory file"), lambda paths: import_paths(basket_paths, inventory=paths[0])
            )

        return {
            _("A whole folder…"): partial(
                choose_directory, self, _("Choose a folder"), lambda directory: import_paths([directory])
            ),
            _("A product list, with categories and costs…"): partial(
                choose_exports, _("Choose the product list"), lambda paths: import_paths([], products=paths[0])
            ),
            _("Baskets of ids, with an inventory file…"): partial(
                choose_exports, _("Choose the baskets"), choose_inventory
            ),
        }


def _format_source(source: Source) -> Iterator[str]:
    """Yield the stored column assignments, the date order and each answered question of `source`."""
    if columns := [
        f"{label}: {name}" for role, label in get_role_labels().items() if (name := source.columns.get(role))
    ]:
        yield _("Remembered columns. {columns}.").format(columns="; ".join(columns))
    if date_order := get_date_order_labels().get(source.date_order):
        yield _("The order of the dates: {order}.").format(order=date_order)
    for topic, question in {"tax": build_tax_question(), **source.questions}.items():
        if answer := question.choices.get(source.answers.get(topic, "")):
            yield _("{question} You answered “{answer}”.").format(question=question.text, answer=answer)
