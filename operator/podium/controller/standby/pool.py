"""Holds the standby pods that this process has started. A new leader starts its own."""

import asyncio
from dataclasses import replace

from podium.contract import standby
from podium.controller.clock import Clock
from podium.controller.standby.pod import Connect, Stage, StandbyPod
from podium.controller.standby.troubles import Troubles
from podium.controller.work_queue import WorkItem, WorkQueue
from podium.kube.store import Key
from podium.rules.observe import Workload
from podium.rules.standby import Shape, shortage

_GIVE_WAY_SECONDS = 15  # a Job that is held up is looked at more often than this
_REPLACE_SECONDS = 3  # a pod that starts takes processor time, which a short run needs more


class StandbyPool:
    """What the Submissions' reconciler and that of the standby pods share. No method awaits."""

    def __init__(self, connect: Connect, queue: WorkQueue, clock: Clock) -> None:
        self.connect, self._queue, self._clock = connect, queue, clock
        self.pods: dict[Key, StandbyPod] = {}  # by Job
        self.wanting: dict[Key, Troubles] = {}  # the open Phases that ask for any
        self._gone: list[tuple[float, StandbyPod]] = []  # with when each may be replaced
        self._giving_way: dict[str | None, float] = {}  # until when, in a namespace or in all

    def idle(self) -> list[StandbyPod]:
        return [pod for pod in self.pods.values() if pod.is_idle]

    def is_kept_for(self, phase: Key) -> bool:
        return phase in self.wanting

    def failure_of(self, phase: Key) -> str | None:
        return self.wanting[phase].summary() if phase in self.wanting else None

    def reserve(self, phase: Key, shape: Shape, owner: WorkItem) -> StandbyPod | None:
        for pod in self.pods.values():
            if pod.stage is Stage.READY and (pod.phase, pod.shape) == (phase, shape):
                pod.stage, pod.owner = Stage.RESERVED, owner
                self.delay_replacement(pod)
                return pod
        return None

    def delay_replacement(self, pod: StandbyPod) -> None:
        self._gone.append((self._clock.monotonic() + _REPLACE_SECONDS, pod))

    def delayed(self, phase: Key) -> list[tuple[float, Shape]]:
        """Returns the Phase's pods that are not to be replaced yet, each with the seconds until then."""
        now = self._clock.monotonic()
        self._gone = [(time, pod) for time, pod in self._gone if time > now]
        return [(time - now, pod.shape) for time, pod in self._gone if pod.phase == phase]

    def as_told(self, job: Key, workload: Workload) -> Workload:
        """Adds what the referee of a standby pod has said."""
        if not (pod := self.pods.get(job)):
            return workload
        if pod.stage is Stage.GIVEN:
            return Workload.pending()
        return replace(workload, message=pod.message if pod.stage is Stage.TAKEN else standby.NOT_USED)

    def has_reported(self, job: Key) -> bool:
        return job in self.pods and self.pods[job].message is not None

    def give_way_to(self, namespace: str, workload: Workload) -> None:
        """Has the standby pods removed for a while, if they may hold what this workload waits for."""
        if where := shortage(workload):
            self._giving_way[namespace if where == "Namespace" else None] = self._clock.monotonic() + _GIVE_WAY_SECONDS
            self.note_slots_changed()

    def seconds_to_give_way(self, namespace: str) -> float:
        now = self._clock.monotonic()
        self._giving_way = {where: time for where, time in self._giving_way.items() if time > now}
        return max(self._giving_way.get(where, now) for where in (None, namespace)) - now

    def note_slots_changed(self) -> None:
        for phase in self.wanting:
            self._queue.add(WorkItem("Standby", *phase), urgent=False)

    def forget(self, job: Key) -> None:
        if pod := self.pods.pop(job, None):
            pod.close()

    def connections(self) -> list[asyncio.Task[None]]:
        return [pod.connection for pod in self.pods.values() if pod.connection]

    def wake(self, pod: StandbyPod) -> None:
        self._queue.add(pod.owner or WorkItem("Standby", *pod.phase))
