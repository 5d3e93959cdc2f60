"""Writes folders to the volume atomically, so that no reader sees an incomplete one."""

import errno
import os
import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from podium.contract.reasons import Failure, Reason
from podium.contract.volume import MANIFEST

CHUNK = 2**20
INCOMING = ".incoming"
LOCKS = ".locks"
ABANDONED_SECONDS = 2 * 24 * 3600


def chunks_of(file: IO[bytes]) -> Iterator[bytes]:
    while chunk := file.read(CHUNK):
        yield chunk


def make_readable(path: Path) -> None:
    """Lets everyone read the path, because each container of a run has its own group."""
    readable = 0o755 if path.is_dir() else 0o644
    mode = path.stat().st_mode
    if mode & readable != readable:
        path.chmod(mode | readable)


@contextmanager
def reporting_full_volume() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT):
            raise
        message = "The Competition's volume is full. The organiser must raise spec.storage.size or free some space."
        raise Failure(Reason.VOLUME_FULL, message) from error


@contextmanager
def draft_in(parent: Path) -> Iterator[Path]:
    """Yields a temporary folder that can be renamed to a child of `parent`. It also removes abandoned ones."""
    with reporting_full_volume():
        incoming = parent / INCOMING
        incoming.mkdir(parents=True, exist_ok=True)
        for other in incoming.iterdir():
            with suppress(FileNotFoundError):
                if time.time() - other.stat().st_mtime > ABANDONED_SECONDS:  # its writer was killed
                    shutil.rmtree(other, ignore_errors=True)
        draft = Path(tempfile.mkdtemp(dir=incoming))
        try:
            make_readable(draft)
            yield draft
        finally:
            shutil.rmtree(draft, ignore_errors=True)


def publish(draft: Path, target: Path, manifest: str) -> None:
    """Moves a draft to `target`. The manifest arrives with the rest or after it, so it marks the folder complete."""
    (draft / MANIFEST).write_text(manifest, encoding="utf-8", errors="replace")
    make_readable(draft / MANIFEST)
    if not _rename(draft, target):
        # Another writer was first, or the kubelet made an empty subPath folder in the target.
        for entry in sorted(draft.iterdir(), key=lambda entry: entry.name == MANIFEST):
            _rename(entry, target / entry.name)


def _rename(source: Path, target: Path) -> bool:
    try:
        os.replace(source, target)
    except OSError as error:
        if error.errno not in (errno.ENOTEMPTY, errno.EEXIST):
            raise
        return False
    return True
