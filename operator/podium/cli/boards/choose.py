"""Implements `podium choose`, which sets a participant's entry on the leaderboard."""

from typing import TYPE_CHECKING

import typer

from podium.cli import cluster, lookup
from podium.cli.errors import CommandError
from podium.cli.options import ContextOption, NamespaceOption, SubmissionArgument
from podium.cli.terminal import show
from podium.kube.resources import PHASES, SUBMISSIONS

if TYPE_CHECKING:
    from podium.kube.api import Api


def choose(
    ctx: typer.Context, submission: SubmissionArgument, namespace: NamespaceOption = None, context: ContextOption = None
) -> None:
    """Make a Submission its participant's entry on a leaderboard with `entry: Chosen`."""

    async def work(api: "Api", ns: str) -> None:
        from podium.api.submission import Submission
        from podium.cli.phases import require_phase
        from podium.cli.reading import parsed, valid_submissions
        from podium.rules import choosing
        from podium.rules.entries import Entry

        entry = Entry.of(parsed(Submission, await lookup.require(api, SUBMISSIONS, ns, submission)))
        phase = (await require_phase(api, ns, entry.phase)).phase if await api.get(PHASES, ns, entry.phase) else None
        in_phase = valid_submissions(
            [raw async for raw in api.list(SUBMISSIONS, ns, fields=f"spec.phase={entry.phase}")]
        )
        own = [Entry.of(other) for other in in_phase if other.spec.participant == entry.participant]
        if refusal := choosing.refusal(entry, own, phase):
            raise CommandError(refusal)
        for name, chosen in choosing.changes(entry, own).items():
            await api.patch(SUBMISSIONS, ns, name, {"spec": {"chosen": chosen}})
        show(f"{submission} chosen")

    cluster.run(ctx, namespace, context, work)
