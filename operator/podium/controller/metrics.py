"""Defines the operator's counters and histograms. No label ever holds a participant, a Submission or a score."""

from prometheus_client import Counter, Histogram, disable_created_metrics

from podium.kube.store import Key

disable_created_metrics()  # type: ignore[no-untyped-call]

COMPETITION = ("namespace", "competition")
PHASE = (*COMPETITION, "phase")

_LONG_BUCKETS = (1, 2, 5, 10, 30, 60, 120, 300, 600, 1800, 3600, 7200, 21600, 86400)
_SHORT_BUCKETS = (0.005, 0.01, 0.025, 0.05, 0.075, 0.1, 0.25, 0.5, 1, 2.5, 10)

RUNS = Counter("podium_runs", "Attempts that have ended, by reason.", (*PHASE, "reason"))
RETRIES = Counter("podium_run_retries", "Attempts that the cluster lost, and that were started again.", COMPETITION)
PLATFORM_FAILURES = Counter(
    "podium_platform_failures", "Runs that failed by the doing of the platform or the organiser's set-up.", COMPETITION
)
COMPUTE_SECONDS = Counter("podium_compute_seconds", "Time that programs have run.", PHASE)
ANALYSES = Counter("podium_analyses", "Jobs that were started to analyse a leaderboard's cases.", PHASE)
STANDBY_HITS = Counter("podium_standby_hits", "Runs' pods that were standby pods.", PHASE)
STANDBY_MISSES = Counter("podium_standby_misses", "Ordinary pods that were started in spite of `standby`.", PHASE)
QUEUE_WAIT = Histogram(
    "podium_queue_wait_seconds", "From submission to the first slot.", COMPETITION, buckets=_LONG_BUCKETS
)
RUN_SECONDS = Histogram("podium_run_duration_seconds", "From a run's slot to its end.", PHASE, buckets=_LONG_BUCKETS)
OVERHEAD = Histogram(
    "podium_run_overhead_seconds",
    "A run's time outside its programs: mostly start-up.",
    COMPETITION,
    buckets=_LONG_BUCKETS,
)
STAGING_SECONDS = Histogram(
    "podium_staging_duration_seconds", "Time to stage one source.", (*COMPETITION, "reason"), buckets=_LONG_BUCKETS
)
RECONCILE_SECONDS = Histogram(
    "podium_reconcile_duration_seconds", "Time of one reconcile.", ("kind",), buckets=_SHORT_BUCKETS
)
JOB_DELAY = Histogram(
    "podium_job_delay_seconds", "From the event that called for a Job to its creation.", buckets=_SHORT_BUCKETS
)
API_WRITES = Counter("podium_api_writes", "Writes to the Kubernetes API, but for the Lease.", ("resource",))
API_ERRORS = Counter("podium_api_errors", "Failed Kubernetes API requests, by HTTP status; 0 is no answer.", ("code",))
API_ERRORS.labels(0)


def add_competition(key: Key) -> None:
    """Creates the Competition's series at zero. A rate misses the first event of a series that did not exist."""
    for metric in (RETRIES, PLATFORM_FAILURES, QUEUE_WAIT, OVERHEAD):
        metric.labels(*key)


def add_phase(competition: Key, phase: str) -> None:
    RUNS.labels(*competition, phase, "Scored")
    for metric in (COMPUTE_SECONDS, RUN_SECONDS, ANALYSES, STANDBY_HITS, STANDBY_MISSES):
        metric.labels(*competition, phase)


def remove_competition(key: Key) -> None:
    for metric in (
        RUNS,
        RETRIES,
        PLATFORM_FAILURES,
        COMPUTE_SECONDS,
        ANALYSES,
        STANDBY_HITS,
        STANDBY_MISSES,
        QUEUE_WAIT,
        RUN_SECONDS,
        OVERHEAD,
        STAGING_SECONDS,
    ):
        metric.remove_by_labels(dict(zip(COMPETITION, key, strict=True)))
