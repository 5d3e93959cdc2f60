"""Unpacks archives. It writes only regular files and folders, and only inside the destination."""

import errno
import posixpath
import re
import shutil
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path, PurePosixPath

from podium.contract.reasons import Failure, Reason
from podium.store.disk import check_case, chunks_of, create_file, make_readable, reporting_full_volume
from podium.store.entries import ArchiveEntry, looks_like_archive, quoted, read_entries, too_many_bytes, too_many_files
from podium.store.limits import ORGANISER_LIMITS, SUBMISSION_LIMITS, Limits, readable_size
from podium.store.space import BLOCK_BYTES, Room

__all__ = [
    "ORGANISER_LIMITS",
    "SUBMISSION_LIMITS",
    "Limits",
    "archive_stem",
    "check_format",
    "is_archive",
    "top_folder",
    "unpack",
    "unpack_and_measure",
    "unpack_inner_zips",
]

ENDING = re.compile(r"\.(zip|tar|tar\.gz|tgz|tar\.bz2|tbz2?|tar\.xz|txz)\Z", re.IGNORECASE)
_OTHER_FORMATS = {b"Rar!\x1a\x07": "rar", b"7z\xbc\xaf\x27\x1c": "7z"}


def is_archive(path: Path, filename: str) -> bool:
    """Returns whether to unpack the file. Its ending decides, as .npz, .xlsx and .pt files are zips that stay whole.

    A name with no ending is judged by the file's content.
    """
    if ENDING.search(filename):
        return True
    return not PurePosixPath(filename).suffix and looks_like_archive(path)


def check_format(filename: str, start: bytes = b"") -> None:
    """Fails for an archive that Podium cannot unpack. A name with no ending is judged by the file's first bytes."""
    by_content = (name for magic, name in _OTHER_FORMATS.items() if start.startswith(magic))
    kind = PurePosixPath(filename).suffix[1:].lower() or next(by_content, "")
    if kind in _OTHER_FORMATS.values():
        raise Failure(Reason.BAD_ARCHIVE, f"A .{kind} archive cannot be unpacked here. Make a .zip or a .tar.gz.")


def archive_stem(filename: str) -> str:
    return ENDING.sub("", filename)


def unpack(archive: Path, dest: Path, limits: Limits = SUBMISSION_LIMITS) -> int:
    """Unpacks into `dest` and returns the number of files. After a Failure, `dest` holds some of them."""
    return unpack_and_measure(archive, dest, limits)[0]


def unpack_and_measure(archive: Path, dest: Path, limits: Limits) -> tuple[int, int]:
    """Does as `unpack`, and returns the number of files and their size."""
    if archive.stat().st_size > limits.archive_bytes:
        message = f"The archive is larger than {readable_size(limits.archive_bytes)}. Leave out what is not needed."
        raise Failure(Reason.TOO_LARGE, message)
    with reporting_full_volume(), closing(read_entries(archive, limits)) as entries:
        dest.mkdir(parents=True, exist_ok=True)
        make_readable(dest)
        unpacker = _Unpacker(dest, limits)
        for entry in entries:
            unpacker.add(entry)
        unpacker.copy_links()
        return unpacker.files, unpacker.size


def top_folder(folder: Path) -> Path:
    """Returns the folder's only entry if that is a folder, and otherwise the folder itself."""
    entries = folder.iterdir()
    first, second = next(entries, None), next(entries, None)
    return first if first and not second and first.is_dir() and not first.is_symlink() else folder


def unpack_inner_zips(folder: Path, limits: Limits = ORGANISER_LIMITS) -> int:
    """Unpacks each x.zip at the root to x/, unless that exists. Returns the number of new files."""
    files = 0
    for inner in sorted(folder.iterdir()):
        dest = folder / inner.stem
        if inner.suffix.lower() == ".zip" and inner.is_file() and not dest.exists():
            try:
                files += unpack(inner, dest, limits)
            except Failure as failure:
                shutil.rmtree(dest, ignore_errors=True)
                raise Failure(failure.reason, f"{failure.message}\nin {quoted(inner.name)}") from failure
    return files


