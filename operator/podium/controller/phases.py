"""Reconciles a Phase: its readiness, its schedule, its migration and its leaderboard."""

from datetime import UTC, datetime
from itertools import accumulate

from podium.api.common import Json, find_condition, with_condition
from podium.api.competition import Competition
from podium.api.leaderboard import Row
from podium.api.phase import MigrationStatus, Phase, PhaseStatus
from podium.api.revision import Revision
from podium.controller import metrics
from podium.controller.cluster import Cluster, now
from podium.controller.gates import Gates
from podium.controller.queue import Item, WorkQueue
from podium.controller.readiness import announce_readiness, with_readiness
from podium.kube.resources import PHASES, SUBMISSIONS
from podium.rules import migration, schedule
from podium.rules.board import board_of, parents_of

TOP_ROWS = 100
_ROW_BYTES = 300_000  # beside a spec of up to 1.2 MB, in etcd's 1.5
_COMPLETE = "ScoresComplete"


class Phases:
    def __init__(self, cluster: Cluster, queue: WorkQueue, gates: Gates) -> None:
        self._cluster, self._queue, self._gates = cluster, queue, gates

    async def reconcile(self, item: Item) -> None:
        cache, key = self._cluster.cache, (item.namespace, item.name)
        if not (parsed := cache.phases.get(key)):
            return
        before = PhaseStatus.model_validate(parsed.raw.get("status", {}))
        conditions = with_readiness(before.conditions, self._gates.gate(key).readiness, parsed.raw)
        changes: Json = {"conditions": conditions, "observed_generation": parsed.raw["metadata"]["generation"]}
        after, phase = before.model_copy(update=changes), parsed.model
        if phase and (competition := cache.competition((item.namespace, phase.spec.competition))):
            metrics.open_phase((item.namespace, competition.name), phase.name)
            try:
                after = after.model_copy(update={"migration": await self._migrate(item, phase, competition)})
            finally:  # a refused migration must not hold up the board
                await self._record(parsed.raw, before, self._standing(item, phase, competition, after))
        else:
            await self._record(parsed.raw, before, after)

    async def _record(self, raw: Json, before: PhaseStatus, after: PhaseStatus) -> None:
        if after != before:
            await self._cluster.record(PHASES, raw, after)
            await announce_readiness(self._cluster, raw, before.conditions, after.conditions)
            if before.state and after.state and before.state != after.state:
                await self._cluster.announce(raw, after.state, f"The Phase is now {after.state.lower()}.")
            for kind in (_COMPLETE,):
                old, new = (find_condition(status.conditions, kind) for status in (before, after))
                if new and new.status == "False" and not (old and old.status == "False"):
                    await self._cluster.announce(raw, new.reason, new.message, warning=True)

    def _standing(self, item: Item, phase: Phase, competition: Competition, status: PhaseStatus) -> PhaseStatus:
        cache, time = self._cluster.cache, datetime.now(UTC)
        siblings = cache.phases_of((item.namespace, competition.name))
        parents = parents_of(phase, siblings)
        entries = [entry for one in (phase, *parents) for entry in cache.entries(item.namespace, one.name)]
        board = board_of(phase, competition, siblings, entries, TOP_ROWS)
        keepers = schedule.keepers(phase, parents)
        if change := schedule.next_change(keepers, time):
            self._queue.add_at(item, change)
        migrating = phase.model_copy(update={"status": status}).is_migrating
        settled = not migrating and schedule.is_settled(keepers, entries, time)
        state = "Settled" if settled else schedule.window(keepers, time)
        conditions = status.conditions
        for kind in ("Open", "Settled"):
            conditions = with_condition(conditions, kind, state == kind, state, "", now(), phase.metadata.generation)
        reason = "ScoresDropped" if board.warning else "Complete"
        conditions = with_condition(
            conditions, _COMPLETE, not board.warning, reason, board.warning or "", now(), phase.metadata.generation
        )
        changes = {"leaderboard": _fitting(board.rows), "entries": board.size, "state": state, "conditions": conditions}
        return status.model_copy(update=changes)

    async def _migrate(self, item: Item, phase: Phase, competition: Competition) -> MigrationStatus | None:
        cache, status, wanted = self._cluster.cache, phase.status.migration, phase.spec.migrate_from
        source = cache.phase((item.namespace, wanted.phase)) if wanted else None
        if not source or source.spec.competition != competition.name or phase.is_being_restored:
            return status
        if (due := migration.due_time(phase, source)) and datetime.now(UTC) < due + schedule.SETTLING:
            self._queue.add_at(item, due + schedule.SETTLING)
            return None
        if not status or status.phase != source.name:
            status = MigrationStatus(phase=source.name, cutoff=now())
        if status.complete or not isinstance(self._gates.gate((item.namespace, item.name)).readiness, Revision):
            return status
        parents = parents_of(source, cache.phases_of((item.namespace, competition.name)))
        parents = [parent for parent in parents if parent.name != phase.name]
        entries = [entry for one in (source, *parents) for entry in cache.entries(item.namespace, one.name)]
        moves = migration.moves(source, competition, entries, status.cutoff, set(status.participants), parents)
        for own in moves.ready.values():
            for place, entry in enumerate(own):
                stored = cache.submissions.get((item.namespace, entry.name))
                if original := stored.open().model if stored else None:
                    await self._cluster.create(
                        SUBMISSIONS, item.namespace, migration.resubmission(phase, original, place)
                    )
        done = [*status.participants, *moves.ready]
        changes = {"migrated": len(done), "waiting": moves.waiting, "complete": not moves.waiting}
        return status.model_copy(update=changes | {"participants": done if moves.waiting else []})


def _fitting(rows: list[Row]) -> list[Row]:
    sizes = accumulate(len(row.model_dump_json().encode()) for row in rows)
    return [row for row, size in zip(rows, sizes, strict=True) if size <= _ROW_BYTES]
