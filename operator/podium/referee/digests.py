"""Digests of the sources that can change while their spec stays the same: ConfigMaps, Secrets and claims."""

import hashlib
import os
import time
from contextlib import suppress
from pathlib import Path

from podium.contract.report import DIGEST_LENGTH
from podium.referee.copies import files_in

LISTING_SECONDS = 2.0


def of_content(folder: Path) -> str:
    """The SHA-256 of what `sha256sum` prints for its files, in the order of their names."""
    _, files = files_in(folder, projected=True)
    lines = (f"{hashlib.sha256(files[name].read_bytes()).hexdigest()}  {name}\n" for name in sorted(files))
    return _digest("".join(lines))


def of_listing(folder: Path) -> str | None:
    """By names, sizes and times, since a claim can be too large to read. None if even that takes too long."""
    deadline, lines = time.monotonic() + LISTING_SECONDS, []
    for parent, _, names in os.walk(folder):
        inner = os.path.relpath(parent, folder)
        for name in names:
            if time.monotonic() > deadline:
                return None
            with suppress(OSError):  # what the referee cannot see, no program can
                found = os.stat(os.path.join(parent, name))
                lines.append(f"{found.st_size} {found.st_mtime_ns}  {inner}/{name}\n")
    return _digest("".join(sorted(lines)))


def _digest(text: str) -> str:
    return hashlib.sha256(os.fsencode(text)).hexdigest()[:DIGEST_LENGTH]
