"""Starts, checks and removes a Phase's standby pods."""

import secrets
from collections import Counter
from collections.abc import Iterable
from datetime import timedelta

from podium.api.phase import Phase
from podium.api.revision import Revision, RunSpec
from podium.contract.pod import REFEREE
from podium.contract.reasons import Reason
from podium.contract.standby import MAX_IDLE_SECONDS
from podium.controller.canary import CanaryAddress
from podium.controller.context import Context
from podium.controller.dispatcher import Dispatcher
from podium.controller.standby.pod import Stage, StandbyPod
from podium.controller.standby.troubles import Troubles
from podium.controller.work_queue import WorkItem
from podium.kube.api import ApiError
from podium.kube.resources import JOBS
from podium.kube.store import Key
from podium.rules import observe, standby
from podium.rules.standby import Shape
from podium.workloads.runs import standby_objects

_POLL = timedelta(seconds=10)  # time-outs and Warning Events cause no watch event


class StandbyReconciler:
    """Looks after the standby Jobs that no Submission owns. The work item's name is their Phase.

    They are recorded nowhere: one too many is deleted, and one too few costs a run some seconds.
    """

    def __init__(self, context: Context, dispatcher: Dispatcher, canary: CanaryAddress) -> None:
        self._context, self._dispatcher, self._canary = context, dispatcher, canary
        self._cache, self._pool, self._clock = context.cache, context.standby, context.clock

    async def reconcile(self, item: WorkItem) -> None:
        troubles = self._pool.wanting.get(item.key) or Troubles(self._clock)
        before = troubles.summary()
        try:
            for pod in self._own(item):
                await self._check(pod, troubles)
            ready = self._context.readiness.of(item.key)
            phase, revision = ready.phase, ready.readiness
            if phase and isinstance(revision, Revision) and standby.is_wanted(phase, self._clock.exact()):
                self._pool.wanting[item.key] = troubles
                await self._keep(item, phase, revision, troubles)
            else:
                self._pool.wanting.pop(item.key, None)
                self._give_up(self._own(item))
                await self._delete_unwanted(item)
        finally:
            if self._pool.failure_of(item.key) != before:
                self._context.queue.add(WorkItem("Phase", *item.key))
        if item.key in self._pool.wanting or self._cache.jobs.group(item):
            self._context.queue.add_after(item, _POLL.total_seconds())

    def _own(self, item: WorkItem) -> list[StandbyPod]:
        """Returns the Phase's pods that were never reserved for a Submission."""
        return [pod for pod in self._pool.pods.values() if pod.phase == item.key and not pod.owner]

    def _give_up(self, pods: Iterable[StandbyPod]) -> None:
        for pod in pods:
            self._pool.forget(pod.key)

    async def _check(self, pod: StandbyPod, troubles: Troubles) -> None:
        """Connects to a pod whose containers run, and gives up one that has failed, is lost or is stale."""
        workload, now = self._cache.workload(pod.key), self._clock.now()
        if is_slow := not pod.connection and now >= pod.next_look_at_events:
            pod.next_look_at_events = now + _POLL
            workload = await self._context.reader.with_events(workload)
        if pod.owner or pod.key not in self._pool.pods:  # it was reserved or deleted meanwhile
            return
        seen = observe.observe(workload, REFEREE, None, pod.created, pod.shape.start_timeout, now)
        if pod.stage is Stage.UNUSED or seen.exits or seen.stage not in (observe.Stage.STARTING, observe.Stage.RUNNING):
            self._give_up([pod])
            if pod.was_ready:
                self._pool.delay_replacement(pod)
            else:
                troubles.note_failure(pod.shape, standby.failure_of(seen, pod.problem))
        elif now >= pod.created + timedelta(seconds=MAX_IDLE_SECONDS) or pod.canary_host != self._canary.host:
            self._give_up([pod])
        elif seen.pod:
            pod.connect(self._pool.connect, seen.pod)
        elif is_slow and seen.reason is not Reason.STARTING:
            troubles.note_wait(pod.shape, seen.message)

    async def _keep(self, item: WorkItem, phase: Phase, revision: Revision, troubles: Troubles) -> None:
        """Removes the pods that are outdated or have no room, and starts those that are missing."""
        specs, count = standby.pod_specs(revision), phase.spec.standby or 0
        idle = sorted((pod for pod in self._own(item) if pod.is_idle), key=lambda pod: pod.stage is not Stage.READY)
        ready = Counter(pod.shape for pod in idle if pod.stage is Stage.READY)
        troubles.keep_only([shape for shape in specs if ready[shape] < count])
        delays = self._pool.delayed(item.key) + troubles.delays() * count
        giving_way = self._pool.seconds_to_give_way(item.namespace)
        for seconds in filter(None, (giving_way, *(seconds for seconds, _ in delays))):
            self._context.queue.add_after(item, seconds)

        room = 0 if giving_way else self._room(item.key, (item.namespace, revision.competition))
        delayed = Counter(shape for _, shape in delays)
        kept, to_start = standby.arrange(dict.fromkeys(specs, count), [pod.shape for pod in idle], delayed, room)
        self._give_up(pod for pod, is_kept in zip(idle, kept, strict=True) if not is_kept)
        await self._delete_unwanted(item)
        for shape in to_start:
            if refusal := await self._start(phase, revision, shape, specs[shape]):
                troubles.note_failure(shape, f"Kubernetes refused its Job: {refusal[:600]}")
                self._context.queue.add(item, urgent=False)  # to set the timer, and to start those of other shapes
                break

    def _room(self, phase: Key, competition: Key) -> int:
        """Returns how many slots are free, and not taken by another Phase's standby pods."""
        in_competition, in_cluster = self._dispatcher.free_slots(competition)
        others = [pod for pod in self._pool.idle() if pod.phase != phase]
        return min(in_competition - sum(pod.competition == competition for pod in others), in_cluster - len(others))

    async def _start(self, phase: Phase, revision: Revision, shape: Shape, spec: RunSpec) -> str | None:
        """Creates a Job. Returns why Kubernetes refused it, if it did."""
        namespace, name = phase.namespace, f"{spec.phase[:40].replace('.', '-')}-standby-{secrets.token_hex(4)}"
        settings, now, host = await self._context.namespace_settings.of(namespace), self._clock.now(), self._canary.host
        objects = standby_objects(settings, revision, spec, phase.reference(), name, host)
        pod = StandbyPod((namespace, name), phase.name, revision.competition, shape, host, now, self._pool.wake)
        pod.next_look_at_events = now + _POLL
        self._pool.pods[pod.key] = pod
        try:
            await self._context.jobs.create_objects(namespace, objects)
        except ApiError as error:
            self._give_up([pod])
            if error.transient:
                raise
            return error.message
        return None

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
