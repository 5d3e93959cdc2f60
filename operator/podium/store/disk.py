"""Writes folders to the volume atomically, so that no reader sees an incomplete one.

It needs no more of the volume than an SMB share gives, which may refuse modes, times and links.
"""

import errno
import os
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from typing import IO, BinaryIO

from podium.contract.reasons import Failure, Reason
from podium.contract.volume import MANIFEST

CHUNK = 2**20
INCOMING = ".incoming"
LOCKS = ".locks"
USED = ".used"
ABANDONED_SECONDS = 2 * 24 * 3600
RENAME_PAUSES = (0.1, 0.4, 1.0, 2.0)

_FULL = {errno.ENOSPC, errno.EDQUOT}
_DENIED = {errno.EACCES, errno.EPERM, errno.EROFS}
_BROKEN = {errno.EIO, errno.ESTALE, errno.EHOSTDOWN, errno.ENOTCONN}
_UNSUPPORTED = {errno.EPERM, errno.EACCES, errno.ENOTSUP, errno.ENOSYS}


class CaseClashError(OSError):
    """Reports two names that differ only in case, on a volume that takes them for one."""


def chunks_of(file: IO[bytes]) -> Iterator[bytes]:
    while chunk := file.read(CHUNK):
        yield chunk


@contextmanager
def where_supported() -> Iterator[None]:
    """Ignores the refusal of a mode or a time. A volume that refuses them takes its modes from its mount options."""
    try:
        yield
    except OSError as error:
        if error.errno not in _UNSUPPORTED:
            raise


def make_readable(path: Path) -> None:
    """Lets everyone read the path: each container of a run has its own group, and NFS may squash the kubelet."""
    _add_mode(path, 0o755 if path.is_dir() else 0o644)


def make_folder(path: Path) -> None:
    """Makes a folder and its parents, which everyone can read and the volume's group can write."""
    if not path.is_dir():
        make_folder(path.parent)
        path.mkdir(exist_ok=True)
        _add_mode(path, 0o775)


def create_file(path: Path, executable: bool = False) -> BinaryIO:
    """Opens a new file that everyone can read."""
    mode = 0o755 if executable else 0o644
    try:
        file = open(path, "xb", opener=lambda name, flags: os.open(name, flags, mode))  # noqa: SIM115
    except FileExistsError:
        check_case(path)
        raise
    if os.fstat(file.fileno()).st_mode & mode != mode:  # the umask took some away
        with where_supported():
            os.fchmod(file.fileno(), mode)
    return file


def link_or_copy(source: Path, target: Path) -> None:
    try:
        os.link(source, target, follow_symlinks=False)
    except OSError:  # the file is on another mount, or the volume has no hard links
        with (
            open(source, "rb", opener=lambda name, flags: os.open(name, flags | os.O_NOFOLLOW)) as original,
            create_file(target, bool(os.fstat(original.fileno()).st_mode & 0o100)) as copy,
        ):
            shutil.copyfileobj(original, copy, CHUNK)


def mark_used(folder: Path) -> None:
    """Makes the folder count as new, if it exists, so that `podium gc` keeps it."""
    with suppress(OSError):
        try:
            os.utime(folder)
        except OSError:  # the volume refuses to set times, but gc also looks at when a file was written
            (folder / USED).write_bytes(b"\n")


def check_case(path: Path) -> None:
    """Fails if `path` exists only because the volume ignores case."""
    if (other := path.name.swapcase()) == path.name or not os.path.exists(path.parent / other):
        return  # the name has no letters, or the volume tells case apart
    names = os.listdir(path.parent)
    if path.name not in names and path.name.casefold() in map(str.casefold, names):
        raise CaseClashError(path.name)


def volume_failure(error: OSError) -> Failure | None:
    """Returns the Failure for an error from the Competition's volume, or None if the volume is not at fault."""
    if error.errno in _FULL:
        message = "The Competition's volume is full. The organiser must raise spec.storage.size or free some space."
        return Failure(Reason.VOLUME_FULL, message)
    if isinstance(error, CaseClashError):
        message = (
            "The Competition's volume cannot hold two names that differ only in case. "
            f"Rename one, or ask the organiser for another storage class.\n{error.args[0]!r}"
        )
    elif error.errno in _DENIED:
        message = (
            f"The Competition's volume cannot be written by user {os.getuid()} ({error.strerror}). The cluster's admin "
            "must give that user the volume's root folder, or make it writable by all, or use another storage class."
        )
    elif error.errno in _BROKEN:
        message = f"The Competition's volume failed ({error.strerror}). The cluster's admin should check its server."
    else:
        return None
    return Failure(Reason.VOLUME_NOT_WRITABLE, message)


