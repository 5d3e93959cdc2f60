"""Remembers why a Phase's standby pods do not start, and when to try again."""

from collections.abc import Collection
from dataclasses import dataclass

from podium.controller.clock import Clock
from podium.rules.standby import Shape

_MAX_BACKOFF_SECONDS = 300


@dataclass
class _Trouble:
    message: str
    failures: int = 0
    retry_at: float = 0


class Troubles:
    """Holds one Phase's troubles, by the shape of pod."""

    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._by_shape: dict[Shape, _Trouble] = {}

    def note_wait(self, shape: Shape, message: str) -> None:
        self._by_shape.setdefault(shape, _Trouble(message)).message = message

    def note_failure(self, shape: Shape, message: str) -> None:
        self.note_wait(shape, message)
        trouble = self._by_shape[shape]
        trouble.failures += 1
        trouble.retry_at = self._clock.monotonic() + min(2 ** min(trouble.failures, 10), _MAX_BACKOFF_SECONDS)

    def keep_only(self, shapes: Collection[Shape]) -> None:
        self._by_shape = {shape: trouble for shape, trouble in self._by_shape.items() if shape in shapes}

    def delays(self) -> list[tuple[float, Shape]]:
        """Returns the shapes that are not to be started yet, each with the seconds until then."""
        now = self._clock.monotonic()
        return [(each.retry_at - now, shape) for shape, each in self._by_shape.items() if each.retry_at > now]

    def summary(self) -> str | None:
        troubles = self._by_shape.items()
        return next((f"A standby pod of {shape.phase} did not start. {each.message}" for shape, each in troubles), None)
