"""Reconciles a Phase: its readiness, its schedule, its migration and its leaderboard."""

from datetime import UTC, datetime
from itertools import accumulate

from podium.api.common import Condition, find_condition, with_condition
from podium.api.competition import Competition
from podium.api.leaderboard import Row
from podium.api.phase import Phase, PhaseStatus
from podium.contract.objects import Json
from podium.controller import metrics
from podium.controller.cluster import Cluster, now
from podium.controller.gates import Gates
from podium.controller.migrations import Migrations
from podium.controller.queue import Item, WorkQueue
from podium.controller.readiness import announce_readiness, with_readiness
from podium.kube.resources import PHASES
from podium.rules import migration, schedule
from podium.rules.board import board_of, parents_of
from podium.rules.eligibility import belonging

TOP_ROWS = 100
_ROW_BYTES = 300_000  # beside a spec of up to 1.2 MB, in etcd's 1.5
# The conditions that warn the organiser, each with its reason when it holds and when it does not.
_WARNINGS = {"ScoresComplete": ("Complete", "ScoresDropped"), "MigratesAfterClose": ("SourceCloses", "SourceStaysOpen")}


class Phases:
    def __init__(self, cluster: Cluster, queue: WorkQueue, gates: Gates) -> None:
        self._cluster, self._queue, self._gates = cluster, queue, gates
        self._migrations = Migrations(cluster, queue, gates)

    async def reconcile(self, item: Item) -> None:
        cache, key = self._cluster.cache, (item.namespace, item.name)
        if not (parsed := cache.phases.get(key)):
            return
        before = PhaseStatus.model_validate(parsed.raw.get("status", {}))
        conditions = with_readiness(before.conditions, self._gates.gate(key).readiness, parsed.raw)
        changes: Json = {"conditions": conditions, "observed_generation": parsed.raw["metadata"]["generation"]}
        if phase := parsed.model:
            changes["has_submissions"] = self._has_submissions(phase) or None
        after = before.model_copy(update=changes)
        if phase and (competition := cache.competition((item.namespace, phase.spec.competition))):
            metrics.open_phase((item.namespace, competition.name), phase.name)
            try:
                after = after.model_copy(update={"migration": await self._migrations.advance(item, phase, competition)})
            finally:  # a refused migration must not hold up the board
                await self._record(parsed.raw, before, self._standing(item, phase, competition, after))
        else:
            await self._record(parsed.raw, before, after)

    def _has_submissions(self, phase: Phase) -> bool:
        cache, competition = self._cluster.cache, phase.spec.competition
        feeding = [phase, *parents_of(phase, cache.phases_of((phase.namespace, competition)))]
        return any(
            entry.competition == competition for one in feeding for entry in cache.entries(one.namespace, one.name)
        )

    async def _record(self, raw: Json, before: PhaseStatus, after: PhaseStatus) -> None:
        if after == before:
            return
        await self._cluster.record(PHASES, raw, after)
        await announce_readiness(self._cluster, raw, before.conditions, after.conditions)
        if before.state in ("Closed", "Settled") and after.state in ("Upcoming", "Open"):
            message = (
                f"The Phase had closed, and is now {after.state.lower()}. What was shown at its end has been seen."
            )
            await self._cluster.announce(raw, after.state, message, warning=True)
        elif before.state and after.state and before.state != after.state:
            await self._cluster.announce(raw, after.state, f"The Phase is now {after.state.lower()}.")
        for kind in _WARNINGS:
            old, new = (find_condition(status.conditions, kind) for status in (before, after))
            if new and new.status == "False" and not (old and old.status == "False"):
                await self._cluster.announce(raw, new.reason, new.message, warning=True)

    def _standing(self, item: Item, phase: Phase, competition: Competition, status: PhaseStatus) -> PhaseStatus:
        cache, time = self._cluster.cache, datetime.now(UTC)
        siblings = cache.phases_of((item.namespace, competition.name))
        parents = parents_of(phase, siblings)
        entries = [entry for one in (phase, *parents) for entry in cache.entries(item.namespace, one.name)]
        entries = belonging(entries, competition.name)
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
        conditions = _with_warning(conditions, "ScoresComplete", board.warning, phase)
        if source := migration.source_of(phase, siblings):
            overlap = migration.overlap_warning(phase, source, parents_of(source, siblings))
            conditions = _with_warning(conditions, "MigratesAfterClose", overlap, phase)
        else:
            conditions = [condition for condition in conditions if condition.type != "MigratesAfterClose"]
        changes = {"leaderboard": _fitting(board.rows), "entries": board.size, "state": state, "conditions": conditions}
        return status.model_copy(update=changes)


def _with_warning(conditions: list[Condition], kind: str, warning: str | None, phase: Phase) -> list[Condition]:
    reason = _WARNINGS[kind][bool(warning)]
    return with_condition(conditions, kind, not warning, reason, warning or "", now(), phase.metadata.generation)


def _fitting(rows: list[Row]) -> list[Row]:
    sizes = accumulate(len(row.model_dump_json().encode()) for row in rows)
    return [row for row, size in zip(rows, sizes, strict=True) if size <= _ROW_BYTES]
