"""Runs the commands of a transfer pod: `python -m podium.store.agent VERB [KEYWORD ARGUMENTS AS JSON]`.

A verb that fails writes a StagingResult with the reason to stderr, and exits with 1.
"""

import io
import json
import re
import select
import signal
import socket
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from podium.contract import volume
from podium.contract.reasons import Failure, Reason
from podium.contract.staging import StagingResult
from podium.contract.volume import Area
from podium.store import uploads
from podium.store.disk import CHUNK, reporting_volume_faults
from podium.store.folders import send_cases, send_tar
from podium.store.logs import read_logs
from podium.store.prepare import prepare
from podium.store.snapshot import read_snapshot, write_snapshot
from podium.store.sweep import collectable, sweep
from podium.store.unpacking import ONLY_SMALL

IDLE_SECONDS = 120.0
STOPPING_SECONDS = 2.0  # longer than a client pauses between two verbs
POLL_SECONDS = 0.25
# Every verb stays connected to this while it works, which keeps `idle` running.
# An abstract socket needs no writable folder.
ACTIVITY_SOCKET = "\0podium-agent"


def idle(root: Path) -> None:
    """Runs as the pod's main process, and exits when unused. SIGTERM only makes that sooner, since clients share it."""
    patience, last_used = IDLE_SECONDS, time.monotonic()

    def stop_soon(*_: object) -> None:
        nonlocal patience
        patience = STOPPING_SECONDS

    signal.signal(signal.SIGTERM, stop_soon)
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(ACTIVITY_SOCKET)
        listener.listen()
        working: list[socket.socket] = []
        while working or time.monotonic() - last_used < patience:
            for connection in select.select([listener, *working], [], [], POLL_SECONDS)[0]:
                last_used = time.monotonic()
                if connection is listener:
                    working.append(listener.accept()[0])
                else:
                    working.remove(connection)
                    connection.close()


def ping(root: Path) -> None:
    """Does nothing but restart the idle timer, as every verb does."""


def has(root: Path, area: str, sha256: str, filename: str) -> None:
    """Prints the upload's StagingResult if the volume has it, and otherwise nothing."""
    asked = datetime.now(UTC)
    if result := _stored(root, area, sha256, filename):
        _print_upload(result, asked)


def has_each(root: Path, size: int) -> None:
    """Takes a JSON list of the arguments of `has` on stdin, and prints a list that says which the volume has."""
    print(json.dumps([bool(_stored(root, **upload)) for upload in json.loads(b"".join(_stdin(size)))]))


def receive(root: Path, area: str, sha256: str, filename: str, size: int) -> None:
    """Stores `size` bytes of stdin, and prints the StagingResult."""
    prepare(root)
    last_byte = datetime.now(UTC)

    def chunks() -> Iterator[bytes]:
        nonlocal last_byte
        for chunk in _stdin(size):
            last_byte = datetime.now(UTC)
            yield chunk

    result = uploads.receive(root, Area(area), chunks(), filename, sha256, bounds=ONLY_SMALL)
    _print_upload(result, last_byte)


def send(root: Path, path: str) -> None:
    """Prints a folder or a file as a tar, which is empty if there is none."""
    send_tar(_path_on_volume(root, path), sys.stdout.buffer)


def cases(root: Path, size: int) -> None:
    """Takes a JSON list of runs' folders on stdin, and prints their files with scores for each case as a tar."""
    runs = json.loads(b"".join(_stdin(size)))
    on_volume = [_path_on_volume(root, run).relative_to(root.resolve()).as_posix() for run in runs]
    send_cases(root, on_volume, sys.stdout.buffer)


def logs(root: Path, path: str, follow: bool) -> None:
    """Prints [role, stream, line] as JSON lines. Any input on stdin makes it print the rest and stop following."""

    def wait() -> bool:
        sys.stdout.flush()
        return follow and not select.select([sys.stdin], [], [], POLL_SECONDS)[0]

    for line in read_logs(_path_on_volume(root, path), wait):
        print(json.dumps(line))


def save(root: Path) -> None:
    """Prints all of Podium's files as a tar."""
    write_snapshot(root, sys.stdout.buffer)


def load(root: Path, size: int) -> None:
    """Puts back what `save` printed, from `size` bytes of stdin."""
    prepare(root)
    chunks = _stdin(size)
    read_snapshot(root, io.BufferedReader(_ChunkReader(chunks)))
    for _ in chunks:  # read the tar's padding
        pass


def survey(root: Path) -> None:
    """Prints the folders that could be removed, as JSON."""
    print(json.dumps(list(collectable(root))))


def remove(root: Path, size: int, older_than: float, dry_run: bool) -> None:
    """Takes a JSON list of folders on stdin, and prints [folder, bytes] for those that were old enough."""
    print(json.dumps(list(sweep(root, json.loads(b"".join(_stdin(size))), older_than, dry_run))))


VERBS: dict[str, Callable[..., None]] = {
    verb.__name__: verb for verb in (idle, ping, has, has_each, receive, send, cases, logs, save, load, survey, remove)
}


def main(arguments: list[str], root: Path = Path(volume.MOUNT)) -> int:
    verb, keywords = [*arguments, "{}"][:2]
    with socket.socket(socket.AF_UNIX) as activity:
        with suppress(OSError):
            activity.connect(ACTIVITY_SOCKET)
        try:
            if verb not in VERBS:
                raise Failure(
                    Reason.INTERNAL_ERROR, f"The operator's image has no verb {verb!r}. Upgrade the operator."
                )
            with reporting_volume_faults():
                VERBS[verb](root, **json.loads(keywords))
            sys.stdout.flush()
        except Failure as failure:
            print(StagingResult(reason=failure.reason.value, message=failure.message).dumps(), file=sys.stderr)
            return 1
    return 0


def _stored(root: Path, area: str, sha256: str, filename: str) -> StagingResult | None:
    is_digest = re.fullmatch("[0-9a-f]{64}", sha256)
    return uploads.find(root, Area(area), sha256, filename, ONLY_SMALL) if is_digest else None


def _print_upload(result: StagingResult, received: datetime) -> None:
    sys.stdout.buffer.write(replace(result, received_at=f"{received:%Y-%m-%dT%H:%M:%SZ}").dumps().encode())


def _stdin(size: int) -> Iterator[bytes]:
    while size:
        chunk = sys.stdin.buffer.read(min(size, CHUNK))
        if not chunk:
            raise Failure(Reason.DOWNLOAD_FAILED, "The upload was cut short. Send it again.")
        size -= len(chunk)
        yield chunk


class _ChunkReader(io.RawIOBase):
    """Reads an iterator of chunks as a file."""

    def __init__(self, chunks: Iterator[bytes]) -> None:
        self._chunks, self._rest = chunks, memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        rest = self._rest or memoryview(next(self._chunks, b""))
        taken, self._rest = rest[: len(buffer)], rest[len(buffer) :]
        buffer[: len(taken)] = taken
        return len(taken)


def _path_on_volume(root: Path, path: str) -> Path:
    resolved = (root / path).resolve()
    if not resolved.is_relative_to(root.resolve()):
        raise Failure(Reason.INTERNAL_ERROR, f"{path!r} is not on the volume.")
    return resolved


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
