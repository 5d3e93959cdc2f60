"""Stores a participant's upload, and creates its Submission."""

import secrets
from collections.abc import AsyncIterator, Iterator

import anyio
import anyio.from_thread
import anyio.to_thread
from starlette.requests import ClientDisconnect

from podium.api.phase import Phase
from podium.api.public import sign
from podium.contract.reasons import Failure, Reason
from podium.contract.staging import StagingResult
from podium.contract.volume import Area
from podium.kube.resources import SUBMISSIONS
from podium.site import submissions
from podium.site.context import RequestContext
from podium.site.phases import check_may_submit, max_bytes
from podium.site.refusals import Refused
from podium.site.schemas import SubmissionView
from podium.store import uploads
from podium.store.disk import reporting_full_volume

_MAX_CONCURRENT_UPLOADS = 2  # for each participant
_STALL_SECONDS = 120
_HTTP_STATUSES = {Reason.TOO_LARGE: 413, Reason.VOLUME_FULL: 507}


async def submit(
    context: RequestContext, phase_name: str, filename: str, idempotency_key: str | None
) -> tuple[SubmissionView, bool]:
    """Returns the Submission and whether it is new. Every check that needs no body runs before a byte is read."""
    participant, phase = context.principal.signed_in().shown_name, context.cache.phase(phase_name)
    name = (
        "s-"
        + sign(
            context.cache.signing_key, "submission", participant, phase.name, idempotency_key or secrets.token_hex()
        )[:16]
    )
    if cached := context.cache.submission(name):
        return submissions.view(context, cached), False
    headers, site = context.request.headers, context.site
    if headers.get("Content-Type", "").startswith("multipart/"):
        raise Refused(415, "NotAFile", "Send the file itself as the body, as `curl --data-binary @FILE` does.")
    check_may_submit(context, phase, int(headers.get("Content-Length", 0)))
    if site.uploading.get(participant, 0) >= _MAX_CONCURRENT_UPLOADS:
        raise Refused(429, "RateLimited", "Wait for your other uploads to end.", 5)
    site.uploads.spend(participant)

    site.uploading[participant] = site.uploading.get(participant, 0) + 1
    try:
        stored = await _store(context, phase, filename)
    finally:
        site.uploading[participant] -= 1
    # The participant and every other field come from here, never from the request.
    source = {"upload": stored.sha256, "filename": stored.filename}
    body = {"metadata": {"name": name}, "spec": {"phase": phase.name, "participant": participant, "source": source}}
    is_new = await context.cache.create(SUBMISSIONS, body)
    return submissions.view(context, submissions.require_readable(context, name)), is_new


async def _store(context: RequestContext, phase: Phase, filename: str) -> StagingResult:
    """Streams the request body to the volume, in a thread."""
    stream: AsyncIterator[bytes] = context.request.stream()

    async def read() -> bytes:
        with anyio.fail_after(_STALL_SECONDS):
            return await anext(stream, b"")

    def chunks() -> Iterator[bytes]:
        if not (first := anyio.from_thread.run(read)):
            raise Refused(422, "EmptyFile", "The file is empty.")
        yield first
        yield from iter(lambda: anyio.from_thread.run(read), b"")

    def receive() -> StagingResult:
        with reporting_full_volume():
            return uploads.receive(
                context.site.volume, Area.SUBMISSIONS, chunks(), filename, max_bytes=max_bytes(phase)
            )

    try:
        # Each upload has its own limiter, so that slow uploads cannot use up the threads that serve files.
        return await anyio.to_thread.run_sync(receive, limiter=anyio.CapacityLimiter(1))
    except Failure as failure:
        raise Refused(_HTTP_STATUSES.get(failure.reason, 422), failure.reason, failure.message) from failure
    except (ClientDisconnect, TimeoutError) as error:
        raise Refused(408, "Interrupted", "The upload was interrupted. Send it again.") from error
