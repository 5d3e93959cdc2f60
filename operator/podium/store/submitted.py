"""Does the work of a Submission's staging Job: it fetches a URL, or unpacks an upload that was stored packed."""

from pathlib import Path

from podium.contract.network import Network
from podium.contract.reasons import Failure, Reason
from podium.contract.staging import StagingRequest, StagingResult
from podium.contract.volume import Area
from podium.store import uploads, web
from podium.store.limits import SUBMISSION_LIMITS
from podium.store.unpacking import Bounds


def stage_submission(request: StagingRequest, root: Path, filename: str, network: Network) -> StagingResult:
    """Stores and unpacks the submission. `filename` is the name of a download."""
    limit, unpacked = uploads.size_limit(Area.SUBMISSIONS, request.max_bytes), request.max_unpacked_bytes
    bounds = Bounds(SUBMISSION_LIMITS.unpacked_bytes if unpacked is None else unpacked, request.share)
    if request.upload:
        return _unpack(request.upload, request.filename, root, limit, bounds)
    # Fetch even if the digest is on the volume, or knowing it would be enough to submit another participant's file.
    return web.download(
        request.url or "",
        lambda chunks: uploads.receive(root, Area.SUBMISSIONS, chunks, filename, request.sha256, limit, bounds),
        limit,
        allowed_hosts=request.allowed_hosts,
        network=network,
    )


def _unpack(sha256: str, filename: str | None, root: Path, max_bytes: int, bounds: Bounds) -> StagingResult:
    if stored := uploads.read_manifest(root / Area.SUBMISSIONS / sha256, filename):
        uploads.check_size(stored.size, max_bytes)
        if result := uploads.find(root, Area.SUBMISSIONS, sha256, stored.filename, bounds):
            return result
    raise Failure(Reason.UPLOAD_NOT_FOUND, uploads.NOT_ON_VOLUME)
