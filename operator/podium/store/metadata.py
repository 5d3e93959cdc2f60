"""Reads the `metadata` file in which a program, or a submission, names its command."""

import shlex
from pathlib import Path

from podium.store import documents
from podium.store.documents import DocumentError

_NAMES = ("metadata.yaml", "metadata", "metadata.yml")


def find(folder: Path) -> Path | None:
    files = {path.name.lower(): path for path in sorted(folder.iterdir()) if path.is_file()}
    return next((files[name] for name in _NAMES if name in files), None)


def commands(path: Path) -> list[list[str]]:
    """Each command as its words. A file with no command gives none."""
    with path.open("rb") as file:
        return parse(file.read(documents.MAX_BYTES + 1))


def parse(data: bytes) -> list[list[str]]:
    document = documents.load(data)
    if isinstance(document, str) and document.lower().startswith("command:"):
        raise DocumentError("put a space after `command:`")
    if not isinstance(document, dict):
        return []
    found = next((value for key, value in document.items() if str(key).strip().lower() == "command"), None)
    lines = [] if found is None else found if isinstance(found, list) else [found]
    if not all(isinstance(line, str) and "\0" not in line for line in lines):
        raise DocumentError("`command` must be text, or a list of commands")
    try:
        # A backslash is a Windows path separator here, not an escape.
        return [words for line in lines if (words := shlex.split(line.replace("\\", "/")))]
    except ValueError as error:
        raise DocumentError("`command` has a quote that is never closed") from error
