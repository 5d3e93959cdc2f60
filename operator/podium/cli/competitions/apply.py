"""podium apply"""

import sys
import time
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated

import typer

from podium.bundles.model import Imported, Options
from podium.cli import cluster, lookup
from podium.cli.competitions import bundle_options as shared
from podium.cli.errors import CommandError
from podium.cli.options import ContextOption, NamespaceOption
from podium.cli.status import status_of
from podium.cli.terminal import progress_bar, show, tell
from podium.contract.objects import Json
from podium.contract.reasons import Reason
from podium.kube.resources import COMPETITIONS, CONFIG_MAPS, PARTICIPANTS, PHASES, SECRETS, SUBMISSIONS, Resource

if TYPE_CHECKING:
    from podium.kube.api import Api

ON_THE_WAY = {Reason.STAGING, Reason.COMPETITION_NOT_READY}
# The operator sees the objects one by one, so a fault that has just been mended can show for a moment.
SETTLE_SECONDS = 3
POLL_SECONDS = 0.3


@shared.with_options
def apply(
    ctx: typer.Context,
    bundle: shared.BundleArgument,
    options: Options,
    site: shared.SiteOption = False,
    reuse: Annotated[
        str | None, typer.Option(help="Another Competition here. Files that it already has are not uploaded again.")
    ] = None,
    timeout: Annotated[int, typer.Option(min=1, help="Seconds to wait for Ready.")] = 3600,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Reopen a Phase that has closed without asking.")] = False,
    namespace: NamespaceOption = None,
    context: ContextOption = None,
) -> None:
    """Import a bundle, upload its files, apply it, and wait until it is Ready."""
    with shared.loaded(bundle, replace(options, site=site)) as imported:
        stated = {found["metadata"]["namespace"] for found in imported.objects if found["metadata"].get("namespace")}
        given = namespace or ctx.find_root().params["namespace"]
        if len(wanted := stated | ({given} if given else set())) > 1:
            tell(f"Error: The manifests and -n must agree on one namespace, but name {', '.join(sorted(wanted))}.")
            raise typer.Exit(1)

        reopened: list[str] = []

        async def check(api: "Api", ns: str) -> None:
            from podium.cli.competitions import preflight

            if reuse:
                sources = status_of(await lookup.require(api, COMPETITIONS, ns, reuse)).get("sources", [])
                imported.borrow(reuse, {one["sha256"] for one in sources if one.get("uploaded")})
            reopened.extend(await preflight.check(api, ns, imported))

        async def work(api: "Api", ns: str) -> None:
            await _apply(api, ns, imported, timeout)
            _advise(imported, ns)

        cluster.run(ctx, next(iter(wanted), None), context, check)
        for warning in reopened:
            tell(f"Warning: {warning}")
        if reopened and not yes and sys.stdin.isatty() and not typer.confirm("Reopen?", err=True):
            tell("Nothing was changed. To keep it closed, put its endTime in the bundle.")
            raise typer.Exit(1)
        cluster.run(ctx, next(iter(wanted), None), context, work)


async def _apply(api: "Api", ns: str, imported: Imported, timeout: int) -> None:
    async def put(resource: Resource) -> list[Json]:
        applied = []
        for found in sorted(imported.of_kind(resource.kind), key=lambda found: "children" in found.get("spec", {})):
            applied.append(await api.apply(resource, ns, found))
            show(f"{resource.kind.lower()}/{found['metadata']['name']} applied")
        return applied

    competitions = await put(COMPETITIONS)
    await put(CONFIG_MAPS)
    await put(SECRETS)
    await _until_ready(api, ns, COMPETITIONS, competitions, timeout)
    if imported.named_uploads():
        await _upload(api, ns, competitions[0]["metadata"]["name"], imported)
    await _until_ready(api, ns, PHASES, await put(PHASES), timeout)
    await put(PARTICIPANTS)
    await put(SUBMISSIONS)
    try:
        with_site = [found for found in competitions if "site" in found["spec"]]
        await _until_ready(api, ns, COMPETITIONS, with_site, timeout, "SiteConfigured")
    except CommandError as error:  # submissions are scored all the same
        tell(f"Warning: {error}")
    names = {phase["metadata"]["name"] for phase in imported.of_kind("Phase")}
    for competition in (found["metadata"]["name"] for found in competitions):
        there = [
            phase["metadata"]["name"] async for phase in api.list(PHASES, ns, fields=f"spec.competition={competition}")
        ]
        if gone := " ".join(name for name in there if name not in names):
            message = (
                f"Competition {competition} has Phases that are not in this bundle, and they are left as they are."
            )
            tell(f"Warning: {message} To remove them: kubectl delete phase -n {ns} {gone}")


