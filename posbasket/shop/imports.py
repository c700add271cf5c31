"""Importing till exports, listing past imports, and undoing one."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from pathlib import Path
from typing import Any

from posbasket import tills
from posbasket.core.errors import PosbasketError
from posbasket.core.i18n import _
from posbasket.core.import_prompts import LayoutOverrides
from posbasket.core.progress import Progress
from posbasket.core.questions import UnansweredQuestionError
from posbasket.core.receipts import ListedProduct, SalesFile
from posbasket.shop.answer_validation import validate_answer_topics, validate_answer_values
from posbasket.shop.source_files import LocatedFiles, locate_source_files
from posbasket.store import ShopFile
from posbasket.store.importing import import_log, sources
from posbasket.store.importing.import_log import ImportRecord, SkippedRows
from posbasket.store.importing.importer import Importer, remove_import
from posbasket.store.importing.sources import Source
from posbasket.store.queries.snapshot import to_decimal_amount

__all__ = ["ImportRecord", "ImportService", "ImportSummary", "ParsedImport", "SkippedRows", "Source"]


@dataclass(frozen=True)
class ImportSummary(ImportRecord):
    """An `ImportRecord`, with the results that are available only at import time."""

    net_sales: Decimal | None  # of all receipts in the files, whether new or already stored
    products_listed: int
    newly_hidden: dict[str, str]  # by product name, the reason that it is excluded from baskets


@dataclass(frozen=True)
class ParsedImport:
    """The arguments of `ImportService.import_parsed_files`."""

    file_names: Sequence[str]
    sales_files: Iterable[SalesFile]  # may be lazy, and then raises the errors of `tills.read_sales`
    listed_products: Sequence[ListedProduct] = ()


class ImportService:
    def __init__(self, shop_file: ShopFile) -> None:
        self._shop_file = shop_file

    def import_files(
        self,
        paths: Sequence[str | Path],
        *,
        answers_by_topic: Mapping[str, str] | None = None,
        progress: Progress | None = None,
        **options: Any,
    ) -> ImportSummary:
        """Import the files, directories and archives at `paths` atomically. The parameters are those of `read_files`.

        Raises `PosbasketError` if `answers_by_topic` has an unknown topic, or a value that is not a choice.
        """
        answers_by_topic = answers_by_topic or {}
        validate_answer_values(answers_by_topic)
        parsed = self.read_files(paths, answers_by_topic=answers_by_topic, progress=progress, **options)
        try:
            with self._shop_file.write_transaction():
                summary = self.import_parsed_files(
                    parsed.file_names, parsed.sales_files, parsed.listed_products, progress
                )
                validate_answer_topics(self._shop_file, answers_by_topic)
        except UnansweredQuestionError as error:
            validate_answer_values(answers_by_topic, [error.question])
            raise
        return summary

    def read_files(
        self,
        paths: Sequence[str | Path],
        *,
        date_order: str | None = None,
        columns: Mapping[str, str] | None = None,
        answers_by_topic: Mapping[str, str] | None = None,
        inventory: str | Path | None = None,
        products: str | Path | None = None,
        answers: Mapping[str, LayoutOverrides] | None = None,
        progress: Progress | None = None,
    ) -> ParsedImport:
        """Parse the files at `paths` lazily, and store nothing.

        `date_order` ("dmy", "mdy" or "ymd"), `columns` (header by role) and `answers_by_topic` apply to every file.
        `answers` has overrides by layout, in reply to `AmbiguousColumnsError`, `AmbiguousDateOrderError` and
        `UnansweredQuestionError`. An import stores all four for later imports. `inventory` is a file that maps item ids
        to names, and `products` is a product list.
        """
        sales_paths = [Path(paths)] if isinstance(paths, str | Path) else [Path(path) for path in paths]
        list_paths = [Path(path) for path in (inventory, products) if path]
        if not sales_paths and not list_paths:
            raise PosbasketError(_("Name a till export or a product list to import."))
        inventory_products = tills.read_inventory(Path(inventory)) if inventory else []
        listed_products = tills.read_product_list(Path(products)) if products else []
        options = replace(
            self.build_read_options(answers),
            global_answers=LayoutOverrides(columns or {}, date_order or "", answers_by_topic or {}),
            inventory=inventory_products,
        )
        sales_files = tills.read_sales(sales_paths, options, progress) if sales_paths else ()
        file_names = [path.name or str(path) for path in sales_paths + list_paths]
        return ParsedImport(file_names, sales_files, inventory_products + listed_products)

    def build_read_options(self, answers: Mapping[str, LayoutOverrides] | None = None) -> tills.ReadOptions:
        """Combine `answers`, which are keyed by layout, with the overrides and date orders of earlier imports."""
        stored_answers, date_orders = import_log.read_remembered_answers(self._shop_file)
        return tills.ReadOptions(
            answers_by_layout=answers or {}, stored_answers_by_layout=stored_answers, till_date_orders=date_orders
        )

    def import_parsed_files(
        self,
        file_names: Sequence[str],
        sales_files: Iterable[SalesFile],
        listed_products: Sequence[ListedProduct] = (),
        progress: Progress | None = None,
        truncated_imports: Sequence[tuple[int, str]] = (),
    ) -> ImportSummary:
        """Store `sales_files` and `listed_products` atomically, as one import that is logged under `file_names`.

        `truncated_imports` has an (import id, `SalesFile.name`) pair for each earlier import that read one of these
        files while it ended in a partial row. The spurious receipts from that row are deleted.
        """
        shop_file, progress = self._shop_file, progress or Progress()
        with shop_file.write_transaction():
            importer = Importer(shop_file, file_names, progress)
            importer.add_products(listed_products)
            for sales_file in sales_files:
                importer.add_sales(sales_file, truncated_imports)
            net_sales = to_decimal_amount(importer.finish())
            newly_hidden = {}
            if importer.has_new_items:
                newly_hidden = shop_file.get_catalogue().find_newly_hidden(importer.first_new_item_id)
            record = import_log.read_import(shop_file, importer.import_id)
            progress.raise_if_cancelled()
        return ImportSummary(
            **vars(record), net_sales=net_sales, products_listed=len(listed_products), newly_hidden=newly_hidden
        )

    def list_imports(self) -> list[ImportRecord]:
        """Return all imports, including undone ones, newest first."""
        with self._shop_file.read_transaction():
            import_ids = import_log.list_import_ids(self._shop_file)
            return [import_log.read_import(self._shop_file, import_id) for import_id in import_ids]

    def get_skipped_rows(self, import_id: int) -> list[SkippedRows]:
        with self._shop_file.read_transaction():
            return import_log.read_skipped_rows(self._shop_file, self._get_import(import_id).id)

    def get_readings(self) -> dict[int, list[Source]]:
        """Return, by import id, the overrides and answers that each import used."""
        return sources.read_import_readings(self._shop_file)

    def get_sources(self, import_id: int) -> list[Source]:
        """Return the sources of an import, with their present overrides and answers and all their files."""
        return sources.read_current_sources(self._shop_file, import_id)

    def locate_files(
        self, source: Source, extra_paths: Sequence[Path], answers: Mapping[str, LayoutOverrides], progress: Progress
    ) -> LocatedFiles:
        """Find the files of `source` at their stored paths or in `extra_paths`. `answers` is keyed by layout."""
        day_end_seconds = self._shop_file.get_settings().day_end_seconds
        return locate_source_files(source, extra_paths, self.build_read_options(answers), day_end_seconds, progress)

    def undo_import(self, import_id: int, progress: Progress | None = None) -> ImportRecord:
        """Return the shop to the state that its other imports alone produce, and return the updated record.

        Raises `PosbasketError` if `import_id` does not exist or is already undone.
        """
        with self._shop_file.write_transaction():
            if self._get_import(import_id).undone:
                raise PosbasketError(_("Import {id} has been undone already.").format(id=import_id))
            remove_import(self._shop_file, import_id, progress or Progress())
            return self._get_import(import_id)

    def _get_import(self, import_id: int) -> ImportRecord:
        if import_id not in import_log.list_import_ids(self._shop_file):
            raise PosbasketError(_("There is no import {id}.").format(id=import_id))
        return import_log.read_import(self._shop_file, import_id)
