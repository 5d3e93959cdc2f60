"""Finds and removes the folders that `podium gc` may collect."""

import os
import re
import shutil
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from podium.contract import volume
from podium.store.disk import INCOMING

# These match only names that Podium gives, since an existing claim can hold the organiser's own folders too.
_NAMES = {
    volume.STAGED: "[0-9a-f]{24}",
    volume.PACKAGES: "[0-9a-f]{24}",
    volume.RESULTS: "[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}",
    **{str(area): "[0-9a-f]{64}" for area in volume.Area},
    **{f"{parent}/{INCOMING}": r"tmp\w+" for parent in (volume.STAGED, volume.PACKAGES, *volume.Area)},
}


def collectable(root: Path) -> Iterator[str]:
    for parent in _NAMES:
        names = (f"{parent}/{path.name}" for path in sorted((root / parent).glob("*")))
        yield from (name for name in names if _is_podiums(root, name))


def sweep(root: Path, names: Iterable[str], older_than: float, dry_run: bool) -> Iterator[tuple[str, int]]:
    """Removes the folders that are old enough, and yields each with its size.

    A folder's age is read last, since an upload can be used again meanwhile.
    """
    for name in names:
        if not _is_podiums(root, name):
            continue
        path = root / name
        with suppress(FileNotFoundError):
            size, changed = _measure(path)
            if time.time() - max(changed, path.stat().st_mtime) < older_than:
                continue
            if not dry_run:
                (path / volume.MANIFEST).unlink(missing_ok=True)  # first, so that a partial folder never looks complete
                shutil.rmtree(path)
            yield name, size


def _is_podiums(root: Path, name: str) -> bool:
    parent, _, last = name.rpartition("/")
    named = parent in _NAMES and re.fullmatch(_NAMES[parent], last)
    return bool(named) and (root / name).is_dir() and not (root / name).is_symlink()


def _measure(folder: Path) -> tuple[int, float]:
    """Returns the size of the folder's files, and when one was last written."""
    size, changed = 0, 0.0
    for parent, _, files in os.walk(folder):
        for file in files:
            details = os.lstat(os.path.join(parent, file))
            size, changed = size + details.st_size, max(changed, details.st_mtime)
    return size, changed