@contextmanager
def reporting_volume_faults() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if failure := volume_failure(error):
            raise failure from error
        raise


@contextmanager
def reporting_full_volume() -> Iterator[None]:
    """Reports only a lack of space, for code that also writes to other disks."""
    try:
        yield
    except OSError as error:
        if error.errno in _FULL and (failure := volume_failure(error)):
            raise failure from error
        raise


@contextmanager
def draft_in(parent: Path) -> Iterator[Path]:
    """Yields a temporary folder that can be renamed to a child of `parent`. It also removes abandoned ones."""
    with reporting_volume_faults():
        incoming = parent / INCOMING
        make_folder(incoming)
        _remove_abandoned(incoming, int(time.time() // 3600))
        draft = temporary_folder(incoming)
        try:
            yield draft
        finally:
            shutil.rmtree(draft, ignore_errors=True)


@lru_cache(maxsize=16)
def _remove_abandoned(incoming: Path, _hour: int) -> None:
    """Removes the drafts whose writers were killed. It looks once an hour, since a rush leaves hundreds to look at."""
    for other in incoming.iterdir():
        with suppress(FileNotFoundError):
            if time.time() - other.stat().st_mtime > ABANDONED_SECONDS:
                shutil.rmtree(other, ignore_errors=True)


def temporary_folder(parent: Path) -> Path:
    """Makes a folder with a new name. Unlike tempfile's, others can read it with no change of mode."""
    (folder := parent / f"tmp{os.urandom(8).hex()}").mkdir()
    make_readable(folder)
    return folder


def publish(draft: Path, target: Path, manifest: str, keep_first: bool = False) -> None:
    """Moves a draft to `target`. The manifest arrives with the rest or after it, so it marks the folder complete.

    A complete folder keeps its files, which may be in use. With `keep_first`, it keeps its manifest too.
    """
    with create_file(draft / MANIFEST) as file:
        file.write(manifest.encode(errors="replace"))
    if not draft.is_relative_to(target) and _move_unless_taken(draft, target):
        return
    # Another writer was first, or the target holds what the kubelet made or what a killed restore or gc left.
    for entry in sorted(draft.iterdir(), key=lambda entry: entry.name == MANIFEST):
        place, is_complete = target / entry.name, (target / MANIFEST).exists()
        if is_complete and keep_first:
            return
        if not entry.is_dir():
            if entry.name == MANIFEST or not (is_complete and place.exists()):
                move(entry, place)
        elif not _move_unless_taken(entry, place) and not (target / MANIFEST).exists():
            with suppress(FileNotFoundError):
                move(place, draft / f"{entry.name}.unfinished")
            _move_unless_taken(entry, place)


def move(source: Path, target: Path) -> None:
    """Renames a file or a folder. It tries for a few seconds, since SMB refuses while a file there is open."""
    for pause in RENAME_PAUSES:
        try:
            os.replace(source, target)
            return
        except OSError as error:
            if error.errno not in (errno.EACCES, errno.EBUSY) or target.is_dir():
                raise
        time.sleep(pause)
    os.replace(source, target)


def _move_unless_taken(folder: Path, target: Path) -> bool:
    """Renames a folder, unless `target` is a folder that holds something."""
    with suppress(OSError):
        target.rmdir()  # SMB renames nothing onto a folder, even an empty one
    try:
        move(folder, target)
    except OSError as error:
        if error.errno not in (errno.ENOTEMPTY, errno.EEXIST, errno.EACCES) or not target.is_dir():
            raise
        return False
    return True


def _add_mode(path: Path, bits: int) -> None:
    mode = path.stat().st_mode
    if mode & bits != bits:
        with where_supported():
            path.chmod(mode | bits)
