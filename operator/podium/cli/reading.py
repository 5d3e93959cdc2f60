"""Turns the cluster's raw objects into models."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import TypeVar

from pydantic import ValidationError

from podium.api.common import Model
from podium.api.participant import Participant
from podium.api.problems import summary
from podium.api.submission import Submission
from podium.cli.errors import CommandError
from podium.contract.objects import Json
from podium.rules.disqualification import disqualified_names

T = TypeVar("T", bound=Model)


def parsed(kind: type[T], raw: Json) -> T:
    """Returns the model, or raises a CommandError that says what is not valid."""
    try:
        return kind.model_validate(raw)
    except ValidationError as error:
        subject = f"{kind.__name__} {raw.get('metadata', {}).get('name', '')}".strip()
        advice = "Correct it, or install the podium that matches the operator."
        raise CommandError(f"Cannot read {subject}: {summary(error)}. {advice}") from error


def disqualified_in(raws: Iterable[Json], competition: str) -> frozenset[str]:
    """Returns the names of the Competition's disqualified participants. It parses no other Participant."""
    return disqualified_names((parsed(Participant, raw) for raw in raws if "disqualified" in raw["spec"]), competition)


def valid_submissions(raws: Iterable[Json]) -> Iterator[Submission]:
    """Skips those that are not valid. The operator rejects them, so they take no part in queues or boards."""
    for raw in raws:
        with suppress(ValidationError):
            yield Submission.model_validate(raw)
