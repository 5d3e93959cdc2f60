"""Admits Submissions. Those that share a quota go through one at a time, in the order they were submitted."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime

from podium.api.settings import Settings
from podium.api.submission import State, Submission
from podium.contract.reasons import Reason
from podium.controller.cluster import Cluster
from podium.controller.gates import Gates
from podium.controller.queue import Item, WorkQueue
from podium.kube.resources import SUBMISSIONS
from podium.kube.store import Key
from podium.rules import admission

Group = tuple[str, str, str]  # namespace, phase, participant

_LOOK_AGAIN_SECONDS = 60


class Door:
    def __init__(self, cluster: Cluster, settings: Settings, queue: WorkQueue, gates: Gates) -> None:
        self._cluster, self._queue, self._gates = cluster, queue, gates
        self._patience = settings.pending_timeout_seconds
        self._deciding: set[Group] = set()
        self._passed_over: dict[Group, set[Item]] = {}
        # A write that failed may still have been stored.
        self.in_doubt: set[Key] = set()

    @contextmanager
    def turn(self, item: Item, submission: Submission) -> Iterator[bool]:
        """Whether it may be decided now. Hold it until the decision is recorded."""
        spec = submission.spec
        gate = self._gates.gate((item.namespace, spec.phase))
        if not admission.needs_its_turn(submission, gate):
            yield True
            return
        group = item.namespace, spec.phase, spec.participant
        is_held = submission.status.reason == Reason.WAITING_FOR_QUOTA
        if group in self._deciding or not (is_held or self._first_in_line(group) in (None, item.name)):
            self._passed_over.setdefault(group, set()).add(item)
            yield False
            return
        self._deciding.add(group)
        try:
            yield True
        finally:
            self._deciding.discard(group)
            self.call_next(group)

    def call_next(self, group: Group) -> None:
        if not (passed_over := self._passed_over.get(group)):
            return
        held = {entry.name for entry in self._cluster.cache.entries(*group) if entry.held}
        first = self._first_in_line(group)
        for item in [item for item in passed_over if item.name == first or item.name in held]:
            passed_over.discard(item)
            self._queue.add(item)
        if not first:
            del self._passed_over[group]

    def call_held(self, group: Group) -> None:
        """Has the earliest Submission that waits for the compute budget decided again."""
        held = (entry for entry in self._cluster.cache.entries(*group) if entry.held)
        if first := min(held, key=lambda entry: entry.order, default=None):
            self._queue.add(Item("Submission", group[0], first.name))

    async def settle_doubt(self, key: Key) -> None:
        if key in self.in_doubt:
            await self._cluster.refresh(SUBMISSIONS, key)
            self.in_doubt.discard(key)

    async def admit(self, item: Item, submission: Submission, time: datetime) -> Submission:
        spec, cache = submission.spec, self._cluster.cache
        gate = await self._gates.pinned_gate((item.namespace, spec.phase))
        for key in self.in_doubt.intersection(cache.submissions.group((item.namespace, spec.phase, spec.participant))):
            await self._cluster.refresh(SUBMISSIONS, key)
        own = [
            entry for entry in cache.entries(item.namespace, spec.phase, spec.participant) if entry.name != item.name
        ]
        submission = admission.admit(submission, gate, self._patience, time, own)
        if submission.status.state is State.PENDING and not submission.status.revision:
            left = (admission.gives_up_at(submission, self._patience, time) - time).total_seconds()
            self._queue.add_after(item, left if 0 < left < _LOOK_AGAIN_SECONDS else _LOOK_AGAIN_SECONDS)
        return submission

    def _first_in_line(self, group: Group) -> str | None:
        """Those that are held keep their order by themselves, and let later ones learn why they wait."""
        entries = self._cluster.cache.entries(*group)
        waiting = (entry for entry in entries if entry.undecided and not entry.outside_quota and not entry.held)
        first = min(waiting, key=lambda entry: entry.order, default=None)
        return first.name if first else None
