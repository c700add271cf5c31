"""Runs imports from the End of day button, dropped files or the scheduler, and opens their dialogs."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from posbasket.core.errors import Cancelled, PosbasketError
from posbasket.core.i18n import _
from posbasket.core.import_prompts import AmbiguousColumnsError, AmbiguousDateOrderError, LayoutOverrides
from posbasket.core.progress import Progress
from posbasket.core.questions import Question, UnansweredQuestionError
from posbasket.core.table_preview import TablePreview
from posbasket.ui.dialogs.base import Actions, Dialog, MessageDialog, choose_directory, choose_files
from posbasket.ui.dialogs.columns import ColumnsDialog, CorrectionDialog
from posbasket.ui.dialogs.question import QuestionDialog
from posbasket.ui.session import Session
from posbasket.ui.widgets.factories import join_truncated

if TYPE_CHECKING:
    from posbasket.shop import Shop
    from posbasket.shop.end_of_day.service import EndOfDayResult, PendingImport
    from posbasket.shop.imports import Source
    from posbasket.shop.source_files import LocatedFiles
    from posbasket.shop.source_preview import SourcePreview

type OverridesByLayout = Mapping[str, LayoutOverrides]
type ImportOutcome = EndOfDayResult | PendingImport | LocatedFiles
type ImportOperation = Callable[[Shop, OverridesByLayout, Progress], ImportOutcome]

MAX_LISTED_FILES = 8


@dataclass(frozen=True)
class _ImportAttempt:
    """An operation, with the owner's replies to its dialogs so far. Each reply starts a new attempt."""

    operation: ImportOperation
    overrides: OverridesByLayout = field(default_factory=dict)
    confirmed_layouts: frozenset[str] = frozenset()
    stored_questions: Mapping[str, Question] = field(default_factory=dict)  # of the source that is imported again
    reopen_correction: Callable[[], object] | None = None  # offered if the corrected file cannot be read

    def merge_overrides(self, layout: str, changes: LayoutOverrides) -> _ImportAttempt:
        previous = self.overrides.get(layout, LayoutOverrides())
        # A column that gets a new role loses its old one.
        retained = {
            role: name for role, name in previous.columns.items() if name not in {*changes.columns.values()} - {""}
        }
        merged = LayoutOverrides(
            {**retained, **changes.columns},
            changes.date_order or previous.date_order,
            {**previous.answers, **changes.answers},
        )
        return replace(self, overrides={**self.overrides, layout: merged})


