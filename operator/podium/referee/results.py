"""Saves a run's outputs, predictions and report to its folder on the volume."""

import os
import re
import shutil
from contextlib import suppress
from pathlib import Path

from podium.contract import volume
from podium.contract.plan import Plan
from podium.contract.report import Report
from podium.contract.views import Folder
from podium.referee import metadata_files
from podium.referee.disk_limit import DiskLimit
from podium.referee.folders import RunFolders
from podium.referee.programs import RunningProgram
from podium.referee.trees import Tree, tolerating_change
from podium.store.disk import move, reporting_volume_faults
from podium.store.space import Room


class RunResults:
    """Copies scoring's output and the predictions to the run's folder, within the disk limit."""

    def __init__(
        self, plan: Plan, run_folder: Path, output: Tree, predictions: Tree | None, disk_limit: DiskLimit
    ) -> None:
        self._plan, self._run_folder, self._disk_limit = plan, run_folder, disk_limit
        self._output, self._predictions = output, predictions
        self.page = LivePage(output, run_folder)

    def save_for_rescoring(self, folders: RunFolders) -> None:
        """Saves what scoring is about to read. Call it before scoring starts, since scoring may change those files."""
        self._disk_limit.save(folders.open(Folder.CHECKED_PREDICTIONS), self._run_folder / volume.PREDICTIONS)
        if (shared := folders.open(Folder.SCORING_SHARED)).scan():
            self._disk_limit.save(shared, self._run_folder / volume.SHARED)

    def save_raw_predictions(self) -> None:
        """Saves the predictions as the untrusted programs left them, if any such program ran."""
        if self._predictions:
            self._disk_limit.save(self._predictions, self._run_folder / volume.PREDICTIONS)

    def save_output(self, scoring: RunningProgram | None) -> None:
        """Saves scoring's output, with a status file if the layout has one and scoring was started."""
        self.page.save(final=True)
        self._disk_limit.save(self._output, self._run_folder / volume.OUTPUT)
        if scoring and self._plan.layout.status_file != "Never":
            folder = self._run_folder / volume.OUTPUT
            with reporting_volume_faults():
                metadata_files.write_status(folder, scoring.seconds, scoring.exit_code, None, None)


def discard_results(run_folder: Path) -> None:
    """Removes all but the logs of a run that the volume had no room for."""
    for name in (volume.OUTPUT, volume.PREDICTIONS, volume.SHARED):
        shutil.rmtree(run_folder / name, ignore_errors=True)
    page = run_folder / volume.DETAILED_RESULTS
    for file in (page, page.with_suffix(".partial")):
        with suppress(OSError):
            file.unlink()


def saved_bytes(run_folder: Path) -> int:
    total = 0
    for parent, _, names in os.walk(run_folder):
        for name in names:
            with suppress(OSError):
                total += os.lstat(os.path.join(parent, name)).st_size
    return total


def write_report(report: Report, run_folder: Path) -> None:
    """Writes report.json by a rename, so that no reader sees a part of it."""
    partial = run_folder / f"{volume.REPORT}.partial"
    with reporting_volume_faults():
        partial.write_text(report.dumps(), "utf-8")
        move(partial, run_folder / volume.REPORT)


def media_in(output: Tree) -> dict[str, str]:
    """Returns the paths of media/image.*, media/video.* and media/thumbnail.*, by kind."""
    paths = {}
    with tolerating_change(), output.folder((volume.MEDIA,)) as folder:
        for name in sorted(os.listdir(folder)):
            if match := re.fullmatch(r"(image|video|thumbnail)(\.[a-z0-9]{1,8})?", name):
                paths[match[1]] = f"{volume.OUTPUT}/{volume.MEDIA}/{name}"
    return paths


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
        # Save only a version that is unchanged since the last call, because programs rewrite the page in place.
        if version is None or version == self._saved or (version != previous and not final):
            return
        partial = self._target.with_suffix(".partial")
        self._output.copy_file((version[0],), partial, Room(partial))
        if partial.exists() and self._version() == version:
            self._replace_page(partial, version, final)
        partial.unlink(missing_ok=True)

    def _replace_page(self, partial: Path, version: tuple[str, int, int], final: bool) -> None:
        if final:
            with reporting_volume_faults():
                move(partial, self._target)
        else:
            with suppress(OSError):  # SMB refuses while someone reads the page, so the next call tries again
                os.replace(partial, self._target)
                self._saved = version

    def _version(self) -> tuple[str, int, int] | None:
        pages = [
            (name, details.st_size, details.st_mtime_ns)
            for name, details in self._output.top_files().items()
            if name.lower().endswith(".html") and details.st_size
        ]
        return min(pages, key=lambda page: (page[0].lower() != volume.DETAILED_RESULTS, page[0]), default=None)
