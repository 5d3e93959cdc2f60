"""Implements `podium participant`, which adds, approves, bans and lists participants, and makes their tokens."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated

import typer

from podium.cli import cluster
from podium.cli.errors import CommandError
from podium.cli.options import CompetitionArgument, ContextOption, NamespaceOption
from podium.cli.participants.disqualify import disqualify
from podium.cli.participants.finding import FIRST_MEMBER, find, has_moved, participants_of, shown_name, unknown_name
from podium.cli.participants.importing import import_class_list
from podium.cli.participants.wording import participant_command
from podium.cli.terminal import aligned, show, tell
from podium.contract.objects import Json
from podium.kube.resources import PARTICIPANTS

if TYPE_CHECKING:
    from podium.kube.api import Api

app = typer.Typer(no_args_is_help=True, rich_markup_mode=None, help="Manage who may use a Competition's site.")

NameArgument = Annotated[str, typer.Argument(help="The participant, as the leaderboard shows them.")]

app.command("import")(import_class_list)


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
        from podium.api import participant

        if not participant.is_visible_name(name) or len(name) > 100:
            raise CommandError("Give a name of 1 to 100 visible characters.")
        if find(await participants_of(api, ns, competition), name):
            raise CommandError(f"{name} takes part already. For a new token, use `podium participant token`.")
        secret = participant.new_token()
        member = participant.Member(name=FIRST_MEMBER, token_hash=participant.token_hash(secret))
        spec = participant.ParticipantSpec(competition=competition, name=name.strip(), approved=True, members=[member])
        await api.create(PARTICIPANTS, ns, participant.manifest(spec))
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

    def approved(spec: Json) -> tuple[Json, str]:
        return {"approved": True}, f"{name} is approved.{_ban_note(spec, name)}"

    _patch_spec(ctx, namespace, context, competition, name, approved)


@app.command()
def ban(
    ctx: typer.Context,
    competition: CompetitionArgument,
    name: NameArgument,
    undo: Annotated[bool, typer.Option("--undo", help="Lift the ban.")] = False,
    namespace: NamespaceOption = None,
    context: ContextOption = None,
) -> None:
    """Stop a participant's tokens from working. To take their entries off the board, use `disqualify`."""
    report = f"{name} is {'no longer ' if undo else ''}banned."
    _patch_spec(ctx, namespace, context, competition, name, lambda _: ({"banned": not undo}, report))


app.command()(disqualify)


@app.command()
def token(
    ctx: typer.Context,
    competition: CompetitionArgument,
    name: NameArgument,
    member: Annotated[
        str | None, typer.Option(help="Whose token it is. A team needs it. A new name adds a member.")
    ] = None,
    revoke: Annotated[bool, typer.Option("--revoke", help="Remove that member's token, and make none.")] = False,
    namespace: NamespaceOption = None,
    context: ContextOption = None,
) -> None:
    """Print a new token this once. That member's old one stops working, even if a manifest lists it."""
    from podium.api.participant import ParticipantSpec, new_token, token_hash
    from podium.cli.participants.members import member_meant, token_report
    from podium.cli.reading import parsed

    secret = new_token()

    def members(spec: Json) -> tuple[Json, str]:
        model = parsed(ParticipantSpec, spec)
        owner = member_meant(model, member)
        if revoke and all(other.name != owner for other in model.members):
            raise CommandError(f"{name} has no member {member or owner}. `podium participant list` shows them.")
        changed = model.with_token(owner, None if revoke else token_hash(secret)).json_dict()
        patch: Json = {key: changed[key] for key in ("members", "revokedTokens") if key in changed}
        return patch, token_report(model, name, owner, revoke) + _ban_note(spec, name)

    _patch_spec(ctx, namespace, context, competition, name, members)
    if not revoke:
        show(secret)


@app.command("list")
def list_participants(
    ctx: typer.Context,
    competition: CompetitionArgument,
    namespace: NamespaceOption = None,
    context: ContextOption = None,
) -> None:
    """List a Competition's participants."""

    async def work(api: "Api", ns: str) -> None:
        from podium.api.participant import ParticipantSpec
        from podium.cli.reading import parsed

        rows, stale, reasons = [], [], []
        for raw in await participants_of(api, ns, competition):
            spec = raw["spec"]
            standing = "Banned" if spec["banned"] else "Approved" if spec["approved"] else "Waiting"
            model, tokens = parsed(ParticipantSpec, spec), []
            if model.disqualified:
                standing = "Banned, disqualified" if model.banned else "Disqualified"
                reasons.append(f"{shown_name(raw)} is disqualified: {model.disqualified.reason}")
            for member in model.members:
                working = model.working_hash(member)
                note = "" if working == member.token_hash else " (replaced)" if working else " (revoked)"
                tokens.append(member.name + note)
                if note:
                    remedy = f"set its tokenHash to {working}" if working else "remove that member"
                    cause = f"The manifest of {shown_name(raw)} lists a token of {member.name} that no longer works"
                    stale.append(f"{cause}. To bring it up to date, {remedy}.")
            members = ", ".join(tokens)
            contacts = ", ".join(each.contact for each in model.people or () if each.contact) or model.contact or ""
            rows.append([shown_name(raw), standing, spec.get("acceptedTerms", "-"), members, contacts])
        for line in aligned(
            [["Participant", "Standing", "Accepted terms", "Tokens", "Contact"], *sorted(rows)], range(5)
        ):
            show(line)
        for line in (*sorted(reasons), *stale):
            tell(line)

    cluster.run(ctx, namespace, context, work)


def _ban_note(spec: Json, name: str) -> str:
    lift = participant_command("ban", spec["competition"], name, "--undo")
    return f" They are still banned, so no token of theirs works. To lift that, run {lift}." if spec["banned"] else ""


def _patch_spec(
    ctx: typer.Context,
    namespace: str | None,
    context: str | None,
    competition: str,
    name: str,
    changes: Callable[[Json], tuple[Json, str]],
) -> None:
    """Applies the patch that `changes` makes of the spec, unless it changed meanwhile, and then tells its report."""

    async def work(api: "Api", ns: str) -> None:
        participants = await participants_of(api, ns, competition)
        if not (raw := find(participants, name)) or (has_moved(participants, raw) and not raw["spec"]["banned"]):
            raise unknown_name(participants, competition, name)
        version = {"resourceVersion": raw["metadata"]["resourceVersion"]}
        patch, report = changes(raw["spec"])
        await api.patch(PARTICIPANTS, ns, raw["metadata"]["name"], {"metadata": version, "spec": patch})
        tell(report)

    cluster.run(ctx, namespace, context, work)
