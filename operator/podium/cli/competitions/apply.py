"""Implements `podium apply`, which imports a bundle, applies it, and waits until it is Ready."""

import sys
import time
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated

import typer

from podium.bundles.model import Imported, Options
from podium.cli import cluster, lookup
from podium.cli.competitions import bundle_options, upload
from podium.cli.errors import CommandError
from podium.cli.options import ContextOption, NamespaceOption
from podium.cli.status import status_of
from podium.cli.terminal import show, tell
from podium.contract.conditions import ConditionType
from podium.contract.objects import Json
from podium.contract.reasons import Reason
from podium.kube.resources import COMPETITIONS, CONFIG_MAPS, PARTICIPANTS, PHASES, SECRETS, SUBMISSIONS, Resource

if TYPE_CHECKING:
    from podium.kube.api import Api

TRANSIENT_REASONS = {Reason.STAGING, Reason.COMPETITION_NOT_READY}
# A fault must last this long to count. The operator sees objects one by one, so a mended one can show briefly.
SETTLE_SECONDS = 3
FIRST_POLL_SECONDS = 0.05  # the pause grows from this, so that a short wait is not rounded up
POLL_SECONDS = 0.3
SITE_FIELDS = ("site", "logo", "assets", "pages")


@bundle_options.with_options
def apply(
    ctx: typer.Context,
    bundle: bundle_options.BundleArgument,
    options: Options,
    site: bundle_options.SiteOption = False,
    reuse: Annotated[
        str | None, typer.Option(help="Another Competition here. Files that it already has are not uploaded again.")
    ] = None,
    timeout: Annotated[int, typer.Option(min=1, help="Seconds to wait for Ready.")] = 3600,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Reopen a Phase that has closed without asking.")] = False,
    namespace: NamespaceOption = None,
    context: ContextOption = None,
) -> None:
    """Import a bundle, upload its files, apply it, and wait until it is Ready."""
    from podium.cli.competitions.empty_maps import without_empty_maps

    with bundle_options.loaded(bundle, replace(options, site=site)) as imported:
        imported.objects = [without_empty_maps(manifest) for manifest in imported.objects]
        stated = {
            manifest["metadata"]["namespace"] for manifest in imported.objects if manifest["metadata"].get("namespace")
        }
        given = namespace or ctx.find_root().params["namespace"]
        if len(namespaces := stated | ({given} if given else set())) > 1:
            tell(f"Error: The manifests and -n must agree on one namespace, but name {', '.join(sorted(namespaces))}.")
            raise typer.Exit(1)

        reopened: list[str] = []

        async def check(api: "Api", ns: str) -> None:
            from podium.cli.competitions import preflight

            if reuse:
                sources = status_of(await lookup.require(api, COMPETITIONS, ns, reuse)).get("sources", [])
                imported.borrow(reuse, {source["sha256"] for source in sources if source.get("uploaded")})
            reopened.extend(await preflight.check(api, ns, imported))

        async def work(api: "Api", ns: str) -> None:
            await _apply(api, ns, imported, timeout)
            _print_next_steps(imported, ns)

        cluster.run(ctx, next(iter(namespaces), None), context, check)
        for warning in reopened:
            tell(f"Warning: {warning}")
        if reopened and not yes and sys.stdin.isatty() and not typer.confirm("Reopen?", err=True):
            tell("Nothing was changed. To keep it closed, put its endTime in the bundle.")
            raise typer.Exit(1)
        cluster.run(ctx, next(iter(namespaces), None), context, work)


async def _apply(api: "Api", ns: str, imported: Imported, timeout: int) -> None:
    """Applies the objects in the order in which they depend on each other, and uploads the files in between."""
    from podium.cli.competitions import sign_in_secret

    async def apply_all(resource: Resource) -> list[Json]:
        applied = []
        for manifest in sorted(imported.of_kind(resource.kind), key=_needs_other_phases):
            applied.append(await api.apply(resource, ns, manifest))
            show(f"{resource.kind.lower()}/{manifest['metadata']['name']} applied")
        return applied

    with_volume = [
        await api.apply(COMPETITIONS, ns, await _without_new_files(api, ns, imported, manifest))
        for manifest in imported.of_kind("Competition")
    ]
    await apply_all(CONFIG_MAPS)
    await apply_all(SECRETS)
    await _until_ready(api, ns, COMPETITIONS, with_volume, timeout)
    await _upload(api, ns, imported)
    competitions = await apply_all(COMPETITIONS)
    await _until_ready(api, ns, PHASES, await apply_all(PHASES), timeout)
    await apply_all(PARTICIPANTS)
    await apply_all(SUBMISSIONS)
    try:
        with_site = [manifest for manifest in competitions if "site" in manifest["spec"]]
        await _until_ready(api, ns, COMPETITIONS, with_site, timeout, ConditionType.SITE_CONFIGURED)
    except CommandError as error:  # only a warning, because Submissions are scored without the site
        tell(f"Warning: {error}")
    for manifest in competitions:
        if warning := await sign_in_secret.warning(api, ns, manifest):
            tell(f"Warning: {warning}")
    names = {phase["metadata"]["name"] for phase in imported.of_kind("Phase")}
    for competition in (manifest["metadata"]["name"] for manifest in competitions):
        in_cluster = [
            phase["metadata"]["name"] async for phase in api.list(PHASES, ns, fields=f"spec.competition={competition}")
        ]
        if left_over := " ".join(name for name in in_cluster if name not in names):
            message = (
                f"Competition {competition} has Phases that are not in this bundle, and they are left as they are."
            )
            tell(f"Warning: {message} To remove them: kubectl delete phase -n {ns} {left_over}")


