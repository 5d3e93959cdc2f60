"""Finds the part of an unpacked source that is to be staged."""

from pathlib import Path

from podium.contract.reasons import Failure, Reason
from podium.contract.staging import StagingRequest
from podium.store.archive import ORGANISER_LIMITS, archive_stem, is_archive, top_folder, unpack
from podium.store.disk import temporary_folder
from podium.store.entries import quoted

NAMES_SHOWN = 20


def select(tree: Path, request: StagingRequest, filename: str, scratch: Path, packed: bool = False) -> Path:
    """Returns a folder or a file in `tree` or, if it comes from an inner archive, in `scratch`.

    With `packed`, an archive at the end of the request's path stays whole.
    """
    if request.path:
        return _follow_path(tree, request.path, scratch, packed)
    top = top_folder(tree)
    # Data keeps its only folder unless that has the archive's name, since it can be part of the layout (train/).
    return top if request.kind == "program" or top.name == archive_stem(filename) else tree


def segments_of(path: str | None) -> list[str]:
    return [segment for segment in (path or "").replace("\\", "/").split("/") if segment not in ("", ".")]


def _follow_path(node: Path, path: str, scratch: Path, packed: bool) -> Path:
    segments = segments_of(path)
    for depth, segment in enumerate(segments, 1):
        names = sorted(entry.name for entry in node.iterdir()) if node.is_dir() else []
        if segment not in names:
            listed = ", ".join(map(quoted, names[:NAMES_SHOWN])) + (", ..." if len(names) > NAMES_SHOWN else "")
            message = f"The source has no {quoted(path)}. Correct its `path`."
            raise Failure(
                Reason.DATA_MISSING, f"{message}\nIn place of {quoted(segment)} it has: {listed or 'nothing'}"
            )
        node /= segment
        if node.is_file() and is_archive(node, segment) and not (packed and depth == len(segments)):
            inner, node = node, temporary_folder(scratch)
            unpack(inner, node, ORGANISER_LIMITS)
    return node
