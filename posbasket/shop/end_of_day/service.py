"""End of day: importing the new files in the directory that the till exports to."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from posbasket.core.errors import PosbasketError
from posbasket.core.i18n import _
from posbasket.core.import_prompts import LayoutOverrides
from posbasket.core.progress import Progress
from posbasket.core.questions import UnansweredQuestionError
from posbasket.core.receipts import SalesFile
from posbasket.shop.answer_validation import validate_answer_topics, validate_answer_values
from posbasket.shop.end_of_day.classifier import FileClassifier, PromptError
from posbasket.shop.end_of_day.scanner import ExportFile, find_exports, infer_export_directory
from posbasket.shop.imports import ImportService, ImportSummary, ParsedImport
from posbasket.shop.source_files import LocatedFiles
from posbasket.shop.source_preview import SourcePreview, build_source_preview
from posbasket.store import ShopFile
from posbasket.store.importing import import_log
from posbasket.store.processed_files import ProcessedFile, record_processed_files


class ExportDirectoryUnavailable(PosbasketError):
    def __init__(self, directory: Path) -> None:
        message = _(
            "The folder with the till's exports cannot be reached: {folder}. If it is on a USB stick, plug that in."
            " If it has moved, or its drive letter has changed, point at it again."
        )
        super().__init__(message.format(folder=directory))
        self.directory = directory


@dataclass(frozen=True)
class EndOfDayResult:
    summary: ImportSummary | None  # None if there was no new export
    skipped_files: Mapping[str, str] = field(default_factory=dict)  # the reason, by file name
    should_retry: bool = False  # a skipped file is still being written or is locked
    waiting_files: Mapping[str, PromptError] = field(default_factory=dict)  # the unanswered prompt, by file name


@dataclass(frozen=True)
class PendingImport:
    """Files that are parsed but not stored. `EndOfDayService.commit_import` stores them."""

    parsed: ParsedImport
    previews: Sequence[SourcePreview]  # of the sources that the owner should confirm first
    export_directory: Path | None = None  # None leaves the setting as it is
    records: Mapping[str, ProcessedFile] = field(default_factory=dict)  # by name relative to `export_directory`


class EndOfDayService:
    def __init__(self, shop_file: ShopFile, imports: ImportService) -> None:
        self._shop_file, self._imports = shop_file, imports

    def import_selected_files(
        self,
        paths: Sequence[Path],
        answers: Mapping[str, LayoutOverrides] | None = None,
        progress: Progress | None = None,
        **options: Any,
    ) -> EndOfDayResult:
        """Import `paths` as `ImportService.import_files` does, and log them so that `import_new_files` skips them.

        Unless the shop has a reachable export directory, one is inferred from the first path and saved.
        """
        directory, records = self._scan_selected_files(paths)
        with self._shop_file.write_transaction():
            summary = self._imports.import_files(paths, answers=answers, progress=progress, **options)
            self._log_selected_files(summary, directory, records)
        return EndOfDayResult(summary)

    def prepare_selected_files(
        self, paths: Sequence[Path], answers: Mapping[str, LayoutOverrides], progress: Progress, **options: Any
    ) -> PendingImport:
        """Parse what `import_selected_files` would import, with a preview of each source that is new and undeclared."""
        directory, records = self._scan_selected_files(paths)
        parsed = self._imports.read_files(paths, answers=answers, progress=progress, **options)
        tables = list(parsed.sales_files)
        return PendingImport(replace(parsed, sales_files=tables), self._build_previews(tables), directory, records)

    def prepare_reimport(
        self, located: LocatedFiles, answers: Mapping[str, LayoutOverrides], progress: Progress
    ) -> PendingImport:
        """Parse a source's files with new `answers`. Once stored, they supersede their earlier readings."""
        parsed = self._imports.read_files(located.paths, answers=answers, progress=progress)
        tables = [table for table in parsed.sales_files if table.origin.digest in located.digests]
        if {table.origin.digest for table in tables} != located.digests:
            raise PosbasketError(_("A file has changed meanwhile, or holds no sales when it is read in this way."))
        return PendingImport(replace(parsed, sales_files=tables), self._build_previews(tables, located.source.layout))

    def commit_import(self, pending: PendingImport, progress: Progress) -> EndOfDayResult:
        parsed = pending.parsed
        with self._shop_file.write_transaction():
            summary = self._imports.import_parsed_files(
                parsed.file_names, parsed.sales_files, parsed.listed_products, progress
            )
            self._log_selected_files(summary, pending.export_directory, pending.records)
        return EndOfDayResult(summary)

    def import_new_files(
        self,
        answers: Mapping[str, LayoutOverrides] | None = None,
        progress: Progress | None = None,
        *,
        answers_by_topic: Mapping[str, str] | None = None,
        raise_prompts: bool = True,
    ) -> EndOfDayResult:
        """Import this shop's new and changed exports as one import, skipping unreadable and unrelated files.

        A file that needs an entry in `answers`, which is keyed by layout, or in `answers_by_topic` is neither imported
        nor logged. After the other files are committed, its `AmbiguousDateOrderError` or `UnansweredQuestionError` is
        raised, or without `raise_prompts` returned in `waiting_files`.

        Raises `PosbasketError` if no export directory is set or `answers_by_topic` is invalid, and
        `ExportDirectoryUnavailable` if the directory cannot be listed.
        """
        directory, progress = self._shop_file.get_settings().export_folder, progress or Progress()
        if directory is None:
            raise PosbasketError(_("No export folder is set yet. Import one export by hand, or set it in Settings."))
        try:
            files = find_exports(directory)
        except OSError as error:
            raise ExportDirectoryUnavailable(directory) from error
        global_answers = LayoutOverrides(answers=answers_by_topic or {})
        options = replace(self._imports.build_read_options(answers), global_answers=global_answers)
        classifier = FileClassifier(self._shop_file, options, progress)
        validate_answer_values(global_answers.answers)
        classifier.classify_files(files)
        summary = self._store_classified_files(classifier, global_answers.answers, progress)
        if raise_prompts and classifier.waiting_files:
            raise next(iter(classifier.waiting_files.values()))
        return EndOfDayResult(summary, classifier.skip_reasons, classifier.should_retry, classifier.waiting_files)

    def _store_classified_files(
        self, classifier: FileClassifier, answers_by_topic: Mapping[str, str], progress: Progress
    ) -> ImportSummary | None:
        """Import the accepted files and log the records. Retries without each file that raises a question."""
        current_name = ""

        def iterate_tables() -> Iterator[SalesFile]:
            nonlocal current_name
            for name, tables in classifier.accepted_tables.items():
                current_name = name
                yield from tables

        while True:
            names, records, summary = list(classifier.accepted_tables), dict(classifier.new_records), None
            prompts = classifier.waiting_files.values()
            questions = [prompt.question for prompt in prompts if isinstance(prompt, UnansweredQuestionError)]
            validate_answer_values(answers_by_topic, questions)
            if not records and not answers_by_topic:
                return None
            try:
                with self._shop_file.write_transaction():
                    if names:
                        truncated_imports = [pair for name in names for pair in classifier.truncated_imports[name]]
                        summary = self._imports.import_parsed_files(
                            names, iterate_tables(), progress=progress, truncated_imports=truncated_imports
                        )
                        records |= {name: replace(records[name], import_id=summary.id) for name in names}
                    if not questions:  # a waiting file may have accepted an answer before it raised the next question
                        validate_answer_topics(self._shop_file, answers_by_topic)
                    record_processed_files(self._shop_file, records)
            except UnansweredQuestionError as error:
                classifier.mark_as_waiting(current_name, error)
            else:
                return summary

    def _scan_selected_files(self, paths: Sequence[Path]) -> tuple[Path | None, dict[str, ProcessedFile]]:
        """Return the export directory and the log records for `paths`.

        Call it before reading, so that a file that grows during the import counts as changed afterwards.
        """
        selected_paths = [Path(path).absolute() for path in paths]
        directory = self._shop_file.get_settings().export_folder
        if selected_paths and not (directory and directory.is_dir()):
            directory = infer_export_directory(selected_paths[0])
        return directory, _build_file_records(selected_paths, directory) if directory else {}

    def _log_selected_files(
        self, summary: ImportSummary, directory: Path | None, records: Mapping[str, ProcessedFile]
    ) -> None:
        if summary.rows_read:
            records = {name: replace(record, import_id=summary.id) for name, record in records.items()}
            record_processed_files(self._shop_file, records)
            if directory and directory != self._shop_file.get_settings().export_folder:
                self._shop_file.update_settings(export_folder=directory)

    def _build_previews(self, tables: Sequence[SalesFile], changed_layout: str = "") -> list[SourcePreview]:
        """Return a preview for `changed_layout`, and for each layout that is neither declared nor imported before."""
        known_layouts = import_log.read_import_sources(self._shop_file).layouts
        tables_by_layout = defaultdict(list)
        for table in tables:
            if table.layout == changed_layout or not (table.till or table.layout in known_layouts):
                tables_by_layout[table.layout].append(table)
        day_end_seconds = self._shop_file.get_settings().day_end_seconds
        return [build_source_preview(layout_tables, day_end_seconds) for layout_tables in tables_by_layout.values()]


def _build_file_records(selected_paths: Sequence[Path], export_directory: Path) -> dict[str, ProcessedFile]:
    """Return a log record, by relative name, for each selected file that is inside `export_directory`."""
    records = {}
    with suppress(OSError):  # the import itself reports the error
        for path in selected_paths:
            if not (path.is_relative_to(export_directory) or export_directory.is_relative_to(path)):
                continue
            files = find_exports(export_directory) if path.is_dir() else [ExportFile.from_path(path, export_directory)]
            for file in files:
                if file.path.is_relative_to(path):
                    records[file.name] = ProcessedFile(file.size, file.modified_ns, file.compute_digest())
    return records
