"""Finds what a submission holds that its run did not use: files for an environment, or code taken for results."""

import itertools
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from podium.referee.requirements import lines_of
from podium.referee.submission import REQUIREMENTS, Content, requirements_file

_MAX_FILES = 20_000
_MAX_DEPTH = 4
_SMALL_BYTES = 1 << 16
_CODE = (".py", ".ipynb", ".r", ".jl", ".sh")
_NAMES = {
    "dockerfile": "Dockerfile",
    "containerfile": "Containerfile",
    "environment.yml": "environment.yml",
    "environment.yaml": "environment.yml",
    REQUIREMENTS: REQUIREMENTS,
}


def find(content: Content, has_requirements: bool, needs_metadata: bool = False) -> list[str]:
    """Names each kind once, and never by the participant's own spelling: the names go into Events."""
    found = set()
    with suppress(OSError):  # it only adds to a message
        names = [content.name] if content.name else list(itertools.islice(_file_names(content.path), _MAX_FILES))
        found |= {kind for name in names if (kind := _kind(name))}
        at_top = requirements_file(content.path)
        if has_requirements or (at_top and _lists_nothing(at_top)):
            found.discard(REQUIREMENTS)
        elif REQUIREMENTS in found and not content.name and not at_top:
            found = found - {REQUIREMENTS} | {f"{REQUIREMENTS} in a subfolder"}
        if not content.name and _names_an_image(content.path):
            found.add("`image:` key")
        if needs_metadata and any(name.lower().endswith(_CODE) for name in names) and not _has_metadata(content):
            found.add("code without a `metadata` file")
    return sorted(found)


def _has_metadata(content: Content) -> bool:
    from podium.store import metadata

    return not content.name and metadata.find(content.path) is not None


def _lists_nothing(path: Path) -> bool:
    return path.stat().st_size < _SMALL_BYTES and not lines_of(path.read_text("utf-8-sig", "replace"), False)


def _kind(name: str) -> str | None:
    """Also knows Dockerfile.gpu and gpu.Dockerfile."""
    parts = name.lower().split(".")
    return _NAMES.get(name.lower()) or ("Dockerfile" if "dockerfile" in (parts[0], parts[-1]) else None)


def _file_names(root: Path) -> Iterator[str]:
    for parent, folders, files in os.walk(root, followlinks=True):  # inline files' folders are links
        is_deep = len(Path(parent).relative_to(root).parts) >= _MAX_DEPTH
        folders[:] = [] if is_deep else [name for name in folders if not name.startswith(".")]
        yield from files


def _names_an_image(root: Path) -> bool:
    from podium.store import documents, metadata

    with suppress(documents.DocumentError):
        return bool((path := metadata.find(root)) and metadata.names_an_image(path))
    return False
