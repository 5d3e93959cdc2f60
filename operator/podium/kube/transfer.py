"""Moves files to and from a Competition's volume, through a transfer pod."""

import asyncio
import hashlib
import json
import tarfile
import tempfile
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager, suppress
from functools import partial
from pathlib import Path

from podium.contract.objects import Json
from podium.contract.reasons import Failure, Reason
from podium.contract.staging import StagingResult
from podium.contract.volume import Area
from podium.kube.api import Api, ApiError
from podium.kube.execute import Exit, execute
from podium.kube.transfer_pod import TransferPod, transfer_pod
from podium.store.folders import extract_tar
from podium.store.uploads import check_size, size_limit

CONTAINER = "agent"
AGENT = ["python", "-m", "podium.store.agent"]
PING_SECONDS = 45
MESSAGE_BYTES = 2**18
SMALL_BYTES = 2**18  # sending this much takes no longer than asking whether it is needed


class _PodFailure(Failure):
    """A verb ended with no word from the agent, as it does when the pod stops."""


class VolumeClient:
    """Works on a Competition's volume by running podium.store.agent in a transfer pod."""

    def __init__(self, api: Api, ns: str, pod: TransferPod) -> None:
        self._api = api
        self._ns = ns
        self._pod = pod

    async def upload(
        self, area: Area, path: Path, filename: str, on_progress: Callable[[int], object] = lambda sent: None
    ) -> StagingResult:
        """Uploads a file. A large one is not sent if the volume has it. `on_progress` gets the bytes sent so far."""
        size = path.stat().st_size
        check_size(size, size_limit(area))
        arguments = {"area": area, "sha256": await asyncio.to_thread(_digest, path), "filename": filename}

        answer = bytearray()
        ask = partial(self.run, "has", arguments, answer.extend)
        send = partial(self.run, "receive", {**arguments, "size": size}, answer.extend)
        if size > SMALL_BYTES:
            await ask()
            if not answer:
                await send(_content(path, size, on_progress))
        else:
            try:
                await send(b"".join([chunk async for chunk in _content(path, size, lambda sent: None)]))
            except Failure:
                await ask()  # a full volume takes no bytes, but may have these already
                if not answer:
                    raise
        on_progress(size)
        return StagingResult.loads(answer.decode())

    async def has_each(self, uploads: Sequence[tuple[Area, str, str]]) -> list[bool]:
        """Tells which of the uploads, given as area, digest and file name, are on the volume."""
        asked = [{"area": area, "sha256": sha256, "filename": filename} for area, sha256, filename in uploads]
        if self._pod.is_shared:
            request, answer = json.dumps(asked).encode(), bytearray()
            await self.run("has_each", {"size": len(request)}, answer.extend, request)
            return list(json.loads(answer))
        answers = [bytearray() for _ in asked]  # an older operator's image lacks that verb
        for arguments, answer in zip(asked, answers, strict=True):
            await self.run("has", arguments, answer.extend)
        return list(map(bool, answers))

    async def download(
        self, path: str, dest: Path, on_progress: Callable[[int], object] = lambda received: None
    ) -> int:
        """Copies a folder's files, or one file, into `dest`. Returns how many there were."""
        return await self._extract(partial(self.run, "send", {"path": path}), dest, on_progress)

    async def download_cases(self, runs: list[str], dest: Path, on_progress: Callable[[int], object]) -> int:
        """Copies the cases files of these runs' folders into `dest`, laid out like the volume. Returns their number."""
        request = json.dumps(runs).encode()
        send = partial(self.run, "cases", {"size": len(request)}, stdin=request)
        return await self._extract(send, dest, on_progress)

    async def _extract(
        self,
        send: Callable[[Callable[[bytes], object]], Awaitable[None]],
        dest: Path,
        on_progress: Callable[[int], object],
    ) -> int:
        """Runs a verb that prints a tar, and extracts that into `dest`."""
        dest.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryFile(dir=dest) as spool:

            def write(data: bytes) -> None:
                spool.write(data)
                on_progress(spool.tell())

            await send(write)
            cut_short = Failure(Reason.DOWNLOAD_FAILED, "The download was cut short. Try again.")
            if spool.tell() % tarfile.RECORDSIZE:
                raise cut_short
            spool.seek(0)
            try:
                return extract_tar(spool, dest)
            except tarfile.TarError as error:
                raise cut_short from error

    async def save_snapshot(self, dest: Path, on_progress: Callable[[int], object]) -> None:
        """Writes all of Podium's files on the volume to one tar."""
        with dest.open("wb") as file:

            def write(data: bytes) -> None:
                file.write(data)
                on_progress(file.tell())

            await self.run("save", {}, write)
            if not file.tell() or file.tell() % tarfile.RECORDSIZE:
                raise Failure(Reason.DOWNLOAD_FAILED, "The download was cut short. Try again.")

    async def load_snapshot(self, path: Path, on_progress: Callable[[int], object]) -> None:
        """Unpacks a tar from `save_snapshot` onto the volume."""
        size = path.stat().st_size
        await self._ping()
        await self.run("load", {"size": size}, lambda data: None, _content(path, size, on_progress))

    async def collectable(self) -> list[str]:
        """Lists the folders that `sweep` may remove."""
        answer = bytearray()
        await self.run("survey", {}, answer.extend)
        return list(json.loads(answer))

    async def sweep(self, folders: list[str], older_than: float, dry_run: bool) -> list[tuple[str, int]]:
        """Removes those of `folders` that are old enough, and returns them with their sizes."""
        request, answer = json.dumps(folders).encode(), bytearray()
        arguments = {"size": len(request), "older_than": older_than, "dry_run": dry_run}
        await self.run("remove", arguments, answer.extend, request)
        return [(folder, size) for folder, size in json.loads(answer)]

    async def logs(
        self, path: str, on_line: Callable[[str, str, str], object], until: asyncio.Event | None = None
    ) -> None:
        """Calls `on_line(role, stream, line)` for each line of a run's logs.

        With `until`, it follows the logs until that event is set or the run has its report.
        """
        pending = b""

        def split(data: bytes) -> None:
            nonlocal pending
            *lines, pending = (pending + data).split(b"\n")
            for line in lines:
                on_line(*json.loads(line))

        async def stop(event: asyncio.Event) -> AsyncIterator[bytes]:
            await event.wait()
            yield b"\n"

        if until:
            await self._ping()
        await self.run("logs", {"path": path, "follow": until is not None}, split, stop(until) if until else None)

    async def run(
        self,
        verb: str,
        arguments: Json,
        on_stdout: Callable[[bytes], object],
        stdin: AsyncIterator[bytes] | bytes | None = None,
    ) -> None:
        """Runs one verb of podium.store.agent, and raises its failure.

        A shared pod can stop at any time. So a verb that got no answer is repeated once in another pod, unless its
        input is a stream, which cannot be read again.
        """
        command, pod, has_answered = [*AGENT, verb, json.dumps(arguments)], self._pod.name, False

        def receive(data: bytes) -> None:
            nonlocal has_answered
            has_answered = True
            on_stdout(data)

        async def attempt() -> None:
            chunks = _in_messages(stdin) if isinstance(stdin, bytes) else stdin
            outcome = await execute(self._api, self._ns, self._pod.name, CONTAINER, command, receive, chunks)
            if not outcome.succeeded:
                raise _failure_in(outcome)

        try:
            await attempt()
        except (ApiError, _PodFailure) as error:
            is_refused = isinstance(error, ApiError) and error.status in (401, 403, 429)
            if is_refused or has_answered or isinstance(stdin, AsyncIterator) or not self._pod.is_shared:
                raise
            await self._pod.replace(pod)
            await attempt()

    async def keep_alive(self) -> None:
        """Pings the agent for ever, because an idle transfer pod exits."""
        while True:
            await asyncio.sleep(PING_SECONDS)
            with suppress(ApiError, Failure):  # the next real verb reports it
                await self._ping()

    async def _ping(self) -> None:
        """Restarts the pod's idle timer, or replaces a pod that has stopped. Call it before a verb with a stream."""
        await self.run("ping", {}, lambda data: None)


