"""Computes digests of the sources that can change while their spec does not: ConfigMaps, Secrets and claims."""

import hashlib
import os
import time
from contextlib import suppress
from pathlib import Path

from podium.contract.report import DIGEST_LENGTH
from podium.referee.copies import files_in

LISTING_SECONDS = 2.0


def of_content(folder: Path) -> str:
    """Returns the SHA-256 of what `sha256sum` prints for the folder's files, in the order of their names."""
    _, files = files_in(folder, projected=True)
    lines = (f"{hashlib.sha256(files[name].read_bytes()).hexdigest()}  {name}\n" for name in sorted(files))
    return _digest("".join(lines))


def of_listing(folder: Path) -> str | None:
    """Returns a digest of names, sizes and times, as a claim can be too large to read. None if that takes too long."""
    deadline, lines = time.monotonic() + LISTING_SECONDS, []
    for parent, _, names in os.walk(folder):
        relative = os.path.relpath(parent, folder)
        for name in names:
            if time.monotonic() > deadline:
                return None
            with suppress(OSError):  # no program can read a file that the referee cannot
                details = os.stat(os.path.join(parent, name))
                lines.append(f"{details.st_size} {details.st_mtime_ns}  {relative}/{name}\n")
    return _digest("".join(sorted(lines)))


def _digest(text: str) -> str:
    return hashlib.sha256(os.fsencode(text)).hexdigest()[:DIGEST_LENGTH]
