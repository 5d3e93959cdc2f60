"""Limits how often one address or participant may do something."""

import math
import time
from collections.abc import Callable

from podium.site.refusals import Refused
from podium.site.wording import duration


class RateLimit:
    """A RateLimit allows each key a burst of `count` actions, which it regains evenly over `seconds`.

    `count` may be a function. When its value changes, every key starts afresh.
    """

    _MAX_KEYS = 50_000

    def __init__(self, actions: str, count: int | Callable[[], int], seconds: float) -> None:
        self._actions, self._count, self._seconds = actions, count, seconds
        self._interval = 0.0  # in which a key regains one action
        self._refilled_at: dict[str, float] = {}  # when each key has its whole burst again, least recently used first

    def check(self, key: str) -> None:
        """Refuses the request if the key has no action left."""
        interval = self._seconds / (self._count() if callable(self._count) else self._count)
        if interval != self._interval:
            self._interval, self._refilled_at = interval, {}
        wait = self._refilled_at.get(key, 0) + self._interval - self._seconds - time.monotonic()
        if wait > 0:
            message = f"Too many {self._actions}. Try again in {duration(math.ceil(wait))}."
            raise Refused(429, "RateLimited", message, wait)

    def allows(self, key: str) -> bool:
        """Counts one action against the key, or returns False if it has none left."""
        try:
            self.spend(key)
        except Refused:
            return False
        return True

    def spend(self, key: str) -> None:
        """Counts one action against the key, or refuses the request if it has none left."""
        self.check(key)
        self._refilled_at[key] = max(self._refilled_at.pop(key, 0), time.monotonic()) + self._interval
        if len(self._refilled_at) > self._MAX_KEYS:
            del self._refilled_at[next(iter(self._refilled_at))]
