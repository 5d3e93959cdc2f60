"""Defines how much an archive may hold."""

from dataclasses import dataclass

from podium.contract.sizes import MAX_UNPACKED_BYTES

GIB = 2**30


@dataclass(frozen=True)
class Limits:
    """Holds the limits for one kind of archive."""

    archive_bytes: int
    unpacked_bytes: int
    files: int  # folders count too
    depth: int
    trusted: bool = False  # may hold links to its own files, and zip entries that unpack in unbounded memory


SUBMISSION_LIMITS = Limits(archive_bytes=16 * GIB, unpacked_bytes=MAX_UNPACKED_BYTES, files=200_000, depth=64)
# The site and the transfer pod unpack a submission within these themselves, which saves it a Job.
SMALL_LIMITS = Limits(archive_bytes=32 << 20, unpacked_bytes=32 << 20, files=500, depth=64)
ORGANISER_LIMITS = Limits(archive_bytes=1024 * GIB, unpacked_bytes=2048 * GIB, files=5_000_000, depth=64, trusted=True)


def readable_size(size: float) -> str:
    if size == 1:
        return "1 byte"
    for unit in ("bytes", "KiB", "MiB", "GiB"):
        if size < 1024:
            return f"{size:.4g} {unit}"
        size /= 1024
    return f"{size:.4g} TiB"
