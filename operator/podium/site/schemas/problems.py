"""Defines the body of a refusal."""

from podium.api.common import Model


class Problem(Model):
    """Says why a request is refused."""

    reason: str
    message: str
