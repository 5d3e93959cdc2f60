"""Reconciles a Submission in five stages: observe, decide, record, act and announce."""

import asyncio
import logging
from dataclasses import replace

from podium.api.submission import State, Submission
from podium.contract.objects import Json
from podium.contract.reasons import Failure, Reason
from podium.controller import logs
from podium.controller.cache import Parsed
from podium.controller.canary import CanaryAddress
from podium.controller.context import Context
from podium.controller.dispatcher import Dispatcher
from podium.controller.standby.hand_over import HandOver
from podium.controller.submissions import announce
from podium.controller.submissions.admission_order import AdmissionOrder
from podium.controller.submissions.decide import (
    Decision,
    Observed,
    decide,
    needs_current_specs,
    rejected_as_invalid,
    start_steps,
)
from podium.controller.submissions.observe import Observer
from podium.controller.work_queue import WorkItem
from podium.kube.api import ApiError
from podium.kube.resources import SUBMISSIONS
from podium.rules import steps, storage
from podium.rules.queue import SlotRequest
from podium.workloads.steps import step_objects

log = logging.getLogger(__name__)


class SubmissionReconciler:
    """Moves a Submission on as far as it can go for now.

    The decision is recorded before it is acted on, so a crash at any point leaves a status that the next leader can
    go on from.
    """

    def __init__(
        self, context: Context, dispatcher: Dispatcher, admission_order: AdmissionOrder, canary: CanaryAddress
    ) -> None:
        self._context, self._dispatcher = context, dispatcher
        self._admission_order, self._canary = admission_order, canary
        self._observer, self._hand_over = Observer(context), HandOver(context)

    async def reconcile(self, item: WorkItem) -> None:
        try:
            parsed = await self._observer.read(item.key)
            if parsed is None or parsed.is_being_deleted:
                await self._clean_up(item)
            elif parsed.model is None:
                await self._reject_invalid(item, parsed)
            elif not (parsed.model.is_being_restored and parsed.model.status.state is None):  # its status is to come
                await self._run_stages(item, parsed.raw, parsed.model)
        except Exception as error:
            if not isinstance(error, ApiError) or not (error.transient or error.status == 409):
                self._stop_waiting_for_slots(item)
            raise

    async def _run_stages(self, item: WorkItem, raw: Json, before: Submission) -> None:
        phase = self._context.readiness.of((item.namespace, before.spec.phase))
        with self._admission_order.turn(before, phase) as is_its_turn:
            if not is_its_turn:
                return
            observed = await self._observer.observe(item, before, phase)
            decision = decide(observed, self._context.settings)
            if needs_current_specs(before, decision.submission):
                await self._context.reader.refresh_specs(item.namespace)
                if self._context.readiness.of((item.namespace, before.spec.phase)) is not phase:
                    self._context.queue.add(item)
                    return
            decision = await self._record(item, raw, observed, decision)
        try:
            await self._act(item, decision)
        finally:  # the change is stored, so announce it even if a Job could not be created
            await announce.announce(self._context, raw, before, decision.submission)

    async def _record(self, item: WorkItem, raw: Json, observed: Observed, decision: Decision) -> Decision:
        """Stores the revision, claims slots and writes the status. Returns the decision as it was recorded."""
        decision = await self._store_revision(observed, decision)
        if slots := self._dispatcher.claim(item.key, SlotRequest.of(decision.submission)):
            decision = start_steps(observed, decision, slots, self._dispatcher.turn)
        before, after = observed.submission.status, decision.submission.status
        log.debug("Decided: %s", decision, extra=logs.about(*item))
        if after == before:
            return decision
        new_jobs = {run.job for run in after.all_runs if run.job} - {run.job for run in before.all_runs}
        with self._hand_over.reserving(item, decision.submission, decision.revision, new_jobs) as submission:
            # Expect the new Jobs before the write: if its answer is lost, the status may still name them.
            for run in submission.status.all_runs:
                if run.job and run.job in new_jobs:
                    self._context.jobs.expect(item, run.job)
            try:
                await self._context.writer.write_status(SUBMISSIONS, raw, submission.status)
            except ApiError:
                self._observer.note_failed_write(item.key)
                raise
        return replace(decision, submission=submission)

    async def _store_revision(self, observed: Observed, decision: Decision) -> Decision:
        """Stores the revision that the decision pins. If Kubernetes refuses it, decides again with that failure."""
        if not decision.revision or observed.is_pinned:
            return decision
        try:
            await self._context.revisions.store(decision.submission.namespace, decision.revision)
        except ApiError as error:
            if error.transient:
                raise
            failure = Failure(Reason.INVALID_SPEC, f"Its specs cannot be stored: {error.message}")
            return decide(replace(observed, phase=replace(observed.phase, readiness=failure)), self._context.settings)
        return decision

    async def _act(self, item: WorkItem, decision: Decision) -> None:
        """Sets the timer, creates the Jobs that the status names, and deletes the others."""
        jobs, submission, revision = self._context.jobs, decision.submission, decision.revision
        if decision.requeue_after is not None:
            self._context.queue.add_after(item, decision.requeue_after)
        self._context.standby.note_slots_changed()
        all_steps = steps.all_steps(submission.status)
        active = {step.run.job: step for step in all_steps if step.run.job and step.run.holds_slot}
        if revision:
            settings, canary = await self._context.namespace_settings.of(item.namespace), self._canary.host
            competition = self._context.cache.competition((item.namespace, revision.competition))
            staging = competition.spec.staging if competition else None
            share = None
            if competition and storage.is_counted(submission):
                key, participant = (item.namespace, competition.name), submission.spec.participant
                share = storage.share(competition, self._context.cache.stored_by(key, participant))
            to_create = [
                step_objects(step.kind, settings, submission, revision, step.run.phase, name, canary, staging, share)
                for name, step in active.items()
                if jobs.is_pending_creation(item, name)
            ]
            # Wait for all of them even if one fails, so that none is still under way during the next reconcile.
            writes = [*(jobs.create(item, each) for each in to_create), *self._hand_over.adoptions(submission)]
            for error in filter(None, await asyncio.gather(*writes, return_exceptions=True)):
                raise error
        ended = {step.run.job: step.run.end_time for step in all_steps if step.run.job and step.run.end_time}
        await jobs.delete_unwanted(item, active, ended)

    async def _clean_up(self, item: WorkItem) -> None:
        """Frees the slots and deletes the Jobs of a Submission that is gone."""
        self._dispatcher.claim(item.key, None)
        self._context.standby.note_slots_changed()
        await self._context.jobs.delete_unwanted(item, active=(), ended={})

    async def _reject_invalid(self, item: WorkItem, parsed: Parsed[Submission]) -> None:
        """Rejects a Submission that passed the schema but does not parse, unless it has ended already."""
        self._dispatcher.claim(item.key, None)
        if parsed.raw.get("status", {}).get("state") in (state for state in State if state.final):
            return
        status = rejected_as_invalid(parsed.problem, self._context.clock.now())
        await self._context.writer.write_status(SUBMISSIONS, parsed.raw, status)
        await self._context.events.post(parsed.raw, Reason.INVALID_SPEC, status.message or "", warning=True)

    def _stop_waiting_for_slots(self, item: WorkItem) -> None:
        """Lets others have the slots that this Submission cannot use, since its reconcile may go on failing."""
        submission = self._context.cache.submission(item.key)
        request = SlotRequest.of(submission) if submission else None
        self._dispatcher.claim(item.key, request and replace(request, waiting=0))
