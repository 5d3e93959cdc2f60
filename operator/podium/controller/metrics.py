"""The operator's Prometheus metrics. No label ever holds a participant, a Submission or a score."""

from collections import Counter as Tally
from collections.abc import Callable, Iterator

from prometheus_client import Counter, Histogram
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from podium.api.common import find_condition
from podium.api.submission import NETWORK_ISOLATED, State
from podium.controller.cache import Cache

_PHASE = ("namespace", "competition", "phase")

RUNS = Counter("podium_runs", "Attempts that have ended, by reason.", (*_PHASE, "reason"))
RECONCILE_SECONDS = Histogram("podium_reconcile_duration_seconds", "Time spent on one reconcile.", ("kind",))
API_WRITES = Counter("podium_api_writes", "Writes to the Kubernetes API, but for the Lease.", ("resource",))
API_ERRORS = Counter("podium_api_errors", "Failed Kubernetes API requests, by HTTP status; 0 is no answer.", ("code",))


class StateCollector(Collector):
    """Gauges come from the cache, so they are right after a restart. A standby has none, or sums would double."""

    def __init__(self, cache: Cache, leading: Callable[[], bool]) -> None:
        self._cache, self._leading = cache, leading

    def collect(self) -> Iterator[GaugeMetricFamily]:
        yield GaugeMetricFamily("podium_leader", "1 if this replica is the one that acts.", int(self._leading()))
        if not self._leading():
            return
        submissions = GaugeMetricFamily("podium_submissions", "Submissions that exist.", labels=(*_PHASE, "state"))
        for (namespace, name), phase in self._cache.phases.items():
            states = Tally(entry.shown for entry in self._cache.entries(namespace, name))
            for state in State:
                submissions.add_metric((namespace, phase.raw["spec"]["competition"], name, state), states[state])
        yield submissions
        isolated = GaugeMetricFamily(
            "podium_network_isolated", "1 if the last run that checked found its network closed.", labels=_PHASE[:2]
        )
        for key, competition in self._cache.competitions.items():
            if competition.model and (found := find_condition(competition.model.status.conditions, NETWORK_ISOLATED)):
                isolated.add_metric(key, found.status == "True")
        yield isolated
