"""Queries on how each source was read. A source is the set of imported files that share a layout."""

import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from posbasket.core.questions import Question
from posbasket.store.shop_file import ShopFile

_PROOF_PREFIX = "proved-"  # marks the topics that only a file can answer


@dataclass(frozen=True)
class StoredFile:
    """One imported table. Format 1 stored neither `path` nor `digest`, so both may be empty."""

    name: str
    path: str
    digest: str
    row_count: int


@dataclass(frozen=True)
class Source:
    """The files of one layout, oldest first, and the newest overrides and answers that they were read with."""

    layout: str
    till: str
    files: Sequence[StoredFile]
    columns: Mapping[str, str]  # role: header, without the roles that are inferred for each file
    date_order: str
    answers: Mapping[str, str]  # topic: value
    questions: Mapping[str, Question]  # by topic


def read_import_readings(shop_file: ShopFile) -> dict[int, list[Source]]:
    """Return, by import id, the sources of that import as it read them."""
    rows_by_import = defaultdict(list)
    with shop_file.connection.read_transaction() as db:
        for row in db.query("SELECT * FROM files ORDER BY id"):
            rows_by_import[row["import_id"]].append(row)
    return {import_id: _group_by_layout(rows) for import_id, rows in rows_by_import.items()}


def read_current_sources(shop_file: ShopFile, import_id: int) -> list[Source]:
    """Return the sources that `import_id` has files of, with their files from every import that is not undone."""
    with shop_file.connection.read_transaction() as db:
        rows = db.query(
            """SELECT files.* FROM files JOIN imports ON imports.id = import_id
            WHERE undone_at IS NULL AND layout IN (SELECT layout FROM files WHERE import_id = ?) ORDER BY files.id""",
            [import_id],
        )
        return _group_by_layout(list(rows))


def read_asked_topics(shop_file: ShopFile) -> set[str]:
    """Return the topic of every question that an imported file has raised."""
    with shop_file.connection.read_transaction() as db:
        rows = db.execute("SELECT DISTINCT questions FROM files")
        return {question["topic"] for (questions,) in rows for question in json.loads(questions)}


def _group_by_layout(rows: Sequence[Mapping[str, Any]]) -> list[Source]:
    rows_by_layout = defaultdict(list)
    for row in rows:
        rows_by_layout[row["layout"]].append(row)
    return [_merge_rows(layout_rows) for layout_rows in rows_by_layout.values()]


def _merge_rows(rows: Sequence[Mapping[str, Any]]) -> Source:
    files: dict[str | int, StoredFile] = {}
    columns: dict[str, str] = {}
    answers: dict[str, str] = {}
    questions: dict[str, Question] = {}
    date_order = ""
    for row in rows:
        files[row["digest"] or row["id"]] = StoredFile(row["name"], row["path"], row["digest"] or "", row["rows_read"])
        columns, date_order = json.loads(row["assigned"]) or columns, row["date_order"] or date_order
        answers |= json.loads(row["answers"])
        questions |= {fields["topic"]: Question(**fields) for fields in json.loads(row["questions"])}
    answers = {topic: value for topic, value in answers.items() if not topic.startswith(_PROOF_PREFIX)}
    return Source(rows[-1]["layout"], rows[-1]["till"], list(files.values()), columns, date_order, answers, questions)
