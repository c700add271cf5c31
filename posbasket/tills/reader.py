"""The entry point for reading sales: each table in each file becomes one SalesFile."""

import hashlib
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from posbasket.core.errors import PosbasketError
from posbasket.core.i18n import _
from posbasket.core.import_prompts import COLUMN_ROLES, AmbiguousColumnsError, AmbiguousDateOrderError, LayoutOverrides
from posbasket.core.progress import Progress
from posbasket.core.questions import Questionnaire
from posbasket.core.receipts import FileOrigin, ListedProduct, SalesFile
from posbasket.tills.assembly.builder import assemble_sales
from posbasket.tills.declarations import load_known_tills
from posbasket.tills.detection.header import TableHeader, find_header
from posbasket.tills.detection.layouts import HEADERLESS_BASKETS_DIGEST, TableLayout, resolve_layout
from posbasket.tills.detection.table_preview import build_table_preview
from posbasket.tills.detection.unused_columns import account_for_unused_columns
from posbasket.tills.errors import NotSalesError, format_name_list, make_no_sales_error
from posbasket.tills.parsing.date_order import DateOrderHints
from posbasket.tills.readers.delimited import Sheet
from posbasket.tills.readers.error_cells import reject_error_cells
from posbasket.tills.readers.item_sheets import SheetCandidate, select_item_sheets
from posbasket.tills.readers.sources import SourceFile, iter_source_files
from posbasket.tills.readers.workbooks import read_sheets


@dataclass(frozen=True)
class ReadOptions:
    """Column roles and date orders from the user or from earlier imports. "By layout" means by header digest."""

    global_answers: LayoutOverrides = field(default_factory=LayoutOverrides)  # apply to every file
    answers_by_layout: Mapping[str, LayoutOverrides] = field(default_factory=dict)  # replies to this import's prompts
    stored_answers_by_layout: Mapping[str, LayoutOverrides] = field(default_factory=dict)  # from earlier imports
    till_date_orders: Mapping[str, str] = field(default_factory=dict)  # from earlier imports, by till name
    inventory: Sequence[ListedProduct] = ()  # names for the items that have only a code


def read_sales(
    paths: Iterable[str | Path], options: ReadOptions | None = None, progress: Progress | None = None
) -> Iterator[SalesFile]:
    """Yield the sales tables in `paths`: in the given order, and sorted by name within a directory or an archive.

    A table with an ambiguous date order is deferred to the end, because another table may resolve it. Where a path
    contains sales, its other files are skipped and listed in the last table's notes.

    Raises AmbiguousColumnsError or AmbiguousDateOrderError if `options` needs an answer from the user, and
    PosbasketError for a path without sales or for invalid content.
    """
    reader = _SalesReader(options or ReadOptions(), progress or Progress())
    previous = None
    for sales in reader.read_paths([Path(path) for path in paths]):
        if previous:
            yield previous
        previous = sales
    if previous:
        yield replace(previous, notes=[*previous.notes, *reader.describe_skipped_files()])


