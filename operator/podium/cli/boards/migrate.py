"""Implements `podium migrate`, which has one Phase's entries submitted to another."""

from typing import TYPE_CHECKING, Annotated

import typer

from podium.cli import cluster, lookup
from podium.cli.errors import CommandError
from podium.cli.options import ContextOption, NamespaceOption
from podium.cli.terminal import show, tell
from podium.kube.resources import PHASES

if TYPE_CHECKING:
    from podium.kube.api import Api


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
        from podium.cli.phases import phases_in
        from podium.cli.reading import parsed
        from podium.rules import migration
        from podium.rules.board import parents_of

        target, origin = [parsed(Phase, await lookup.require(api, PHASES, ns, name)) for name in (phase, source)]
        if phase == source or target.spec.competition != origin.spec.competition:
            raise CommandError(f"--from must name another Phase of Competition {target.spec.competition}.")
        in_competition = f"spec.competition={target.spec.competition}"
        siblings = phases_in([raw async for raw in api.list(PHASES, ns, fields=in_competition)])
        origin = next((sibling for sibling in siblings if sibling.name == source), origin)
        await api.patch(PHASES, ns, phase, {"spec": {"migrateFrom": {"phase": source}}})
        due = migration.due_time(target, origin)
        show(f"{phase} takes the entries of {source} {f'from {stamp(due)}' if due else 'now'}")
        if warning := migration.overlap_warning(target, origin, parents_of(origin, siblings)):
            tell(f"Warning: {warning}")

    cluster.run(ctx, namespace, context, work)
