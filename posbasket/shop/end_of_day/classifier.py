"""Classifying the files in the export directory as already processed, to import, or to skip."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

from posbasket import tills
from posbasket.core.errors import PosbasketError
from posbasket.core.i18n import _
from posbasket.core.import_prompts import AmbiguousColumnsError, AmbiguousDateOrderError, LayoutOverrides
from posbasket.core.progress import Progress
from posbasket.core.questions import UnansweredQuestionError
from posbasket.core.receipts import SalesFile
from posbasket.shop.end_of_day.file_filter import ExportFilter, get_unknown_layout_message
from posbasket.shop.end_of_day.scanner import ExportFile, wait_until_stable
from posbasket.store import ShopFile
from posbasket.store.importing import import_log
from posbasket.store.importing.interning import sanitize_file_name
from posbasket.store.processed_files import ProcessedFile, read_processed_files
from posbasket.tills.errors import NotSalesError

type PromptError = AmbiguousDateOrderError | UnansweredQuestionError
_MAX_PROVISIONAL_ANSWERS = 10


class FileClassifier:
    """The state of one End of day run. `classify_files` fills the public attributes, and writes nothing to the shop.

    The dictionaries are keyed by `ExportFile.name`.
    """

    def __init__(self, shop_file: ShopFile, read_options: tills.ReadOptions, progress: Progress) -> None:
        self._read_options, self._progress = read_options, progress
        with shop_file.read_transaction():
            self._processed_files = read_processed_files(shop_file)
            self._undone_import_ids = import_log.read_undone_import_ids(shop_file)
            self._filter = ExportFilter(shop_file)
        self.accepted_tables: dict[str, list[SalesFile]] = {}
        self.skip_reasons: dict[str, str] = {}  # only those to show to the owner
        self.new_records: dict[str, ProcessedFile] = {}  # for the log of processed files
        self.waiting_files: dict[str, PromptError] = {}  # this shop's exports that need an answer; never logged
        self.truncated_imports = defaultdict[str, list[tuple[int, str]]](list)  # for `import_parsed_files`
        self.should_retry = False

    def classify_files(self, files: Sequence[ExportFile]) -> None:
        """Parse and classify the new and changed `files`."""
        changed_files = []
        for file in files:
            record = self._find_valid_record(file)
            if record is None or (record.size, record.modified_ns) != (file.size, file.modified_ns):
                changed_files.append(file)
            elif record.skip_reason and _is_modified_since(file, self._filter.sources.last_import_time):
                self.skip_reasons[file.name] = record.skip_reason  # reported on each run until an import succeeds
        wait_until_stable(changed_files, self._progress)
        for file in changed_files:
            self._progress.raise_if_cancelled()
            try:
                self._classify_changed_file(file)
            except (AmbiguousDateOrderError, UnansweredQuestionError) as error:
                self.mark_as_waiting(file.name, error)
            except OSError as error:
                message = _("It cannot be opened ({error}). If another program has it open, close it there.")
                self._defer_file(file, message.format(error=error.strerror or error))

    def mark_as_waiting(self, file_name: str, prompt: PromptError) -> None:
        """Exclude a file from this run's import and from the log, until the owner answers `prompt`."""
        self.accepted_tables.pop(file_name, None)
        self.new_records.pop(file_name, None)
        self.waiting_files[file_name] = prompt.with_traceback(None)  # the traceback would keep the file in memory

    def _find_valid_record(self, file: ExportFile) -> ProcessedFile | None:
        """Return the file's log record, unless the file was skipped by a filter that has since changed."""
        record = self._processed_files.get(sanitize_file_name(file.name))
        is_valid = record and (record.import_id or self._filter.is_rejection_current(record))
        return record if is_valid else None

    def _classify_changed_file(self, file: ExportFile) -> None:
        incomplete_message = _("It is still being written. Press End of day again in a moment.")
        if file.has_changed() or file.is_downloading():
            self._defer_file(file, incomplete_message)
            return
        record = ProcessedFile(file.size, file.modified_ns, file.compute_digest())
        previous = self._find_valid_record(file)
        if previous and previous.import_id and previous.digest == record.digest != "":
            self.new_records[file.name] = replace(previous, modified_ns=file.modified_ns)
            if previous.import_id in self._undone_import_ids:
                self.skip_reasons[file.name] = _("You undid its import. To bring it back, import it under Imports.")
            return
        tables, skip_reason, is_malformed = self._parse_file(file)
        if file.has_changed():
            self._defer_file(file, incomplete_message)
        elif skip_reason:
            fingerprint = self._filter.get_fingerprint(skip_reason)
            self.new_records[file.name] = replace(record, skip_reason=skip_reason, filter_fingerprint=fingerprint)
            # A file that predates the shop's first import is not reported, unless it may be a malformed export.
            if is_malformed or _is_modified_since(file, self._filter.sources.first_import_time):
                self.skip_reasons[file.name] = skip_reason
        else:
            self.new_records[file.name], self.accepted_tables[file.name] = record, tables
            if previous and previous.import_id and file.is_continuation_of_partial_row(previous.size, previous.digest):
                self.truncated_imports[file.name] = [
                    (previous.import_id, sanitize_file_name(table.name)) for table in tables
                ]

    def _parse_file(self, file: ExportFile) -> tuple[list[SalesFile], str, bool]:
        """Return the file's tables, the reason to skip it or "", and whether it is malformed rather than unrelated."""
        known_layouts = self._filter.sources.layouts
        try:
            tables = list(tills.read_sales([file.path], self._read_options, self._progress))
        except (AmbiguousDateOrderError, UnansweredQuestionError) as error:
            if skip_reason := self._find_provisional_rejection_reason(file, error):
                return [], skip_reason, False
            raise
        except AmbiguousColumnsError as error:
            is_known_layout = error.layout in known_layouts
            return [], str(error) if is_known_layout else get_unknown_layout_message(), is_known_layout
        except PosbasketError as error:
            if isinstance(error.__cause__, OSError) and error.__cause__.errno:  # an I/O error, not invalid contents
                raise error.__cause__ from None
            return [], str(error), not isinstance(error, NotSalesError)
        return tables, self._filter.find_rejection_reason(tables), False

    def _find_provisional_rejection_reason(self, file: ExportFile, prompt: PromptError) -> str:
        """Return why a file that raised `prompt` is unrelated, or "". It is parsed with arbitrary answers to decide."""
        is_known_layout = prompt.layout in self._filter.sources.layouts
        answers = dict(self._read_options.answers_by_layout)
        for _attempt in range(_MAX_PROVISIONAL_ANSWERS):
            overrides = answers.get(prompt.layout, LayoutOverrides())
            if isinstance(prompt, UnansweredQuestionError):
                topic, value = prompt.question.topic, next(iter(prompt.question.choices))
                answers[prompt.layout] = replace(overrides, answers={**overrides.answers, topic: value})
            else:
                answers[prompt.layout] = replace(overrides, date_order="dmy")
            options = replace(self._read_options, answers_by_layout=answers)
            try:
                return self._filter.find_rejection_reason(list(tills.read_sales([file.path], options, self._progress)))
            except (AmbiguousDateOrderError, UnansweredQuestionError) as error:
                prompt = error
            except PosbasketError:
                break
        return "" if is_known_layout else get_unknown_layout_message()

    def _defer_file(self, file: ExportFile, reason: str) -> None:
        """Skip the file without logging it, so that the next run retries it."""
        self.skip_reasons[file.name], self.should_retry = reason, True


def _is_modified_since(file: ExportFile, threshold: datetime | None) -> bool:
    return threshold is None or file.modified_ns / 1e9 >= threshold.timestamp()
