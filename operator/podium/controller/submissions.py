"""Reconciles a Submission: observe, decide, record the decision, act on it, then tell."""

import asyncio
from collections.abc import Callable
from dataclasses import replace
from datetime import datetime

from podium.api.revision import Revision
from podium.api.settings import Settings
from podium.api.submission import Run, State, Submission
from podium.contract.objects import Json
from podium.contract.reasons import Reason
from podium.controller import news
from podium.controller.canary import CanaryAddress
from podium.controller.cluster import Cluster, now
from podium.controller.dispatcher import Dispatcher
from podium.controller.door import Door
from podium.controller.gates import Gates
from podium.controller.jobs import LOOK_AGAIN_SECONDS, Jobs
from podium.controller.queue import Item, WorkQueue
from podium.kube.api import ApiError
from podium.kube.resources import SUBMISSIONS
from podium.kube.store import Key
from podium.rules import lifecycle, rescoring
from podium.rules.isolation import note_isolation
from podium.rules.observe import Observation, Stage
from podium.rules.queue import SlotRequest
from podium.workloads.runs import run_objects
from podium.workloads.staging import download_job


class Submissions:
    def __init__(
        self,
        cluster: Cluster,
        settings: Settings,
        queue: WorkQueue,
        gates: Gates,
        jobs: Jobs,
        dispatcher: Dispatcher,
        canary: CanaryAddress,
    ) -> None:
        self._cluster, self._settings, self._queue = cluster, settings, queue
        self._gates, self._jobs, self._dispatcher = gates, jobs, dispatcher
        self._canary = canary
        self.on_network_check: Callable[[Key, bool], None] = lambda competition, closed: None
        self.door = Door(cluster, settings, queue, gates)

    async def reconcile(self, item: Item) -> None:
        key = item.namespace, item.name
        try:
            await self._reconcile(item, key)
        except Exception as error:
            if not isinstance(error, ApiError) or not (error.transient or error.status == 409):
                # It may fail like this for long, and must not sit on slots that it cannot use.
                stored = self._cluster.cache.submissions.get(key)
                submission = stored.open().model if stored else None
                claimant = SlotRequest.of(submission) if submission else None
                self._dispatcher.claim(key, claimant and replace(claimant, waiting=0))
            raise

    async def _reconcile(self, item: Item, key: Key) -> None:
        await self.door.settle_doubt(key)
        stored = self._cluster.cache.submissions.get(key)
        parsed = stored.open() if stored else None
        if parsed is None or parsed.raw["metadata"].get("deletionTimestamp"):
            self._dispatcher.claim(key, None)
            await self._jobs.tidy(item, (), {}, now())
            return
        if parsed.model is None:
            self._dispatcher.claim(key, None)
            await self._refuse(parsed.raw, parsed.problem)
            return
        before = parsed.model
        if before.is_being_restored and before.status.state is None:
            return
        with self.door.turn(item, before) as its_turn:
            if not its_turn:
                return
            after, revision = await self._decide(item, before)
            await self._record(item, parsed.raw, before, after)
        news.count(before, after)
        for closed in news.network_checks(before, after):
            self.on_network_check((item.namespace, after.status.competition or ""), closed)
        try:
            await self._act(item, after, revision)
        finally:
            await news.tell(self._cluster, parsed.raw, before, after)

    async def _decide(self, item: Item, submission: Submission) -> tuple[Submission, Revision | None]:
        key, time, revision = (item.namespace, item.name), now(), None
        if submission.wants_rescore:
            gate = await self._gates.pinned_gate((item.namespace, submission.spec.phase))
            submission = rescoring.begin(submission, gate.readiness, time)
        elif not submission.status.final and not submission.status.revision and not submission.spec.cancel:
            submission = await self.door.admit(item, submission, time)
        if not submission.status.final and submission.status.revision:
            revision = await self._gates.pinned((item.namespace, submission.status.revision))
            owner = revision and self._cluster.cache.competitions.get((item.namespace, revision.competition))
            if revision and owner and owner.raw["metadata"]["uid"] == revision.competition_uid:
                sights = await self._look(item, submission, revision, time)
                submission = lifecycle.advance(submission, revision, sights, self._settings.max_attempts, time)
                submission = note_isolation(submission, time)
            else:
                message = "Its Competition, or the revision that it was pinned to, was deleted. Submit again."
                submission = lifecycle.end(submission, State.FAILED, Reason.COMPETITION_NOT_FOUND, message, time)
        submission = rescoring.finish(lifecycle.cancel(submission, time), time)
        slots = self._dispatcher.claim(key, SlotRequest.of(submission))
        if revision and slots:
            competition = self._cluster.cache.competition((item.namespace, revision.competition))
            staged = competition.status.sources if competition else []
            submission = lifecycle.start(submission, revision, slots, self._dispatcher.turn, time, staged)
        return submission, revision

    async def _look(
        self, item: Item, submission: Submission, revision: Revision, time: datetime
    ) -> dict[str, Observation]:
        async def look() -> dict[str, Observation]:
            workloads = {
                run.job: await self._jobs.workload(item, run.job, _starting_since(run), time)
                for run in submission.status.work
                if run.job and run.holds_slot
            }
            return lifecycle.look(submission, revision, workloads, time)

        confirmed: set[str] = set()
        while True:
            sights = await look()
            lost = {job for job, sight in sights.items() if sight.stage is Stage.LOST} - confirmed
            if not lost:
                break
            for job in lost:
                await self._cluster.refresh_workload((item.namespace, job))
            confirmed |= lost
        if any(sight.stage is Stage.STARTING or sight.exits for sight in sights.values()):
            self._queue.add_after(item, LOOK_AGAIN_SECONDS)
        return sights

    async def _record(self, item: Item, raw: Json, before: Submission, after: Submission) -> None:
        if after.status == before.status:
            return
        for job in {run.job for run in after.status.all_runs} - {run.job for run in before.status.all_runs}:
            if job:
                self._jobs.expect(item, job)
        try:
            await self._cluster.record(SUBMISSIONS, raw, after.status)
        except ApiError:
            self.door.in_doubt.add((item.namespace, item.name))
            raise

    async def _act(self, item: Item, submission: Submission, revision: Revision | None) -> None:
        everything = submission.status.all_runs
        going = {run.job: run for run in everything if run.job and run.holds_slot}
        ended = {run.job: run.end_time for run in everything if run.job and run.end_time}
        unborn = [(job, run) for job, run in going.items() if self._jobs.is_unborn(item, job)]
        if revision and unborn:
            self._queue.add_after(item, LOOK_AGAIN_SECONDS)
            creations = (self._create(item, submission, revision, run, job) for job, run in unborn)
            # One that fails must not leave the others under way behind the next reconcile's back.
            for error in filter(None, await asyncio.gather(*creations, return_exceptions=True)):
                raise error
        await self._jobs.tidy(item, going, ended, now())

    async def _create(self, item: Item, submission: Submission, revision: Revision, run: Run, job: str) -> None:
        if run is submission.status.download:
            await self._jobs.create(item, download_job(self._settings, submission, revision, job))
        else:
            objects = run_objects(self._settings, submission, revision, run.phase, job, self._canary.host)
            await self._jobs.create(item, objects.job, objects.config_maps)

    async def _refuse(self, raw: Json, problem: str) -> None:
        if raw.get("status", {}).get("state") in (state for state in State if state.final):
            return
        blank = Submission.model_construct()  # type: ignore[call-arg]
        message = f"Correct {problem}, and submit again."
        await self._cluster.record(
            SUBMISSIONS, raw, lifecycle.end(blank, State.REJECTED, Reason.INVALID_SPEC, message, now()).status
        )
        await self._cluster.announce(raw, Reason.INVALID_SPEC, message, warning=True)


def _starting_since(run: Run) -> datetime | None:
    return run.start_time if run.state is State.PENDING else None