class EndOfDayController(QObject):
    """Starts imports and holds the outcome of the latest one, which the Today page displays."""

    changed = Signal()  # `is_running`, `last_result` or `error_message` changed
    started = Signal()  # an interactive import started; not emitted by `run_unattended`

    def __init__(self, window: QWidget, session: Session) -> None:
        super().__init__(window)
        self._window, self._session = window, session
        self.is_running = False
        self.last_result: EndOfDayResult | None = None
        self.error_message = ""  # set if the last run was cancelled, or was unattended and failed
        session.shop_switched.connect(lambda: self._finish_run())

    def run_interactive(self) -> None:
        """Import the export directory's new files, or ask for files if no directory is set.

        In the demo shop, imports the next generated day instead.
        """
        overview = self._session.overview
        if overview is None or self.is_running:
            return
        if overview.is_demo:
            self._start_import(_ImportAttempt(_import_next_demo_day))
        elif overview.settings.export_folder:
            self._start_import(_ImportAttempt(_import_new_exports))
        else:
            self.choose_and_import_files()

    def choose_and_import_files(self) -> None:
        self.choose_export_files(_("Choose the till's sales export"), self.import_paths)

    def choose_export_files(self, title: str, on_chosen: Callable[[list[Path]], object]) -> None:
        """Open a file dialog in the export directory, and pass the selected paths to `on_chosen`."""
        from posbasket.shop.end_of_day.scanner import EXPORT_SUFFIXES

        directory = self._session.overview and self._session.overview.settings.export_folder
        name_filter = _("Till exports ({patterns})").format(
            patterns=" ".join(f"*{suffix}" for suffix in EXPORT_SUFFIXES)
        )
        choose_files(self._window, title, name_filter, str(directory or ""), on_chosen)

    def import_paths(self, paths: Sequence[Path], **options: Path) -> None:
        """Import the files or directories in `paths`. Rejected in the demo shop, which must not hold real sales.

        `options` may give the path of a `products` list or an `inventory` file.
        """
        if self._session.overview and self._session.overview.is_demo:
            text = _("This café is made up, and your own sales are kept apart from it. Go back to your shop first.")
            MessageDialog(self._window, _("Nothing was imported"), text).open()
        else:
            self._start_import(_ImportAttempt(partial(_prepare_selected_files, paths, options)))

    def change_source(self, source: Source, extra_paths: Sequence[Path] = ()) -> None:
        """Let the owner change how `source` is read, and import its files again. `extra_paths` may hold moved files."""
        self._start_import(_ImportAttempt(partial(_locate_files, source, extra_paths)))

    def run_unattended(self) -> None:
        """Import the export directory's new files without prompting, since the till may be serving a customer.

        Runs as a query, so that a poll that finds nothing neither restarts the analysis nor clears `last_result`.
        """

        def on_success(result: EndOfDayResult) -> None:
            if result.summary:
                # The query imported something. An empty mutation invalidates the session's results.
                self._session.run_mutation(lambda _shop, _progress: result, self._handle_success)
            elif result.skipped_files or result.waiting_files:
                self._finish_run(result)
            else:
                self._finish_run(None if self.last_result and self.last_result.waiting_files else self.last_result)

        def on_failure(error: Exception) -> None:
            self._finish_run(error_message=str(error) if isinstance(error, PosbasketError) else "")
            if not isinstance(error, PosbasketError):
                self._session.task_runner.report_error(error)

        label = _("Looking for new exports")
        self._session.run_query(
            lambda shop, progress: _import_new_exports(shop, {}, progress),
            on_success,
            label=label,
            on_failure=on_failure,
        )

    def _start_import(self, attempt: _ImportAttempt, pending: PendingImport | None = None) -> None:
        """Run `attempt`, or commit the `pending` import that it has parsed, unless a source needs confirmation."""

        def run_on_worker(shop: Shop, progress: Progress) -> ImportOutcome:
            from posbasket.shop.end_of_day.service import PendingImport

            outcome = pending or attempt.operation(shop, attempt.overrides, progress)
            if isinstance(outcome, PendingImport) and not _find_unconfirmed_preview(attempt, outcome):
                return shop.end_of_day.commit_import(outcome, progress)
            return outcome

        self.is_running, self.last_result, self.error_message = True, None, ""
        self.changed.emit()
        self.started.emit()
        self._session.run_mutation(
            run_on_worker,
            partial(self._handle_outcome, attempt),
            label=_("Importing"),
            on_failure=partial(self._handle_failure, attempt),
        )

    def _handle_outcome(self, attempt: _ImportAttempt, outcome: ImportOutcome) -> None:
        from posbasket.shop.end_of_day.service import EndOfDayResult, PendingImport

        if isinstance(outcome, EndOfDayResult):
            self._handle_success(outcome)
            if prompt := next(iter(outcome.waiting_files.values()), None):
                self._show_error(attempt, prompt)
            return
        self._finish_run()
        if isinstance(outcome, PendingImport):
            self._show_preview(attempt, outcome)
        else:
            self._show_located_files(attempt, outcome)

    def _show_preview(self, attempt: _ImportAttempt, pending: PendingImport) -> None:
        from posbasket.ui.dialogs.source_preview import SourcePreviewDialog

        preview = _find_unconfirmed_preview(attempt, pending)
        assert preview
        confirmed_attempt = replace(attempt, confirmed_layouts=attempt.confirmed_layouts | {preview.layout})
        on_confirm = partial(self._start_import, confirmed_attempt, pending)
        on_correct = partial(self._show_correction, attempt, preview)
        self._open_dialog(SourcePreviewDialog(self._window, preview, self._session.formats, on_confirm, on_correct))

    def _show_correction(self, attempt: _ImportAttempt, preview: SourcePreview) -> None:
        next_attempt = replace(attempt, reopen_correction=partial(self._show_correction, attempt, preview))
        on_submit = partial(self._retry_import, next_attempt, preview.table.layout)
        self._open_dialog(CorrectionDialog(self._window, preview, attempt.stored_questions, on_submit))

    def _show_located_files(self, attempt: _ImportAttempt, located: LocatedFiles) -> None:
        """Open the correction dialog for a stored source, after a dialog about its missing files, if there are any."""
        source, actions = located.source, dict[str, Callable[[], object]]()
        if located.preview:
            reimport = _ImportAttempt(
                partial(_prepare_reimport, located), attempt.overrides, stored_questions=source.questions
            )
            if not located.missing_files:
                self._show_correction(reimport, located.preview)
                return
            actions[_("Go on without them")] = partial(self._show_correction, reimport, located.preview)
        actions[_("Find the files…")] = partial(
            self.choose_export_files,
            _("Choose the files as they were imported"),
            lambda paths: self.change_source(source, [*located.paths, *paths]),
        )
        template = _(
            "posbasket has to read this till's files again, but these are gone or have changed: {files}\n\n"
            "Without them, their sales stay as they were read. To take those sales out, undo their imports."
        )
        names = join_truncated([file.name for file in located.missing_files], MAX_LISTED_FILES)
        self._open_dialog(MessageDialog(self._window, _("Files are missing"), template.format(files=names), actions))

    def _retry_import(self, attempt: _ImportAttempt, layout: str, changes: LayoutOverrides) -> None:
        self._start_import(attempt.merge_overrides(layout, changes))

    def _open_dialog(self, dialog: Dialog) -> None:
        """Open `dialog`, and close it if another shop is opened, so that its reply cannot apply to that shop."""
        self._session.shop_switched.connect(dialog.reject)
        dialog.open()

    def _handle_success(self, result: EndOfDayResult) -> None:
        self._session.start_backup()
        self._finish_run(result)

    def _finish_run(self, result: EndOfDayResult | None = None, error_message: str = "") -> None:
        self.is_running, self.last_result, self.error_message = False, result, error_message
        self.changed.emit()

    def _handle_failure(self, attempt: _ImportAttempt, error: Exception) -> None:
        is_cancelled = isinstance(error, Cancelled)
        self._finish_run(error_message=_("The import was cancelled. Nothing was changed.") if is_cancelled else "")
        self._show_error(attempt, error)

    def _show_error(self, attempt: _ImportAttempt, error: Exception) -> None:
        """Show the dialog for `error`. If it is a prompt, the owner's reply retries `attempt`."""
        from posbasket.shop.backups import DamagedShop
        from posbasket.shop.end_of_day.service import ExportDirectoryUnavailable

        actions: Actions
        if isinstance(error, AmbiguousColumnsError):
            table = TablePreview(error.layout, error.header, error.sample_rows, error.inferred_columns)
            self._open_dialog(ColumnsDialog(self._window, table, partial(self._retry_import, attempt, error.layout)))
        elif isinstance(error, UnansweredQuestionError):
            layout, question = error.layout, error.question

            def submit_answer(value: str) -> None:
                self._retry_import(attempt, layout, LayoutOverrides(answers={question.topic: value}))

            self._open_dialog(QuestionDialog(self._window, error.file_name, question, submit_answer))
        elif isinstance(error, AmbiguousDateOrderError):
            template = _("The dates in this file can be read in two ways. In “{example}”, which comes first?")
            text = template.format(example=error.example_date)
            labels = {"mdy": _("The month"), "dmy": _("The day")}
            if re.match(r"\s*\d\d\D\d\d?\D\d\d?(?!\d)", error.example_date):  # no year of four digits
                labels = {"ymd": _("The year")} | labels
            actions = {
                label: partial(self._retry_import, attempt, error.layout, LayoutOverrides(date_order=order))
                for order, label in labels.items()
            }
            self._open_dialog(MessageDialog(self._window, _("Day or month first?"), text, actions, has_primary=False))
        elif isinstance(error, ExportDirectoryUnavailable):
            title = _("Choose the export folder")
            actions = {
                _("Choose the folder…"): partial(choose_directory, self._window, title, self._import_from_directory),
                _("Try again"): self.run_interactive,
            }
            MessageDialog(self._window, _("The export folder is gone"), str(error), actions).open()
        elif isinstance(error, PosbasketError) and not isinstance(error, DamagedShop):
            actions = {_("Correct it again…"): attempt.reopen_correction} if attempt.reopen_correction else {}
            self._open_dialog(MessageDialog(self._window, _("Nothing was imported"), str(error), actions))
        else:
            self._session.task_runner.report_error(error)

    def _import_from_directory(self, directory: Path) -> None:
        """Store `directory` as the export directory, and import its new files."""
        self._session.change_settings(export_folder=directory)
        self._start_import(_ImportAttempt(_import_new_exports))


