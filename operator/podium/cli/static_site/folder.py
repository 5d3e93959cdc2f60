"""Fills the archive's folder, which has a front page only once it has all else."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from podium.cli.errors import CommandError

_UNFINISHED = ".unfinished"  # a command that was killed leaves only this, and it may be written over


def require_free(folder: Path, backup: Path | None) -> None:
    """Refuses a folder that holds anything, or that would share files with the private backup."""
    if backup and (backup.resolve().is_relative_to(folder.resolve()) or backup.resolve() in folder.resolve().parents):
        raise CommandError("The site is public and the backup is private. Give --site and -d separate folders.")
    if folder.is_dir():
        if {path.name for path in folder.iterdir()} - {_UNFINISHED}:
            raise CommandError(f"{folder} is not empty. Choose another folder with --site.")
    elif folder.exists() or folder.is_symlink():
        raise CommandError(f"{folder} is a file. Choose a folder with --site.")


@contextmanager
def filling(folder: Path) -> Iterator[Path]:
    """Yields a hidden folder to write in, and moves its files up if all goes well."""
    is_new, hidden = not folder.exists(), folder / _UNFINISHED
    shutil.rmtree(hidden, ignore_errors=True)
    hidden.mkdir(parents=True)
    try:
        yield hidden
        for path in sorted(hidden.iterdir(), key=lambda path: path.name == "index.html"):
            path.rename(folder / path.name)
    finally:
        shutil.rmtree(hidden, ignore_errors=True)
        if is_new:
            with suppress(OSError):  # it is not empty after a success
                folder.rmdir()
