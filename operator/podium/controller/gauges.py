"""Gauges come from the cache, so they are right after a restart. A standby has none, or sums would double."""

import time
from collections import Counter
from collections.abc import Callable, Iterator

from prometheus_client.core import GaugeMetricFamily as Gauge
from prometheus_client.registry import Collector

from podium.api.common import find_condition
from podium.api.submission import NETWORK_ISOLATED, State
from podium.contract.reasons import Reason
from podium.controller.cache import Cache
from podium.controller.dispatcher import Dispatcher
from podium.controller.metrics import COMPETITION, PHASE
from podium.kube.store import Key


class Gauges(Collector):
    def __init__(self, cache: Cache, dispatcher: Dispatcher, leading: Callable[[], bool]) -> None:
        self._cache, self._dispatcher, self._leading = cache, dispatcher, leading

    def collect(self) -> Iterator[Gauge]:
        yield Gauge("podium_leader", "1 if this replica is the one that acts.", int(self._leading()))
        if self._leading():
            yield from self._of_phases()
            yield from self._of_competitions()
            yield from self._of_queues()

    def _of_phases(self) -> Iterator[Gauge]:
        submissions = Gauge("podium_submissions", "Submissions that exist.", labels=(*PHASE, "state"))
        ready = Gauge("podium_phase_ready", "1 if the Phase is Ready.", labels=PHASE)
        # A Submission can outlive its Phase, or name one that never was. Those count under an empty phase.
        counts: Counter[tuple[str, ...]] = Counter()
        competitions = {key: phase.raw["spec"]["competition"] for key, phase in self._cache.phases.items()}
        for (namespace, _), stored in self._cache.submissions.items():
            competition = competitions.get((namespace, stored.phase))
            state = stored.entry.shown if stored.entry else State.REJECTED
            counts[namespace, competition or "", stored.phase if competition else "", state] += 1
        for key, phase in self._cache.phases.items():
            where = key[0], competitions[key], key[1]
            counts.update({(*where, state): 0 for state in State})
            found = find_condition(phase.model.status.conditions, "Ready") if phase.model else None
            ready.add_metric(where, found is not None and found.status == "True")
        for labels, count in counts.items():
            submissions.add_metric(labels, count)
        yield from (submissions, ready)

    def _of_competitions(self) -> Iterator[Gauge]:
        isolated = Gauge("podium_network_isolated", "1 if the last check found the network closed.", labels=COMPETITION)
        sources = Gauge("podium_sources", "Sources and requirements to stage.", labels=(*COMPETITION, "state"))
        for key, parsed in self._cache.competitions.items():
            if not parsed.model:
                continue
            if found := find_condition(parsed.model.status.conditions, NETWORK_ISOLATED):
                isolated.add_metric(key, found.status == "True")
            reasons = Counter(source.reason for source in parsed.model.status.sources)
            states = {str(reason): reasons.pop(reason, 0) for reason in (Reason.READY, Reason.STAGING)}
            for state, count in (states | {"Failed": reasons.total()}).items():
                sources.add_metric((*key, state), count)
        yield from (isolated, sources)

    def _of_queues(self) -> Iterator[Gauge]:
        active: Counter[Key] = Counter()
        waiting: Counter[Key] = Counter()
        oldest: dict[Key, float] = {}
        for claimant in self._dispatcher.claimants.values():
            active[claimant.competition] += claimant.active
            waiting[claimant.competition] += claimant.waiting
            if claimant.waiting and not claimant.active:
                age = time.time() - claimant.since.timestamp()
                oldest[claimant.competition] = max(age, oldest.get(claimant.competition, 0))
        limits = {key: one.model.spec.max_concurrent_runs for key, one in self._cache.competitions.items() if one.model}
        for name, meaning, values in (
            ("podium_slots", "The Competition's maxConcurrentRuns.", limits),
            ("podium_slots_in_use", "Runs that hold a slot.", active),
            ("podium_runs_waiting", "Runs that wait for a slot.", waiting),
            ("podium_oldest_waiting_seconds", "How long the oldest Submission with no slot has waited.", oldest),
        ):
            gauge = Gauge(name, meaning, labels=COMPETITION)
            for key in limits:
                gauge.add_metric(key, values.get(key, 0))
            yield gauge