def _find_unconfirmed_preview(attempt: _ImportAttempt, pending: PendingImport) -> SourcePreview | None:
    return next((preview for preview in pending.previews if preview.layout not in attempt.confirmed_layouts), None)


def _import_new_exports(shop: Shop, overrides: OverridesByLayout, progress: Progress) -> EndOfDayResult:
    return shop.end_of_day.import_new_files(overrides, progress, raise_prompts=False)


def _prepare_selected_files(
    paths: Sequence[Path], options: Mapping[str, Path], shop: Shop, overrides: OverridesByLayout, progress: Progress
) -> PendingImport:
    return shop.end_of_day.prepare_selected_files(paths, overrides, progress, **options)


def _locate_files(
    source: Source, extra_paths: Sequence[Path], shop: Shop, overrides: OverridesByLayout, progress: Progress
) -> LocatedFiles:
    return shop.imports.locate_files(source, extra_paths, overrides, progress)


def _prepare_reimport(
    located: LocatedFiles, shop: Shop, overrides: OverridesByLayout, progress: Progress
) -> PendingImport:
    return shop.end_of_day.prepare_reimport(located, overrides, progress)


def _import_next_demo_day(shop: Shop, _overrides: OverridesByLayout, progress: Progress) -> EndOfDayResult:
    from posbasket.shop.demo import add_demo_day
    from posbasket.shop.end_of_day.service import EndOfDayResult

    return EndOfDayResult(add_demo_day(shop, progress))
