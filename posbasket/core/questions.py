"""Concrete questions about a sales file, for ambiguities that only the owner can resolve."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from posbasket.core.errors import PosbasketError
from posbasket.core.i18n import _


@dataclass(frozen=True)
class Question:
    """A multiple-choice question whose answer holds for every file of one layout."""

    topic: str  # the key of the answer, as in `--answer TOPIC=VALUE`
    text: str
    choices: Mapping[str, str]  # value: label
    subject: Mapping[str, str] = field(default_factory=dict)  # what `text` refers to, for programs that answer


class UnansweredQuestionError(PosbasketError):
    """The import needs the answer to `question`. The message names the options that give it."""

    def __init__(self, file_name: str, layout: str, question: Question) -> None:
        options = (f"--answer {question.topic}={value} ({label})" for value, label in question.choices.items())
        message = _("{file}: {question} Answer with {options}.")
        super().__init__(message.format(file=file_name, question=question.text, options=_(" or ").join(options)))
        self.file_name, self.layout, self.question = file_name, layout, question


@dataclass
class Questionnaire:
    """The answers that apply to one file. The import stores them, so the next file of this layout is not asked."""

    file_name: str = ""
    layout: str = ""
    answers: dict[str, str] = field(default_factory=dict)  # topic: value, given by the owner or proved by a file
    asked: dict[str, Question] = field(default_factory=dict)  # by topic: the questions that this file raised

    def ask(self, question: Question) -> str:
        """Return the known answer to `question`, or raise `UnansweredQuestionError` if none of its choices is known."""
        answer = self.answers.get(question.topic, "")
        if answer not in question.choices:
            raise UnansweredQuestionError(self.file_name, self.layout, question)
        self.asked.setdefault(question.topic, question)
        return answer
