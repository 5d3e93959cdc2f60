"""Compares a secret with what a request gave for it."""

import hmac


def matches_secret(given: str, secret: str) -> bool:
    """Tells whether the two are equal, in a time that does not reveal where they differ."""
    return hmac.compare_digest(given.encode(errors="replace"), secret.encode())
