"""Reads the `metadata` file in which a program, or a submission, names its command."""

import re
import shlex
from collections.abc import Iterable
from pathlib import Path

from podium.store import documents
from podium.store.documents import DocumentError

_NAMES = ("metadata.yaml", "metadata", "metadata.yml")
_NOT_TEXT = re.compile(r"[\x00\ud800-\udfff]")
_CONTINUATION = re.compile(r"(?<=\s)\\(?=\s)")


def find(folder: Path) -> Path | None:
    name = name_among(path.name for path in folder.iterdir() if path.is_file())
    return folder / name if name else None


def name_among(names: Iterable[str]) -> str | None:
    by_lower_case = {name.lower(): name for name in sorted(names)}
    return next((by_lower_case[name] for name in _NAMES if name in by_lower_case), None)


def commands(path: Path) -> list[list[str]]:
    """Returns each of the file's commands as its words. The list is empty if the file has no command."""
    return parse(_head(path))


def names_an_image(path: Path) -> bool:
    """Tells whether the file names an image to run in, which no Phase obeys."""
    document = documents.load(_head(path))
    keys = (key for key, value in document.items() if value) if isinstance(document, dict) else ()
    return any(str(key).strip().lower() in ("image", "docker_image") for key in keys)


def _head(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(documents.MAX_BYTES + 1)


def parse(data: bytes) -> list[list[str]]:
    document = documents.load(data)
    if isinstance(document, str) and document.lower().startswith("command:"):
        raise DocumentError("put a space after `command:`")
    if not isinstance(document, dict):
        return []
    keys = [key for key in document if isinstance(key, str) and key.strip().lower() == "command"]
    value = document[keys[0]] if keys else None
    lines = [] if value is None else value if isinstance(value, list) else [value]
    if not all(isinstance(line, str) and not _NOT_TEXT.search(line) for line in lines):
        raise DocumentError("`command` must be text, or a list of commands")
    try:
        # A backslash continues a line, or is a Windows path separator. It is never an escape.
        split = [shlex.split(_CONTINUATION.sub("", line).replace("\\", "/")) for line in lines]
    except ValueError as error:
        raise DocumentError("`command` has a quote that is never closed") from error
    if len(split) > 1 and len(split[0]) == 1 and split[0][0].isidentifier() and all(len(words) == 1 for words in split):
        raise DocumentError("`command` lists whole commands, not words; write `command: python run.py`")
    return [words for words in split if words]
