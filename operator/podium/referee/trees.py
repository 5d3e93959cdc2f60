"""Reads folders that a program may be changing. Every step goes by descriptor, so no link is ever followed."""

import errno
import os
import shutil
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from podium.contract.reasons import Failure, Reason

MAX_DEPTH = 64
MAX_ENTRIES = 500_000

Parts = tuple[str, ...]

# What a program's own renames and deletions cause, in the middle of our reading.
_CHANGED_UNDERFOOT = {errno.ENOENT, errno.ENOTDIR, errno.ELOOP, errno.EISDIR, errno.ENOTEMPTY, errno.EEXIST}
# What a program can cause on purpose. As an internal error, it would cost no quota.
_CONTRIVED = {errno.ENAMETOOLONG, errno.EMLINK, errno.ENXIO, errno.EAGAIN, errno.ETXTBSY}
_FOLDER = os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW


@contextmanager
def tolerating_change() -> Iterator[None]:
    try:
        yield
    except PermissionError as error:
        raise Failure(
            Reason.INTERFERENCE, "A program took away the permissions of a working folder. Leave them as they are."
        ) from error
    except OSError as error:
        if error.errno in _CONTRIVED:
            message = f"A working file cannot be read ({error.strerror}). Write plain files, with short paths."
            raise Failure(Reason.INTERFERENCE, message) from error
        if error.errno not in _CHANGED_UNDERFOOT:
            raise


class Tree:
    """A folder, held open from before any program starts, so that it cannot be swapped for another."""

    def __init__(self, path: Path) -> None:
        self._root = os.open(path, _FOLDER)

    def close(self) -> None:
        os.close(self._root)

    @contextmanager
    def folder(self, parts: Parts) -> Iterator[int]:
        descriptor = os.open(".", _FOLDER, dir_fd=self._root)
        try:
            for part in parts:
                inner = os.open(part, _FOLDER, dir_fd=descriptor)
                os.close(descriptor)
                descriptor = inner
            yield descriptor
        finally:
            os.close(descriptor)

    def scan(self) -> dict[Parts, os.stat_result]:
        """Everything in the tree, each folder before what it holds."""
        found: dict[Parts, os.stat_result] = {}
        pending: list[Parts] = [()]
        while pending:
            parts = pending.pop()
            with tolerating_change(), self.folder(parts) as folder, os.scandir(folder) as entries:
                for entry in entries:
                    if len(parts) >= MAX_DEPTH or len(found) >= MAX_ENTRIES:
                        raise Failure(
                            Reason.OUT_OF_DISK,
                            f"The run made over {MAX_ENTRIES:,} files, or folders over {MAX_DEPTH} deep. Write fewer.",
                        )
                    with suppress(FileNotFoundError):
                        found[*parts, entry.name] = details = entry.stat(follow_symlinks=False)
                        if stat.S_ISDIR(details.st_mode):
                            pending.append((*parts, entry.name))
        return found

    def top_files(self) -> dict[str, os.stat_result]:
        found = {}
        with tolerating_change(), self.folder(()) as folder, os.scandir(folder) as entries:
            for entry in entries:
                with suppress(FileNotFoundError):
                    if entry.is_file(follow_symlinks=False):
                        found[entry.name] = entry.stat(follow_symlinks=False)
        return found

    def open(self, parts: Parts) -> BinaryIO:
        with self.folder(parts[:-1]) as folder:
            descriptor = os.open(parts[-1], os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=folder)
        if not stat.S_ISREG(os.fstat(descriptor).st_mode):
            os.close(descriptor)
            raise FileNotFoundError(errno.ENOENT, "not a regular file", parts[-1])
        return os.fdopen(descriptor, "rb")

    def copy_file(self, parts: Parts, target: Path) -> None:
        with tolerating_change(), self.open(parts) as source, target.open("wb") as copy:
            shutil.copyfileobj(source, copy)
            if os.fstat(source.fileno()).st_mode & stat.S_IXUSR:
                os.fchmod(copy.fileno(), 0o775)

    def copy_to(self, target: Path) -> None:
        """Copies the regular files and the folders."""
        target.mkdir(exist_ok=True)
        for parts, details in self.scan().items():
            if stat.S_ISDIR(details.st_mode):
                with tolerating_change():
                    target.joinpath(*parts).mkdir(exist_ok=True)
            elif stat.S_ISREG(details.st_mode):
                self.copy_file(parts, target.joinpath(*parts))

    def size(self, linked_once: bool) -> int:
        """Bytes, by length, so that a sparse file costs what saving it would. Hard links can count once or each."""
        sizes = [(details.st_ino, max(details.st_size, details.st_blocks * 512)) for details in self.scan().values()]
        return sum(dict(sizes).values()) if linked_once else sum(size for _, size in sizes)
