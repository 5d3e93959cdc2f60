"""Warns of leaderboards that would not rank as their organiser expects."""

from collections.abc import Callable

from podium.bundles.model import Imported
from podium.contract.objects import Json


def check(imported: Imported, file_of: Callable[[Json], str]) -> None:
    """The objects must have passed `checks.check`."""
