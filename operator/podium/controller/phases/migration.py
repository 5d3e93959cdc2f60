"""Copies one Phase's leaderboard entries to a later Phase, as new Submissions."""

from datetime import datetime

from podium.api.competition import Competition
from podium.api.phase import MigrationStatus, Phase
from podium.api.revision import Revision
from podium.controller.context import Context
from podium.controller.work_queue import WorkItem
from podium.kube.resources import SUBMISSIONS
from podium.kube.store import Key
from podium.rules import migration, recreation, schedule
from podium.rules.board import parents_of
from podium.rules.eligibility import in_competition
from podium.rules.entries import SUPERSEDED, Entry


class Migrator:
    """Carries out what `rules.migration` decides. Each copy has a derived name, so none can be made twice."""

    def __init__(self, context: Context) -> None:
        self._context, self._cache, self._writer = context, context.cache, context.writer
        # The Phases whose migration has yet to start: what each asks for, and when that was first seen.
        self._asked: dict[Key, tuple[object, datetime]] = {}

    def forget(self, phase: Key) -> None:
        self._asked.pop(phase, None)

    async def advance(self, item: WorkItem, phase: Phase, competition: Competition) -> MigrationStatus | None:
        """Migrates into `phase` each participant whose work has ended, and returns the migration's new status."""
        cache, clock, status = self._cache, self._context.clock, phase.status.migration
        siblings = cache.phases_of((item.namespace, competition.name))
        if not (source := migration.source_of(phase, siblings)) or phase.is_being_restored:
            return status
        involved = [phase, source, *parents_of(source, siblings)]
        if recreation.is_incomplete(
            involved, (e for each in involved for e in cache.entries(item.namespace, each.name))
        ):
            # Start over afterwards if nobody has moved: it may have run before the first Submission was back.
            return status if status and (status.migrated or phase.awaits_results) else None
        due = migration.due_time(phase, source)
        if not status or status.phase != source.name or (due and due > status.cutoff):  # it starts, or starts over
            # Wait for the edits that were made with this one, such as the source's end. They arrive in any order.
            asked = self._first_seen(item.key, (phase.metadata.uid, source.name, due))
            status, due = None, max(due or asked, asked)
        else:
            self.forget(item.key)
        if due and clock.exact() < due + schedule.SETTLING:
            self._context.queue.add_at(item, due + schedule.SETTLING)
            return None
        status = status or MigrationStatus(phase=source.name, cutoff=clock.now())
        parents = [parent for parent in parents_of(source, siblings) if parent.name != phase.name]
        stored = (pair for each in (source, *parents) for pair in cache.storing_times(item.namespace, each.name))
        if late := migration.late_arrivals(status, stored):
            status = migration.reopened(status, late, cache.entries(item.namespace, phase.name))
        if status.complete or not isinstance(self._context.readiness.of(item.key).readiness, Revision):
            return status
        entries = [entry for each in (source, *parents) for entry in cache.entries(item.namespace, each.name)]
        moves = migration.moves(
            source, competition, entries, status.cutoff, set(status.participants), parents, siblings
        )
        for participant in (*moves.ready, *moves.without_entry):
            own_entries = in_competition(cache.entries(item.namespace, phase.name, participant), competition.name)
            copies = migration.copies_from(phase, participant, own_entries)
            await self._migrate_participant(phase, moves.ready.get(participant, []), copies)
        done = [*status.participants, *moves.ready]
        changes = {"migrated": len(done), "waiting": moves.waiting, "complete": not moves.waiting}
        return status.model_copy(update=changes | {"participants": done if moves.waiting else []})

    def _first_seen(self, phase: Key, request: object) -> datetime:
        if phase not in self._asked or self._asked[phase][0] != request:
            self._asked[phase] = request, self._context.clock.exact()
        return self._asked[phase][1]

    async def _migrate_participant(self, phase: Phase, standing: list[Entry], copies: list[Entry]) -> None:
        """Creates a copy of each standing entry that lacks one, and excludes all other copies from the board."""
        namespace = phase.namespace
        copied, wanted = {copy.migrated_from for copy in copies}, {entry.name for entry in standing}
        place = 0
        for entry in standing:
            if entry.name in copied or not (original := self._cache.submission((namespace, entry.name))):
                continue
            while self._cache.submissions.get((namespace, migration.copy_name(phase, entry.participant, place))):
                place += 1
            await self._writer.create(SUBMISSIONS, namespace, migration.resubmission(phase, original, place))
        for copy in copies:
            if copy.migrated_from in wanted and copy.superseded:
                await self._writer.patch(SUBMISSIONS, (namespace, copy.name), {"spec": {"excluded": None}})
            elif copy.migrated_from not in wanted and not copy.excluded:
                patch = {"spec": {"excluded": {"reason": SUPERSEDED}}}
                await self._writer.patch(SUBMISSIONS, (namespace, copy.name), patch)
