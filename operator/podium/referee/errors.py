"""Turns any exception in the referee into a Failure that can be reported."""

import errno
import sys

from podium.contract import plan, volume
from podium.contract.reasons import Failure, Reason
from podium.store.disk import volume_failure


def as_failure(error: Exception) -> Failure:
    """Returns the Failure to report. It also prints the traceback of an unexpected error, for the pod's log."""
    if isinstance(error, Failure):
        return error
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
        return Failure(Reason.VOLUME_FULL, "The disk is full. The organiser should enlarge or clear the volume.")
    if isinstance(error, OSError) and _is_on_volume(error) and (failure := volume_failure(error)):
        return failure
    sys.excepthook(type(error), error, error.__traceback__)
    return Failure(Reason.INTERNAL_ERROR, f"The referee failed. Tell the organiser, and submit again.\n{error!r}")


def _is_on_volume(error: OSError) -> bool:
    return f"{error.filename}/".startswith((f"{volume.MOUNT}/", f"{plan.RESULTS}/")) or error.errno == errno.ESTALE
