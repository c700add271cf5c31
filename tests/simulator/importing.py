"""Importing the files through the public API, and answering its questions from the ledger."""

import re
from dataclasses import dataclass, field, replace
from pathlib import Path

from posbasket import Shop
from posbasket.core.errors import PosbasketError
from posbasket.core.import_prompts import AmbiguousColumnsError, AmbiguousDateOrderError, LayoutOverrides
from posbasket.core.questions import UnansweredQuestionError
from tests.simulator.csv_writer import GENERIC_HEADERS_BY_ROLE, FileFormat
from tests.simulator.exports import Export
from tests.simulator.ledger import Ledger

MAX_QUESTIONS_PER_IMPORT = 40


@dataclass(frozen=True)
class AnsweredQuestion:
    topic: str
    text: str
    answer: str


@dataclass
class TruthfulOwner:
    ledger: Ledger
    exports: list[Export]
    file_format: FileFormat
    questions: list[AnsweredQuestion] = field(default_factory=list)

    def import_files(self, shop: Shop, paths: list[Path]) -> None:
        """Import `paths` in one call, retrying with each answer. Raise the error if answering makes no progress."""
        answers: dict[str, LayoutOverrides] = {}
        for attempt_index in range(MAX_QUESTIONS_PER_IMPORT + 1):
            try:
                shop.import_files(paths, answers=answers)
            except (UnansweredQuestionError, AmbiguousDateOrderError, AmbiguousColumnsError) as error:
                previous = answers.get(error.layout, LayoutOverrides())
                answers[error.layout] = self._add_answer(previous, error)
                if answers[error.layout] == previous or attempt_index == MAX_QUESTIONS_PER_IMPORT:
                    raise
            else:
                return

    def _add_answer(self, overrides: LayoutOverrides, error: PosbasketError) -> LayoutOverrides:
        if isinstance(error, AmbiguousDateOrderError):
            self.questions.append(AnsweredQuestion("date-order", str(error), self.file_format.date_order))
            return replace(overrides, date_order=self.file_format.date_order)
        if isinstance(error, AmbiguousColumnsError):
            columns = {role: name if name in error.header else "" for role, name in GENERIC_HEADERS_BY_ROLE.items()}
            columns["till"] = self.file_format.till_header * (self.file_format.till_header in error.header)
            self.questions.append(AnsweredQuestion("columns", str(error), str(columns)))
            return replace(overrides, columns=columns)
        question, answer = error.question, self._find_answer(error)
        text = f"{error.file_name}: {question.text} {dict(question.subject)}"
        self.questions.append(AnsweredQuestion(question.topic, text, answer))
        return replace(overrides, answers={**overrides.answers, question.topic: answer})

    def _find_answer(self, error: UnansweredQuestionError) -> str:
        """Answer by the prefix of the topic. A topic that the ledger cannot answer is raised again."""
        topic, subject = error.question.topic, error.question.subject
        if topic.startswith("tax"):
            return "included" if "tax-included" in self.ledger.features else "added"
        tills = self._find_export(error.file_name).tills
        if topic.startswith("overlap"):
            return "same" if tills == self._find_export(subject["other_file"]).tills else "other"
        if topic.startswith(("restarted-number", "repeated-number", "continued-number")):
            minutes = [_parse_minute(subject[key]) for key in ("first_time", "second_time")]
            for receipt in self.ledger.receipts:
                if receipt.till in tills and receipt.number.lstrip("0") == subject["number"].lstrip("0"):
                    line_minutes = [f"{line.sold_at:%Y-%m-%d %H:%M}" for line in receipt.lines]
                    if all(any(text.endswith(minute) for text in line_minutes) for minute in minutes):
                        return "one"
            return "two"
        raise error

    def _find_export(self, file_name: str) -> Export:
        (export,) = (export for export in self.exports if export.name in file_name)
        return export


def _parse_minute(text: str) -> str:
    """Return "YYYY-MM-DD HH:MM" from an ISO timestamp, or "HH:MM" from a time."""
    match = re.match(r"(\d{4}-\d\d-\d\d[ T])?\d\d:\d\d", text)
    if not match:
        raise ValueError(f"The subject's time {text!r} is not in ISO format.")
    return match[0].replace("T", " ")
