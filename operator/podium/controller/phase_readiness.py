"""Works out whether each Phase is ready, and remembers the answer until a spec in its namespace changes."""

from podium.api.revision import Revision
from podium.contract.reasons import Failure, Reason
from podium.controller.cache import Cache
from podium.kube.store import Key
from podium.rules.admission import PhaseReadiness
from podium.rules.readiness import ready_revision


class ReadinessCache:
    """Each Phase's readiness. Building a revision is slow, and every Submission to the Phase needs it."""

    def __init__(self, cache: Cache, runtime_image: str) -> None:
        self._cache, self._runtime_image = cache, runtime_image
        self._by_namespace: dict[str, dict[str, PhaseReadiness]] = {}

    def of(self, phase: Key) -> PhaseReadiness:
        namespace, name = phase
        known = self._by_namespace.setdefault(namespace, {})
        if name not in known:
            try:
                readiness: Revision | Failure = self._ready_revision(phase)
            except Failure as failure:
                readiness = failure.with_traceback(None)  # a traceback would keep its frames in memory
            known[name] = PhaseReadiness(self._cache.phase(phase), readiness)
        return known[name]

    def forget(self, namespace: str) -> None:
        self._by_namespace.pop(namespace, None)

    def _ready_revision(self, key: Key) -> Revision:
        namespace, name = key
        parsed = self._cache.phases.get(key)
        if parsed is None:
            message = f"Phase {name} does not exist in namespace {namespace}. Check its name, or apply it."
            raise Failure(Reason.PHASE_NOT_FOUND, message)
        if parsed.model is None:
            raise Failure(Reason.INVALID_SPEC, f"Correct {parsed.problem}.")
        phases = {other_key[1]: other.model for other_key, other in self._cache.phases.group(namespace).items()}
        competition = namespace, parsed.model.spec.competition
        effective = {phase.name: phase for phase in self._cache.phases_of(competition)}
        return ready_revision(
            effective[name], self._cache.competition(competition), phases | effective, self._runtime_image
        )
