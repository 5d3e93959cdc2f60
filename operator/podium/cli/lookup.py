"""Fetches and watches the objects that a command names, and raises a CommandError for one that is missing."""

from collections.abc import AsyncGenerator
from contextlib import aclosing
from typing import TYPE_CHECKING

from podium.cli.errors import CommandError
from podium.cli.status import FINAL_STATES, status_of
from podium.contract.objects import Json
from podium.kube.resources import PHASES, SUBMISSIONS, Resource

if TYPE_CHECKING:
    from podium.kube.api import Api

NAMES_SHOWN = 20


async def require(api: "Api", resource: Resource, ns: str, name: str) -> Json:
    """Returns the object, or raises an error that lists the names that do exist."""
    if name and (raw := await api.get(resource, ns, name)):
        return raw
    # The list fails if the CRD is missing, which the 404 above does not show.
    page = await anext(api.list_pages(resource, ns))
    names = [item["metadata"]["name"] for item in page["items"]]
    listed = ", ".join(names[:NAMES_SHOWN]) + (", ..." if len(names) > NAMES_SHOWN else "")
    advice = f"It has: {listed}" if names else "It has none; choose another with -n."
    raise CommandError(f"There is no {resource.kind} {name} in namespace {ns}. {advice}")


async def until_final(api: "Api", ns: str, name: str) -> AsyncGenerator[Json, None]:
    """Yields each version of a Submission, up to and including one with a final state."""
    async with aclosing(api.watch(SUBMISSIONS, ns, name)) as states:
        async for submission in states:
            if not submission:
                raise CommandError(f"Submission {name} was deleted.")
            yield submission
            if status_of(submission).get("state") in FINAL_STATES:
                return


async def phase_spec(api: "Api", ns: str, name: str) -> Json:
    """Returns the Phase's spec, with what it inherits."""
    spec: Json = (await require(api, PHASES, ns, name))["spec"]
    if "extends" not in spec:
        return spec
    from podium.cli.phases import require_phase  # it loads the models, which is slow

    return (await require_phase(api, ns, name)).phase.spec.json_dict()


async def competition_of(api: "Api", ns: str, submission: Json) -> str:
    """Returns the name of the Competition that admitted the Submission, or else of its Phase's."""
    if name := status_of(submission).get("competition"):
        return str(name)
    return str((await require(api, PHASES, ns, submission["spec"]["phase"]))["spec"]["competition"])
