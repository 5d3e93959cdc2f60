"""Keeps writers out of the volume's reserve, so that logs and reports can still be saved when it is otherwise full."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from podium.contract import space
from podium.contract.reasons import Failure, Reason
from podium.contract.space import Space

BLOCK_BYTES = 4096  # the least that a file or a folder takes

_UNCHECKED_BYTES = 4 << 20  # each measurement is a request on a network volume
_RESERVED_INODES = 10_000
_FULL = "The competition's storage is full, but for its reserve. The organiser must enlarge it or free some space."


class Room:
    """Counts what one writer adds to the volume, and fails with VolumeFull before that would reach the reserve."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._unchecked = 0  # how much may be written before the next measurement

    def take(self, size: int) -> None:
        """Call it before writing `size` bytes."""
        self._unchecked -= size
        if self._unchecked >= 0 or space.VARIABLE not in os.environ:
            return
        details = _file_system(self._path)
        free, total, reserve = _space(details)
        if not total:  # some FUSE drivers tell no sizes
            return
        lacks_inodes = reserve and details.f_favail < min(details.f_files // 20, _RESERVED_INODES)
        if free - reserve < size or lacks_inodes:
            raise Failure(Reason.VOLUME_FULL, _FULL)
        self._unchecked = min(free - reserve - size, _UNCHECKED_BYTES)

    def taking(self, chunks: Iterable[bytes]) -> Iterator[bytes]:
        for chunk in chunks:
            self.take(len(chunk))
            yield chunk


def measure(path: Path) -> Space | None:
    """Returns the space of the volume that holds `path`, or None if that cannot be told."""
    with suppress(OSError):
        if space.VARIABLE in os.environ and (measured := _space(_file_system(path))).total:
            return measured
    return None


def _file_system(path: Path) -> os.statvfs_result:
    return os.statvfs(next(place for place in (path, *path.parents) if place.exists()))


def _space(details: os.statvfs_result) -> Space:
    total, setting = details.f_blocks * details.f_frsize, os.environ[space.VARIABLE]
    reserve = space.default_reserve(total) if setting == space.AUTO else int(setting)
    return Space(details.f_bavail * details.f_frsize, total, reserve)
