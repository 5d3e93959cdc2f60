"""podium cancel, exclude, choose and migrate: each sets one field, after checking that it will have an effect."""

from typing import TYPE_CHECKING, Annotated

import typer

from podium.cli import cluster
from podium.cli.cluster import FINAL_STATES, CommandError, ContextOption, NamespaceOption, standing_state
from podium.cli.terminal import show, tell
from podium.kube.resources import PHASES, SUBMISSIONS

if TYPE_CHECKING:
    from podium.kube.api import Api

SubmissionArgument = Annotated[str, typer.Argument(help="The Submission's name.")]


def cancel(
    ctx: typer.Context,
    submissions: Annotated[list[str], typer.Argument(help="The Submissions' names.")],
    namespace: NamespaceOption = None,
    context: ContextOption = None,
) -> None:
    """Stop Submissions for good, and keep their logs."""

    async def work(api: "Api", ns: str) -> None:
        found = {name: await cluster.require(api, SUBMISSIONS, ns, name) for name in submissions}
        for name, submission in found.items():
            if (state := standing_state(submission)) in FINAL_STATES:  # a rescore cannot be cancelled
                tell(f"{name} has already ended: {state}.")
            else:
                await api.patch(SUBMISSIONS, ns, name, {"spec": {"cancel": True}})
                show(f"{name} cancelled")

    cluster.run(ctx, namespace, context, work)


def exclude(
    ctx: typer.Context,
    submission: SubmissionArgument,
    reason: Annotated[str, typer.Option(help="Why, for the record.", show_default=False)] = "",
    undo: Annotated[bool, typer.Option("--undo", help="Let it compete again.")] = False,
    namespace: NamespaceOption = None,
    context: ContextOption = None,
) -> None:
    """Take a Submission off the leaderboard, and keep all else."""
    if undo == bool(reason.strip()):
        raise typer.BadParameter("Give either --reason TEXT or --undo.")

    async def work(api: "Api", ns: str) -> None:
        await cluster.require(api, SUBMISSIONS, ns, submission)
        await api.patch(SUBMISSIONS, ns, submission, {"spec": {"excluded": None if undo else {"reason": reason}}})
        show(f"{submission} {'is no longer excluded' if undo else 'excluded'}")

    cluster.run(ctx, namespace, context, work)


def choose(
    ctx: typer.Context, submission: SubmissionArgument, namespace: NamespaceOption = None, context: ContextOption = None
) -> None:
    """Make a Submission its participant's entry on a leaderboard with `entry: Chosen`."""

    async def work(api: "Api", ns: str) -> None:
        found = await cluster.require(api, SUBMISSIONS, ns, submission)
        spec, state = found["spec"], standing_state(found)
        obstacles = {"a test": spec.get("test"), "excluded": spec.get("excluded")}
        obstacles[state] = state in FINAL_STATES - {"Succeeded"}
        if obstacle := next((name for name, holds in obstacles.items() if holds), None):
            raise CommandError(f"{submission} is {obstacle}, so it cannot stand on a leaderboard. Choose another.")
        await api.patch(SUBMISSIONS, ns, submission, {"spec": {"chosen": True}})
        async for other in api.list(SUBMISSIONS, ns):
            name, theirs = other["metadata"]["name"], other["spec"]
            rival = name != submission and all(theirs[key] == spec[key] for key in ("phase", "participant"))
            if rival and theirs.get("chosen"):
                await api.patch(SUBMISSIONS, ns, name, {"spec": {"chosen": False}})
        show(f"{submission} chosen")

    cluster.run(ctx, namespace, context, work)


def migrate(
    ctx: typer.Context,
    phase: Annotated[str, typer.Argument(help="The Phase that gets the entries.")],
    source: Annotated[str, typer.Option("--from", help="The Phase whose leaderboard entries are submitted again.")],
    namespace: NamespaceOption = None,
    context: ContextOption = None,
) -> None:
    """Have one Phase's leaderboard entries submitted to another when that starts."""

    async def work(api: "Api", ns: str) -> None:
        from podium.api.common import stamp
        from podium.api.phase import Phase
        from podium.cli.reading import parsed
        from podium.rules import migration
        from podium.rules.board import parents_of

        to, origin = [parsed(Phase, await cluster.require(api, PHASES, ns, name)) for name in (phase, source)]
        if phase == source or to.spec.competition != origin.spec.competition:
            raise CommandError(f"--from must name another Phase of Competition {to.spec.competition}.")
        siblings = [
            parsed(Phase, one) async for one in api.list(PHASES, ns, fields=f"spec.competition={to.spec.competition}")
        ]
        await api.patch(PHASES, ns, phase, {"spec": {"migrateFrom": {"phase": source}}})
        due = migration.due_time(to, origin)
        show(f"{phase} takes the entries of {source} {f'from {stamp(due)}' if due else 'now'}")
        if warning := migration.overlap_warning(to, origin, parents_of(origin, siblings)):
            tell(f"Warning: {warning}")

    cluster.run(ctx, namespace, context, work)
