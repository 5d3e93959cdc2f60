"""Reads zip and tar files as one stream of entries."""

import bz2
import gzip
import lzma
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO, Any, Literal

from podium.contract.reasons import Failure, Reason
from podium.store import zip_methods
from podium.store.disk import CHUNK, chunks_of, volume_failure
from podium.store.limits import Limits, readable_size

Kind = Literal["file", "folder", "symbolic link", "hard link", "FIFO or device"]

ZIP_MAGIC = (b"PK\x03\x04", b"PK\x05\x06")
DECOMPRESSORS: dict[bytes, Callable[[Path, str], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ": lzma.open,
}
ZIP_INDEX_BYTES_PER_FILE = 400
ZIP_ENCRYPTED, ZIP_UTF8 = 0x1, 0x800
TAR_HEADER_BYTES = 2**18
UNSUPPORTED_METHOD = "unsupported compression method"


@dataclass(frozen=True)
class ArchiveEntry:
    """Describes one entry of an archive. `chunks` reads its content."""

    name: str
    kind: Kind
    size: int
    executable: bool
    chunks: Callable[[], Iterator[bytes]]
    target: str = ""  # of a link


def quoted(name: str) -> str:
    return repr(name if len(name) <= 200 else f"{name[:100]}...{name[-100:]}")


def too_many_files(limits: Limits) -> Failure:
    message = f"The archive holds more than {limits.files:,} files and folders. Leave out what is not needed."
    return Failure(Reason.TOO_LARGE, message)


class TooManyBytes(Failure):
    """Refuses an archive that unpacks to `size` bytes or more."""

    def __init__(self, message: str, size: int) -> None:
        super().__init__(Reason.TOO_LARGE, message)
        self.size = size


def too_many_bytes(limits: Limits, size: int) -> TooManyBytes:
    message = f"The archive unpacks to more than {readable_size(limits.unpacked_bytes)}. Leave out what is not needed."
    return TooManyBytes(message, size)


def looks_like_archive(path: Path) -> bool:
    with suppress(Failure), _reporting_damage(), _decompressed(path) as stream:
        return _magic(path).startswith(ZIP_MAGIC) or stream.read(512)[257:262] == b"ustar"
    return False


def read_entries(path: Path, limits: Limits) -> Generator[ArchiveEntry, None, None]:
    with _reporting_damage():
        yield from (_zip_entries if _magic(path).startswith(ZIP_MAGIC) else _tar_entries)(path, limits)


class _LimitedReader:
    """Fails after `allowance` bytes. The standard library reads an index or a header whole, however long it is."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self.allowance: int | None = None
        self.last_read = b""

    def read(self, size: int = -1) -> bytes:
        if self.allowance is not None:
            self.allowance -= max(size, 0)
            if self.allowance < 0:
                message = "The archive's list of files is too long. Leave out what is not needed."
                raise Failure(Reason.TOO_LARGE, message)
        self.last_read = self._file.read(size)
        return self.last_read

    def __getattr__(self, name: str) -> Any:
        return getattr(self._file, name)


class _LimitedZipReader(_LimitedReader):
    """Also fails if the zip's index lists too many files, before the standard library parses it."""

    def __init__(self, file: IO[bytes], limits: Limits) -> None:
        super().__init__(file)
        self._limits = limits
        self.allowance = CHUNK + limits.files * ZIP_INDEX_BYTES_PER_FILE

    def read(self, size: int = -1) -> bytes:
        data = super().read(size)
        if self.allowance is not None and data.count(b"PK\x01\x02") > self._limits.files:
            raise too_many_files(self._limits)
        return data


def _zip_entries(path: Path, limits: Limits) -> Iterator[ArchiveEntry]:
    with path.open("rb") as file:
        reader: Any = _LimitedZipReader(file, limits)
        archive = zipfile.ZipFile(reader)
        reader.allowance = None
        if (size := sum(info.file_size for info in archive.infolist())) > limits.unpacked_bytes:
            raise too_many_bytes(limits, size)
        for info in archive.infolist():
            yield _zip_entry(archive, info, limits)


def _zip_entry(archive: zipfile.ZipFile, info: zipfile.ZipInfo, limits: Limits) -> ArchiveEntry:
    name = info.filename
    if not info.flag_bits & ZIP_UTF8:  # macOS and Info-ZIP write UTF-8 without saying so
        with suppress(UnicodeError):
            name = name.encode("cp437").decode()
    if info.flag_bits & ZIP_ENCRYPTED:
        raise Failure(Reason.BAD_ARCHIVE, f"The archive is encrypted. Make it again with no password.\n{quoted(name)}")
    if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, *zip_methods.METHODS):
        message = f"The zip uses an {UNSUPPORTED_METHOD}. Make it again with Deflate, or make a tar."
        raise Failure(Reason.BAD_ARCHIVE, f"{message}\n{quoted(name)}")
    is_bounded = info.compress_type in zip_methods.METHODS and not limits.trusted
    chunks = partial(_bounded_chunks, archive, info) if is_bounded else partial(_chunks, partial(archive.open, info))
    mode = info.external_attr >> 16
    kind: Kind = "file"
    target = ""
    if name.endswith(("/", "\\")) or stat.S_ISDIR(mode):
        kind = "folder"
    elif stat.S_ISLNK(mode):
        kind = "symbolic link"
        target = next(chunks(), b"")[:4096].decode(errors="replace")
    elif stat.S_ISFIFO(mode) or stat.S_ISCHR(mode) or stat.S_ISBLK(mode) or stat.S_ISSOCK(mode):
        kind = "FIFO or device"
    return ArchiveEntry(name, kind, info.file_size, bool(mode & stat.S_IXUSR), chunks, target)


