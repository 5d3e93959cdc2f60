"""The staging Job: fetches one source and puts it on the volume."""

import fcntl
import os
import shutil
import traceback
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import TypeVar
from urllib.parse import unquote

from podium.contract import staging, volume
from podium.contract.reasons import Failure, Reason
from podium.contract.staging import StagingRequest, StagingResult
from podium.contract.volume import CONTENT, ORIGINAL, Area
from podium.store import uploads, web
from podium.store.archive import ORGANISER_LIMITS, is_archive, unpack, unpack_inner_zips
from podium.store.buckets import PROVIDERS, Bucket
from podium.store.disk import LOCKS, draft_in, make_readable, publish, reporting_full_volume
from podium.store.selection import select

T = TypeVar("T")

TERMINATION_LOG = Path("/dev/termination-log")
TERMINATION_BYTES = 4000


def stage(
    order: StagingRequest, volume_root: Path, credentials: Mapping[str, str] | None = None, lender: Path | None = None
) -> StagingResult:
    """A Failure comes back as a Receipt with a reason. `credentials` holds the Secret's keys.

    `lender` is another Competition's volume, to take the upload from.
    """
    try:
        with reporting_full_volume():
            if order.kind == "submission":
                return _stage_submission(order, volume_root)
            return _stage_source(order, volume_root, credentials or {}, lender)
    except Failure as failure:
        return StagingResult(reason=failure.reason.value, message=failure.message)


def read_credentials(folder: Path) -> dict[str, str]:
    return {file.name: file.read_text("utf-8-sig", "replace").strip() for file in folder.glob("*") if file.is_file()}


def termination_message(receipt: StagingResult) -> bytes:
    while len(text := receipt.dumps().encode(errors="replace")) > TERMINATION_BYTES and receipt.message:
        receipt = replace(receipt, message=receipt.message[: len(receipt.message) * 3 // 4])
    return text


def main() -> None:
    try:
        order = StagingRequest.loads(os.environ[staging.VARIABLE])
        credentials, lender = read_credentials(Path(staging.CREDENTIALS)), Path(staging.LENDER)
        receipt = stage(order, Path(volume.MOUNT), credentials, lender if lender.is_dir() else None)
    except Exception as error:
        traceback.print_exc()
        message = f"Staging failed with {type(error).__name__}. The staging pod's log has the details."
        receipt = StagingResult(reason=Reason.INTERNAL_ERROR.value, message=message)
    TERMINATION_LOG.write_bytes(termination_message(receipt))


def _stage_submission(order: StagingRequest, root: Path) -> StagingResult:
    # Even a known digest is fetched: knowing it must not be enough to hand in another participant's file.
    limit = uploads.size_limit(Area.SUBMISSIONS, order.max_bytes)
    return web.download(
        order.url or "",
        lambda chunks: uploads.receive(root, Area.SUBMISSIONS, chunks, _filename(order), order.sha256, limit),
        limit,
        allowed_hosts=order.allowed_hosts,
    )


def _stage_source(
    order: StagingRequest, root: Path, credentials: Mapping[str, str], lender: Path | None
) -> StagingResult:
    target = root / volume.staged(order.key)
    if known := uploads.read_receipt(target):
        return known
    with draft_in(target.parent) as draft, draft_in(target.parent) as scratch:
        tree = scratch / "tree"
        tree.mkdir()
        make_readable(tree)
        receipt = _fill(tree, order, lender or root, credentials)
        chosen = select(tree, order, receipt.filename, scratch)
        content = draft / CONTENT
        if chosen.is_dir():
            chosen.rename(content)
        else:
            content.mkdir()
            make_readable(content)
            chosen.rename(content / chosen.name)
        if order.unpack_inner_zips:
            unpack_inner_zips(content)
        receipt = replace(receipt, files=sum(len(files) for _, _, files in os.walk(content)))
        publish(draft, target, receipt.dumps())
        return receipt


def _fill(tree: Path, order: StagingRequest, root: Path, credentials: Mapping[str, str]) -> StagingResult:
    bucket = Bucket(order.url, credentials) if order.url and order.url.partition(":")[0].lower() in PROVIDERS else None
    if bucket and bucket.is_folder:
        sha256, size = bucket.copy_folder(tree)
        uploads.check_digest(sha256, order.sha256)
        return StagingResult(sha256=sha256, size=size)

    limit = uploads.size_limit(Area.ORGANISER, order.max_bytes)

    def fetch(consume: Callable[[Iterator[bytes]], T]) -> T:
        if bucket:
            return consume(bucket.read(bucket.key))
        return web.download(order.url or "", consume, limit, credentials.get("Authorization"))

    name = _filename(order)
    if order.upload:
        original, receipt = _uploaded(root, order.upload, order.filename)
        uploads.check_digest(receipt.sha256, order.sha256)
    elif order.sha256:
        digest = order.sha256.lower()
        locks = root / Area.ORGANISER / LOCKS
        locks.mkdir(parents=True, exist_ok=True)
        with (locks / digest).open("w") as lock:  # several sources often point into one archive
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not uploads.find(root, Area.ORGANISER, digest, name):
                fetch(lambda chunks: uploads.receive(root, Area.ORGANISER, chunks, name, digest, limit))
        original, receipt = _uploaded(root, digest, name)
    else:
        original = tree.parent / ORIGINAL
        sha256, size = fetch(lambda chunks: uploads.save(chunks, original, limit))
        receipt = StagingResult(sha256=sha256, filename=name, size=size)

    if is_archive(original, receipt.filename):
        unpack(original, tree, ORGANISER_LIMITS)
    else:
        try:
            os.link(original, tree / receipt.filename)
        except OSError:  # another mount, or a file system without hard links
            shutil.copy(original, tree / receipt.filename)
    return receipt


def _uploaded(root: Path, sha256: str, filename: str | None) -> tuple[Path, StagingResult]:
    folder = root / volume.upload(Area.ORGANISER, sha256)
    receipt = uploads.read_receipt(folder, filename)
    if not receipt:
        message = f"The Competition's volume has no organiser's upload {sha256}. Upload the file, or give a url."
        raise Failure(Reason.UPLOAD_NOT_FOUND, message)
    return folder / ORIGINAL, receipt


def _filename(order: StagingRequest) -> str:
    path = (order.url or "").partition("#")[0].partition("?")[0].partition("://")[2].partition("/")[2]
    return uploads.plain_name(order.filename or unquote(path.rstrip("/")))


if __name__ == "__main__":
    main()
