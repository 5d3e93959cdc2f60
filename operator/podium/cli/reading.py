"""Turns the cluster's objects into models, and finds what their specs name."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import TypeVar

from pydantic import ValidationError

from podium.api.common import Model
from podium.api.problems import summary
from podium.api.submission import Submission
from podium.cli.errors import CommandError
from podium.contract.objects import Json

T = TypeVar("T", bound=Model)


def parsed(kind: type[T], raw: Json) -> T:
    try:
        return kind.model_validate(raw)
    except ValidationError as error:
        what = f"{kind.__name__} {raw.get('metadata', {}).get('name', '')}".strip()
        advice = "Correct it, or install the podium that matches the operator."
        raise CommandError(f"Cannot read {what}: {summary(error)}. {advice}") from error


def valid_submissions(found: Iterable[Json]) -> Iterator[Submission]:
    """The operator rejects one that is not valid, and it takes no part in queues or boards."""
    for raw in found:
        with suppress(ValidationError):
            yield Submission.model_validate(raw)