def _tar_entries(path: Path, limits: Limits) -> Iterator[ArchiveEntry]:
    with _decompressed(path) as stream:
        reader: Any = _LimitedReader(stream)
        reader.allowance = TAR_HEADER_BYTES
        try:
            archive: Any = tarfile.TarFile(fileobj=reader, encoding="utf-8")
        except tarfile.ReadError as error:
            message = "The file is not a zip or tar archive. Make it again; a URL must give the file, not a web page."
            raise Failure(Reason.BAD_ARCHIVE, message) from error
        while info := archive.next():
            archive.members.clear()  # tarfile would keep every header
            archive.pax_headers.clear()
            reader.allowance = None
            if info.size < 0:
                raise tarfile.ReadError("negative size")
            chunks = partial(_chunks, partial(archive.extractfile, info))
            yield ArchiveEntry(
                info.name, _tar_kind(info), info.size, bool(info.mode & stat.S_IXUSR), chunks, info.linkname
            )
            reader.allowance = TAR_HEADER_BYTES
        if reader.last_read != bytes(tarfile.BLOCKSIZE):  # tarfile treats a broken header as the end
            raise tarfile.ReadError("no end-of-archive mark")
        stream.read(CHUNK)  # the compressor's checksum comes after the padding


def _tar_kind(info: tarfile.TarInfo) -> Kind:
    if info.isreg():
        return "file"
    if info.isdir():
        return "folder"
    if info.issym():
        return "symbolic link"
    return "hard link" if info.islnk() else "FIFO or device"


def _chunks(open_entry: Callable[[], IO[bytes]]) -> Iterator[bytes]:
    with _reporting_damage(), open_entry() as file:
        yield from chunks_of(file)


def _bounded_chunks(archive: zipfile.ZipFile, info: zipfile.ZipInfo) -> Iterator[bytes]:
    with _reporting_damage():
        yield from zip_methods.chunks(archive, info)


def _magic(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(8)


def _decompressed(path: Path) -> IO[bytes]:
    magic = _magic(path)
    opener: Callable[[Path, str], Any] = next(
        (open_with for prefix, open_with in DECOMPRESSORS.items() if magic.startswith(prefix)), open
    )
    stream: IO[bytes] = opener(path, "rb")
    return stream


@contextmanager
def _reporting_damage() -> Iterator[None]:
    try:
        yield
    except (
        zipfile.BadZipFile,
        tarfile.TarError,
        zlib.error,
        lzma.LZMAError,
        EOFError,
        OSError,
        ValueError,
        IndexError,
        OverflowError,
        RuntimeError,
    ) as error:
        if isinstance(error, OSError) and volume_failure(error):  # the archive could not be read at all
            raise
        message = f"The archive is damaged or cut short. Make it again and resend it.\n{quoted(str(error))}"
        raise Failure(Reason.BAD_ARCHIVE, message) from error
