"""Carries regular files between the untrusted side and scoring.

A link made by ingestion would resolve inside the scorer, where the answers are. So the two share no folder: each file
is hard-linked across once it is known to be a regular one, and renames and deletions follow.
"""

import os
import stat
from collections.abc import Collection, Sequence
from contextlib import suppress
from fnmatch import fnmatchcase
from typing import NamedTuple

from podium.referee.trees import Parts, Tree, tolerating_change

_FOLDER = 0  # stands in for a folder's inode number, which differs between the sides


class Item(NamedTuple):
    inode: int
    modified: int


class FolderMirror:
    """One direction. Give the two directions of a folder one `mirrored`, so neither sends the other's work back."""

    def __init__(
        self, source: Tree, target: Tree, private: Tree, mirrored: dict[Parts, int], reserved: Collection[str] = ()
    ) -> None:
        self._source, self._target, self._checkpoint = source, target, private
        self._carried = mirrored
        self._reserved = reserved

    def look(self) -> dict[Parts, Item]:
        return {
            parts: Item(_FOLDER, 0) if stat.S_ISDIR(found.st_mode) else Item(found.st_ino, found.st_mtime_ns)
            for parts, found in self._source.scan().items()
            if (stat.S_ISDIR(found.st_mode) or stat.S_ISREG(found.st_mode)) and self._may_cross(parts)
        }

    def is_new(self, parts: Parts, item: Item) -> bool:
        return self._carried.get(parts) != item.inode

    def drop_all_but(self, present: Collection[Parts]) -> None:
        for parts in sorted(self._carried.keys() - present, reverse=True):
            if self._may_cross(parts):
                self._remove(parts)

    def carry(self, parts: Parts, item: Item) -> None:
        if parts in self._carried and _FOLDER in (item.inode, self._carried[parts]):
            self._remove(parts)
        with tolerating_change(), self._target.folder(parts[:-1]) as target:
            if item.inode == _FOLDER:
                with suppress(FileExistsError):
                    os.mkdir(parts[-1], dir_fd=target)
                self._carried[parts] = _FOLDER
                return
            with self._source.folder(parts[:-1]) as source, self._checkpoint.folder(()) as private:
                # The name may have become a link since we looked, so check it where no program can reach it.
                os.link(parts[-1], "file", src_dir_fd=source, dst_dir_fd=private, follow_symlinks=False)
                try:
                    linked = os.stat("file", dir_fd=private, follow_symlinks=False)
                    if stat.S_ISREG(linked.st_mode):
                        os.rename("file", parts[-1], src_dir_fd=private, dst_dir_fd=target)
                        self._carried[parts] = linked.st_ino
                finally:
                    with suppress(FileNotFoundError):
                        os.unlink("file", dir_fd=private)

    def _may_cross(self, parts: Parts) -> bool:
        return not any(fnmatchcase(parts[0].lower(), pattern) for pattern in self._reserved)

    def _remove(self, parts: Parts) -> None:
        inode = self._carried.pop(parts, None)
        if inode is None:
            return
        with tolerating_change(), self._target.folder(parts[:-1]) as target:
            if inode == _FOLDER:
                os.rmdir(parts[-1], dir_fd=target)
            elif os.stat(parts[-1], dir_fd=target, follow_symlinks=False).st_ino == inode:
                os.unlink(parts[-1], dir_fd=target)


def synchronise(mirrors: Sequence[FolderMirror]) -> set[FolderMirror]:
    """Carries files in the order they were written, so that a "done" file never overtakes the last prediction.

    Returns the mirrors that had any.
    """
    looks = [mirror.look() for mirror in mirrors]
    new = _new(mirrors, looks)
    if new:
        # The first look can miss a file that was written before one that it found. The second cannot.
        first = {(number, parts) for _, parts, number in new}
        newest = max(modified for modified, _, _ in new)
        looks = [mirror.look() for mirror in mirrors]
        new = [
            (modified, parts, number)
            for modified, parts, number in _new(mirrors, looks)
            if (number, parts) in first or modified <= newest
        ]
    for mirror, look in zip(mirrors, looks, strict=True):
        mirror.drop_all_but(look)
    for _, parts, number in sorted(new):
        mirrors[number].carry(parts, looks[number][parts])
    return {mirrors[number] for _, _, number in new}


def _new(mirrors: Sequence[FolderMirror], looks: Sequence[dict[Parts, Item]]) -> list[tuple[int, Parts, int]]:
    return [
        (item.modified, parts, number)
        for number, mirror in enumerate(mirrors)
        for parts, item in looks[number].items()
        if mirror.is_new(parts, item)
    ]
