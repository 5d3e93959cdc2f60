"""Starts, checks and removes a Phase's standby pods."""

import secrets
from collections import Counter
from dataclasses import dataclass
from datetime import datetime, timedelta

from podium.api.phase import Phase
from podium.api.revision import Revision, RunSpec
from podium.contract.pod import REFEREE
from podium.contract.reasons import Reason
from podium.contract.standby import MAX_IDLE_SECONDS
from podium.controller.canary import CanaryAddress
from podium.controller.context import Context
from podium.controller.dispatcher import Dispatcher
from podium.controller.standby.pod import Stage, StandbyPod
from podium.controller.work_queue import WorkItem
from podium.kube.api import ApiError
from podium.kube.resources import JOBS
from podium.kube.store import Key
from podium.rules import observe, standby
from podium.rules.standby import Shape
from podium.workloads.runs import standby_objects

_POLL_SECONDS = 10  # time-outs and Warning Events cause no watch event
_SLOW_START = timedelta(seconds=_POLL_SECONDS)
_MAX_BACKOFF_SECONDS = 300


@dataclass
class _Trouble:
    """Why a Phase's pods of one shape do not start."""

    message: str = ""
    failures: int = 0
    retry_at: float = 0


class StandbyReconciler:
    """Looks after the standby Jobs that no Submission owns. The work item's name is their Phase.

    They are recorded nowhere: one too many is deleted, and one too few costs a run some seconds.
    """

    def __init__(self, context: Context, dispatcher: Dispatcher, canary: CanaryAddress) -> None:
        self._context, self._dispatcher, self._canary = context, dispatcher, canary
        self._cache, self._pool, self._clock = context.cache, context.standby, context.clock
        self._troubles: dict[WorkItem, dict[Shape, _Trouble]] = {}
        self._canary_hosts: dict[WorkItem, str] = {}  # that of its idle pods' plans

    async def reconcile(self, item: WorkItem) -> None:
        for pod in self._own(item):
            await self._check(item, pod)
        ready = self._context.readiness.of(item.key)
        phase, revision = ready.phase, ready.readiness
        if phase and isinstance(revision, Revision) and standby.is_wanted(phase, self._clock.exact()):
            self._pool.wanting.add(item.key)
            specs = standby.pod_specs(revision)
            to_start = self._arrange(item, phase, list(specs))
            await self._delete_unwanted(item)
            for shape in to_start:
                await self._start(item, phase, revision, shape, specs[shape])
        else:
            self._pool.wanting.discard(item.key)
            self._troubles.pop(item, None)
            self._canary_hosts.pop(item, None)
            self._give_up(self._own(item))
            await self._delete_unwanted(item)
        self._report(item)
        if item.key in self._pool.wanting or self._cache.jobs.group(item):
            self._context.queue.add_after(item, _POLL_SECONDS)

    def _own(self, item: WorkItem) -> list[StandbyPod]:
        """Returns the Phase's pods that were never reserved for a Submission."""
        return [pod for pod in self._pool.pods.values() if pod.phase == item.key and not pod.owner]

    async def _check(self, item: WorkItem, pod: StandbyPod) -> None:
        """Connects to a pod whose containers run, and gives up one that has failed, is lost or is too old."""
        key, now = (item.namespace, pod.job), self._clock.now()
        workload = self._cache.workload(key)
        if not workload.job:  # the request for it failed
            self._pool.forget(key)
            return
        since = datetime.fromisoformat(workload.job["metadata"]["creationTimestamp"])
        if is_slow := not pod.connection and now >= since + _SLOW_START:
            workload = await self._context.reader.with_events(workload)
        seen = observe.observe(workload, REFEREE, None, since, pod.shape.start_timeout, now)
        troubles = self._troubles.setdefault(item, {})
        if pod.owner:  # it was reserved meanwhile
            return
        if pod.stage is Stage.UNUSED or seen.exits or seen.stage not in (observe.Stage.STARTING, observe.Stage.RUNNING):
            self._pool.forget(key)
            if pod.was_ready:
                self._pool.delay_replacement(pod)
            else:
                self._note_failure(item, pod.shape, standby.failure_of(seen, pod.problem))
        elif now >= since + timedelta(seconds=MAX_IDLE_SECONDS):
            self._pool.forget(key)
        elif pod.stage is Stage.READY:
            troubles.pop(pod.shape, None)
        elif seen.pod:
            pod.connect(self._pool.connect, seen.pod)
        elif is_slow and seen.reason is not Reason.STARTING:
            troubles.setdefault(pod.shape, _Trouble()).message = seen.message

    def _arrange(self, item: WorkItem, phase: Phase, shapes: list[Shape]) -> list[Shape]:
        """Gives up the pods that are outdated or have no room, and returns the shapes of those to start."""
        count, now = phase.spec.standby or 0, self._clock.monotonic()
        troubles = {shape: each for shape, each in self._troubles.get(item, {}).items() if shape in shapes}
        self._troubles[item] = troubles
        delays = self._pool.delayed(item.key)
        delays += [(each.retry_at - now, shape) for shape, each in troubles.items() if each.retry_at > now] * count
        giving_way = self._pool.seconds_to_give_way(item.namespace)
        for seconds in filter(None, (giving_way, *(seconds for seconds, _ in delays))):
            self._context.queue.add_after(item, seconds)
        if self._canary_hosts.get(item) != self._canary.host:
            self._canary_hosts[item] = self._canary.host
            self._give_up(self._own(item))

        idle = sorted((pod for pod in self._own(item) if pod.is_idle), key=lambda pod: pod.stage is not Stage.READY)
        room = 0 if giving_way else self._room(item.key, (item.namespace, phase.spec.competition))
        delayed = Counter(shape for _, shape in delays)
        kept, to_start = standby.arrange(dict.fromkeys(shapes, count), [pod.shape for pod in idle], delayed, room)
        self._give_up([pod for pod, is_kept in zip(idle, kept, strict=True) if not is_kept])
        return to_start

    def _give_up(self, pods: list[StandbyPod]) -> None:
        for pod in pods:
            self._pool.forget((pod.phase[0], pod.job))

    def _room(self, phase: Key, competition: Key) -> int:
        """Returns how many slots are free, and not taken by another Phase's standby pods."""
        in_competition, in_cluster = self._dispatcher.free_slots(competition)
        others = [pod for pod in self._pool.idle() if pod.phase != phase]
        return min(in_competition - sum(pod.competition == competition for pod in others), in_cluster - len(others))

    async def _start(self, item: WorkItem, phase: Phase, revision: Revision, shape: Shape, spec: RunSpec) -> None:
        name = f"{spec.phase[:40].replace('.', '-')}-standby-{secrets.token_hex(4)}"
        settings = await self._context.namespace_settings.of(item.namespace)
        objects = standby_objects(settings, revision, spec, phase.reference(), name, self._canary.host)
        self._pool.add(item.key, (item.namespace, revision.competition), name, shape)
        try:
            await self._context.jobs.create_objects(item.namespace, objects)
        except ApiError as error:
            self._pool.forget((item.namespace, name))
            if error.transient:
                raise
            self._note_failure(item, shape, f"Kubernetes refused its Job: {error.message[:600]}")

    async def _delete_unwanted(self, item: WorkItem) -> None:
        for key, job in list(self._cache.jobs.group(item).items()):
            if not job["metadata"].get("deletionTimestamp") and not self._is_in_use(item, key):
                await self._context.writer.delete(JOBS, job)

    def _is_in_use(self, item: WorkItem, key: Key) -> bool:
        """Whether the Job waits, or is a run's. The last leader may have given it away, and not yet labelled it."""
        pod = self._pool.pods.get(key)
        if key not in self._cache.jobs.group(item) or (pod and (pod.is_idle or pod.stage is Stage.RESERVED)):
            return True
        running = (other for other, request in self._dispatcher.requests.items() if request.active)
        owners = [pod.owner.key] if pod and pod.owner else [other for other in running if other[0] == key[0]]
        submissions = filter(None, map(self._cache.submission, owners))
        return any(run.job == key[1] and run.holds_slot for each in submissions for run in each.status.runs)

    def _note_failure(self, item: WorkItem, shape: Shape, message: str) -> None:
        trouble = self._troubles.setdefault(item, {}).setdefault(shape, _Trouble())
        trouble.message, trouble.failures = message, trouble.failures + 1
        trouble.retry_at = self._clock.monotonic() + min(2 ** min(trouble.failures, 10), _MAX_BACKOFF_SECONDS)

    def _report(self, item: WorkItem) -> None:
        """Has the Phase's condition say why a pod does not start."""
        troubles = self._troubles.get(item, {}).items()
        message = next(
            (f"A standby pod of {shape.phase} did not start. {each.message}" for shape, each in troubles), ""
        )
        if message != self._pool.failures.pop(item.key, ""):
            self._context.queue.add(WorkItem("Phase", *item.key))
        if message:
            self._pool.failures[item.key] = message
