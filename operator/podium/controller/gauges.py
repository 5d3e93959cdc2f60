"""Computes the gauges from the cache on each scrape, so that they are right after a restart."""

from collections import Counter
from collections.abc import Callable, Iterator

from prometheus_client.core import GaugeMetricFamily as Gauge
from prometheus_client.registry import Collector

from podium.api.common import find_condition
from podium.api.submission import State
from podium.contract.conditions import ConditionType
from podium.contract.reasons import Reason
from podium.controller.cache import Cache
from podium.controller.clock import Clock
from podium.controller.dispatcher import Dispatcher
from podium.controller.free_space import FreeSpace
from podium.controller.metrics import COMPETITION, PHASE
from podium.controller.standby.pod import Stage
from podium.controller.standby.pool import StandbyPool
from podium.kube.store import Key


class Gauges(Collector):
    """The operator's gauges. A replica that waits reports only `podium_leader`, or sums would double."""

    def __init__(
        self,
        cache: Cache,
        dispatcher: Dispatcher,
        leading: Callable[[], bool],
        clock: Clock | None = None,
        free_space: FreeSpace | None = None,
        standby: StandbyPool | None = None,
    ) -> None:
        self._cache, self._dispatcher, self._leading, self._clock = cache, dispatcher, leading, clock or Clock()
        self._free_space, self._standby = free_space or FreeSpace(cache, self._clock), standby

    def collect(self) -> Iterator[Gauge]:
        yield Gauge("podium_leader", "1 if this replica is the one that acts.", int(self._leading()))
        if self._leading():
            yield from self._of_phases()
            yield self._of_standby_pods()
            yield from self._of_competitions()
            yield from self._of_volumes()
            yield from self._of_queues()

    def _of_phases(self) -> Iterator[Gauge]:
        submissions = Gauge("podium_submissions", "Submissions that exist.", labels=(*PHASE, "state"))
        ready = Gauge("podium_phase_ready", "1 if the Phase is Ready.", labels=PHASE)
        # Count a Submission whose Phase does not exist under an empty label, since users choose that name.
        counts: Counter[tuple[str, ...]] = Counter()
        competitions = {key: phase.raw["spec"]["competition"] for key, phase in self._cache.phases.items()}
        for (namespace, _), cached in self._cache.submissions.items():
            competition = competitions.get((namespace, cached.phase))
            state = cached.entry.shown if cached.entry else State.REJECTED
            counts[namespace, competition or "", cached.phase if competition else "", state] += 1
        for key, phase in self._cache.phases.items():
            phase_labels = key[0], competitions[key], key[1]
            counts.update({(*phase_labels, state): 0 for state in State})
            condition = find_condition(phase.model.status.conditions, ConditionType.READY) if phase.model else None
            ready.add_metric(phase_labels, condition is not None and condition.status == "True")
        for labels, count in counts.items():
            submissions.add_metric(labels, count)
        yield from (submissions, ready)

    def _of_standby_pods(self) -> Gauge:
        gauge = Gauge("podium_standby_pods", "Standby pods that wait for a run.", labels=(*PHASE, "state"))
        idle = Counter((each.phase, each.stage) for each in (self._standby.idle() if self._standby else ()))
        for key, phase in self._cache.phases.items():
            for state in (Stage.STARTING, Stage.READY) if phase.raw["spec"].get("standby") else ():
                gauge.add_metric((key[0], phase.raw["spec"]["competition"], key[1], state), idle[key, state])
        return gauge

    def _of_competitions(self) -> Iterator[Gauge]:
        isolated = Gauge("podium_network_isolated", "1 if the last check found the network closed.", labels=COMPETITION)
        sources = Gauge("podium_sources", "Sources and requirements to stage.", labels=(*COMPETITION, "state"))
        for key, parsed in self._cache.competitions.items():
            if not parsed.model:
                continue
            if condition := find_condition(parsed.model.status.conditions, ConditionType.NETWORK_ISOLATED):
                isolated.add_metric(key, condition.status == "True")
            reasons = Counter(source.reason for source in parsed.model.status.sources)
            states = {str(reason): reasons.pop(reason, 0) for reason in (Reason.READY, Reason.STAGING)}
            for state, count in (states | {"Failed": reasons.total()}).items():
                sources.add_metric((*key, state), count)
        yield from (isolated, sources)

    def _of_volumes(self) -> Iterator[Gauge]:
        free = Gauge("podium_volume_free_bytes", "What is free on the volume, with its reserve.", labels=COMPETITION)
        size = Gauge("podium_volume_size_bytes", "The size of the volume's file system.", labels=COMPETITION)
        reserve = Gauge("podium_volume_reserve_bytes", "What uploads and runs leave free.", labels=COMPETITION)
        age = Gauge("podium_volume_measurement_age_seconds", "How long ago a pod measured it.", labels=COMPETITION)
        for key, _ in self._cache.competitions.items():
            if measured := self._free_space.latest(key):
                free.add_metric(key, measured.free_bytes)
                size.add_metric(key, measured.total_bytes)
                reserve.add_metric(key, measured.reserve_bytes)
                age.add_metric(key, (self._clock.exact() - measured.time).total_seconds())
        yield from (free, size, reserve, age)

    def _of_queues(self) -> Iterator[Gauge]:
        active: Counter[Key] = Counter()
        waiting: Counter[Key] = Counter()
        oldest: dict[Key, float] = {}
        for request in self._dispatcher.requests.values():
            active[request.competition] += request.active
            waiting[request.competition] += request.waiting
            if request.waiting and not request.active:
                age = (self._clock.exact() - request.since).total_seconds()
                oldest[request.competition] = max(age, oldest.get(request.competition, 0))
        competitions = self._cache.competitions.items()
        limits = {key: parsed.model.spec.max_concurrent_runs for key, parsed in competitions if parsed.model}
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
