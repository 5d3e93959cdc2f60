"""Tells the time. Reconcilers get a Clock, so that a test can give them another."""

import time
from datetime import UTC, datetime


class Clock:
    """The system's clocks."""

    def exact(self) -> datetime:
        """Returns the time of day, for deadlines."""
        return datetime.now(UTC)

    def now(self) -> datetime:
        """Returns the time of day in whole seconds, which is how a status stores it."""
        return self.exact().replace(microsecond=0)

    def monotonic(self) -> float:
        """Returns seconds that never go back, for durations."""
        return time.monotonic()
