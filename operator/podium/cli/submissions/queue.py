"""Implements `podium queue`, which shows what holds slots and who gets the next ones."""

from collections.abc import Iterable
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

import typer

from podium.cli import cluster, lookup
from podium.cli.options import ContextOption, NamespaceOption
from podium.cli.status import status_of
from podium.cli.terminal import aligned, show, show_json, tell
from podium.contract.objects import Json
from podium.kube.resources import COMPETITIONS, SUBMISSIONS

if TYPE_CHECKING:
    from podium.api.submission import Submission
    from podium.kube.api import Api

COLUMNS = ("competition", "position", "submission", "participant", "phase", "holding", "waiting", "reason")


class Format(StrEnum):
    """Lists the formats in which the queue can be printed."""

    TABLE = "table"
    JSON = "json"


def queue(
    ctx: typer.Context,
    competition: Annotated[str | None, typer.Argument(help="Default: all in the namespace.")] = None,
    output: Annotated[Format, typer.Option("--output", "-o", case_sensitive=False, help="The format.")] = Format.TABLE,
    namespace: NamespaceOption = None,
    context: ContextOption = None,
) -> None:
    """Show what holds slots, and who gets the next ones."""

    async def work(api: "Api", ns: str) -> None:
        from podium.cli.reading import valid_submissions

        if competition:
            await lookup.require(api, COMPETITIONS, ns, competition)
        submissions = [
            raw async for raw in api.list(SUBMISSIONS, ns) if competition in (None, status_of(raw).get("competition"))
        ]
        rows = queue_rows(valid_submissions(submissions))
        if output == Format.JSON:
            show_json(rows)
        elif not rows:
            tell("Nothing runs or waits for a slot.")
        else:
            cells = [["-" if row[key] is None else str(row[key]) for key in COLUMNS] for row in rows]
            for line in aligned([[key.capitalize() for key in COLUMNS], *cells], left={0, 2, 3, 4, 7}):
                show(line)

    cluster.run(ctx, namespace, context, work)


def queue_rows(submissions: Iterable["Submission"]) -> list[Json]:
    """Returns a row for each admitted Submission that has not ended, by Competition and then by queue position."""
    from podium.rules.queue import SlotRequest, positions

    submissions = list(submissions)
    position_of = positions(submissions)
    rows: list[Json] = [
        {
            "competition": submission.status.competition,
            "position": position_of.get(submission.name),
            "submission": submission.name,
            "participant": submission.spec.participant,
            "phase": submission.spec.phase,
            "reason": submission.status.reason,
            "holding": request.active,
            "waiting": request.waiting,
        }
        for submission in submissions
        if (request := SlotRequest.of(submission))
    ]
    return sorted(rows, key=lambda row: (row["competition"], row["position"] or 0, row["submission"]))