def _needs_other_phases(manifest: Json) -> list[bool]:
    return [field in manifest.get("spec", {}) for field in ("children", "extends")]


async def _without_new_files(api: "Api", ns: str, imported: Imported, competition: Json) -> Json:
    """Returns the Competition with its site as that is now, if the site names files that may not be uploaded yet.

    Staging them would otherwise fail once, and wait for its retry.
    """
    if not imported.named_uploads([competition]):
        return competition
    current = ((await api.get(COMPETITIONS, ns, competition["metadata"]["name"])) or {}).get("spec", {})
    spec = {field: current.get(field) if field in SITE_FIELDS else new for field, new in competition["spec"].items()}
    return competition | {"spec": {field: value for field, value in spec.items() if value is not None}}


async def _upload(api: "Api", ns: str, imported: Imported) -> None:
    """Sends each file to the volume of the Competition whose objects name it."""
    owner_of_phase = {phase["metadata"]["name"]: phase["spec"]["competition"] for phase in imported.of_kind("Phase")}
    by_competition: dict[str, list[Json]] = {}
    for manifest in (each for each in imported.objects if imported.named_uploads([each])):
        spec = manifest["spec"]
        if manifest["kind"] == "Submission" and spec["phase"] not in owner_of_phase:
            owner = await lookup.competition_of(api, ns, manifest)
        else:
            owner = spec.get("competition") or owner_of_phase.get(spec.get("phase")) or manifest["metadata"]["name"]
        by_competition.setdefault(owner, []).append(manifest)
    for competition, objects in by_competition.items():
        await upload.send(api, ns, competition, imported.named_uploads(objects))


async def _until_ready(
    api: "Api", ns: str, resource: Resource, applied: list[Json], timeout: int, condition: str = ConditionType.READY
) -> None:
    """Waits until each applied object has the condition, and prints what it waits for."""
    import asyncio

    generations = {raw["metadata"]["name"]: raw["metadata"]["generation"] for raw in applied}
    start = time.monotonic()
    failing_since: dict[str, float] = {}
    printed: set[str] = set()
    while generations:
        now = time.monotonic()
        current = {raw["metadata"]["name"]: raw async for raw in api.list(resource, ns)}
        waiting = []
        for name, generation in generations.items():
            if name not in current:
                raise CommandError(f"{resource.kind} {name} was deleted.")
            ready = _current_condition(current[name], generation, condition)
            if not ready or ready["status"] == "True" or ready["reason"] in TRANSIENT_REASONS:
                failing_since.pop(name, None)
            elif now - failing_since.setdefault(name, now) >= SETTLE_SECONDS:
                subject = resource.kind if condition == ConditionType.READY else f"The site of {resource.kind}"
                raise CommandError(f"{subject} {name} is not ready ({ready['reason']}). {ready['message']}")
            if not ready and now - start > 10:
                waiting.append(f"{resource.kind} {name} has no status. Does the operator watch namespace {ns}?")
            elif not ready or ready["status"] != "True":
                waiting.append(ready["message"] if ready and ready["reason"] in TRANSIENT_REASONS else "")
        if not waiting:
            return
        for line in sorted(set(waiting) - printed - {""}):
            tell(line)
        printed.update(waiting)
        if now - start > timeout:
            raise CommandError(f"Not ready after {timeout} seconds. {max(waiting)} Apply again to go on waiting.")
        await asyncio.sleep(min(POLL_SECONDS, FIRST_POLL_SECONDS + (now - start) / 25))


def _current_condition(raw: Json, generation: int, kind: str) -> Json | None:
    """Returns the condition, unless it describes an earlier generation."""
    conditions = status_of(raw).get("conditions", [])
    current = (condition for condition in conditions if condition.get("observedGeneration", 0) >= generation)
    return next((condition for condition in current if condition["type"] == kind), None)


def _print_next_steps(imported: Imported, ns: str) -> None:
    from podium.bundles.objects import phases_in

    phases = {phase.name: phase for phase in phases_in(imported.objects) if phase.spec.accepts_submissions}
    tell("Ready. Next:" if phases else "Ready.")
    for name, phase in phases.items():
        source = "--image IMAGE" if phase.spec.submission_images and phase.spec.submission_images.allowed else "PATH"
        tell(f"  podium submit {name} {source} --participant NAME --wait -n {ns}")
    if phases:
        tell(f"  podium leaderboard {next(iter(phases))} -n {ns}")
    for competition in imported.of_kind("Competition"):
        if "site" in competition.get("spec", {}):
            tell(f"  podium site {competition['metadata']['name']} -n {ns}")
    if imported.of_kind("Submission"):
        tell(f"  kubectl get submissions -n {ns}")