class _SalesReader:
    """The state that the files of one `read_sales` call share."""

    def __init__(self, options: ReadOptions, progress: Progress) -> None:
        if unknown_roles := [role for role in options.global_answers.columns if role not in COLUMN_ROLES]:
            message = _("“{role}” is not a role for a column. The roles are: {roles}.")
            raise PosbasketError(message.format(role=unknown_roles[0], roles=", ".join(COLUMN_ROLES)))
        self._options, self._progress = options, progress
        self._tills = load_known_tills()
        stored_answers = [overrides.answers for overrides in options.stored_answers_by_layout.values()]
        self._shop_code_pages = {answers["encoding"] for answers in stored_answers if answers.get("encoding")}
        self._names_by_code = {product.code: product.name for product in options.inventory}
        self._resolved_date_orders: dict[str, str] = {}  # keyed both by layout digest and by till name
        self._deferred_sheets: list[tuple[SourceFile, str]] = []  # (file, sheet name), with an ambiguous date order
        self._skipped_files: list[tuple[str, NotSalesError]] = []

    def read_paths(self, paths: Sequence[Path]) -> Iterator[SalesFile]:
        for path in paths:
            yield from self._read_path(path)
        for source, sheet_name in self._deferred_sheets:
            yield from self._read_source(source, deferred_sheet_name=sheet_name)

    def describe_skipped_files(self) -> list[str]:
        """Return one note that lists the skipped files, or no note if there are none."""
        names = list(dict.fromkeys(name for name, _error in self._skipped_files))
        note = _("Passed over, because they hold no sales: {files}.")
        return [note.format(files=format_name_list(names))] if names else []

    def _read_path(self, path: Path) -> Iterator[SalesFile]:
        skipped_count, deferred_count = len(self._skipped_files), len(self._deferred_sheets)
        has_sales = False
        # Almost any text file parses as one basket per line, so such files count only if `path` has no other sales.
        basket_files = []
        for source in iter_source_files(path, self._progress):
            for sales in self._read_source(source):
                if sales.layout == HEADERLESS_BASKETS_DIGEST:
                    basket_files.append(sales)
                else:
                    has_sales = True
                    yield sales
        if has_sales or len(self._deferred_sheets) > deferred_count:
            self._skipped_files += [(sales.name, make_no_sales_error(sales.name)) for sales in basket_files]
        elif basket_files:
            yield from basket_files
        else:
            raise _make_path_error(path, [error for _name, error in self._skipped_files[skipped_count:]])

    def _read_source(self, source: SourceFile, deferred_sheet_name: str | None = None) -> Iterator[SalesFile]:
        """Yield the sales in each sheet of `source`, deferring the sheets with an ambiguous date order.

        With `deferred_sheet_name`, retry only that sheet, and raise if its date order is still ambiguous.
        """
        try:
            data = source.read_bytes()
            origin = FileOrigin(str(source.path.absolute()), _compute_digest(data), source.path.stat().st_mtime_ns)
            encoding = self._options.global_answers.answers.get("encoding", "")
            sheets = read_sheets(source.name, data, self._tills, self._progress, encoding, self._shop_code_pages)
            del data  # a transcoded file must not stay in memory twice
            for candidate in self._find_item_sheets(sheets):
                sheet = candidate.header.sheet
                try:
                    if isinstance(candidate.layout, AmbiguousColumnsError):
                        raise candidate.layout
                    if deferred_sheet_name in (None, sheet.name):
                        yield replace(self._read_sheet(candidate.header, candidate.layout), origin=origin)
                except NotSalesError as error:
                    self._skip_file(sheet.name, error)
                except AmbiguousDateOrderError:
                    if deferred_sheet_name is not None:
                        raise
                    self._deferred_sheets.append((source, sheet.name))
        except NotSalesError as error:
            self._skip_file(source.name, error)

    def _skip_file(self, name: str, error: NotSalesError) -> None:
        self._skipped_files.append((name, error.with_traceback(None)))  # the traceback would keep the file in memory

    def _find_item_sheets(self, sheets: Iterable[Sheet]) -> list[SheetCandidate]:
        """Return the `sheets` of one file that list sold items, and record the others as skipped."""
        headers = []
        for sheet in sheets:
            try:
                headers.append(find_header(sheet, self._tills, self._progress))
            except NotSalesError as error:
                self._skip_file(sheet.name, error)
        # The global columns apply to the sheets that have them. If none has, each sheet's prompt says what is missing.
        names = [name for name in self._options.global_answers.columns.values() if name]
        has_columns = [all(header.find_column(name) is not None for name in names) for header in headers]
        candidates = []
        for header, is_match in zip(headers, has_columns, strict=True):
            get_columns = partial(self._merge_assigned_columns, use_global=is_match or not any(has_columns))
            try:
                candidates.append(SheetCandidate(header, resolve_layout(header, get_columns)))
            except NotSalesError as error:
                self._skip_file(header.sheet.name, error)
            except AmbiguousColumnsError as error:
                candidates.append(SheetCandidate(header, error))
        selected = select_item_sheets(candidates)
        for name in (candidate.header.sheet.name for candidate in candidates if candidate not in selected):
            self._skip_file(name, make_no_sales_error(name))
        return selected

    def _read_sheet(self, header: TableHeader, layout: TableLayout) -> SalesFile:
        reject_error_cells(layout, self._progress)
        hints = self._collect_date_order_hints(layout.header)
        answers = {topic: value for each in self._get_overrides(layout.digest) for topic, value in each.answers.items()}
        questionnaire = Questionnaire(layout.header.sheet.name, layout.digest, answers)
        layout = account_for_unused_columns(layout, questionnaire)
        sales = assemble_sales(layout, hints, self._names_by_code, questionnaire, self._progress)
        if sales.date_order:
            self._resolved_date_orders |= dict.fromkeys((sales.layout, sales.till or sales.layout), sales.date_order)
        return replace(sales, table=build_table_preview(header, layout))

    def _get_overrides(self, digest: str) -> list[LayoutOverrides]:
        """Return the overrides for a layout in rising precedence: stored, global, and replies to prompts."""
        options = self._options
        stored, replies = options.stored_answers_by_layout.get(digest), options.answers_by_layout.get(digest)
        return [overrides for overrides in (stored, options.global_answers, replies) if overrides]

    def _merge_assigned_columns(self, digest: str, use_global: bool) -> dict[str, str]:
        """Return {role: column name} for a layout, including the global columns if `use_global` is set."""
        columns: dict[str, str] = {}
        for answers in self._get_overrides(digest):
            if answers is self._options.global_answers and not use_global:
                continue
            # A column that gets a new role loses its old one.
            retained = {
                role: name for role, name in columns.items() if not name or name not in answers.columns.values()
            }
            columns = retained | dict(answers.columns)
        return columns

    def _collect_date_order_hints(self, header: TableHeader) -> DateOrderHints:
        options, digest, export_format = self._options, header.digest, header.export_format
        till_name, declared_order = (export_format.till, export_format.date_order) if export_format else ("", "")
        orders_by_precedence = (
            options.answers_by_layout.get(digest, LayoutOverrides()).date_order,
            self._resolved_date_orders.get(digest),
            self._resolved_date_orders.get(till_name),
            options.stored_answers_by_layout.get(digest, LayoutOverrides()).date_order,
            till_name and options.till_date_orders.get(till_name),
            declared_order,
        )
        return DateOrderHints(
            file_name=header.sheet.name,
            layout_digest=digest,
            requested_order=options.global_answers.date_order,
            caption=header.caption,
            default_order=next(filter(None, orders_by_precedence), ""),
        )


def _compute_digest(data: bytes) -> str:
    """Return a fingerprint of a file's bytes: their length, their CRC-32, and a SHA-256 of both ends."""
    return f"{len(data):x}-{zlib.crc32(data):x}-{hashlib.sha256(data[:65536] + data[-65536:]).hexdigest()[:24]}"


def _make_path_error(path: Path, file_errors: Sequence[NotSalesError]) -> PosbasketError:
    """Return the error for a `path` without sales, preferring one that the user can answer as a prompt."""
    prompts = [error for error in file_errors if type(error) is not NotSalesError]
    if prompts or len(file_errors) == 1:
        return (prompts or file_errors)[0]
    message = _("No sales were found in {file}.").format(file=path.name)
    return PosbasketError(" ".join([message, *map(str, file_errors[:3])]))
