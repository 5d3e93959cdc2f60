"""Moves files to and from a Competition's volume, through a short-lived pod."""

import asyncio
import hashlib
import json
import tarfile
import tempfile
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import aclosing, asynccontextmanager, suppress
from functools import partial
from pathlib import Path

from podium.contract.objects import Json
from podium.contract.reasons import Failure, Reason
from podium.contract.staging import StagingResult
from podium.contract.volume import Area
from podium.kube.api import Api, ApiError
from podium.kube.execute import execute
from podium.kube.resources import COMPETITIONS, POD_TEMPLATES, PODS
from podium.store.folders import extract_tar
from podium.store.uploads import check_size, size_limit

CONTAINER = "agent"
AGENT = ["python", "-m", "podium.store.agent"]
TEMPLATE_SECONDS = 60
START_SECONDS = 300
PING_SECONDS = 45
MESSAGE_BYTES = 2**18
FATAL_WAITING_REASONS = {"ImagePullBackOff", "ErrImageNeverPull", "InvalidImageName", "CreateContainerConfigError"}


class VolumeClient:
    """Works on a Competition's volume by running podium.store.agent in a transfer pod."""

    def __init__(self, api: Api, ns: str, pod: str) -> None:
        self._api = api
        self._ns = ns
        self._pod = pod

    async def upload(
        self, area: Area, path: Path, filename: str, on_progress: Callable[[int], object] = lambda sent: None
    ) -> StagingResult:
        """Uploads a file, unless the volume already has it. `on_progress` gets the number of bytes sent so far."""
        size = path.stat().st_size
        check_size(size, size_limit(area))
        arguments = {"area": area, "sha256": await asyncio.to_thread(_digest, path), "filename": filename}

        answer = bytearray()
        await self.run("has", arguments, answer.extend)
        if not answer:
            await self.run("receive", {**arguments, "size": size}, answer.extend, _content(path, size, on_progress))
        on_progress(size)
        return StagingResult.loads(answer.decode())

    async def download(
        self, path: str, dest: Path, on_progress: Callable[[int], object] = lambda received: None
    ) -> int:
        """Copies a folder's files, or one file, into `dest`. Returns how many there were."""
        return await self._extract(partial(self.run, "send", {"path": path}), dest, on_progress)

    async def download_cases(self, runs: list[str], dest: Path, on_progress: Callable[[int], object]) -> int:
        """Copies the cases files of these runs' folders into `dest`, laid out like the volume. Returns their number."""
        request = json.dumps(runs).encode()
        send = partial(self.run, "cases", {"size": len(request)}, stdin=_in_messages(request))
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
        await self.run("remove", arguments, answer.extend, _in_messages(request))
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

        await self.run("logs", {"path": path, "follow": until is not None}, split, stop(until) if until else None)

    async def run(
        self,
        verb: str,
        arguments: Json,
        on_stdout: Callable[[bytes], object],
        stdin: AsyncIterator[bytes] | None = None,
    ) -> None:
        """Runs one verb of podium.store.agent, and raises its failure."""
        command = [*AGENT, verb, json.dumps(arguments)]
        outcome = await execute(self._api, self._ns, self._pod, CONTAINER, command, on_stdout, stdin)
        if outcome.succeeded:
            return
        last_line = outcome.stderr.strip().rpartition("\n")[2]
        try:
            result = StagingResult.loads(last_line)
            failure = Failure(Reason(result.reason or ""), result.message)
        except (ValueError, TypeError):
            message = f"The transfer pod failed: {outcome.message}. {last_line}"
            failure = Failure(Reason.INTERNAL_ERROR, message.strip())
        raise failure

    async def keep_alive(self) -> None:
        """Pings the agent for ever, because an idle transfer pod exits."""
        while True:
            await asyncio.sleep(PING_SECONDS)
            with suppress(ApiError, Failure):  # the next real verb reports it
                await self.run("ping", {}, lambda data: None)


@asynccontextmanager
async def open_volume(api: Api, ns: str, competition: str) -> AsyncIterator[VolumeClient]:
    """Starts a transfer pod for the Competition, and deletes it afterwards."""
    pod = await api.create(PODS, ns, pod_from(await _template(api, ns, competition)))
    name = pod["metadata"]["name"]
    volume = VolumeClient(api, ns, name)
    pinger = asyncio.create_task(volume.keep_alive())
    try:
        await _wait_until_running(api, ns, name)
        yield volume
    finally:
        pinger.cancel()
        with suppress(ApiError):  # an idle pod exits anyway
            await api.delete(PODS, ns, name, grace_seconds=1, timeout=10)


def pod_from(template: Json) -> Json:
    """Builds a transfer pod from the Competition's PodTemplate."""
    # Setting blockOwnerDeletion can need rights on the owner that a user lacks.
    owners = [{**owner, "blockOwnerDeletion": False} for owner in template["metadata"].get("ownerReferences", [])]
    metadata = {key: template["template"].get("metadata", {}).get(key, {}) for key in ("labels", "annotations")}
    metadata |= {"generateName": f"{template['metadata']['name'][:57]}-", "ownerReferences": owners}
    return {"metadata": metadata, "spec": template["template"]["spec"]}


async def _template(api: Api, ns: str, competition: str) -> Json:
    """Returns the transfer PodTemplate. It waits, since a Competition that was only just applied has none yet."""
    for _ in range(2 * TEMPLATE_SECONDS):
        if template := await api.get(POD_TEMPLATES, ns, f"{competition}-transfer"):
            return template
        stored = await api.get(COMPETITIONS, ns, competition)
        if not stored:
            message = f"There is no Competition {competition} in namespace {ns}. Apply it first."
            raise Failure(Reason.COMPETITION_NOT_FOUND, message)
        await asyncio.sleep(0.5)
    cause = _unmet_condition(stored or {}) or "Check that the operator runs and watches this namespace."
    raise Failure(Reason.COMPETITION_NOT_READY, f"Competition {competition} is not ready. {cause}")


async def _wait_until_running(api: Api, ns: str, name: str) -> None:
    cause = ""
    with suppress(TimeoutError):
        async with asyncio.timeout(START_SECONDS), aclosing(api.watch(PODS, ns, name)) as states:
            async for pod in states:
                if not pod:
                    raise Failure(Reason.START_FAILED, "The transfer pod was deleted before it started. Try again.")
                status = pod.get("status", {})
                state = (status.get("containerStatuses") or [{}])[0].get("state", {})
                if "running" in state:
                    return
                detail = state.get("waiting") or state.get("terminated") or status
                cause = f"{detail.get('reason', '')} {detail.get('message', '')}".strip() or _unmet_condition(pod)
                if detail.get("reason") in FATAL_WAITING_REASONS or status.get("phase") in ("Failed", "Succeeded"):
                    raise Failure(Reason.START_FAILED, f"The transfer pod cannot start: {cause}")
    message = f"The transfer pod did not start in {START_SECONDS} seconds; see `kubectl get events -n {ns}`."
    raise Failure(Reason.START_FAILED, f"{message} {cause}")


def _unmet_condition(raw: Json) -> str:
    """Returns the message of the object's first condition that is not true."""
    conditions = raw.get("status", {}).get("conditions", [])
    return next((condition.get("message", "") for condition in conditions if condition["status"] != "True"), "")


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