class _Unpacker:
    """Writes an archive's entries under `root`, within the limits."""

    def __init__(self, root: Path, limits: Limits) -> None:
        self.root = root
        self.limits = limits
        self.files = 0
        self.size = 0
        self._entries = 0
        self._paths = 0
        self._room = Room(root)
        self._folders = {str(root)}  # those that it made
        self._links: dict[Path, tuple[str, Path]] = {}

    def add(self, entry: ArchiveEntry) -> None:
        self._entries += 1
        if self._entries > self.limits.files:
            raise too_many_files(self.limits)
        self._count_bytes(entry.size)
        parts = self._parts(entry)
        if not parts or any(part in ("__MACOSX", ".DS_Store") or part.startswith("._") for part in parts):
            return
        path = self.root.joinpath(*parts)
        if entry.kind == "hard link" and self.limits.trusted and self.root / entry.target == path and path.is_file():
            return  # tar stores a file that it was given twice as a link to itself
        with _reporting_clashes(entry.name):
            if self.limits.trusted and entry.kind != "folder":
                self._remove_earlier(path)
            if entry.kind == "folder":
                self._make_folder(path)
            elif entry.kind == "file":
                self._write(path, entry.chunks(), entry.executable)
            elif self.limits.trusted and entry.kind != "FIFO or device":
                base = parts[:-1] if entry.kind == "symbolic link" else []
                target = posixpath.normpath(posixpath.join("", *base, entry.target))
                if target.startswith("/") or target.split("/")[0] == "..":
                    raise _bad_archive(
                        "The archive has a link that leads out of it. Put the file itself in.", entry.name
                    )
                self._links[path] = entry.name, self.root / target
            else:
                raise _bad_archive(
                    f"The archive holds a {entry.kind}. Pack only regular files and folders.", entry.name
                )

    def copy_links(self) -> None:
        """Writes each link as a copy. Call it last: it works in rounds, as a link may name a later entry or link."""
        while self._links:
            links, self._links = self._links, {}
            for path, (name, target) in links.items():
                with _reporting_clashes(name):
                    if not target.is_file():
                        self._links[path] = name, target
                        continue
                    details = target.stat()
                    self._count_bytes(details.st_size)
                    with target.open("rb") as file:
                        self._write(path, chunks_of(file), bool(details.st_mode & 0o100))
            if len(self._links) == len(links):
                raise _bad_archive(
                    "The archive has a link to a folder or to nothing. Put the files themselves in.", name
                )

    def _remove_earlier(self, path: Path) -> None:
        """Removes an earlier entry of this name, so that the last one wins, as on the other platforms.

        An archive that was added to can hold a name twice.
        """
        self._links.pop(path, None)
        if path.is_file():
            check_case(path)
            path.unlink()
            self.files -= 1

    def _parts(self, entry: ArchiveEntry) -> list[str]:
        name = entry.name.replace("\\", "/")
        parts = [part for part in name.split("/") if part not in ("", ".")]
        if not parts and entry.kind == "folder":
            return []
        if not parts or ".." in parts or "\0" in name or re.match(r"/|[A-Za-z]:/", name):
            raise _bad_archive(
                "The archive has a path that is not inside it. Pack it from within its folder.", entry.name
            )
        if len(parts) > self.limits.depth:
            message = f"The archive nests folders more than {self.limits.depth} deep. Flatten it."
            raise Failure(Reason.TOO_LARGE, f"{message}\n{quoted(entry.name)}")
        return parts

    def _count_bytes(self, size: int) -> None:
        self.size += size
        if self.size > self.limits.unpacked_bytes:
            raise too_many_bytes(self.limits, self.size)

    def _count_path(self) -> None:
        """Counts a new file or folder. Entries are counted separately, since one entry can imply many folders."""
        self._room.take(BLOCK_BYTES)
        self._paths += 1
        if self._paths > self.limits.files:
            raise too_many_files(self.limits)

    def _make_folder(self, path: Path) -> None:
        if str(path) not in self._folders:
            self._make_folder(path.parent)
            self._count_path()
            if path.exists():
                check_case(path)
            path.mkdir(exist_ok=True)
            make_readable(path)
            self._folders.add(str(path))

    def _write(self, path: Path, chunks: Iterable[bytes], executable: bool) -> None:
        self._make_folder(path.parent)
        self._count_path()
        with create_file(path, executable) as file:
            file.writelines(self._room.taking(chunks))
        self.files += 1


def _bad_archive(advice: str, name: str) -> Failure:
    return Failure(Reason.BAD_ARCHIVE, f"{advice}\n{quoted(name)}")


@contextmanager
def _reporting_clashes(name: str) -> Iterator[None]:
    try:
        yield
    except (FileExistsError, NotADirectoryError, IsADirectoryError) as error:
        raise _bad_archive(
            "The archive has two entries for one path. Make it afresh instead of adding to it.", name
        ) from error
    except OSError as error:
        if error.errno not in (errno.ENAMETOOLONG, errno.EILSEQ, errno.EINVAL):
            raise
        raise _bad_archive(
            "The archive has a name that is too long or not allowed on the volume. Rename it.", name
        ) from error
