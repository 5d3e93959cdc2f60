"""Creates what every Competition needs: its volume's claim, its NetworkPolicy and its transfer pods' template."""

from podium.api.common import amount
from podium.api.competition import Competition, Volume
from podium.contract.objects import Json
from podium.contract.reasons import Failure, Reason
from podium.controller.context import Context
from podium.kube.api import ApiError
from podium.kube.resources import CLAIMS, NETWORK_POLICIES, POD_TEMPLATES
from podium.workloads import competition as manifests


async def set_up(context: Context, competition: Competition) -> Volume | Failure:
    """Returns the Competition's volume once all three are in place, or else why they are not."""
    writer, namespace = context.writer, competition.namespace
    try:
        volume = await _ensure_claim(context, competition)
        await writer.apply_if_changed(NETWORK_POLICIES, namespace, manifests.network_policy(competition))
        template = manifests.transfer_template(context.settings, competition, volume)
        await writer.apply_if_changed(POD_TEMPLATES, namespace, template)
    except Failure as failure:
        return failure
    except ApiError as error:
        if error.transient or error.status == 409:
            raise
        reason = Reason.INVALID_SPEC if error.status in (400, 422) else Reason.VOLUME_UNAVAILABLE
        return Failure(reason, f"Kubernetes refused one of its objects: {error.message}")
    return volume


async def _ensure_claim(context: Context, competition: Competition) -> Volume:
    namespace, name = competition.namespace, manifests.claim_name(competition)
    is_ours = not competition.spec.storage.existing_claim
    claim = await context.reader.get(CLAIMS, namespace, name)
    if claim is None and is_ours:
        await context.writer.create(CLAIMS, namespace, manifests.claim(competition))
        claim = await context.reader.get(CLAIMS, namespace, name)
    if claim is None:
        raise Failure(Reason.VOLUME_UNAVAILABLE, f"The claim {name} does not exist. Create it.")
    if claim["metadata"].get("deletionTimestamp"):
        raise Failure(Reason.VOLUME_UNAVAILABLE, f"The claim {name} is being deleted. Wait until it is gone.")
    if is_ours:
        await _update_claim(context, competition, claim)
    return Volume(claim_name=name, uid=claim["metadata"]["uid"], shared="ReadWriteMany" in claim["spec"]["accessModes"])


async def _update_claim(context: Context, competition: Competition, claim: Json) -> None:
    """Corrects the claim's owner, and asks for a larger size once for each change of the spec."""
    key, wanted = (competition.namespace, claim["metadata"]["name"]), manifests.claim(competition)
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
            raw = competition.reference() | {"metadata": competition.metadata.json_dict()}
            await context.events.post(raw, "ResizeFailed", error.message, warning=True)
