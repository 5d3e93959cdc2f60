"""Detects a watch that has stopped delivering events. Kopf's own liveness check does not."""

from podium.kube.resources import Resource

SILENCE_SECONDS = 30

Watch = tuple[Resource, str | None]  # the namespace is None for a cluster-wide watch


class WatchHealth:
    """Counts a watch as dead when it stays silent although a version is known to exist that it has not delivered."""

    def __init__(self) -> None:
        self._delivered: dict[Watch, int] = {}
        self._expected: dict[Watch, tuple[int, float]] = {}  # the version, and since when the watch has been silent

    def note_delivery(self, watch: Watch, version: int, now: float) -> None:
        self._delivered[watch] = max(version, self._delivered.get(watch, 0))
        if expected := self._expected.pop(watch, None):
            self.expect(watch, expected[0], now)

    def expect(self, watch: Watch, version: int, now: float) -> None:
        """Notes that a write or a list has shown this version."""
        if version > self._delivered.get(watch, 0):
            expected, since = self._expected.get(watch, (0, now))
            self._expected[watch] = max(version, expected), since

    def dead(self, now: float) -> list[Watch]:
        return [watch for watch, (_, since) in self._expected.items() if now - since > SILENCE_SECONDS]
