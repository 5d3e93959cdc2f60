"""Each Phase's readiness, and the revisions that Submissions are pinned to."""

import asyncio
import time
from collections import OrderedDict

from podium.api.revision import Revision
from podium.api.settings import Settings
from podium.contract import labels
from podium.contract.objects import Json
from podium.contract.reasons import Failure, Reason
from podium.controller.cluster import Cluster
from podium.kube.api import ApiError
from podium.kube.resources import REVISIONS
from podium.kube.store import Key
from podium.rules.admission import PhaseReadiness
from podium.rules.readiness import ready_revision

_REMEMBERED_REVISIONS = 500
# A revision is stored before the status that names it. This outlasts that write's time-out.
GRACE_SECONDS = 45


class Gates:
    def __init__(self, cluster: Cluster, settings: Settings) -> None:
        self._cluster, self._settings = cluster, settings
        self._gates: dict[str, dict[str, PhaseReadiness]] = {}
        self._revisions: OrderedDict[Key, Revision] = OrderedDict()
        self._pinned_at: dict[Key, float] = {}
        self._deleting = asyncio.Lock()

    def forget(self, namespace: str) -> None:
        self._gates.pop(namespace, None)

    def gate(self, key: Key) -> PhaseReadiness:
        gates = self._gates.setdefault(key[0], {})
        if key[1] not in gates:
            try:
                readiness: Revision | Failure = self._ready_revision(key)
            except Failure as obstacle:
                readiness = obstacle.with_traceback(None)
            gates[key[1]] = PhaseReadiness(self._cluster.cache.phase(key), readiness)
        return gates[key[1]]

    async def pinned_gate(self, key: Key) -> PhaseReadiness:
        """The gate, with its revision stored."""
        gate = self.gate(key)
        try:
            if isinstance(gate.readiness, Revision):
                await self._pin(key[0], gate.readiness)
        except ApiError as error:
            if error.transient:
                raise
            return PhaseReadiness(
                gate.phase, Failure(Reason.INVALID_SPEC, f"Its specs cannot be stored: {error.message}")
            )
        return gate

    async def _pin(self, namespace: str, revision: Revision) -> None:
        self._pinned_at[key := (namespace, revision.name)] = time.monotonic()
        if key in self._revisions:
            return
        metadata = {
            "name": key[1],
            "labels": labels.MANAGED | {labels.COMPETITION: revision.competition, labels.PHASE: revision.phase},
            "ownerReferences": [revision.owner],
        }
        body = {"metadata": metadata, "revision": 1, "data": revision.json_dict()}
        async with self._deleting:  # waits for a deletion of this name that is under way
            pass
        await self._cluster.create(REVISIONS, namespace, body)
        self._remember(key, revision)

    async def unpin(self, metadata: Json) -> bool:
        """Deletes a stored revision unless a Submission names it. False if it is too soon to tell."""
        key = metadata["namespace"], metadata["name"]
        async with self._deleting:
            since = time.monotonic() - GRACE_SECONDS
            self._pinned_at = {known: at for known, at in self._pinned_at.items() if at > since}
            if self._cluster.cache.is_named(key):
                return True
            if key in self._pinned_at:
                return False
            self._revisions.pop(key, None)
            await self._cluster.delete(REVISIONS, {"metadata": metadata})
        return True

    async def pinned(self, key: Key) -> Revision | None:
        if key not in self._revisions and (found := await self._cluster.api.get(REVISIONS, *key)):
            self._remember(key, Revision.model_validate(found["data"]))
        return self._revisions.get(key)

    def _remember(self, key: Key, revision: Revision) -> None:
        self._revisions[key] = revision
        if len(self._revisions) > _REMEMBERED_REVISIONS:
            self._revisions.popitem(last=False)

    def _ready_revision(self, key: Key) -> Revision:
        cache, (namespace, name) = self._cluster.cache, key
        found = cache.phases.get(key)
        if found is None:
            message = f"Phase {name} does not exist in namespace {namespace}. Check its name, or apply it."
            raise Failure(Reason.PHASE_NOT_FOUND, message)
        if found.model is None:
            raise Failure(Reason.INVALID_SPEC, f"Correct {found.problem}.")
        phases = {other[1]: parsed.model for other, parsed in cache.phases.group(namespace).items()}
        competition = cache.competition((namespace, found.model.spec.competition))
        return ready_revision(found.model, competition, phases, self._settings.runtime_image)
