"""Runs a staging Job, which fetches one source and puts it on the volume."""

import os
import shutil
import traceback
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import TypeVar
from urllib.parse import unquote

from podium.contract import staging, volume
from podium.contract.downloads import DownloadRequest
from podium.contract.network import DIRECT, Network
from podium.contract.reasons import Failure, Reason
from podium.contract.staging import StagingRequest, StagingResult
from podium.contract.volume import CONTENT, ORIGINAL, Area
from podium.store import space, uploads, web
from podium.store.archive import ORGANISER_LIMITS, is_archive, unpack, unpack_inner_zips
from podium.store.buckets import PROVIDERS, Bucket
from podium.store.disk import draft_in, link_or_copy, make_readable, move, publish, reporting_volume_faults
from podium.store.locks import download_turn
from podium.store.prepare import prepare
from podium.store.selection import segments_of, select
from podium.store.submitted import stage_submission

T = TypeVar("T")

TERMINATION_LOG = Path("/dev/termination-log")
TERMINATION_BYTES = 4000
_GONE = (Reason.DOWNLOAD_FAILED, Reason.UPLOAD_NOT_FOUND)


def stage(
    request: StagingRequest,
    volume_root: Path,
    credentials: Mapping[str, str] | None = None,
    lender: Path | None = None,
    network: Network = DIRECT,
) -> StagingResult:
    """Stages one source. A Failure comes back as a result with a reason.

    `credentials` holds the Secret's keys. `lender` is another Competition's volume, to take the upload from.
    """
    try:
        with reporting_volume_faults():
            if request.kind == "submission":
                return stage_submission(request, volume_root, _filename(request), network)
            return _stage_source(request, volume_root, credentials or {}, lender, network)
    except Failure as failure:
        return StagingResult(reason=failure.reason.value, message=failure.message)


def read_credentials(folder: Path) -> dict[str, str]:
    return {file.name: file.read_text("utf-8-sig", "replace").strip() for file in folder.glob("*") if file.is_file()}


def termination_message(result: StagingResult) -> bytes:
    while len(text := result.dumps().encode(errors="replace")) > TERMINATION_BYTES and result.message:
        result = replace(result, message=result.message[: len(result.message) * 3 // 4])
    return text


def main() -> None:
    try:
        request = DownloadRequest.loads(os.environ[staging.VARIABLE])
        credentials, lender = read_credentials(Path(staging.CREDENTIALS)), Path(staging.LENDER)
        network = Network.from_variables(os.environ)
        result = stage(request, Path(volume.MOUNT), credentials, lender if lender.is_dir() else None, network)
    except Exception as error:
        traceback.print_exc()
        message = f"Staging failed with {type(error).__name__}. The staging pod's log has the details."
        result = StagingResult(reason=Reason.INTERNAL_ERROR.value, message=message)
    measured = space.measure(Path(volume.MOUNT, Area.SUBMISSIONS))
    TERMINATION_LOG.write_bytes(termination_message(replace(result, space=list(measured) if measured else None)))


def _stage_source(
    request: StagingRequest, root: Path, credentials: Mapping[str, str], lender: Path | None, network: Network
) -> StagingResult:
    prepare(root)
    target = root / volume.staged(request.key)
    if existing := uploads.read_manifest(target):
        return existing
    with draft_in(target.parent) as draft, draft_in(target.parent) as scratch:
        tree = scratch / "tree"
        tree.mkdir()
        make_readable(tree)
        unpacked_key = request.unpacked_key if isinstance(request, DownloadRequest) else ""
        whole = bool(unpacked_key) and not segments_of(request.path)
        try:
            result = _fetch_into(tree, request, lender or root, credentials, network, whole)
            chosen = select(tree, request, result.filename, scratch, packed=bool(unpacked_key))
        except Failure as failure:
            # Earlier releases kept only a download's unpacked files, and its address may have expired since.
            unpacked = root / volume.staged(unpacked_key)
            if not unpacked_key or failure.reason not in _GONE or not (earlier := uploads.read_manifest(unpacked)):
                raise
            result, chosen = earlier, scratch / CONTENT
            shutil.copytree(
                unpacked / CONTENT, chosen, copy_function=lambda old, new: link_or_copy(Path(old), Path(new))
            )
        content = draft / CONTENT
        if chosen.is_dir():
            move(chosen, content)
        else:
            content.mkdir()
            make_readable(content)
            move(chosen, content / chosen.name)
        if request.unpack_inner_zips:
            unpack_inner_zips(content)
        result = replace(result, files=sum(len(files) for _, _, files in os.walk(content)))
        # A pod that was cut off and its replacement can both get here, with different files if the URL's changed.
        publish(draft, target, result.dumps(), keep_first=True)
        return uploads.read_manifest(target) or result


def _fetch_into(
    tree: Path, request: StagingRequest, root: Path, credentials: Mapping[str, str], network: Network, whole: bool
) -> StagingResult:
    """Puts the source's files in `tree`. With `whole`, an archive is put there as one file."""
    url = request.url or ""
    bucket = Bucket(url, credentials, network) if url.partition(":")[0].lower() in PROVIDERS else None
    if bucket and bucket.is_folder:
        sha256, size = bucket.copy_folder(tree)
        uploads.check_digest(sha256, request.sha256)
        return StagingResult(sha256=sha256, size=size)

    limit = uploads.size_limit(Area.ORGANISER, request.max_bytes)

    def fetch(consume: Callable[[Iterator[bytes]], T]) -> T:
        if bucket:
            return consume(bucket.read(bucket.key))
        return web.download(url, consume, limit, credentials.get("Authorization"), network=network)

    name = _filename(request)
    if request.upload:
        original, result = _find_upload(root, request.upload, request.filename)
        uploads.check_digest(result.sha256, request.sha256)
    elif request.sha256:
        digest = request.sha256.lower()
        with download_turn(root / Area.ORGANISER, digest):  # several sources often point into one archive
            if not uploads.find(root, Area.ORGANISER, digest, name):
                fetch(lambda chunks: uploads.receive(root, Area.ORGANISER, chunks, name, digest, limit))
        original, result = _find_upload(root, digest, name)
    else:
        original = tree.parent / ORIGINAL
        sha256, size = fetch(lambda chunks: uploads.save(chunks, original, limit))
        result = StagingResult(sha256=sha256, filename=name, size=size)

    if is_archive(original, result.filename) and not whole:
        unpack(original, tree, ORGANISER_LIMITS)
    else:
        link_or_copy(original, tree / result.filename)
    return result


def _find_upload(root: Path, sha256: str, filename: str | None) -> tuple[Path, StagingResult]:
    folder = root / volume.upload(Area.ORGANISER, sha256)
    result = uploads.read_manifest(folder, filename)
    if not result:
        message = f"The Competition's volume has no organiser's upload {sha256}. Upload the file, or give a url."
        raise Failure(Reason.UPLOAD_NOT_FOUND, message)
    return folder / ORIGINAL, result


def _filename(request: StagingRequest) -> str:
    path = (request.url or "").partition("#")[0].partition("?")[0].partition("://")[2].partition("/")[2]
    return uploads.plain_name(request.filename or unquote(path.rstrip("/")))


if __name__ == "__main__":
    main()
