"""Defines the views of a Phase's form, and of the answers to it."""

from typing import Any, Self

from pydantic import Field

from podium.api.common import Model
from podium.api.form import Answer, Question, QuestionType
from podium.rules import answers


def if_set() -> Any:
    """Declares a field that the JSON has only where it is set, so that it stays the same without the feature."""
    return Field(default=None, exclude_if=lambda value: value is None)


class AnswerColumnView(Model):
    """Describes the answers to one question."""

    name: str
    label: str
    type: QuestionType
    """An answer may be to an earlier form, so check that a URL starts with http:// or https:// before linking."""
    on_board: bool

    def text(self, answer: Answer | None) -> str:
        return answers.as_text(answer)

    def links_to(self, answer: Answer | None) -> bool:
        return self.type == "URL" and answers.is_link(answer)


class QuestionView(AnswerColumnView):
    """Describes one question of a phase's form."""

    help: str | None
    options: list[str] | None
    max_length: int | None
    required: bool

    @classmethod
    def of(cls, question: Question) -> Self:
        return cls(**dict(question) | {"label": question.title, "max_length": question.length_limit})


class GivenAnswers(Model):
    """Holds answers to a phase's form."""

    answers: dict[str, Any]
    """By each question's name: text, true or false, or a list."""
