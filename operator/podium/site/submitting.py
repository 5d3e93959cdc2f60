"""Stores a participant's upload and creates its Submission, or creates one of an image."""

import secrets
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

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
from podium.rules import images
from podium.site import submissions
from podium.site.context import RequestContext
from podium.site.phases import check_may_submit, check_may_upload, max_bytes
from podium.site.refusals import Refused
from podium.site.schemas.submissions import SubmissionView
from podium.store import uploads
from podium.store.disk import reporting_full_volume

T = TypeVar("T")
Source = dict[str, str]

NAME_PREFIX = "s-"
MAX_CONCURRENT_UPLOADS = 2  # for each participant
_STALL_SECONDS = 120
_HTTP_STATUSES = {Reason.TOO_LARGE: 413, Reason.VOLUME_FULL: 507, Reason.VOLUME_NOT_WRITABLE: 507}


async def submit(
    context: RequestContext, phase_name: str, filename: str, idempotency_key: str | None
) -> tuple[SubmissionView, bool]:
    """Returns the Submission and whether it is new. Every check that needs no body runs before a byte is read."""

    async def store(phase: Phase, participant: str) -> Source:
        check_is_a_file(context)
        check_may_upload(context, phase, int(context.request.headers.get("Content-Length", 0)))

        def receive(chunks: Iterator[bytes]) -> StagingResult:
            with reporting_full_volume():
                root, limit = context.site.volume, max_bytes(phase)
                return uploads.receive(root, Area.SUBMISSIONS, chunks, filename, max_bytes=limit)

        with at_most(MAX_CONCURRENT_UPLOADS, context.site.uploading, participant), refusing_failures():
            context.site.uploads.spend(participant)
            return source_of(await stream_body(context, receive))

    return await _submit_once(context, phase_name, idempotency_key, store)


async def submit_image(
    context: RequestContext, phase_name: str, image: str, idempotency_key: str | None
) -> tuple[SubmissionView, bool]:
    """Returns the Submission and whether it is new. The operator checks the name again, and asks the registry."""

    async def check(phase: Phase, participant: str) -> Source:
        check_may_submit(context, phase)
        if refusal := images.name_refusal(phase.spec.submission_images, image, participant):
            raise Refused(422, refusal.reason, refusal.message)
        context.site.uploads.spend(participant)
        return {"image": image.strip()}

    return await _submit_once(context, phase_name, idempotency_key, check)


async def _submit_once(
    context: RequestContext, phase_name: str, key: str | None, get_source: Callable[[Phase, str], Awaitable[Source]]
) -> tuple[SubmissionView, bool]:
    """Creates the Submission of this key, unless it exists. `get_source` is given the Phase and the participant."""
    participant, phase = context.principal.signed_in().shown_name, context.cache.phase(phase_name)
    name = submission_name(context, phase, key)
    await context.catch_up()
    if cached := context.cache.submission(name):
        return submissions.view(context, cached), False
    is_new = await create(context, name, phase, await get_source(phase, participant))
    return submissions.written(context, name), is_new


def submission_name(context: RequestContext, phase: Phase, idempotency_key: str | None) -> str:
    """Derives the name from the key, so the API server refuses a second Submission whichever replica creates it."""
    participant, key = context.principal.signed_in().shown_name, idempotency_key or secrets.token_hex()
    return NAME_PREFIX + sign(context.cache.signing_key, "submission", participant, phase.name, key)[:16]


def source_of(stored: StagingResult) -> Source:
    return {"upload": stored.sha256, "filename": stored.filename}


async def create(context: RequestContext, name: str, phase: Phase, source: Source) -> bool:
    """Creates the Submission, and returns False if it existed already."""
    # The participant and every other field come from here, never from the request.
    participant = context.principal.signed_in().shown_name
    body = {"metadata": {"name": name}, "spec": {"phase": phase.name, "participant": participant, "source": source}}
    return await context.cache.create(SUBMISSIONS, body)


def check_is_a_file(context: RequestContext) -> None:
    if context.request.headers.get("Content-Type", "").startswith("multipart/"):
        raise Refused(415, "NotAFile", "Send the file itself as the body, as `curl --data-binary @FILE` does.")


@contextmanager
def at_most(limit: int, under_way: dict[str, int], participant: str) -> Iterator[None]:
    """Counts the block as under way for the participant, or refuses it if `limit` others are."""
    if under_way.get(participant, 0) >= limit:
        raise Refused(429, "RateLimited", "Wait for your other uploads to end.", 5)
    under_way[participant] = under_way.get(participant, 0) + 1
    try:
        yield
    finally:
        under_way[participant] -= 1


@contextmanager
def refusing_failures() -> Iterator[None]:
    try:
        yield
    except Failure as failure:
        raise Refused(_HTTP_STATUSES.get(failure.reason, 422), failure.reason, failure.message) from failure


async def in_own_thread(work: Callable[[], T]) -> T:
    """Runs slow work with its own limiter, so that uploads cannot use up the threads that serve files."""
    return await anyio.to_thread.run_sync(work, limiter=anyio.CapacityLimiter(1))


async def stream_body(context: RequestContext, write: Callable[[Iterator[bytes]], T]) -> T:
    """Calls `write` in a thread, with the request's body as it arrives."""
    stream: AsyncIterator[bytes] = context.request.stream()

    async def read() -> bytes:
        with anyio.fail_after(_STALL_SECONDS):
            return await anext(stream, b"")

    def chunks() -> Iterator[bytes]:
        if not (first := anyio.from_thread.run(read)):
            raise Refused(422, "EmptyFile", "The file is empty.")
        yield first
        yield from iter(lambda: anyio.from_thread.run(read), b"")

    try:
        return await in_own_thread(lambda: write(chunks()))
    except (ClientDisconnect, TimeoutError) as error:
        raise Refused(408, "Interrupted", "The upload was interrupted. Send it again.") from error
