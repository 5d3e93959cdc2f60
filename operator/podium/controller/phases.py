"""Reconciles a Phase: its readiness and its leaderboard."""

from podium.api.common import Condition, Json, find_condition, with_condition
from podium.api.phase import PhaseStatus
from podium.contract.reasons import Failure, Reason
from podium.controller.cluster import Cluster, now
from podium.controller.gates import Gates
from podium.controller.queue import Item
from podium.kube.resources import PHASES
from podium.rules.board import board_of, parents_of

TOP_ROWS = 100


class Phases:
    def __init__(self, cluster: Cluster, gates: Gates) -> None:
        self._cluster, self._gates = cluster, gates

    async def reconcile(self, item: Item) -> None:
        cache, key = self._cluster.cache, (item.namespace, item.name)
        if not (parsed := cache.phases.get(key)):
            return
        before = PhaseStatus.model_validate(parsed.raw.get("status", {}))
        conditions = with_readiness(before.conditions, self._gates.gate(key).readiness, parsed.raw)
        changes: Json = {"conditions": conditions, "observed_generation": parsed.raw["metadata"]["generation"]}
        phase = parsed.model
        if phase and (competition := cache.competition((item.namespace, phase.spec.competition))):
            siblings = cache.phases_of((item.namespace, competition.name))
            feeding = [phase, *parents_of(phase, siblings)]
            entries = (entry for one in feeding for entry in cache.entries(item.namespace, one.name))
            board = board_of(phase, competition, siblings, entries, TOP_ROWS)
            changes |= {"leaderboard": board.rows, "entries": board.size}
        after = before.model_copy(update=changes)
        if after != before:
            await self._cluster.record(PHASES, parsed.raw, after)
            await announce_readiness(self._cluster, parsed.raw, before.conditions, after.conditions)


def with_readiness(conditions: list[Condition], outcome: object, raw: Json) -> list[Condition]:
    """Ready, unless the outcome is a Failure."""
    failed = isinstance(outcome, Failure)
    reason, message = (outcome.reason, outcome.message) if isinstance(outcome, Failure) else (Reason.READY, "Ready.")
    return with_condition(conditions, "Ready", not failed, reason, message, now(), raw["metadata"]["generation"])


async def announce_readiness(cluster: Cluster, raw: Json, before: list[Condition], after: list[Condition]) -> None:
    old, new = find_condition(before, "Ready"), find_condition(after, "Ready")
    if new and (not old or old.reason != new.reason):
        expected = (Reason.READY, Reason.STAGING, Reason.COMPETITION_NOT_READY)
        await cluster.announce(raw, new.reason, new.message, warning=new.reason not in expected)
