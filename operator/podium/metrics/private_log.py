"""Adds to the private log in a way that cannot fail the run."""

import os
import traceback
from contextlib import suppress


def note(text: str) -> None:
    """Writes with no buffer. On a full disk, Python would fail to flush one as it ends, and change the exit code."""
    with suppress(OSError):
        os.write(2, f"{text}\n".encode(errors="replace"))


def note_failure(text: str) -> None:
    """Notes the exception that is being handled, and then `text`."""
    note(traceback.format_exc() + text)
