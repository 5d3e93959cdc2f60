"""Finds or starts a Competition's transfer pod.

Starting one takes seconds, so commands share a pod and leave it running. It exits by itself when it is unused.
"""

import asyncio
import hashlib
import json
from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager, suppress

from podium.contract import labels
from podium.contract.objects import Json
from podium.contract.reasons import Failure, Reason
from podium.contract.volume import TRANSFER_GRACE_SECONDS
from podium.kube.api import Api, ApiError
from podium.kube.resources import COMPETITIONS, POD_TEMPLATES, PODS

TEMPLATE_SECONDS = 60
START_SECONDS = 300
LEAVE_SECONDS = 10
FATAL_WAITING_REASONS = {"ImagePullBackOff", "ErrImageNeverPull", "InvalidImageName", "CreateContainerConfigError"}


class TransferPod:
    """Names the pod that a command works through, and replaces it if it is lost."""

    def __init__(self, api: Api, ns: str, competition: str) -> None:
        self.name = ""
        self.is_shared = False  # False with an older operator, where each command has a pod of its own
        self._api, self._ns, self._competition = api, ns, competition
        self._replacing = asyncio.Lock()

    async def find_or_start(self) -> None:
        template = await _template(self._api, self._ns, self._competition)
        self.is_shared = labels.REUSABLE in template["metadata"].get("labels", {})
        manifest = pod_from(template)
        if self.is_shared:
            version = _digest(template)
            manifest["metadata"]["labels"] = manifest["metadata"]["labels"] | {labels.REUSABLE: version}
            if running := await self._find(version):
                self.name = running
                return
        name = (await self._api.create(PODS, self._ns, manifest))["metadata"]["name"]
        try:
            await _wait_until_running(self._api, self._ns, name)
        except BaseException:  # also Ctrl-C: a pod that never starts would never exit
            await self.delete(name)
            raise
        self.name = name

    async def replace(self, lost: str) -> None:
        """Changes to another pod, unless a concurrent call has done so."""
        async with self._replacing:
            if self.name == lost:
                await self.delete(lost)
                await self.find_or_start()

    async def delete(self, name: str) -> None:
        grace = TRANSFER_GRACE_SECONDS if self.is_shared else 1
        with suppress(ApiError):  # an idle pod exits anyway
            await self._api.delete(PODS, self._ns, name, grace_seconds=grace, timeout=10)

    async def _find(self, version: str) -> str | None:
        """Returns a running pod of this version of the template. It deletes those of other versions."""
        selector = f"{labels.REUSABLE},{labels.COMPETITION}={self._competition}"
        pods = [pod async for pod in self._api.list(PODS, self._ns, selector)]
        current = [pod for pod in pods if pod["metadata"]["labels"][labels.REUSABLE] == version]
        outdated = [pod for pod in pods if pod not in current and not pod["metadata"].get("deletionTimestamp")]
        for pod in outdated:
            await self.delete(pod["metadata"]["name"])
        # Take the first by name, so that a second pod of two commands that began together goes unused and exits.
        if name := min((pod["metadata"]["name"] for pod in current if _is_usable(pod)), default=None):
            return str(name)
        # A new pod would have to join those of a ReadWriteOnce volume, on a node that it may no longer be allowed on.
        for pod in (pod for pod in outdated if labels.VOLUME in pod["metadata"]["labels"]):
            await _wait_until_gone(self._api, self._ns, pod["metadata"]["name"])
        return None


@asynccontextmanager
async def transfer_pod(api: Api, ns: str, competition: str) -> AsyncIterator[TransferPod]:
    """Gives a running pod, and deletes it afterwards unless it is shared."""
    pod = TransferPod(api, ns, competition)
    await pod.find_or_start()
    try:
        yield pod
    finally:
        if not pod.is_shared:
            await pod.delete(pod.name)


def pod_from(template: Json) -> Json:
    """Builds a transfer pod from the Competition's PodTemplate."""
    # Setting blockOwnerDeletion can need rights on the owner that a user lacks.
    owners = [{**owner, "blockOwnerDeletion": False} for owner in template["metadata"].get("ownerReferences", [])]
    metadata = {key: template["template"].get("metadata", {}).get(key, {}) for key in ("labels", "annotations")}
    metadata |= {"generateName": f"{template['metadata']['name'][:57]}-", "ownerReferences": owners}
    return {"metadata": metadata, "spec": template["template"]["spec"]}


def _digest(template: Json) -> str:
    """Covers the UID, since a Competition that is created again under its name has another volume."""
    text = json.dumps([template["metadata"]["uid"], template["template"]], sort_keys=True)
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def _is_usable(pod: Json) -> bool:
    conditions = pod.get("status", {}).get("conditions", [])
    is_ready = any((condition["type"], condition["status"]) == ("Ready", "True") for condition in conditions)
    return is_ready and not pod["metadata"].get("deletionTimestamp")


async def _template(api: Api, ns: str, competition: str) -> Json:
    """Returns the transfer PodTemplate. It waits, since a Competition that was only just applied has none yet."""
    for _ in range(2 * TEMPLATE_SECONDS):
        if template := await api.get(POD_TEMPLATES, ns, f"{competition}-transfer"):
            return template
        stored = await api.get(COMPETITIONS, ns, competition)
        if not stored:
            message = f"There is no Competition {competition} in namespace {ns}. Apply it first."
            raise Failure(Reason.COMPETITION_NOT_FOUND, message)
        await asyncio.sleep(0.5)
    cause = _unmet_condition(stored or {}) or "Check that the operator runs and watches this namespace."
    raise Failure(Reason.COMPETITION_NOT_READY, f"Competition {competition} is not ready. {cause}")


async def _wait_until_running(api: Api, ns: str, name: str) -> None:
    cause = ""
    with suppress(TimeoutError):
        async with asyncio.timeout(START_SECONDS), aclosing(api.watch(PODS, ns, name)) as states:
            async for pod in states:
                if not pod:
                    raise Failure(Reason.START_FAILED, "The transfer pod was deleted before it started. Try again.")
                status = pod.get("status", {})
                state = (status.get("containerStatuses") or [{}])[0].get("state", {})
                if "running" in state:
                    return
                detail = state.get("waiting") or state.get("terminated") or status
                cause = f"{detail.get('reason', '')} {detail.get('message', '')}".strip() or _unmet_condition(pod)
                if detail.get("reason") in FATAL_WAITING_REASONS or status.get("phase") in ("Failed", "Succeeded"):
                    raise Failure(Reason.START_FAILED, f"The transfer pod cannot start: {cause}")
    message = f"The transfer pod did not start in {START_SECONDS} seconds; see `kubectl get events -n {ns}`."
    raise Failure(Reason.START_FAILED, f"{message} {cause}")


async def _wait_until_gone(api: Api, ns: str, name: str) -> None:
    """Gives up after LEAVE_SECONDS, since another command may still be using the pod."""
    with suppress(TimeoutError):
        async with asyncio.timeout(LEAVE_SECONDS), aclosing(api.watch(PODS, ns, name)) as states:
            async for pod in states:
                if not pod:
                    return


def _unmet_condition(raw: Json) -> str:
    """Returns the message of the object's first condition that is not true."""
    conditions = raw.get("status", {}).get("conditions", [])
    return next((condition.get("message", "") for condition in conditions if condition["status"] != "True"), "")
