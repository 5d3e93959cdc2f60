"""Builds the reconcilers, and runs the workers that call them."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from functools import partial

from podium.controller import logs, metrics, pruning
from podium.controller.canary import CanaryAddress
from podium.controller.competitions.reconciler import CompetitionReconciler
from podium.controller.context import Context
from podium.controller.dispatcher import Dispatcher
from podium.controller.phases.reconciler import PhaseReconciler
from podium.controller.standby.reconciler import StandbyReconciler
from podium.controller.submissions.admission_order import AdmissionOrder
from podium.controller.submissions.reconciler import SubmissionReconciler
from podium.controller.triggers import Triggers
from podium.controller.volumes import VolumeReconciler
from podium.controller.work_queue import Kind, WorkItem
from podium.kube.api import ApiError

_WORKERS = 16
_DRAIN_SECONDS = 5
_DRAIN_POLL_SECONDS = 0.05

log = logging.getLogger(__name__)


class Manager:
    """Takes items from the work queue, and gives each to the reconciler of its kind."""

    def __init__(self, context: Context, canary: CanaryAddress) -> None:
        self._queue = queue = context.queue
        self.running = False
        self.dispatcher = Dispatcher(
            context.cache, context.settings.max_concurrent_runs, lambda key: queue.add(WorkItem("Submission", *key))
        )
        admission_order = AdmissionOrder(context.cache, queue)
        self._triggers = Triggers(context, self.dispatcher, admission_order)
        self._volumes = VolumeReconciler(context)
        self._reconcilers: dict[Kind, Callable[[WorkItem], Awaitable[None]]] = {
            "Competition": CompetitionReconciler(context).reconcile,
            "Phase": PhaseReconciler(context).reconcile,
            "Submission": SubmissionReconciler(context, self.dispatcher, admission_order, canary).reconcile,
            "Revisions": partial(pruning.prune, context),
            "Volume": self._volumes.reconcile,
            "Standby": StandbyReconciler(context, self.dispatcher, canary).reconcile,
            "TransferPod": self._volumes.clear_transfer_pod,
        }

    async def run(self) -> None:
        """Reconciles until it is cancelled. The caller must hold the Lease, and have just filled the cache."""
        self.dispatcher.load()
        self._triggers.start()
        self._volumes.start()
        self.running = True
        await asyncio.gather(*(self._work() for _ in range(_WORKERS)))

    async def drain(self) -> None:
        """Starts no more reconciles, and waits briefly for those under way, so that recorded Jobs get created."""
        self.running = False
        for _ in range(round(_DRAIN_SECONDS / _DRAIN_POLL_SECONDS)):
            if self._queue.idle:
                return
            await asyncio.sleep(_DRAIN_POLL_SECONDS)

    async def _work(self) -> None:
        while True:
            item = await self._queue.take()
            self._queue.done(item, failed=self.running and not await self._reconcile(item))
            await asyncio.sleep(0)  # many reconciles send no request, and a long line of them would hold up the Lease

    async def _reconcile(self, item: WorkItem) -> bool:
        """Returns whether the reconcile succeeded."""
        try:
            with metrics.RECONCILE_SECONDS.labels(item.kind).time():
                await self._reconcilers[item.kind](item)
        except ApiError as error:
            # A 404 or 409 is routine: the cache was behind.
            level = logging.DEBUG if error.status in (404, 409) else logging.WARNING
            log.log(level, "Will try again: %s", error, extra=logs.about(*item))
            return False
        except Exception:
            log.exception("Reconcile failed", extra=logs.about(*item))
            return False
        return True
