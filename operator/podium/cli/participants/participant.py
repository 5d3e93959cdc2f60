"""podium participant, and podium site"""

from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated

import typer

from podium.cli import cluster, lookup
from podium.cli.errors import CommandError
from podium.cli.options import CompetitionArgument, ContextOption, NamespaceOption
from podium.cli.terminal import aligned, show, tell
from podium.contract.objects import Json
from podium.kube.resources import COMPETITIONS, PARTICIPANTS

if TYPE_CHECKING:
    from podium.kube.api import Api

app = typer.Typer(no_args_is_help=True, rich_markup_mode=None, help="Manage who may use a Competition's site.")

NameArgument = Annotated[str, typer.Argument(help="The participant, as the leaderboard shows them.")]
FIRST_MEMBER = "first"


@app.command()
def add(
    ctx: typer.Context,
    competition: CompetitionArgument,
    name: NameArgument,
    namespace: NamespaceOption = None,
    context: ContextOption = None,
) -> None:
    """Add an approved participant, and print their token this once."""

    async def work(api: "Api", ns: str) -> None:
        from podium.api import participant as people

        if not people.normalised_name(name) or len(name) > 100 or not name.isprintable():
            raise CommandError("Give a name of 1 to 100 visible characters.")
        if await _find(api, ns, competition, name):
            raise CommandError(f"{name} takes part already. For a new token, use `podium participant token`.")
        secret = people.new_token()
        member = people.Member(name=FIRST_MEMBER, token_hash=people.token_hash(secret))
        spec = people.ParticipantSpec(competition=competition, name=name.strip(), approved=True, members=[member])
        await api.create(PARTICIPANTS, ns, people.manifest(spec))
        show(secret)

    cluster.run(ctx, namespace, context, work)


@app.command()
def approve(
    ctx: typer.Context,
    competition: CompetitionArgument,
    name: NameArgument,
    namespace: NamespaceOption = None,
    context: ContextOption = None,
) -> None:
    """Approve a registration."""
    _change(ctx, namespace, context, competition, name, lambda _: {"approved": True})
    tell(f"{name} is approved.")


@app.command()
def ban(
    ctx: typer.Context,
    competition: CompetitionArgument,
    name: NameArgument,
    undo: Annotated[bool, typer.Option("--undo", help="Lift the ban.")] = False,
    namespace: NamespaceOption = None,
    context: ContextOption = None,
) -> None:
    """Stop a participant's tokens from working. To take their entries off the board, use `podium exclude`."""
    _change(ctx, namespace, context, competition, name, lambda _: {"banned": not undo})
    tell(f"{name} is {'no longer ' if undo else ''}banned.")


@app.command()
def token(
    ctx: typer.Context,
    competition: CompetitionArgument,
    name: NameArgument,
    member: Annotated[str, typer.Option(help="Whose token it is, in a team.")] = FIRST_MEMBER,
    revoke: Annotated[bool, typer.Option("--revoke", help="Remove that member's token, and make none.")] = False,
    namespace: NamespaceOption = None,
    context: ContextOption = None,
) -> None:
    """Print a new token this once. That member's old one stops working."""
    from podium.api.participant import new_token, token_hash

    secret = new_token()

    def members(spec: Json) -> Json:
        others = [one for one in spec.get("members", []) if one["name"] != member]
        if revoke and others == spec.get("members", []):
            raise CommandError(f"{name} has no member {member}. `podium participant list` shows them.")
        return {"members": others if revoke else [*others, {"name": member, "tokenHash": token_hash(secret)}]}

    _change(ctx, namespace, context, competition, name, members)
    tell("The token is revoked.") if revoke else show(secret)


@app.command("list")
def list_participants(
    ctx: typer.Context,
    competition: CompetitionArgument,
    namespace: NamespaceOption = None,
    context: ContextOption = None,
) -> None:
    """List a Competition's participants."""

    async def work(api: "Api", ns: str) -> None:
        rows = []
        for found in await _all(api, ns, competition):
            spec = found["spec"]
            standing = "Banned" if spec["banned"] else "Approved" if spec["approved"] else "Waiting"
            members = ", ".join(one["name"] for one in spec.get("members", []))
            rows.append([_shown(found), standing, spec.get("acceptedTerms", "-"), members, spec.get("contact", "")])
        for line in aligned(
            [["Participant", "Standing", "Accepted terms", "Tokens", "Contact"], *sorted(rows)], range(5)
        ):
            show(line)

    cluster.run(ctx, namespace, context, work)


def _change(
    ctx: typer.Context,
    namespace: str | None,
    context: str | None,
    competition: str,
    name: str,
    changes: Callable[[Json], Json],
) -> None:
    async def work(api: "Api", ns: str) -> None:
        if not (found := await _find(api, ns, competition, name)):
            raise CommandError(f"{name} does not take part in {competition}. `podium participant list` shows who does.")
        version = {"resourceVersion": found["metadata"]["resourceVersion"]}
        await api.patch(
            PARTICIPANTS, ns, found["metadata"]["name"], {"metadata": version, "spec": changes(found["spec"])}
        )

    cluster.run(ctx, namespace, context, work)


async def _all(api: "Api", ns: str, competition: str) -> list[Json]:
    await lookup.require(api, COMPETITIONS, ns, competition)
    return [found async for found in api.list(PARTICIPANTS, ns, fields=f"spec.competition={competition}")]


async def _find(api: "Api", ns: str, competition: str, name: str) -> Json | None:
    from podium.api.participant import normalised_name

    return next(
        (one for one in await _all(api, ns, competition) if normalised_name(_shown(one)) == normalised_name(name)), None
    )


def _shown(found: Json) -> str:
    return str(found["spec"].get("name") or found["metadata"]["name"])
