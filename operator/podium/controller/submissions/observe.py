"""Gathers all that the decision about a Submission depends on. It reads, and never writes to the cluster."""

from datetime import datetime

from podium.api.revision import Revision
from podium.api.submission import State, Submission
from podium.controller.cache import Parsed
from podium.controller.context import Context
from podium.controller.submissions.decide import Observed, awaits_admission, is_pinned
from podium.controller.work_queue import WorkItem
from podium.kube.resources import SUBMISSIONS
from podium.kube.store import Key
from podium.rules import lifecycle
from podium.rules.admission import PhaseReadiness
from podium.rules.entries import Entry
from podium.rules.observe import Observation, Stage


class Observer:
    """Reads from the cache, and from the API server wherever a stale answer would do harm."""

    def __init__(self, context: Context) -> None:
        self._context, self._cache = context, context.cache
        self._failed_writes: set[Key] = set()

    def note_failed_write(self, key: Key) -> None:
        """Has the Submission read from the API server next time, because a write that failed may have been stored."""
        self._failed_writes.add(key)

    async def read(self, key: Key) -> Parsed[Submission] | None:
        if key in self._failed_writes:
            await self._context.reader.refresh(SUBMISSIONS, key)
            self._failed_writes.discard(key)
        cached = self._cache.submissions.get(key)
        return cached.unpack() if cached else None

    async def observe(self, item: WorkItem, submission: Submission, phase: PhaseReadiness) -> Observed:
        namespace, now = item.namespace, self._context.clock.now()
        own_entries = await self._own_entries(submission) if awaits_admission(submission) else []
        pinned, observations = None, {}
        if is_pinned(submission) and (pinned := await self._pinned_revision(submission)):
            observations = await self._observe_steps(item, submission, pinned, now)
        elif awaits_admission(submission) and submission.status.resolve and isinstance(phase.readiness, Revision):
            observations = await self._observe_steps(item, submission, phase.readiness, now)
        revision = pinned or phase.readiness
        competition = isinstance(revision, Revision) and self._cache.competition((namespace, revision.competition))
        staged = competition.status.sources if competition else []
        return Observed(submission, now, phase, own_entries, pinned, observations, staged)

    async def _own_entries(self, submission: Submission) -> list[Entry]:
        group = submission.namespace, submission.spec.phase, submission.spec.participant
        for key in self._failed_writes.intersection(self._cache.submissions.group(group)):
            await self._context.reader.refresh(SUBMISSIONS, key)
        return [entry for entry in self._cache.entries(*group) if entry.name != submission.name]

    async def _pinned_revision(self, submission: Submission) -> Revision | None:
        """Returns None if the revision or its Competition is gone. A new Competition of the same name is another."""
        revision = await self._context.revisions.load((submission.namespace, submission.status.revision or ""))
        owner = revision and self._cache.competitions.get((submission.namespace, revision.competition))
        return revision if revision and owner and owner.raw["metadata"]["uid"] == revision.competition_uid else None

    async def _observe_steps(
        self, item: WorkItem, submission: Submission, revision: Revision, now: datetime
    ) -> dict[str, Observation]:
        """Observes each step's Job. One that seems lost is first read from the API server: the cache may be behind."""
        refreshed: set[str] = set()
        while True:
            workloads = {}
            for run in submission.status.work:
                if run.job and run.holds_slot:
                    starting_since = run.start_time if run.state is State.PENDING else None
                    workloads[run.job] = await self._context.jobs.workload(item, run.job, starting_since, now)
            observations = lifecycle.observe_steps(submission, revision, workloads, now)
            lost = {job for job, observation in observations.items() if observation.stage is Stage.LOST}
            if lost <= refreshed:
                return observations
            for job in sorted(lost - refreshed):
                await self._context.reader.refresh_workload((item.namespace, job))
            refreshed |= lost
