"""Finding the files that a source was imported from, in order to read them again with other answers."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from posbasket import tills
from posbasket.core.errors import PosbasketError
from posbasket.core.import_prompts import AmbiguousColumnsError, AmbiguousDateOrderError
from posbasket.core.progress import Progress
from posbasket.core.questions import UnansweredQuestionError
from posbasket.core.receipts import SalesFile
from posbasket.shop.source_preview import SourcePreview, build_source_preview
from posbasket.store.importing.sources import Source, StoredFile


@dataclass(frozen=True)
class LocatedFiles:
    """The files of `source` that still exist with the bytes that were imported."""

    source: Source
    paths: Sequence[Path]
    digests: frozenset[str]  # an archive in `paths` may also hold other files
    missing_files: Sequence[StoredFile]  # deleted, moved or changed
    preview: SourcePreview | None  # of the present reading; None if no file was found


def locate_source_files(
    source: Source, extra_paths: Sequence[Path], options: tills.ReadOptions, day_end_seconds: int, progress: Progress
) -> LocatedFiles:
    """Read the stored paths of `source` and then `extra_paths`, and match their tables to `source.files`.

    Raises a prompt error if a file of `source.layout` needs an answer that `options` lacks.
    """
    missing_files, paths, matched_tables = list(source.files), [], []
    for path in dict.fromkeys([*(Path(file.path) for file in source.files if file.path), *extra_paths]):
        try:
            tables = list(tills.read_sales([path], options, progress)) if missing_files else []
        except (AmbiguousColumnsError, AmbiguousDateOrderError, UnansweredQuestionError) as error:
            if error.layout == source.layout:
                raise
            continue
        except PosbasketError, OSError:
            continue
        for table in tables:
            if matches := [file for file in missing_files if _is_same_file(file, table, source.layout)]:
                missing_files = [file for file in missing_files if file not in matches]
                paths.append(path)
                matched_tables.append(table)
    digests = frozenset(table.origin.digest for table in matched_tables)
    preview = build_source_preview(matched_tables, day_end_seconds) if matched_tables else None
    return LocatedFiles(source, list(dict.fromkeys(paths)), digests, missing_files, preview)


def _is_same_file(file: StoredFile, table: SalesFile, layout: str) -> bool:
    if table.layout != layout:
        return False
    return file.digest == table.origin.digest if file.digest else file.row_count == table.rows_read
