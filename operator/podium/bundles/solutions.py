"""Checks the solution file of each Phase that is scored by a metric."""

from collections.abc import Callable

from podium.bundles.model import Imported
from podium.contract.objects import Json


def check(imported: Imported, file_of: Callable[[Json], str]) -> None:
    """The objects must have passed `checks.check`."""
