"""Describes what went wrong in words that tell the user what to do."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from podium.kube.api import ApiError


class CommandError(Exception):
    """A CommandError ends a command with exit code 1. Its text is printed on one line."""


def explain(error: "ApiError") -> str:
    """Returns the API server's error, with advice for the common ones."""
    if error.status == 401:
        return "The cluster does not accept your credentials. Log in again, and check with `kubectl auth whoami`."
    if error.status == 403 and ("cannot" in error.message or error.reason == "UpgradeRefused"):
        return f"{error.message.rstrip('.')}. Ask the cluster's administrator for that permission."
    if error.status == 404 and (not error.reason or "could not find the requested resource" in error.message):
        return "This cluster does not have Podium's CRDs. Install the Helm chart, or choose another --context."
    return error.message
