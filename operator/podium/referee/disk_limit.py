"""Enforces pod.scratchSize, on the working folders and on what is saved from them."""

import shutil
from pathlib import Path

from podium.contract.reasons import Failure, Reason
from podium.referee.trees import Tree
from podium.store.space import Room

CHECK_SECONDS = 0.25


class DiskLimit:
    """Fails a run that writes too much. `exempt_bytes` are large copies of sources, which do not count."""

    def __init__(self, work: Tree, scratch_bytes: int, exempt_bytes: int) -> None:
        self._work, self._scratch_bytes, self._exempt_bytes = work, scratch_bytes, exempt_bytes

    def check(self) -> None:
        self._require_within(self._work.size(linked_once=True))

    def save(self, tree: Tree, target: Path) -> None:
        """Copies `tree` to `target` if it fits the limit and the volume, and otherwise leaves nothing there.

        Each hard link counts, since it becomes a copy.
        """
        self._require_within(size := tree.size(linked_once=False))
        try:
            Room(target).take(size)
            tree.copy_to(target)
        except BaseException:
            shutil.rmtree(target, ignore_errors=True)
            raise

    def _require_within(self, size: int) -> None:
        if size > self._scratch_bytes + self._exempt_bytes:
            raise Failure(
                Reason.OUT_OF_DISK,
                f"The run wrote more than its {self._scratch_bytes >> 20:,} MiB of working space. "
                "Write less, or ask the organiser to raise pod.scratchSize.",
            )
