"""Defines how pods learn of the volume's reserve, and how they report its free space."""

from typing import NamedTuple

VARIABLE = "PODIUM_RESERVE"  # in bytes, or AUTO. Where it is unset, as under `podium run`, there is no reserve
AUTO = "auto"

_LARGEST_AUTO_BYTES = 512 << 20


class Space(NamedTuple):
    """Holds one measurement of the volume's file system, in bytes."""

    free: int
    total: int
    reserve: int


def default_reserve(total_bytes: int) -> int:
    """Returns 5% of the file system, within a bound: it may be a node's whole disk, which others fill too."""
    return min(total_bytes // 20, _LARGEST_AUTO_BYTES)