@asynccontextmanager
async def open_volume(api: Api, ns: str, competition: str) -> AsyncIterator[VolumeClient]:
    """Gives a client for the Competition's volume, through a transfer pod that is running or that it starts."""
    async with transfer_pod(api, ns, competition) as pod:
        volume = VolumeClient(api, ns, pod)
        pinger = asyncio.create_task(volume.keep_alive())
        try:
            yield volume
        finally:
            pinger.cancel()


def _failure_in(outcome: Exit) -> Failure:
    """Returns the failure that the agent reported, or else a _PodFailure."""
    last_line = outcome.stderr.strip().rpartition("\n")[2]
    try:
        result = StagingResult.loads(last_line)
        return Failure(Reason(result.reason or ""), result.message)
    except (ValueError, TypeError):
        return _PodFailure(Reason.INTERNAL_ERROR, f"The transfer pod failed: {outcome.message}. {last_line}".strip())


async def _in_messages(data: bytes) -> AsyncIterator[bytes]:
    for start in range(0, len(data), MESSAGE_BYTES):
        yield data[start : start + MESSAGE_BYTES]


async def _content(path: Path, size: int, on_progress: Callable[[int], object]) -> AsyncIterator[bytes]:
    with path.open("rb") as file:
        while left := size - file.tell():
            chunk = file.read(min(left, MESSAGE_BYTES))
            if not chunk:
                raise Failure(Reason.CHECKSUM_MISMATCH, f"{path} changed while it was sent. Try again.")
            yield chunk
            on_progress(file.tell())


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
