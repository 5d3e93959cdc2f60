"""Implements `podium site`, which prints how to open a Competition's site."""

from typing import TYPE_CHECKING

import typer

from podium.cli import cluster, lookup
from podium.cli.errors import CommandError
from podium.cli.options import CompetitionArgument, ContextOption, NamespaceOption
from podium.cli.status import status_of
from podium.cli.terminal import show
from podium.kube.resources import COMPETITIONS

if TYPE_CHECKING:
    from podium.kube.api import Api


def site(
    ctx: typer.Context,
    competition: CompetitionArgument,
    namespace: NamespaceOption = None,
    context: ContextOption = None,
) -> None:
    """Print how to open a Competition's site, with the secret link if it is a draft."""

    async def work(api: "Api", ns: str) -> None:
        from podium.api.public import draft_secret

        raw = await lookup.require(api, COMPETITIONS, ns, competition)
        if not (status := status_of(raw).get("site")):
            raise CommandError(
                f"Competition {competition} has no site yet. To give it one, set `site: {{}}` in its spec."
            )
        query = f"?key={draft_secret(status['key'])}" if raw["spec"].get("visibility") == "Draft" else ""
        if "url" not in status:
            show(f"Run:  kubectl port-forward -n {ns} service/{status['service']} 8080:80")
        show(f"Open: {status.get('url', 'http://localhost:8080/')}{query}")

    cluster.run(ctx, namespace, context, work)
