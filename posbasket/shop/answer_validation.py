"""Validation of the answers that are given by topic, as in `--answer TOPIC=VALUE`."""

from collections.abc import Iterable, Mapping

from posbasket.core.errors import PosbasketError
from posbasket.core.i18n import _
from posbasket.core.questions import Question
from posbasket.store import ShopFile
from posbasket.store.importing.sources import read_asked_topics

# These can be answered in advance. Other topics name a column or a value, and are valid once a file has raised them.
_CHOICES_BY_FIXED_TOPIC: dict[str, tuple[str, ...]] = {
    "tax": ("included", "added"),
    "total": ("stated", "lines"),
    "currency": ("same",),
    "overlap": ("same", "other"),
    "restarted-number": ("one", "two"),
    "repeated-number": ("one", "two"),
    "continued-number": ("one", "two"),
}


def validate_answer_values(answers_by_topic: Mapping[str, str], questions: Iterable[Question] = ()) -> None:
    """Raise `PosbasketError` for a value that is not a choice of its fixed topic, or of one of `questions`."""
    choices_by_topic = _CHOICES_BY_FIXED_TOPIC | {question.topic: tuple(question.choices) for question in questions}
    for topic, value in answers_by_topic.items():
        if value not in (choices := choices_by_topic.get(topic, (value,))):
            message = _("“{value}” is not an answer to “{topic}”. The choices are: {choices}.")
            raise PosbasketError(message.format(value=value, topic=topic, choices=", ".join(choices)))


def validate_answer_topics(shop_file: ShopFile, answers_by_topic: Mapping[str, str]) -> None:
    """Raise `PosbasketError` for a topic that is not fixed and that no stored file raised. Call it before commit."""
    if not answers_by_topic:
        return
    known_topics = {*_CHOICES_BY_FIXED_TOPIC, *read_asked_topics(shop_file)}
    if unknown_topics := [topic for topic in answers_by_topic if topic not in known_topics]:
        message = _("There is no question “{topic}”, so nothing was imported. The topics are: {topics}.")
        raise PosbasketError(message.format(topic=unknown_topics[0], topics=", ".join(sorted(known_topics))))
