"""Defines the limits on sizes that apply where a spec gives none."""

MAX_UNPACKED_BYTES = 32 << 30

_UNPACKED_RATIO = 100
_LEAST_UNPACKED_BYTES = 256 << 20


def default_unpacked_bytes(max_submission_bytes: int | None) -> int:
    """Returns how much an archive may unpack to, given the limit on its own size."""
    if max_submission_bytes is None:
        return MAX_UNPACKED_BYTES
    return min(max(_UNPACKED_RATIO * max_submission_bytes, _LEAST_UNPACKED_BYTES), MAX_UNPACKED_BYTES)
