"""Saves what a run made to its folder on the volume."""

import os
import re
from pathlib import Path

from podium.contract import volume
from podium.referee.trees import Tree, tolerating_change


def media_in(output: Tree) -> dict[str, str]:
    """media/image.*, media/video.* and media/thumbnail.*, by kind."""
    found = {}
    with tolerating_change(), output.folder((volume.MEDIA,)) as folder:
        for name in sorted(os.listdir(folder)):
            if match := re.fullmatch(r"(image|video|thumbnail)(\.[a-z0-9]{1,8})?", name):
                found[match[1]] = f"{volume.OUTPUT}/{volume.MEDIA}/{name}"
    return found


class LivePage:
    """Keeps the volume's detailed_results.html up to date while scoring rewrites it."""

    def __init__(self, output: Tree, run_folder: Path) -> None:
        self._output = output
        self._target = run_folder / volume.DETAILED_RESULTS
        self._seen: tuple[str, int, int] | None = None
        self._saved: tuple[str, int, int] | None = None

    def save(self, final: bool = False) -> None:
        version, previous = self._version(), self._seen
        self._seen = version
        # Programs rewrite the page in place, so only a version that has stood since the last look is whole.
        if version is None or version == self._saved or (version != previous and not final):
            return
        partial = self._target.with_suffix(".partial")
        self._output.copy_file((version[0],), partial)
        if partial.exists() and self._version() == version:
            os.replace(partial, self._target)
            self._saved = version
        partial.unlink(missing_ok=True)

    def _version(self) -> tuple[str, int, int] | None:
        pages = [
            (name, details.st_size, details.st_mtime_ns)
            for name, details in self._output.top_files().items()
            if name.lower().endswith(".html") and details.st_size
        ]
        return min(pages, key=lambda page: (page[0].lower() != volume.DETAILED_RESULTS, page[0]), default=None)
