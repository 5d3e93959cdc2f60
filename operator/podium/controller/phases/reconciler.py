"""Reconciles a Phase: migrates entries into it, then observes, decides, records and announces its status."""

import asyncio
from dataclasses import replace
from datetime import datetime

from pydantic import AwareDatetime, TypeAdapter

from podium.api.common import find_condition
from podium.api.phase import Phase, PhaseStatus
from podium.contract import site_routes
from podium.contract.conditions import ConditionType
from podium.contract.objects import Json
from podium.contract.reasons import Reason
from podium.controller import metrics
from podium.controller.cache import Parsed
from podium.controller.conditions import readiness_event
from podium.controller.context import Context
from podium.controller.phases.analyser import Analyser
from podium.controller.phases.decide import WARNING_CONDITIONS, Decision, Observed, decide
from podium.controller.phases.labelling import label_submissions
from podium.controller.phases.migration import Migrator
from podium.controller.work_queue import WorkItem
from podium.kube.resources import PHASES
from podium.rules.board import parents_of
from podium.rules.effective import with_spec
from podium.rules.inheritance import taken_fields
from podium.rules.schedule import SETTLING, still_arriving

_ARRIVING: TypeAdapter[dict[str, datetime]] = TypeAdapter(dict[str, AwareDatetime])
_MAX_ENTRIES_ON_LOOP = 1000


