"""How the site says no."""

import math
import time


class Refused(Exception):
    def __init__(self, status: int, reason: str, message: str, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.status, self.reason, self.message = status, reason, message
        self.headers = {} if retry_after is None else {"Retry-After": str(max(1, math.ceil(retry_after)))}


def not_found(what: str) -> Refused:
    """Also for what exists and is withheld, so that the answer tells nothing."""
    return Refused(404, "NotFound", f"There is no such {what}, or it is not shown to you.")


class RateLimit:
    """A burst of `count` for each key, regained over `seconds`."""

    _KEYS = 50_000

    def __init__(self, what: str, count: int, seconds: float) -> None:
        self._what, self._seconds, self._cost = what, seconds, seconds / count
        self._paid_off_at: dict[str, float] = {}

    def check(self, key: str) -> None:
        wait = self._paid_off_at.get(key, 0) + self._cost - self._seconds - time.monotonic()
        if wait > 0:
            raise Refused(429, "RateLimited", f"Too many {self._what}. Try again in {math.ceil(wait)} s.", wait)

    def spend(self, key: str) -> None:
        self.check(key)
        self._paid_off_at[key] = max(self._paid_off_at.pop(key, 0), time.monotonic()) + self._cost
        if len(self._paid_off_at) > self._KEYS:
            del self._paid_off_at[next(iter(self._paid_off_at))]
