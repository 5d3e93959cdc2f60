"""What the commands share: reaching the cluster, finding objects, and turning errors into one line.

The API client is imported late, here and in the commands, so that --help is quick.
"""

from collections.abc import AsyncGenerator, Awaitable, Callable
from contextlib import aclosing
from typing import TYPE_CHECKING, Annotated

import typer

from podium.cli.terminal import tell
from podium.contract import labels
from podium.contract.objects import Json
from podium.contract.reasons import Failure
from podium.kube.resources import PHASES, SUBMISSIONS, Resource

if TYPE_CHECKING:
    from podium.kube.api import Api, ApiError


NamespaceOption = Annotated[
    str | None, typer.Option("--namespace", "-n", help="The namespace. Default: the context's.", show_default=False)
]
ContextOption = Annotated[
    str | None, typer.Option("--context", help="The kubeconfig context. Default: the current one.", show_default=False)
]

SiteUrlOption = Annotated[
    str | None,
    typer.Option(
        "--site", help="Go through the competition's web site at this address, with the token in PODIUM_TOKEN."
    ),
]

FINAL_STATES = {"Succeeded", "Failed", "Rejected", "Cancelled"}
NAMES_SHOWN = 20


class CommandError(Exception):
    pass


def run(
    ctx: typer.Context, namespace: str | None, context: str | None, work: Callable[["Api", str], Awaitable[None]]
) -> None:
    """Calls `work(api, namespace)`. An option after the subcommand wins over the same one before it."""
    import asyncio

    from podium.kube.api import ApiError, connect

    before = ctx.find_root().params

    async def connected() -> None:
        async with connect(context or before["context"]) as api:
            await work(api, namespace or before["namespace"] or api.default_namespace)

    try:
        asyncio.run(connected())
    except BrokenPipeError:
        raise  # Typer ends quietly, as `| head` expects
    except (ApiError, CommandError, Failure, OSError) as error:
        message = explain(error) if isinstance(error, ApiError) else str(error)
        tell(f"Error: {' '.join(message.split())}")
        raise typer.Exit(1) from error


def explain(error: "ApiError") -> str:
    if error.status == 401:
        return "The cluster does not accept your credentials. Log in again, and check with `kubectl auth whoami`."
    if error.status == 403 and ("cannot" in error.message or error.reason == "UpgradeRefused"):
        return f"{error.message.rstrip('.')}. Ask the cluster's administrator for that permission."
    if error.status == 404 and (not error.reason or "could not find the requested resource" in error.message):
        return "This cluster does not have Podium's CRDs. Install the Helm chart, or choose another --context."
    return error.message


async def require(api: "Api", resource: Resource, ns: str, name: str) -> Json:
    if name and (found := await api.get(resource, ns, name)):
        return found
    # Listing also tells a missing object from a missing CRD.
    page = await anext(api.list_pages(resource, ns))
    names = [item["metadata"]["name"] for item in page["items"]]
    listed = ", ".join(names[:NAMES_SHOWN]) + (", ..." if len(names) > NAMES_SHOWN else "")
    advice = f"It has: {listed}" if names else "It has none; choose another with -n."
    raise CommandError(f"There is no {resource.kind} {name} in namespace {ns}. {advice}")


async def until_final(api: "Api", ns: str, name: str) -> AsyncGenerator[Json, None]:
    """Each state of a Submission, up to and including a final one."""
    async with aclosing(api.watch(SUBMISSIONS, ns, name)) as states:
        async for submission in states:
            if not submission:
                raise CommandError(f"Submission {name} was deleted.")
            yield submission
            if status_of(submission).get("state") in FINAL_STATES:
                return


async def competition_of(api: "Api", ns: str, submission: Json) -> str:
    if name := status_of(submission).get("competition"):
        return str(name)
    return str((await require(api, PHASES, ns, submission["spec"]["phase"]))["spec"]["competition"])


def status_of(submission: Json) -> Json:
    return submission.get("status") or {}


def standing_state(submission: Json) -> str:
    """During a rescore, the state that it had before."""
    status = status_of(submission)
    return str(status.get("previous", status).get("state", "Pending"))


def is_held(found: Json) -> bool:
    return labels.RESTORING in found["metadata"].get("labels", {})


def started_runs(submission: Json) -> list[Json]:
    return [each for each in status_of(submission).get("runs", []) if each.get("results")]


def summary(status: Json) -> str:
    """Of a Submission's status, or of one run."""
    state, reason = str(status.get("state", "Pending")), status.get("reason")
    advice = status.get("message", "").partition("\n")[0]
    return state + (f" ({reason})" if reason and reason != state else "") + (f": {advice}" if advice else "")


def nothing_yet(submission: Json) -> CommandError:
    name = submission["metadata"]["name"]
    return CommandError(f"No such run of {name} has started. The Submission is {summary(status_of(submission))}")
