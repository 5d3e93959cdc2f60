"""Lets a ReadWriteOnce volume move to the node where its runs are, and off a node that is lost."""

from datetime import datetime, timedelta

from podium.contract import labels
from podium.contract.objects import Json
from podium.contract.volume import TRANSFER_GRACE_SECONDS
from podium.controller.context import Context
from podium.controller.work_queue import WorkItem
from podium.kube.resources import JOBS, PODS
from podium.kube.store import key_of
from podium.rules import volume_node

_SCHEDULER_DELAY = timedelta(seconds=3)  # in which the scheduler may place the pod after all


class VolumeReconciler:
    """Looks after the pods of one ReadWriteOnce volume. The work item's name is their volume label."""

    def __init__(self, context: Context) -> None:
        self._context, self._writer = context, context.writer
        # By UID, the waiting pods that had to join another: None while they still must, and then when that ended.
        self._freed_at: dict[WorkItem, dict[str, datetime | None]] = {}
        self._inherited: set[WorkItem] = set()  # not yet looked at by this leader

    def start(self) -> None:
        """Queues every volume. Any pod that waits may have been left behind under the last leader."""
        volumes = (
            (key[0], pod["metadata"]["labels"].get(labels.VOLUME)) for key, pod in self._context.cache.pods.items()
        )
        self._inherited = {WorkItem("Volume", namespace, volume) for namespace, volume in volumes if volume}
        for item in sorted(self._inherited):
            self._context.queue.add(item, urgent=False)

    async def reconcile(self, item: WorkItem) -> None:
        pods = self._context.cache.pods_of_volume(item.key)
        for pod in pods:
            if not (time := volume_node.abandoned_at(pod)):
                continue
            if time > self._context.clock.exact():
                self._context.queue.add_at(item, time)
            else:  # Kubernetes detaches a volume only from a node that has no pod of it
                await self._writer.force_delete(PODS, pod)
        for pod in volume_node.transfers_in_the_way(pods):
            await self._writer.delete_gently(PODS, pod, TRANSFER_GRACE_SECONDS)
        for pod in volume_node.sites_in_the_way(pods):
            await self._move_site(pod, min(volume_node.run_nodes(pods)))
        await self._replace_forgotten(item, pods)

    async def clear_transfer_pod(self, item: WorkItem) -> None:
        """Deletes a transfer pod that has exited, on any kind of volume. The work item's name is the pod's."""
        if (pod := self._context.cache.pods.get(item.key)) and volume_node.is_finished_transfer(pod):
            await self._writer.delete(PODS, pod)

    async def _move_site(self, pod: Json, node: str) -> None:
        """Deletes the site's pod, so that its replacement joins the runs."""
        await self._writer.delete(PODS, pod)
        # Remove the label, or the replacement could join this pod while it shuts down.
        await self._writer.patch(PODS, key_of(pod), {"metadata": {"labels": {labels.VOLUME: None}}})
        key = pod["metadata"]["namespace"], pod["metadata"]["labels"].get(labels.COMPETITION, "")
        if competition := self._context.cache.competitions.get(key):
            message = f"The site moves to {node}, where a run needs the volume. It is down until it has started there."
            await self._context.events.post(competition.raw, "SiteMoved", message)

    async def _replace_forgotten(self, item: WorkItem, pods: list[Json]) -> None:
        """Replaces each pod that still waits although the pods that it had to join have gone.

        The scheduler does not notice that, and would take up to five minutes to look at it again.
        """
        now, (tied, free) = self._context.clock.exact(), volume_node.waiting(pods)
        before = self._freed_at.pop(item, {})
        for pod in free if item in self._inherited else ():
            before.setdefault(pod["metadata"]["uid"], None)
        self._inherited.discard(item)
        freed_at: dict[str, datetime | None] = {pod["metadata"]["uid"]: None for pod in tied}
        freed_at |= {uid: before[uid] or now for pod in free if (uid := pod["metadata"]["uid"]) in before}
        if freed_at:
            self._freed_at[item] = freed_at
        for pod in free:
            if not (time := freed_at.get(pod["metadata"]["uid"])) or not volume_node.is_held_by_affinity(pod):
                continue
            if now < time + _SCHEDULER_DELAY:
                self._context.queue.add_at(item, time + _SCHEDULER_DELAY)
            else:
                await self._replace(pod)
                del freed_at[pod["metadata"]["uid"]]

    async def _replace(self, pod: Json) -> None:
        own_labels = pod["metadata"]["labels"]
        key = pod["metadata"]["namespace"], own_labels.get(labels.JOB_NAME, "")
        if not (job := self._context.cache.jobs.get(key)):
            await self._writer.delete(PODS, pod)
        elif labels.SUBMISSION in own_labels:
            self._context.jobs.restart(key)
        else:  # a staging or analysis Job that is missing is created again
            await self._writer.delete(JOBS, job)
