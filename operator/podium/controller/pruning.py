"""Deletes a Competition's ControllerRevisions once no Submission names them."""

from podium.contract import labels
from podium.controller.context import Context
from podium.controller.revisions import GRACE_SECONDS
from podium.controller.work_queue import WorkItem, WorkQueue
from podium.kube.resources import REVISIONS


def schedule(queue: WorkQueue, namespace: str, competition: str) -> None:
    """Has the Competition's revisions pruned once those that were just stored have had their grace period."""
    queue.add_after(WorkItem("Revisions", namespace, competition), GRACE_SECONDS)


async def prune(context: Context, item: WorkItem) -> None:
    """Prunes the revisions of the Competition that `item` names."""
    competition = context.cache.competition(item.key)
    # Wait for a restore to end: it makes the revisions before the Submissions that name them.
    if not competition or competition.is_being_restored:
        return
    revisions = context.reader.list(REVISIONS, item.namespace, f"{labels.COMPETITION}={item.name}")
    for metadata in [revision["metadata"] async for revision in revisions]:
        owners = {owner["uid"] for owner in metadata.get("ownerReferences", [])}
        if competition.metadata.uid in owners and not await context.revisions.delete_if_unused(metadata):
            schedule(context.queue, *item.key)
