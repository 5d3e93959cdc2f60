"""Decides whether the site takes an upload: before its first byte, and again as of its last."""

import asyncio
import copy
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime

from podium.api.phase import Phase
from podium.contract.layouts import unpacks
from podium.contract.reasons import Failure, Reason
from podium.contract.staging import Share
from podium.contract.volume import Area
from podium.kube.api import ApiError
from podium.rules import storage
from podium.site.context import RequestContext
from podium.site.phases import check_may_upload
from podium.site.receiving import in_own_thread
from podium.site.refusals import Refused
from podium.store import shares
from podium.store.archive import check_format
from podium.store.space import Room
from podium.store.unpacking import Bounds

CATCH_UP_SECONDS = 3
_HTTP_STATUSES = {Reason.TOO_LARGE: 413, Reason.VOLUME_FULL: 507, Reason.VOLUME_NOT_WRITABLE: 507}
_FULL = "The competition's storage has no room for this file. Tell the organiser, and then send it again."


async def check_before(context: RequestContext, phase: Phase, filename: str, size: int, copies: int = 1) -> None:
    """Refuses what needs no body to tell. `copies` is how often the volume must hold the file while it is stored.

    It asks the API server only before it refuses, since a slow answer would use up the sender's time.
    """
    try:
        check_may_upload(context, phase, size)
    except Refused:
        await catch_up(context)
        check_may_upload(context, phase, size)
    share, root = _share(context), context.site.volume

    def check_room() -> None:
        if share and max(size, 1) > (left := shares.bytes_left(share, root)):
            raise shares.exceeded(share, left)
        Room(root / Area.SUBMISSIONS).take(copies * size)

    with refusing_failures():
        if unpacks(
            (run.spec.layout for run in _first_runs(context, phase) if run.spec.accepted != "Results"), filename
        ):
            check_format(filename)
        await in_own_thread(check_room)


async def check_after(context: RequestContext, phase_name: str, size: int, submitted: datetime) -> None:
    """Judges the schedule and the quota at the time submitted, with what other replicas wrote meanwhile."""
    await catch_up(context)
    then = copy.copy(context)
    then.now = submitted
    check_may_upload(then, context.cache.phase(phase_name), size)


async def catch_up(context: RequestContext) -> None:
    """Reads what other replicas wrote, unless the API server is slow. The operator judges each Submission again."""
    with suppress(TimeoutError, ApiError):
        async with asyncio.timeout(CATCH_UP_SECONDS):
            await context.catch_up()


def bounds(context: RequestContext, phase: Phase) -> Bounds:
    return Bounds(phase.spec.max_unpacked_bytes, _share(context), only_small=True)


@contextmanager
def refusing_failures() -> Iterator[None]:
    try:
        yield
    except Failure as failure:
        message = _FULL if failure.reason is Reason.VOLUME_FULL else failure.message
        raise Refused(_HTTP_STATUSES.get(failure.reason, 422), failure.reason, message) from failure


def _share(context: RequestContext) -> Share | None:
    own = context.cache.submissions_by(context.principal.signed_in().shown_name)
    return storage.share(context.competition, (storage.Stored.of(cached.submission) for cached in own))


def _first_runs(context: RequestContext, phase: Phase) -> list[Phase]:
    names = {child.phase for child in phase.spec.children} or {phase.name}
    return [other for other in context.cache.phases() if other.name in names]
