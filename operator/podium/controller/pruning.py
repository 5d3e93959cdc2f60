"""Deletes a Competition's ControllerRevisions once no Submission names them."""

from podium.contract import labels
from podium.controller.cluster import Cluster
from podium.controller.gates import GRACE_SECONDS, Gates
from podium.controller.queue import Item, WorkQueue
from podium.kube.resources import REVISIONS

KIND = "Revisions"


class Pruner:
    def __init__(self, cluster: Cluster, queue: WorkQueue, gates: Gates) -> None:
        self._cluster, self._queue, self._gates = cluster, queue, gates

    def look_later(self, namespace: str, competition: str) -> None:
        self._queue.add_after(Item(KIND, namespace, competition), GRACE_SECONDS)

    async def reconcile(self, item: Item) -> None:
        competition = self._cluster.cache.competition((item.namespace, item.name))
        # A restore makes the revisions before the Submissions that name them.
        if not competition or competition.is_being_restored:
            return
        listed = self._cluster.api.list(REVISIONS, item.namespace, f"{labels.COMPETITION}={item.name}")
        for metadata in [revision["metadata"] async for revision in listed]:
            owners = {owner["uid"] for owner in metadata.get("ownerReferences", [])}
            if competition.metadata.uid in owners and not await self._gates.unpin(metadata):
                self.look_later(item.namespace, item.name)
