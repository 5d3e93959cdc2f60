"""Copies programs and submissions into a run's folders, since programs may write to their own files."""

import os
import shutil
from pathlib import Path

from podium.contract.reasons import Failure, Reason

# A file is always copied if it is within the first size, until its folder's copies reach the second.
COPY_FILE_BYTES = 32 << 20
COPY_TOTAL_BYTES = 256 << 20
_EXECUTABLE = (b"#!", b"\x7fELF")


def files_in(source: Path, projected: bool) -> tuple[list[str], dict[str, Path]]:
    """Returns the folders and the files under `source`, by their relative paths."""
    all_folders = []
    all_files: dict[str, Path] = {}
    for parent, folders, files in os.walk(source, followlinks=projected):
        if projected:  # skip the kubelet's own ..data folders
            folders[:] = [name for name in folders if not name.startswith("..")]
        all_folders.append(relative := os.path.relpath(parent, source))
        all_files |= {os.path.normpath(os.path.join(relative, name)): Path(parent, name) for name in files}
    return all_folders, all_files


def check_claim(source: Path, name: str) -> None:
    """Fails if a source on a claim is empty, which usually means that its path is wrong."""
    if not any(source.iterdir()):
        raise Failure(
            Reason.DATA_MISSING,
            f"The claim that holds the {name} source has nothing at its path. The organiser should check it.",
        )


class Copier:
    """Copies files into working folders. A file that is too large becomes a link to its read-only original."""

    def __init__(self, scratch_bytes: int) -> None:
        # Larger files have an allowance of their own, so that they take no working space from the programs.
        self._allowance = scratch_bytes // 4
        self.large_bytes = 0
        self.linked: list[str] = []

    def copy_folder(self, source: Path, target: Path, projected: bool, is_submission: bool = False) -> None:
        folders, files = files_in(source, projected)
        for name in folders:
            (target / name).mkdir(exist_ok=True)
        self.copy(files, target, is_submission)

    def copy(self, files: dict[str, Path], target: Path, is_submission: bool) -> None:
        """Copies the files to `target`. A large submission's data is linked, so that its size costs a run no time."""
        sizes = {name: path.stat().st_size for name, path in files.items()}
        copies_large_data = not is_submission or sum(sizes.values()) <= COPY_TOTAL_BYTES
        budget = COPY_TOTAL_BYTES
        for name in sorted(files, key=sizes.__getitem__):
            source, size = files[name], sizes[name]
            if size <= min(COPY_FILE_BYTES, budget):
                budget -= size
            elif self.large_bytes + size <= self._allowance and (copies_large_data or _is_executable(source)):
                self.large_bytes += size
            else:
                os.symlink(source, target / name)
                self.linked.append(name)
                continue
            shutil.copyfile(source, target / name)
            # A ConfigMap or a zip made on Windows has no execute bits, and a command may still name the file.
            os.chmod(target / name, 0o755)

    def links_warning(self) -> str:
        return (
            f"Files too large to copy ({len(self.linked):,}) were read-only links: "
            "to change one, write a new file and rename it over the link."
        )


def _is_executable(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(4).startswith(_EXECUTABLE)
