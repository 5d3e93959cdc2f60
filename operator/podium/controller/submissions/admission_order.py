"""Makes Submissions that share a quota be admitted one at a time, in the order that they were submitted."""

from collections.abc import Iterator
from contextlib import contextmanager

from podium.api.submission import Submission
from podium.contract.reasons import Reason
from podium.controller.cache import Cache
from podium.controller.work_queue import WorkItem, WorkQueue
from podium.rules import admission
from podium.rules.admission import PhaseReadiness

QuotaGroup = tuple[str, str, str]  # namespace, Phase, participant


class AdmissionOrder:
    """Tracks which Submission of each quota group is being decided, and which were told to wait.

    A restart loses nothing, since every undecided Submission is reconciled again.
    """

    def __init__(self, cache: Cache, queue: WorkQueue) -> None:
        self._cache, self._queue = cache, queue
        self._deciding: set[QuotaGroup] = set()
        self._waiting: dict[QuotaGroup, set[str]] = {}

    @contextmanager
    def turn(self, submission: Submission, phase: PhaseReadiness) -> Iterator[bool]:
        """Yields whether the Submission may be decided now. Stay in the block until the decision is recorded."""
        if not admission.depends_on_order(submission, phase):
            yield True
            return
        group = submission.namespace, submission.spec.phase, submission.spec.participant
        is_held = submission.status.reason == Reason.WAITING_FOR_QUOTA
        if group in self._deciding or not (is_held or self._next_in_order(group) in (None, submission.name)):
            self._waiting.setdefault(group, set()).add(submission.name)
            yield False
            return
        self._deciding.add(group)
        try:
            yield True
        finally:
            self._deciding.discard(group)
            self.wake_next(group)

    def wake_next(self, group: QuotaGroup) -> None:
        """Queues those of the group that were told to wait and may now be decided."""
        if not (waiting := self._waiting.get(group)):
            return
        held = {entry.name for entry in self._cache.entries(*group) if entry.held}
        next_name = self._next_in_order(group)
        for name in sorted(name for name in waiting if name == next_name or name in held):
            waiting.discard(name)
            self._queue.add(WorkItem("Submission", group[0], name))
        if not next_name:
            del self._waiting[group]

    def wake_held(self, group: QuotaGroup) -> None:
        """Queues the earliest Submission that waits for the compute budget."""
        held = (entry for entry in self._cache.entries(*group) if entry.held)
        if first := min(held, key=lambda entry: entry.order, default=None):
            self._queue.add(WorkItem("Submission", group[0], first.name))

    def _next_in_order(self, group: QuotaGroup) -> str | None:
        """Returns the earliest undecided Submission that is not held for the compute budget.

        `admission.admit` keeps the held ones in order. Skipping them lets later ones learn why they wait.
        """
        entries = self._cache.entries(*group)
        undecided = (entry for entry in entries if entry.undecided and not entry.outside_quota and not entry.held)
        first = min(undecided, key=lambda entry: entry.order, default=None)
        return first.name if first else None
