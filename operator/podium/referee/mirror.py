"""Mirrors regular files between the untrusted side and scoring.

A symbolic link made by ingestion would resolve inside the scorer, where the answers are. So the two share no folder:
each file is hard-linked across once it is known to be a regular one, and renames and deletions follow.
"""

import os
import stat
from collections.abc import Collection, Sequence
from contextlib import suppress
from fnmatch import fnmatchcase
from typing import NamedTuple

from podium.referee.trees import Parts, Tree, tolerating_change

_FOLDER = 0  # stands in for a folder's inode number, which differs between the sides


class FileVersion(NamedTuple):
    """Identifies a file by its inode, with its modification time in nanoseconds."""

    inode: int
    modified: int


class FolderMirror:
    """Mirrors one folder in one direction, through a `private` folder that no program can reach.

    `mirrored` holds the inode of each path that has crossed. The two directions of a folder must share it, so that
    neither sends the other's files back.
    """

    def __init__(
        self, source: Tree, target: Tree, private: Tree, mirrored: dict[Parts, int], reserved: Collection[str] = ()
    ) -> None:
        self._source, self._target, self._checkpoint = source, target, private
        self._mirrored = mirrored
        self._reserved = reserved

    def scan(self) -> dict[Parts, FileVersion]:
        return {
            parts: FileVersion(_FOLDER, 0)
            if stat.S_ISDIR(details.st_mode)
            else FileVersion(details.st_ino, details.st_mtime_ns)
            for parts, details in self._source.scan().items()
            if (stat.S_ISDIR(details.st_mode) or stat.S_ISREG(details.st_mode)) and self._is_allowed(parts)
        }

    def is_new(self, parts: Parts, version: FileVersion) -> bool:
        return self._mirrored.get(parts) != version.inode

    def remove_all_but(self, present: Collection[Parts]) -> None:
        for parts in sorted(self._mirrored.keys() - present, reverse=True):
            if self._is_allowed(parts):
                self._remove(parts)

    def link(self, parts: Parts, version: FileVersion) -> None:
        if parts in self._mirrored and _FOLDER in (version.inode, self._mirrored[parts]):
            self._remove(parts)
        with tolerating_change(), self._target.folder(parts[:-1]) as target:
            if version.inode == _FOLDER:
                with suppress(FileExistsError):
                    os.mkdir(parts[-1], dir_fd=target)
                self._mirrored[parts] = _FOLDER
                return
            with self._source.folder(parts[:-1]) as source, self._checkpoint.folder(()) as private:
                # Check the file again in the private folder: it may have become a symbolic link since the scan.
                os.link(parts[-1], "file", src_dir_fd=source, dst_dir_fd=private, follow_symlinks=False)
                try:
                    linked = os.stat("file", dir_fd=private, follow_symlinks=False)
                    if stat.S_ISREG(linked.st_mode):
                        os.rename("file", parts[-1], src_dir_fd=private, dst_dir_fd=target)
                        self._mirrored[parts] = linked.st_ino
                finally:
                    with suppress(FileNotFoundError):
                        os.unlink("file", dir_fd=private)

    def _is_allowed(self, parts: Parts) -> bool:
        return not any(fnmatchcase(parts[0].lower(), pattern) for pattern in self._reserved)

    def _remove(self, parts: Parts) -> None:
        inode = self._mirrored.pop(parts, None)
        if inode is None:
            return
        with tolerating_change(), self._target.folder(parts[:-1]) as target:
            if inode == _FOLDER:
                os.rmdir(parts[-1], dir_fd=target)
            elif os.stat(parts[-1], dir_fd=target, follow_symlinks=False).st_ino == inode:
                os.unlink(parts[-1], dir_fd=target)


def synchronise(mirrors: Sequence[FolderMirror]) -> set[FolderMirror]:
    """Updates the mirrors, and returns those that had new files.

    Files cross in the order in which they were written, so that a "done" file never arrives before the last prediction.
    """
    scans = [mirror.scan() for mirror in mirrors]
    new = _new_files(mirrors, scans)
    if new:
        # Scan again: the first scan can miss a file that was written before one that it found.
        in_first_scan = {(number, parts) for _, parts, number in new}
        newest = max(modified for modified, _, _ in new)
        scans = [mirror.scan() for mirror in mirrors]
        new = [
            (modified, parts, number)
            for modified, parts, number in _new_files(mirrors, scans)
            if (number, parts) in in_first_scan or modified <= newest
        ]
    for mirror, scan in zip(mirrors, scans, strict=True):
        mirror.remove_all_but(scan)
    for _, parts, number in sorted(new):
        mirrors[number].link(parts, scans[number][parts])
    return {mirrors[number] for _, _, number in new}


def _new_files(
    mirrors: Sequence[FolderMirror], scans: Sequence[dict[Parts, FileVersion]]
) -> list[tuple[int, Parts, int]]:
    return [
        (version.modified, parts, number)
        for number, mirror in enumerate(mirrors)
        for parts, version in scans[number].items()
        if mirror.is_new(parts, version)
    ]
