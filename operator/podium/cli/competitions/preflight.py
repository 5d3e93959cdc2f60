"""Checks a bundle against the server, before `podium apply` changes anything."""

from collections.abc import Iterator
from datetime import UTC, datetime

from podium.api.common import stamp
from podium.bundles.model import Imported
from podium.cli.errors import CommandError, explain
from podium.cli.phases import phases_in
from podium.cli.references import referenced_names
from podium.cli.status import status_of
from podium.cli.terminal import tell
from podium.contract.objects import Json
from podium.kube.api import Api, ApiError
from podium.kube.resources import (
    ACCESS_REVIEWS,
    COMPETITIONS,
    CONFIG_MAPS,
    PARTICIPANTS,
    PHASES,
    SECRETS,
    SUBMISSIONS,
    Resource,
)

_UPLOAD_PERMISSIONS = (
    ("get", "podtemplates", ""),
    ("create", "pods", ""),
    ("list", "pods", ""),
    ("watch", "pods", ""),
    ("get", "pods", "exec"),
)


async def check(api: Api, ns: str, imported: Imported) -> list[str]:
    """Raises a CommandError with all that would be refused. Returns a warning for each Phase that would reopen."""
    competitions, phases = [
        {raw["metadata"]["name"]: raw async for raw in api.list(resource, ns)} for resource in (COMPETITIONS, PHASES)
    ]
    readers = _other_readers(imported, competitions, phases)
    refusals = []
    reopened: list[str] = []
    new_phases = dict(phases)
    for resource in (COMPETITIONS, CONFIG_MAPS, SECRETS, PHASES, PARTICIPANTS, SUBMISSIONS):
        for manifest in imported.of_kind(resource.kind):
            name = manifest["metadata"]["name"]
            try:
                if resource in (PHASES, PARTICIPANTS):
                    old = phases.get(name) if resource is PHASES else await api.get(resource, ns, name)
                    _check_owner(old, manifest, competitions)
                new = await api.apply(resource, ns, manifest, dry_run=True)
                if reader := readers.get((resource.kind, name)):
                    await _check_unchanged(api, resource, new, reader)
                if resource is PHASES and name in phases:
                    reopened += _reopening(phases[name], new)
                if resource is PHASES:
                    new_phases[name] = new
            except CommandError as error:
                refusals.append(f"{resource.kind} {name} {error}")
            except ApiError as error:
                if error.status in (0, 401, 404):  # every object would get the same error
                    raise
                refusals.append(f"{resource.kind} {name} is refused: {explain(error).rstrip('.')}.")
    if imported.named_uploads():
        refusals += await _missing_permissions(api, ns)
    if refusals:
        raise CommandError(" ".join([*refusals, "Nothing was changed."]))
    for name in _with_outdated_scores(phases, new_phases):
        tell(
            f"Warning: this changes how Phase {name} is scored, and its earlier Submissions keep their scores. "
            f"To score them again: podium rescore phase/{name} -n {ns}"
        )
    return reopened


def _with_outdated_scores(old: dict[str, Json], new: dict[str, Json]) -> list[str]:
    """Returns the Phases that have results, and whose scoring or reference data changes, or that of a child."""
    try:
        before, after = (phases_in(list(version.values())) for version in (old, new))
    except CommandError:  # a Phase in the cluster is not valid, which this may be about to mend
        return []
    scored_by = {phase.name: (phase.spec.scoring, phase.spec.reference_data) for phase in after}
    changed = {was.name for was in before if (was.spec.scoring, was.spec.reference_data) != scored_by[was.name]}
    return [
        phase.name
        for phase in before
        if phase.status.has_submissions
        and phase.spec.accepts_submissions
        and changed & {phase.name, *(child.phase for child in phase.spec.children)}
    ]


def _check_owner(old: Json | None, manifest: Json, competitions: dict[str, Json]) -> None:
    """Refuses to take over an object that belongs to another Competition."""
    owner = old["spec"]["competition"] if old else None
    if owner in competitions and owner != manifest["spec"]["competition"]:
        raise CommandError(f"belongs to Competition {owner}. Rename yours, or pass --name to rename them all.")


def _other_readers(
    imported: Imported, competitions: dict[str, Json], phases: dict[str, Json]
) -> dict[tuple[str, str], str]:
    """Maps each ConfigMap and Secret that Competitions outside the bundle read to one of those Competitions."""
    ours = {raw["metadata"]["name"] for raw in imported.of_kind("Competition")}
    ours |= {raw["spec"]["competition"] for raw in imported.of_kind("Phase")}
    owned = [*competitions.items(), *((phase["spec"]["competition"], phase) for phase in phases.values())]
    return {
        (kind, name): owner
        for owner, raw in owned
        if owner in competitions and owner not in ours
        for kind in ("ConfigMap", "Secret")
        for name in referenced_names(kind, [raw])
    }


async def _check_unchanged(api: Api, resource: Resource, new: Json, reader: str) -> None:
    """Refuses to change the content of a ConfigMap or Secret that another Competition reads."""
    old = await api.get(resource, new["metadata"]["namespace"], new["metadata"]["name"])
    if old and any(old.get(field) != new.get(field) for field in ("data", "binaryData")):
        raise CommandError(
            f"is read by Competition {reader}, and yours differs. Rename yours or pass --name; "
            "to change it for both, use kubectl."
        )


def _reopening(old: Json, new: Json) -> Iterator[str]:
    """Yields a warning if a closed Phase would reopen. It shows withheld scores on closing, before it settles."""
    now, name = datetime.now(UTC), new["metadata"]["name"]
    ended, ends = (raw["spec"].get("endTime") and datetime.fromisoformat(raw["spec"]["endTime"]) for raw in (old, new))
    if ended and ended <= now and not (ends and ends <= now) and new["spec"].get("acceptsSubmissions", True):
        state = "has settled" if status_of(old).get("state") == "Settled" else "has closed"
        yield (
            f"Phase {name} {state}, and this reopens it {f'until {stamp(ends)}' if ends else 'with no end'}. "
            f"Any private scores have been on show since {stamp(ended)}."
        )


async def _missing_permissions(api: Api, ns: str) -> list[str]:
    missing = []
    for verb, resource, subresource in _UPLOAD_PERMISSIONS:
        attributes = {"namespace": ns, "verb": verb, "resource": resource, "subresource": subresource}
        review = await api.create(ACCESS_REVIEWS, "", {"spec": {"resourceAttributes": attributes}})
        if not review["status"]["allowed"]:
            missing.append(f"{verb} {resource}/{subresource}".rstrip("/"))
    return [f"To upload files, you need the permission to {', '.join(missing)}."] if missing else []
