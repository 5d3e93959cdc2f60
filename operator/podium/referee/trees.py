"""Reads folders that a program may be changing. It opens paths by descriptor, so it never follows a link."""

import errno
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from podium.contract.reasons import Failure, Reason
from podium.store.disk import check_case, chunks_of, create_file, reporting_volume_faults
from podium.store.space import BLOCK_BYTES, Room

MAX_DEPTH = 64
MAX_ENTRIES = 500_000

Parts = tuple[str, ...]  # a relative path, as its segments

# A program's renames and deletions cause these while the referee reads.
_CONCURRENT_CHANGE_ERRORS = {errno.ENOENT, errno.ENOTDIR, errno.ELOOP, errno.EISDIR, errno.ENOTEMPTY, errno.EEXIST}
# A program can cause these on purpose. They count as its fault, because an internal error would cost no quota.
_INTERFERENCE_ERRORS = {errno.ENAMETOOLONG, errno.EMLINK, errno.ENXIO, errno.EAGAIN, errno.ETXTBSY}
_FOLDER_FLAGS = os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW


@contextmanager
def tolerating_change() -> Iterator[None]:
    """Ignores errors from a program's renames and deletions, and reports those that it forced as Interference."""
    try:
        yield
    except PermissionError as error:
        raise Failure(
            Reason.INTERFERENCE, "A program took away the permissions of a working folder. Leave them as they are."
        ) from error
    except OSError as error:
        if error.errno in _INTERFERENCE_ERRORS:
            message = f"A working file cannot be read ({error.strerror}). Write plain files, with short paths."
            raise Failure(Reason.INTERFERENCE, message) from error
        if error.errno not in _CONCURRENT_CHANGE_ERRORS:
            raise


class Tree:
    """Holds a folder open from before any program starts, so that no program can swap it for another."""

    def __init__(self, path: Path) -> None:
        self._root = os.open(path, _FOLDER_FLAGS)

    def close(self) -> None:
        os.close(self._root)

    @contextmanager
    def folder(self, parts: Parts) -> Iterator[int]:
        descriptor = os.open(".", _FOLDER_FLAGS, dir_fd=self._root)
        try:
            for part in parts:
                inner = os.open(part, _FOLDER_FLAGS, dir_fd=descriptor)
                os.close(descriptor)
                descriptor = inner
            yield descriptor
        finally:
            os.close(descriptor)

    def scan(self) -> dict[Parts, os.stat_result]:
        """Returns every entry in the tree, with each folder before its contents."""
        scanned: dict[Parts, os.stat_result] = {}
        pending: list[Parts] = [()]
        while pending:
            parts = pending.pop()
            with tolerating_change(), self.folder(parts) as folder, os.scandir(folder) as entries:
                for entry in entries:
                    if len(parts) >= MAX_DEPTH or len(scanned) >= MAX_ENTRIES:
                        raise Failure(
                            Reason.OUT_OF_DISK,
                            f"The run made over {MAX_ENTRIES:,} files, or folders over {MAX_DEPTH} deep. Write fewer.",
                        )
                    with suppress(FileNotFoundError):
                        scanned[*parts, entry.name] = details = entry.stat(follow_symlinks=False)
                        if stat.S_ISDIR(details.st_mode):
                            pending.append((*parts, entry.name))
        return scanned

    def top_files(self) -> dict[str, os.stat_result]:
        files = {}
        with tolerating_change(), self.folder(()) as folder, os.scandir(folder) as entries:
            for entry in entries:
                with suppress(FileNotFoundError):
                    if entry.is_file(follow_symlinks=False):
                        files[entry.name] = entry.stat(follow_symlinks=False)
        return files

    def open(self, parts: Parts) -> BinaryIO:
        with self.folder(parts[:-1]) as folder:
            descriptor = os.open(parts[-1], os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=folder)
        if not stat.S_ISREG(os.fstat(descriptor).st_mode):
            os.close(descriptor)
            raise FileNotFoundError(errno.ENOENT, "not a regular file", parts[-1])
        return os.fdopen(descriptor, "rb")

    def copy_file(self, parts: Parts, target: Path, room: Room) -> None:
        """Copies a file to the volume, whose own faults are never the program's."""
        with tolerating_change(), self.open(parts) as source, reporting_volume_faults():
            if os.path.isfile(target):
                check_case(target)
                target.unlink()
            with create_file(target, bool(os.fstat(source.fileno()).st_mode & stat.S_IXUSR)) as copy:
                copy.writelines(room.taking(chunks_of(source)))

    def copy_to(self, target: Path) -> None:
        """Copies the regular files and the folders to the volume."""
        with reporting_volume_faults():
            target.mkdir(exist_ok=True)
        room = Room(target)
        for parts, details in self.scan().items():
            room.take(BLOCK_BYTES)
            if stat.S_ISDIR(details.st_mode):
                with tolerating_change(), reporting_volume_faults():
                    if os.path.exists(folder := target.joinpath(*parts)):
                        check_case(folder)
                    folder.mkdir(exist_ok=True)
            elif stat.S_ISREG(details.st_mode):
                self.copy_file(parts, target.joinpath(*parts), room)

    def size(self, linked_once: bool) -> int:
        """Returns the size in bytes. With `linked_once`, a file with several hard links counts once.

        A sparse file counts at its full length, which is what saving it would take.
        """
        sizes = [(details.st_ino, max(details.st_size, details.st_blocks * 512)) for details in self.scan().values()]
        return sum(dict(sizes).values()) if linked_once else sum(size for _, size in sizes)
