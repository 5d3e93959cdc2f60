"""Creates what every Competition needs: its volume's claim, its NetworkPolicy and its transfer pods' template."""

from collections.abc import Iterable

from podium.api.common import amount
from podium.api.competition import Competition, Volume
from podium.contract.objects import Json
from podium.contract.reasons import Failure, Reason
from podium.controller.context import Context
from podium.kube.api import ApiError
from podium.kube.resources import CLAIMS, NETWORK_POLICIES, POD_TEMPLATES, Resource
from podium.workloads import competition as manifests
from podium.workloads import scheduling


async def set_up(context: Context, competition: Competition) -> Volume | Failure:
    """Returns the Competition's volume once all three are in place, or else why they are not."""
    try:
        settings = await context.namespace_settings.read(competition.namespace)
        volume = await _ensure_claim(context, competition)
        await keep(context, competition, NETWORK_POLICIES, manifests.network_policy(competition))
        template = manifests.transfer_template(settings, with_placement(context, competition, volume), volume)
        await keep(context, competition, POD_TEMPLATES, template)
    except Failure as failure:
        return failure
    except ApiError as error:
        if error.transient or error.status == 409:
            raise
        reason = Reason.INVALID_SPEC if error.status in (400, 422) else Reason.VOLUME_UNAVAILABLE
        return Failure(reason, f"Kubernetes refused one of its objects: {error.message}")
    return volume


def with_placement(context: Context, competition: Competition, volume: Volume) -> Competition:
    """Returns the Competition with the options that its own pods need to reach the volume, wherever runs take it."""
    if volume.shared:
        return competition
    phases = sorted(context.cache.phases_of((competition.namespace, competition.name)), key=lambda phase: phase.name)
    options = scheduling.following(competition.spec.pod, [phase.spec for phase in phases])
    return competition.model_copy(update={"spec": competition.spec.model_copy(update={"pod": options})})


async def keep(
    context: Context, competition: Competition, resource: Resource, body: Json, config_maps: Iterable[Json] = ()
) -> None:
    """Applies one of the Competition's objects, and says so if that undid an edit."""
    if await context.writer.apply_if_changed(resource, competition.namespace, body, config_maps):
        message = f"The {resource.kind} {body['metadata']['name']} was edited, and Podium has undone that."
        await _warn(context, competition, "EditUndone", message)


async def _warn(context: Context, competition: Competition, reason: str, message: str) -> None:
    raw = competition.reference() | {"metadata": competition.metadata.json_dict()}
    await context.events.post(raw, reason, message, warning=True)


async def _ensure_claim(context: Context, competition: Competition) -> Volume:
    namespace, name = competition.namespace, manifests.claim_name(competition)
    is_ours = not competition.spec.storage.existing_claim
    claim = await context.reader.get(CLAIMS, namespace, name)
    if claim is None and is_ours:
        await context.writer.create(CLAIMS, namespace, manifests.claim(context.settings, competition))
        claim = await context.reader.get(CLAIMS, namespace, name)
    if claim is None:
        raise Failure(Reason.VOLUME_UNAVAILABLE, f"The claim {name} does not exist. Create it.")
    if claim["metadata"].get("deletionTimestamp"):
        raise Failure(Reason.VOLUME_UNAVAILABLE, f"The claim {name} is being deleted. Wait until it is gone.")
    if is_ours:
        await _update_claim(context, competition, claim)
    reserve = competition.spec.storage.reserve
    return Volume(
        claim_name=name,
        uid=claim["metadata"]["uid"],
        shared="ReadWriteMany" in claim["spec"]["accessModes"],
        reserve=None if reserve is None else int(amount(reserve)),
    )


async def _update_claim(context: Context, competition: Competition, claim: Json) -> None:
    """Corrects the claim's owner, and asks for a larger size once for each change of the spec."""
    key, wanted = (competition.namespace, claim["metadata"]["name"]), manifests.claim(context.settings, competition)
    owners = wanted["metadata"]["ownerReferences"]
    if claim["metadata"].get("ownerReferences", []) != owners:
        await context.writer.patch(CLAIMS, key, {"metadata": {"ownerReferences": owners}})
    has_grown = amount(competition.spec.storage.size) > amount(claim["spec"]["resources"]["requests"]["storage"])
    if has_grown and competition.status.observed_generation != competition.metadata.generation:
        try:
            await context.writer.patch(CLAIMS, key, {"spec": {"resources": wanted["spec"]["resources"]}})
        except ApiError as error:
            if error.transient:
                raise
            await _warn(context, competition, "ResizeFailed", error.message)
