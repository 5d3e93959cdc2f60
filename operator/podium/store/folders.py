"""Packs folders into tar files, and extracts them again."""

import os
import stat
import tarfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath
from shutil import copyfileobj
from typing import IO

from podium.contract.cases import BUILT_IN_FILE, is_cases_file
from podium.contract.reasons import Failure, Reason
from podium.contract.volume import FOLDER_ENDING, OUTPUT
from podium.store.disk import CHUNK
from podium.store.entries import quoted

LEFT_OUT = {".git", "__pycache__"}


def pack_folder(folder: Path, dest: Path) -> int:
    """Writes a tar whose single top folder is `folder`, and returns the number of files.

    The same names, contents and execute bits always give the same bytes.
    """
    folder = folder.resolve()
    files = 0
    with tarfile.open(dest, "w", encoding="utf-8") as archive:
        for path in _paths_to_pack(folder):
            name = (PurePosixPath(folder.name or "root") / path.relative_to(folder).as_posix()).as_posix()
            if path.is_dir():
                info = tarfile.TarInfo(name)
                info.type, info.mode = tarfile.DIRTYPE, 0o755
                archive.addfile(info)
            elif not path.samefile(dest):
                _add_file(archive, path, name)
                files += 1
    return files


def send_tar(path: Path, stream: IO[bytes]) -> None:
    """Writes a tar of one file, or of the regular files in a folder that may still be changing."""
    with tarfile.open(fileobj=stream, mode="w|", encoding="utf-8", bufsize=2**16) as archive:
        if path.is_file():
            _add_file(archive, path, path.name)
        for parent, _, names in os.walk(path):
            for file in (Path(parent, name) for name in sorted(names)):
                with suppress(FileNotFoundError):
                    if stat.S_ISREG(file.lstat().st_mode):
                        _add_file(archive, file, file.relative_to(path).as_posix())


def cases_files(run: Path) -> list[Path]:
    """Returns the files with scores for each case in a run's folder. It follows no link in there."""
    output = run.resolve() / OUTPUT
    names = [*os.listdir(output), BUILT_IN_FILE] if output.is_dir() else []
    paths = (output / name for name in sorted(filter(is_cases_file, names)))
    return [run / OUTPUT / path.relative_to(output) for path in paths if path.is_file() and path.resolve() == path]


def send_cases(root: Path, runs: Iterable[str], stream: IO[bytes]) -> None:
    """Writes a tar of those files of many runs, under their paths from `root`."""
    with tarfile.open(fileobj=stream, mode="w|", encoding="utf-8", bufsize=2**16) as archive:
        for run in runs:
            with suppress(FileNotFoundError):
                for file in cases_files(root / run):
                    _add_file(archive, file, file.relative_to(root).as_posix())


def extract_tar(stream: IO[bytes], dest: Path) -> int:
    """Extracts what `send_tar` wrote. It keeps every name as it is, and replaces files that exist."""
    files = 0
    with tarfile.open(fileobj=stream, mode="r:", encoding="utf-8") as archive:
        for info in archive:
            path = dest / info.name
            source = archive.extractfile(info) if info.isreg() else None
            if not source or not path.resolve().is_relative_to(dest.resolve()):
                message = f"{quoted(info.name)} would not be a file inside {dest}. Download to an empty folder."
                raise Failure(Reason.BAD_ARCHIVE, message)
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("wb") as file:
                copyfileobj(source, file, CHUNK)
            files += 1
    return files


def _paths_to_pack(folder: Path) -> Iterator[Path]:
    yield folder
    for path in sorted(folder.iterdir()):
        if path.name in LEFT_OUT:
            continue
        if path.is_file():
            yield path
        elif path.is_dir() and not path.is_symlink():
            yield from _paths_to_pack(path)
        else:
            message = f"{quoted(str(path))} is not a file, a folder or a link to a file. Replace or remove it."
            raise Failure(Reason.BAD_ARCHIVE, message)


def _add_file(archive: tarfile.TarFile, path: Path, name: str) -> None:
    with path.open("rb") as file:
        details = os.fstat(file.fileno())
        info = tarfile.TarInfo(name)
        info.size, info.mode = details.st_size, 0o755 if details.st_mode & stat.S_IXUSR else 0o644
        archive.addfile(info, file)


def as_one_file(path: Path, scratch: Path) -> tuple[Path, str]:
    """Returns the file to send for a submitted file or folder, and its name. A folder is packed in `scratch`."""
    if path.is_file():
        return path, path.name
    if not path.is_dir():
        raise Failure(Reason.INVALID_SUBMISSION, f"There is no file or folder {path}.")
    if not pack_folder(path, scratch / "folder.tar"):
        raise Failure(Reason.INVALID_SUBMISSION, f"The folder {path} holds no files.")
    return scratch / "folder.tar", f"{path.resolve().name}{FOLDER_ENDING}"