class PhaseReconciler:
    """Keeps a Phase's status in line with its spec, the clock and its Submissions."""

    def __init__(self, context: Context) -> None:
        self._context, self._cache = context, context.cache
        self._migrator = Migrator(context)
        self._analyser = Analyser(context)

    async def reconcile(self, item: WorkItem) -> None:
        parsed = self._cache.phases.get(item.key)
        if (parsed and parsed.raw["spec"].get("standby")) or self._context.standby.is_kept_for(item.key):
            self._context.queue.add(WorkItem("Standby", *item.key), urgent=False)
        if not parsed:
            self._migrator.forget(item.key)
            return
        before = PhaseStatus.model_validate(parsed.raw.get("status", {}))
        migration = before.migration
        try:
            # Migrate first, since the status records how far that got. Repeating it copies nothing twice.
            if (phase := self._cache.phase(item.key)) and (
                competition := self._cache.competition(_competition_of(phase))
            ):
                metrics.add_phase(_competition_of(phase), phase.name)
                migration = await self._migrator.advance(item, phase, competition)
        finally:  # update the board even if Kubernetes refused a copy
            analysis, is_analysing = await self._analyser.observe(item, before.analysis)
            status = before.model_copy(update={"migration": migration, "analysis": analysis})
            observed = replace(self._observe(item, parsed, status), is_analysing=is_analysing)
            decision = await self._decide(observed)
            if decision.requeue_at:
                self._context.queue.add_at(item, decision.requeue_at)
            if decision.status != before:
                await self._context.writer.write_status(PHASES, parsed.raw, decision.status)
                await self._announce(parsed.raw, before, decision.status)
            self._follow_restore(item, before, decision.status)
            await self._analyse(item, observed, decision)
        await label_submissions(self._context, item, closed=decision.status.state in ("Closed", "Settled"))

    async def _decide(self, observed: Observed) -> Decision:
        """Decides, but lets a Phase settle only if its site is storing no upload that ended in time."""
        decision, phase, competition = await decide_without_blocking(observed), observed.phase, observed.competition
        if not phase or not competition or decision.status.state != "Settled" or observed.status.state == "Settled":
            return decision
        times = await self._context.sites.ask(competition, site_routes.ARRIVING, _ARRIVING)
        feeding = [phase, *parents_of(phase, observed.siblings)]
        # One may also have become a Submission while the site was asked.
        entries = [entry for each in feeding for entry in self._cache.entries(phase.namespace, each.name)]
        if not (arriving := still_arriving(feeding, times or {})) and len(entries) == len(observed.entries):
            return decision
        decision = await decide_without_blocking(replace(observed, entries=[*entries, *arriving]))
        return replace(decision, requeue_at=observed.now + SETTLING)

    async def _analyse(self, item: WorkItem, observed: Observed, decision: Decision) -> None:
        await self._analyser.delete_recorded(item, decision.status.analysis, decision.awaits_analysis)
        if decision.analyse and observed.phase and observed.competition:
            phase = observed.phase.model_copy(update={"status": decision.status})
            await self._analyser.start(item, phase, observed.competition, decision.analyse)

    def _follow_restore(self, item: WorkItem, before: PhaseStatus, after: PhaseStatus) -> None:
        """Queues the admissions and migrations that depend on whether the Phase has all its results."""
        context, namespace = self._context, item.namespace
        seen, current = context.readiness.of(item.key).phase, self._cache.phase(item.key)
        if not seen or not current:
            return
        if seen.awaits_results != current.awaits_results or _lacks_results(before) != _lacks_results(after):
            context.readiness.forget(namespace)
            for key in self._cache.submissions_waiting_on_specs(namespace):
                context.queue.add(WorkItem("Submission", *key))
            for sibling in self._cache.phases_of(_competition_of(current)):
                context.queue.add_after(WorkItem("Phase", namespace, sibling.name), SETTLING.total_seconds())

    def _observe(self, item: WorkItem, parsed: Parsed[Phase], status: PhaseStatus) -> Observed:
        stated = parsed.model
        siblings = self._cache.phases_of(_competition_of(stated)) if stated else []
        # Take only the spec from the cache, since the decision must rest on the version whose status it replaces.
        spec = next((sibling.spec for sibling in siblings if sibling.name == item.name), None)
        phase = stated and with_spec(stated, spec or stated.spec)
        feeding = [phase, *parents_of(phase, siblings)] if phase else []
        return Observed(
            status=status,
            generation=parsed.raw["metadata"]["generation"],
            now=self._context.clock.exact(),
            readiness=self._context.readiness.of(item.key).readiness,
            phase=phase,
            competition=self._cache.competition(_competition_of(phase)) if phase else None,
            siblings=siblings,
            entries=[entry for each in feeding for entry in self._cache.entries(item.namespace, each.name)],
            inherited_fields=taken_fields(stated, spec) if stated and spec and spec.extends else (),
            disqualified=self._cache.disqualified(_competition_of(phase)) if phase else (),
            standby_failure=self._context.standby.failure_of(item.key),
        )

    async def _announce(self, raw: Json, before: PhaseStatus, after: PhaseStatus) -> None:
        events = self._context.events
        if event := readiness_event(before.conditions, after.conditions):
            await events.post(raw, *event)
        if before.state in ("Closed", "Settled") and after.state in ("Upcoming", "Open"):
            message = (
                f"The Phase had closed, and is now {after.state.lower()}. What was shown at its end has been seen."
            )
            await events.post(raw, after.state, message, warning=True)
        elif before.state and after.state and before.state != after.state:
            await events.post(raw, after.state, f"The Phase is now {after.state.lower()}.")
        for condition_type in (*WARNING_CONDITIONS, ConditionType.ANALYSED):
            old, new = (find_condition(status.conditions, condition_type) for status in (before, after))
            if new and new.status == "False" and not (old and old.reason == new.reason):
                await events.post(raw, new.reason, new.message, warning=True)


async def decide_without_blocking(observed: Observed) -> Decision:
    """Ranks a large board in a thread. On a busy node that takes seconds, and the Lease must be renewed meanwhile."""
    if len(observed.entries) <= _MAX_ENTRIES_ON_LOOP:
        return decide(observed)
    return await asyncio.to_thread(decide, observed)


def _lacks_results(status: PhaseStatus) -> bool:
    return any(condition.reason == Reason.RESULTS_MISSING for condition in status.conditions)


def _competition_of(phase: Phase) -> tuple[str, str]:
    return phase.namespace, phase.spec.competition
