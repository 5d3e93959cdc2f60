"""Moves one Phase's leaderboard entries to a later Phase."""

from datetime import UTC, datetime

from podium.api.competition import Competition
from podium.api.phase import MigrationStatus, Phase
from podium.api.revision import Revision
from podium.controller.cluster import Cluster, now
from podium.controller.gates import Gates
from podium.controller.queue import Item, WorkQueue
from podium.kube.resources import SUBMISSIONS
from podium.rules import migration, schedule
from podium.rules.board import parents_of
from podium.rules.eligibility import belonging
from podium.rules.entries import SUPERSEDED, Entry


class Migrations:
    def __init__(self, cluster: Cluster, queue: WorkQueue, gates: Gates) -> None:
        self._cluster, self._queue, self._gates = cluster, queue, gates

    async def advance(self, item: Item, phase: Phase, competition: Competition) -> MigrationStatus | None:
        cache, status = self._cluster.cache, phase.status.migration
        siblings = cache.phases_of((item.namespace, competition.name))
        if not (source := migration.source_of(phase, siblings)) or phase.is_being_restored:
            return status
        if (due := migration.due_time(phase, source)) and datetime.now(UTC) < due + schedule.SETTLING:
            self._queue.add_at(item, due + schedule.SETTLING)
            return None
        if not status or status.phase != source.name or (due and due > status.cutoff):
            status = MigrationStatus(phase=source.name, cutoff=now())
        if status.complete or not isinstance(self._gates.gate((item.namespace, item.name)).readiness, Revision):
            return status
        parents = [parent for parent in parents_of(source, siblings) if parent.name != phase.name]
        entries = [entry for one in (source, *parents) for entry in cache.entries(item.namespace, one.name)]
        moves = migration.moves(source, competition, entries, status.cutoff, set(status.participants), parents)
        for participant in (*moves.ready, *moves.without_entry):
            there = belonging(cache.entries(item.namespace, phase.name, participant), competition.name)
            await self._move(phase, moves.ready.get(participant, []), migration.copies_from(phase, participant, there))
        done = [*status.participants, *moves.ready]
        changes = {"migrated": len(done), "waiting": moves.waiting, "complete": not moves.waiting}
        return status.model_copy(update=changes | {"participants": done if moves.waiting else []})

    async def _move(self, phase: Phase, standing: list[Entry], copies: list[Entry]) -> None:
        """Leaves a participant with a copy of each standing entry, and with no other copy on the board."""
        submissions, namespace = self._cluster.cache.submissions, phase.namespace
        copied, wanted = {copy.migrated_from for copy in copies}, {entry.name for entry in standing}
        place = 0
        for entry in standing:
            stored = submissions.get((namespace, entry.name))
            if entry.name in copied or not (original := stored.open().model if stored else None):
                continue
            while submissions.get((namespace, migration.copy_name(phase, entry.participant, place))):
                place += 1
            await self._cluster.create(SUBMISSIONS, namespace, migration.resubmission(phase, original, place))
        for copy in copies:
            if copy.migrated_from in wanted and copy.superseded:
                await self._cluster.patch(SUBMISSIONS, (namespace, copy.name), {"spec": {"excluded": None}})
            elif copy.migrated_from not in wanted and not copy.excluded:
                patch = {"spec": {"excluded": {"reason": SUPERSEDED}}}
                await self._cluster.patch(SUBMISSIONS, (namespace, copy.name), patch)
