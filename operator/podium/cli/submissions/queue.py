"""podium queue"""

import math
from collections import Counter
from collections.abc import Iterable
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

import typer

from podium.cli import cluster
from podium.cli.boards.leaderboard import aligned
from podium.cli.cluster import ContextOption, NamespaceOption, status_of
from podium.cli.terminal import show, show_json, tell
from podium.contract.objects import Json
from podium.kube.resources import COMPETITIONS, SUBMISSIONS

if TYPE_CHECKING:
    from podium.api.submission import Submission
    from podium.kube.api import Api

COLUMNS = ("competition", "position", "submission", "participant", "phase", "holding", "waiting", "reason")


class Format(StrEnum):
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
            await cluster.require(api, COMPETITIONS, ns, competition)
        found = [
            each
            async for each in api.list(SUBMISSIONS, ns)
            if competition in (None, status_of(each).get("competition"))
        ]
        rows = queue_rows(valid_submissions(found))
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
    """A position says which of its Competition's next free slots a Submission gets, if no other arrives."""
    from podium.rules.queue import CompetitionKey, ParticipantKey, SlotRequest, serve

    turns: dict[CompetitionKey | ParticipantKey, int] = {}
    claimants, rows = [], {}
    for submission in submissions:
        spec, status = submission.spec, submission.status
        if status.competition:
            participant = submission.namespace, status.competition, spec.participant
            for key in (participant[:2], participant):
                turns[key] = max(turns.get(key, 0), status.turn or 0)
        if claimant := SlotRequest.of(submission):
            claimants.append(claimant)
            row: Json = {"competition": status.competition, "position": None, "submission": submission.name}
            row |= {"participant": spec.participant, "phase": spec.phase, "reason": status.reason}
            rows[submission.name] = row | {"holding": claimant.active, "waiting": claimant.waiting}
    given: Counter[CompetitionKey] = Counter()
    for served in serve(claimants, turns, lambda _: math.inf):
        given[served.competition] += 1
        rows[served.name]["position"] = rows[served.name]["position"] or given[served.competition]
    return sorted(rows.values(), key=lambda row: (row["competition"], row["position"] or 0, row["submission"]))
