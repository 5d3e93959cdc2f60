"""Implements `podium choose`, which picks a participant's entry or final, or takes that back."""

from typing import TYPE_CHECKING, Annotated

import typer

from podium.cli import cluster, lookup
from podium.cli.errors import CommandError
from podium.cli.options import ContextOption, NamespaceOption, SiteUrlOption, SubmissionArgument
from podium.cli.terminal import show, tell
from podium.kube.resources import PHASES, SUBMISSIONS

if TYPE_CHECKING:
    from podium.kube.api import Api


def choose(
    ctx: typer.Context,
    submission: SubmissionArgument,
    undo: Annotated[bool, typer.Option("--undo", help="Take the choice back.")] = False,
    site: SiteUrlOption = None,
    namespace: NamespaceOption = None,
    context: ContextOption = None,
) -> None:
    """Make a Submission its participant's entry, or one of their finals, on a leaderboard with `entry: Chosen`."""
    if site:
        from podium.cli.participants.site_client import with_site

        with_site(site, lambda client: client.choose(submission, undo), needs_token=True)
    else:
        cluster.run(ctx, namespace, context, lambda api, ns: _change(api, ns, submission, undo))
    show(f"{submission} {'is not chosen' if undo else 'chosen'}")


async def _change(api: "Api", ns: str, name: str, undo: bool) -> None:
    from podium.api.submission import Submission
    from podium.cli.phases import require_phase
    from podium.cli.reading import parsed, valid_submissions
    from podium.kube import choices
    from podium.kube.store import version_of
    from podium.rules import choosing
    from podium.rules.board import stated_leaderboard
    from podium.rules.entries import Entry

    entry = Entry.of(parsed(Submission, raw := await lookup.require(api, SUBMISSIONS, ns, name)))
    found = await require_phase(api, ns, entry.phase) if await api.get(PHASES, ns, entry.phase) else None
    leaderboard = stated_leaderboard(found.phase, found.competition) if found else None
    listed = await api.select(SUBMISSIONS, ns, "spec.participant", entry.participant, version_of(raw))
    own = [Entry.of(other) for other in valid_submissions(listed) if other.spec.phase == entry.phase]
    count = choosing.picks_allowed(leaderboard)
    if not undo and (refusal := choosing.refusal(entry, own, found.phase if found else None, count)):
        raise CommandError(refusal)
    written = await choices.write_choice(api, ns, name, own, not undo, count)
    competing = choosing.competing(own, found.phase if found else None)
    for cleared in () if undo else await choices.clear_surplus(api, ns, written, count, competing):
        if (other := cleared["metadata"]["name"]) == name:
            raise CommandError("Another choice was made at the same moment, and that one stands.")
        tell(f"It replaces {other}.")
    if leaderboard and leaderboard.entry != "Chosen":
        tell(f"Warning: the leaderboard of {entry.phase} has entry: {leaderboard.entry}, and so ignores choices.")
    elif found and found.phase.status.state in ("Closed", "Settled"):
        tell(f"Warning: {entry.phase} has closed, so this can change its final results.")
