"""Takes an upload, and makes its Submission."""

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
from podium.site.shapes import SubmissionView
from podium.store import uploads
from podium.store.disk import reporting_full_volume

_AT_ONCE = 2  # for each participant
_STALL_SECONDS = 120
_STATUSES = {Reason.TOO_LARGE: 413, Reason.VOLUME_FULL: 507}


async def submit(
    visit: RequestContext, phase_name: str, filename: str, retry_key: str | None
) -> tuple[SubmissionView, bool]:
    """The Submission, and whether it is new. All that can be refused is, before a byte is read."""
    participant, phase = visit.signed_in().shown_name, visit.catalogue.phase(phase_name)
    name = (
        "s-" + sign(visit.catalogue.key, "submission", participant, phase.name, retry_key or secrets.token_hex())[:16]
    )
    if held := visit.catalogue.submission(name):
        return submissions.view(visit, held), False
    headers, site = visit.request.headers, visit.site
    if headers.get("Content-Type", "").startswith("multipart/"):
        raise Refused(415, "NotAFile", "Send the file itself as the body, as `curl --data-binary @FILE` does.")
    check_may_submit(visit, phase, int(headers.get("Content-Length", 0)))
    if site.uploading.get(participant, 0) >= _AT_ONCE:
        raise Refused(429, "RateLimited", "Wait for your other uploads to end.", 5)
    site.uploads.spend(participant)

    site.uploading[participant] = site.uploading.get(participant, 0) + 1
    try:
        receipt = await _store(visit, phase, filename)
    finally:
        site.uploading[participant] -= 1
    # The participant and every other field come from here, never from the request.
    source = {"upload": receipt.sha256, "filename": receipt.filename}
    body = {"metadata": {"name": name}, "spec": {"phase": phase.name, "participant": participant, "source": source}}
    is_new = await visit.catalogue.create(SUBMISSIONS, body)
    return submissions.view(visit, submissions.readable(visit, name)), is_new


async def _store(visit: RequestContext, phase: Phase, filename: str) -> StagingResult:
    stream: AsyncIterator[bytes] = visit.request.stream()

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
            return uploads.receive(visit.site.volume, Area.SUBMISSIONS, chunks(), filename, max_bytes=max_bytes(phase))

    try:
        # A limiter of its own, so that slow uploads cannot use up the threads that serve files.
        return await anyio.to_thread.run_sync(receive, limiter=anyio.CapacityLimiter(1))
    except Failure as failure:
        raise Refused(_STATUSES.get(failure.reason, 422), failure.reason, failure.message) from failure
    except (ClientDisconnect, TimeoutError) as error:
        raise Refused(408, "Interrupted", "The upload was interrupted. Send it again.") from error