async def _upload(api: "Api", ns: str, competition: str, imported: Imported) -> None:
    from podium.kube.transfer import open_volume

    async with open_volume(api, ns, competition) as volume:
        for (digest, area), upload in imported.named_uploads().items():
            known = bytearray()
            await volume.run("has", {"area": area, "sha256": digest, "filename": upload.filename}, known.extend)
            if known:
                tell(f"{upload.filename} is unchanged")
                continue
            with progress_bar(f"Uploading {upload.filename}", upload.path.stat().st_size) as advance:
                await volume.upload(area, upload.path, upload.filename, advance)


async def _until_ready(
    api: "Api", ns: str, resource: Resource, applied: list[Json], timeout: int, condition: str = "Ready"
) -> None:
    import asyncio

    generations = {found["metadata"]["name"]: found["metadata"]["generation"] for found in applied}
    start = time.monotonic()
    failing: dict[str, float] = {}
    told: set[str] = set()
    while generations:
        now = time.monotonic()
        found = {each["metadata"]["name"]: each async for each in api.list(resource, ns)}
        waiting = []
        for name, generation in generations.items():
            if name not in found:
                raise CommandError(f"{resource.kind} {name} was deleted.")
            ready = _fresh(found[name], generation, condition)
            if not ready or ready["status"] == "True" or ready["reason"] in ON_THE_WAY:
                failing.pop(name, None)
            elif now - failing.setdefault(name, now) >= SETTLE_SECONDS:
                what = resource.kind if condition == "Ready" else f"The site of {resource.kind}"
                raise CommandError(f"{what} {name} is not ready ({ready['reason']}). {ready['message']}")
            if not ready and now - start > 10:
                waiting.append(f"{resource.kind} {name} has no status. Does the operator watch namespace {ns}?")
            elif not ready or ready["status"] != "True":
                waiting.append(ready["message"] if ready and ready["reason"] in ON_THE_WAY else "")
        if not waiting:
            return
        for line in sorted(set(waiting) - told - {""}):
            tell(line)
        told.update(waiting)
        if now - start > timeout:
            raise CommandError(f"Not ready after {timeout} seconds. {max(waiting)} Apply again to go on waiting.")
        await asyncio.sleep(POLL_SECONDS)


def _fresh(found: Json, generation: int, condition: str) -> Json | None:
    conditions = status_of(found).get("conditions", [])
    fresh = (each for each in conditions if each.get("observedGeneration", 0) >= generation)
    return next((each for each in fresh if each["type"] == condition), None)


def _advise(imported: Imported, ns: str) -> None:
    phases = [phase for phase in imported.of_kind("Phase") if phase["spec"].get("acceptsSubmissions", True)]
    tell("Ready. Next:" if phases else "Ready.")
    for phase in phases:
        tell(f"  podium submit {phase['metadata']['name']} PATH --participant NAME --wait -n {ns}")
    if phases:
        tell(f"  podium leaderboard {phases[0]['metadata']['name']} -n {ns}")
    for competition in imported.of_kind("Competition"):
        if "site" in competition.get("spec", {}):
            tell(f"  podium site {competition['metadata']['name']} -n {ns}")
    if imported.of_kind("Submission"):
        tell(f"  kubectl get submissions -n {ns}")
