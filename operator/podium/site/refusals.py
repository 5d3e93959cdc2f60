"""Defines the error with which the site refuses a request."""

import math


class Refused(Exception):
    """Refused ends a request with an HTTP status, a reason for programs and a message for people."""

    def __init__(self, status: int, reason: str, message: str, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.status, self.reason, self.message = status, reason, message
        self.headers = {} if retry_after is None else {"Retry-After": str(max(1, math.ceil(retry_after)))}


def not_found(kind: str) -> Refused:
    """Returns the 404 for something missing or withheld. The two look the same, so that it reveals nothing."""
    return Refused(404, "NotFound", f"There is no such {kind}, or it is not shown to you.")
