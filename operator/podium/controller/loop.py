"""Turns changes in the cache into work, and does the work."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from datetime import UTC, datetime
from typing import Any

from podium.api.phase import Phase
from podium.api.settings import Settings
from podium.contract.objects import Json
from podium.controller import metrics, pruning
from podium.controller.cache import Parsed, Stored, owner_of
from podium.controller.canary import CanaryAddress
from podium.controller.cluster import Cluster
from podium.controller.competitions import Competitions
from podium.controller.dispatcher import Dispatcher
from podium.controller.gates import Gates
from podium.controller.jobs import Jobs
from podium.controller.phases import Phases
from podium.controller.queue import Item, WorkQueue
from podium.controller.submissions import Submissions
from podium.kube.api import ApiError
from podium.kube.store import Key

_WORKERS = 16
_BOARD_DELAY = 0.25  # Submissions that end together share one write of the board
_RANKED_PER_SECOND = 10_000

log = logging.getLogger(__name__)


def _has_closed(phase: Phase) -> bool:
    return phase.spec.end_time is not None and phase.spec.end_time <= datetime.now(UTC)


class Loop:
    def __init__(self, cluster: Cluster, settings: Settings, canary: CanaryAddress) -> None:
        self._cache = cluster.cache
        self.queue = WorkQueue()
        self.running = False
        self._gates = Gates(cluster, settings)
        self.dispatcher = Dispatcher(
            self._cache, settings.max_concurrent_runs, lambda key: self.queue.add(Item("Submission", *key))
        )
        self._jobs = jobs = Jobs(cluster, self.queue, settings)
        self._submissions = Submissions(cluster, settings, self.queue, self._gates, jobs, self.dispatcher, canary)
        competitions = Competitions(cluster, settings, self.queue, jobs)
        self._submissions.on_network_check = competitions.note_network_check
        self._pruner = pruning.Pruner(cluster, self.queue, self._gates)
        self._reconcilers: dict[str, Callable[[Item], Awaitable[None]]] = {
            "Competition": competitions.reconcile,
            "Phase": Phases(cluster, self.queue, self._gates).reconcile,
            "Submission": self._submissions.reconcile,
            pruning.KIND: self._pruner.reconcile,
        }

    async def run(self) -> None:
        """Call it with a fresh cache, and the Lease."""
        cache = self._cache
        cache.competitions.on_change = self._competition_changed
        cache.phases.on_change = self._phase_changed
        cache.submissions.on_change = self._submission_changed
        cache.jobs.on_change = cache.pods.on_change = self._workload_changed
        self.dispatcher.load()
        unfinished = [(key, stored.entry) for key, stored in cache.submissions.items() if not stored.is_at_rest]
        for key, _ in sorted(unfinished, key=lambda pair: pair[1].submitted.timestamp() if pair[1] else 0):
            self.queue.add(Item("Submission", *key))
        for kind, store in (("Competition", cache.competitions), ("Phase", cache.phases)):
            for key, _ in store.items():
                self.queue.add(Item(kind, *key))
        for key, _ in cache.competitions.items():
            self._pruner.look_later(*key)
        for key, job in cache.jobs.items():
            self.queue.add(Item(*owner_of(key, job)), urgent=False)
        self.running = True
        await asyncio.gather(*(self._work() for _ in range(_WORKERS)))

    async def drain(self) -> None:
        """Lets reconciles finish, so that no Job is left recorded and not made."""
        self.running = False
        for _ in range(100):
            if self.queue.idle:
                return
            await asyncio.sleep(0.05)

    async def _work(self) -> None:
        while True:
            item = await self.queue.take()
            if not self.running:
                self.queue.done(item)
                continue
            about = {"namespace": item.namespace, item.kind.lower(): item.name}
            try:
                with metrics.RECONCILE_SECONDS.labels(item.kind).time():
                    await self._reconcilers[item.kind](item)
            except ApiError as error:
                level = logging.DEBUG if error.status in (404, 409) else logging.WARNING
                log.log(level, "Will try again: %s", error, extra=about)
                self.queue.done(item, failed=True)
            except Exception:
                log.exception("Reconcile failed", extra=about)
                self.queue.done(item, failed=True)
            else:
                self.queue.done(item)

    def _competition_changed(self, key: Key, old: Parsed[Any] | None, new: Parsed[Any] | None) -> None:
        self.queue.add(Item("Competition", *key))
        self._pruner.look_later(*key)
        self._specs_changed(key[0])
        self.dispatcher.allocate()
        if new is None:
            for submission, claimant in self.dispatcher.claimants.items():
                if claimant.competition == key:
                    self.queue.add(Item("Submission", *submission))

    def _phase_changed(self, key: Key, old: Parsed[Any] | None, new: Parsed[Any] | None) -> None:
        if old and new and old.raw["spec"] == new.raw["spec"]:
            if any(old.raw["metadata"].get(part) != new.raw["metadata"].get(part) for part in ("generation", "labels")):
                self.queue.add(Item("Phase", *key))
            return
        for version in filter(None, (old, new)):
            self.queue.add(Item("Competition", key[0], version.raw["spec"]["competition"]))
            self._pruner.look_later(key[0], version.raw["spec"]["competition"])
        self._specs_changed(key[0])

    def _specs_changed(self, namespace: str) -> None:
        self._gates.forget(namespace)
        for key in self._cache.phases.group(namespace):
            self.queue.add(Item("Phase", *key))
        for key in self._cache.waiting_on_specs(namespace):
            self.queue.add(Item("Submission", *key))

    def _submission_changed(self, key: Key, old: Stored | None, new: Stored | None) -> None:
        self.queue.add(Item("Submission", *key))
        before, after = (stored.entry if stored else None for stored in (old, new))
        if old and before and before.competition and set(old.revisions).difference(new.revisions if new else ()):
            self._pruner.look_later(key[0], before.competition)
        if not (entry := after or before) or before == after:
            return
        group = key[0], entry.phase, entry.participant
        if before and before.undecided:
            self._submissions.door.call_next(group)
        if not (phase := self._cache.phase((key[0], entry.phase))):
            return
        work_changed = bool(before and before.busy) != bool(after and after.busy)
        if phase.spec.quota.compute_seconds_per_day is not None and (work_changed or (before and before.held)):
            self._submissions.door.call_held(group)
        # One that failed can fill the place in the quota that a rescored one had.
        board_changed = any(one and one.admitted and one.state.final for one in (before, after))
        board_changed |= after is None or (after.admitted and not phase.status.has_submissions)
        names = {entry.phase, *(child.phase for child in phase.spec.children)}
        if not board_changed and not (work_changed and _has_closed(phase)):
            names = set()
        if work_changed:
            siblings = self._cache.phases_of((key[0], phase.spec.competition))
            names |= {one.name for one in siblings if one.is_migrating}
        # A larger board takes longer to rank, so it is ranked less often.
        delay = _BOARD_DELAY + len(self._cache.submissions.group((key[0], entry.phase))) / _RANKED_PER_SECOND
        for name in names:
            self.queue.add_after(Item("Phase", key[0], name), delay)

    def _workload_changed(self, key: Key, old: Json | None, new: Json | None) -> None:
        if new is None and old and old["kind"] == "Job":
            self._jobs.forget(key)
        if workload := new or old:
            self.queue.add(Item(*owner_of(key, workload)))
