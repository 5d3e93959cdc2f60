"""Turns each change in the cache into the work items that it calls for."""

from podium.api.competition import Competition
from podium.api.phase import Phase
from podium.contract import labels
from podium.contract.objects import Json
from podium.controller import pruning
from podium.controller.cache import CachedSubmission, Disqualified, Parsed, owner_of
from podium.controller.context import Context
from podium.controller.dispatcher import Dispatcher
from podium.controller.submissions.admission_order import AdmissionOrder
from podium.controller.work_queue import WorkItem
from podium.kube.store import Key
from podium.rules import volume_node
from podium.rules.entries import Entry
from podium.rules.observe import Workload

_BOARD_DELAY_SECONDS = 0.25  # lets Submissions that end together share one write of the board
_BACKLOG_DELAY_SECONDS = 10  # the same while runs wait for slots, when more results are sure to follow
_RANKED_PER_SECOND = 10_000


class Triggers:
    """Listens to the cache. Each listener gets an object's key, its old value and its new one; None means absent."""

    def __init__(self, context: Context, dispatcher: Dispatcher, admission_order: AdmissionOrder) -> None:
        self._context, self._cache, self._queue = context, context.cache, context.queue
        self._dispatcher, self._admission_order = dispatcher, admission_order

    def start(self) -> None:
        """Starts to listen, and queues what the last leader may have left unfinished."""
        cache, queue = self._cache, self._queue
        cache.competitions.on_change = self._competition_changed
        cache.phases.on_change = self._phase_changed
        cache.submissions.on_change = self._submission_changed
        cache.participants.on_change = self._participant_changed
        cache.jobs.on_change = self._job_changed
        cache.pods.on_change = self._pod_changed
        unfinished = [(key, cached.entry) for key, cached in cache.submissions.items() if not cached.is_finished]
        for key, _ in sorted(unfinished, key=lambda pair: pair[1].submitted.timestamp() if pair[1] else 0):
            queue.add(WorkItem("Submission", *key))
        for key, _ in cache.competitions.items():
            queue.add(WorkItem("Competition", *key))
            pruning.schedule(queue, *key)
        for key, _ in cache.phases.items():
            queue.add(WorkItem("Phase", *key))
        for key, job in cache.jobs.items():
            queue.add(owner_of(key, job), urgent=False)
        for key, pod in cache.pods.items():
            if volume_node.is_finished_transfer(pod):
                queue.add(WorkItem("TransferPod", *key), urgent=False)

    def _competition_changed(self, key: Key, old: Parsed[Competition] | None, new: Parsed[Competition] | None) -> None:
        self._queue.add(WorkItem("Competition", *key))
        pruning.schedule(self._queue, *key)
        self._specs_changed(key[0])
        self._dispatcher.allocate()  # its limit may have been raised
        if new is None:
            for submission, request in self._dispatcher.requests.items():
                if request.competition == key:
                    self._queue.add(WorkItem("Submission", *submission))

    def _phase_changed(self, key: Key, old: Parsed[Phase] | None, new: Parsed[Phase] | None) -> None:
        if old and new and old.raw["spec"] == new.raw["spec"]:
            if any(old.raw["metadata"].get(part) != new.raw["metadata"].get(part) for part in ("generation", "labels")):
                self._queue.add(WorkItem("Phase", *key))
            return
        for version in filter(None, (old, new)):
            competition = key[0], version.raw["spec"]["competition"]
            self._queue.add(WorkItem("Competition", *competition))
            pruning.schedule(self._queue, *competition)
        self._specs_changed(key[0])

    def _specs_changed(self, namespace: str) -> None:
        """Queues all that depends on a Phase's readiness, since any spec in its namespace can change that."""
        self._context.readiness.forget(namespace)
        for key in self._cache.phases.group(namespace):
            self._queue.add(WorkItem("Phase", *key))
        for key in self._cache.submissions_waiting_on_specs(namespace):
            self._queue.add(WorkItem("Submission", *key))

    def _submission_changed(self, key: Key, old: CachedSubmission | None, new: CachedSubmission | None) -> None:
        namespace = key[0]
        self._queue.add(WorkItem("Submission", *key))
        before, after = (cached.entry if cached else None for cached in (old, new))
        if old and before and before.competition and set(old.revisions).difference(new.revisions if new else ()):
            pruning.schedule(self._queue, namespace, before.competition)
        if not (entry := after or before) or before == after:
            return
        group = namespace, entry.phase, entry.participant
        if before and before.undecided:
            self._admission_order.wake_next(group)
        if not (phase := self._cache.phase((namespace, entry.phase))):
            return
        busy_changed = bool(before and before.busy) != bool(after and after.busy)
        if phase.spec.quota.compute_seconds_per_day is not None and (busy_changed or (before and before.held)):
            self._admission_order.wake_held(group)
        # Rank a larger board less often, since it takes longer.
        delay = len(self._cache.submissions.group((namespace, phase.name))) / _RANKED_PER_SECOND
        has_backlog = phase.status.has_submissions and self._dispatcher.has_backlog((namespace, phase.spec.competition))
        delay += _BACKLOG_DELAY_SECONDS if has_backlog else _BOARD_DELAY_SECONDS
        for name in self._affected_phases(phase, before, after, busy_changed):
            self._queue.add_after(WorkItem("Phase", namespace, name), delay)

    def _affected_phases(self, phase: Phase, before: Entry | None, after: Entry | None, busy_changed: bool) -> set[str]:
        """Returns the Phases whose status may change because a Submission to `phase` did."""
        # A failure counts too: it can fill the place in the quota that a rescored Submission had.
        board_changed = any(entry and entry.admitted and entry.state.final for entry in (before, after))
        board_changed |= after is None or (after.admitted and not phase.status.has_submissions)
        has_closed = phase.spec.end_time is not None and phase.spec.end_time <= self._context.clock.exact()
        names = set()
        if board_changed or (busy_changed and has_closed):  # a closed Phase settles when its last work ends
            names = {phase.name, *(child.phase for child in phase.spec.children)}
        # A migration waits for each participant's work to end. Once complete, it still takes one that was in time.
        if busy_changed:
            siblings = self._cache.phases_of((phase.namespace, phase.spec.competition))
            names |= {sibling.name for sibling in siblings if sibling.is_migrating or _was_in_time(after, sibling)}
        return names

    def _participant_changed(self, key: Key, old: Disqualified | None, new: Disqualified | None) -> None:
        for changed in filter(None, (old, new) if old != new else ()):
            for phase in self._cache.phases.group((key[0], changed.competition)):
                self._queue.add_after(WorkItem("Phase", *phase), _BOARD_DELAY_SECONDS)

    def _job_changed(self, key: Key, old: Json | None, new: Json | None) -> None:
        if new is None:
            self._context.jobs.forget(key)
        if job := new or old:
            self._queue.add(owner_of(key, job))

    def _pod_changed(self, key: Key, old: Json | None, new: Json | None) -> None:
        if not (pod := old or new):
            return
        if new:
            self._context.free_space.note_pod(key[0], old, new)
        own_labels = pod["metadata"]["labels"]
        if volume := own_labels.get(labels.VOLUME):
            self._queue.add(WorkItem("Volume", key[0], volume), urgent=False)
        if new and volume_node.is_finished_transfer(new):
            self._queue.add(WorkItem("TransferPod", *key), urgent=False)
        if labels.JOB_NAME in own_labels:
            self._queue.add(owner_of(key, pod))
        elif new:  # a site's, or a transfer pod
            self._context.standby.give_way_to(key[0], Workload(pods=[new]))


def _was_in_time(entry: Entry | None, target: Phase) -> bool:
    """Tells whether the entry was submitted before the migration into `target` began."""
    migration = target.status.migration
    return entry is not None and migration is not None and entry.submitted <= migration.cutoff
