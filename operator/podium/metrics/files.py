"""Finds the one CSV file in a folder or an archive, and returns its bytes."""

import bz2
import gzip
import io
import lzma
import os
import re
import zipfile
import zlib
from collections.abc import Callable, Collection
from pathlib import Path, PurePosixPath

from .faults import FileFault, names, quoted

_CSV_NAMES = (re.compile(r"\.[ct]sv(\.(gz|bz2|xz|txt))?$", re.I), re.compile(r"\.(zip|gz|bz2|xz)$", re.I))
_SYSTEM_FILES = re.compile(r"(^|/)(\.[^/]|__MACOSX/|~\$|(metadata|Thumbs\.db|desktop\.ini)$)")
# An .xlsx, .ods or .numbers file is a zip that holds one of these.
_SPREADSHEET_PARTS = ("xl/workbook.xml", "xl/workbook.bin", "META-INF/manifest.xml", "Index/Document.iwa")
_XLS_START = b"\xd0\xcf\x11\xe0"
_ZIP_STARTS = (b"PK\x03\x04", b"PK\x05\x06")
_DECOMPRESSORS: dict[bytes, Callable[[io.BytesIO], io.BufferedIOBase]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh9": bz2.open,
    b"\xfd7zXZ": lzma.open,
}
_DAMAGED = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, OSError, RuntimeError, ValueError)
_MAX_LAYERS = 4


def read(path: Path, usual_name: str, max_bytes: int, notes: list[str]) -> bytes:
    """Returns the unpacked bytes of the file at `path`, or in it. Of several, it takes the one with the usual name."""
    if path.is_dir():
        path /= _choose(_files_under(path), usual_name, notes)
    _check_size(path.stat().st_size, max_bytes)
    data = path.read_bytes()
    for _ in range(_MAX_LAYERS):
        try:
            inner = _unpacked(data, usual_name, max_bytes, notes)
        except _DAMAGED as error:
            raise FileFault("The archive is damaged, or has a password", advice="Send the CSV file itself.") from error
        if inner is None:
            break
        _check_size(len(data := inner), max_bytes)
    return data


def too_large() -> FileFault:
    return FileFault("The file is far too large", advice="It should have one row for each id, and nothing else.")


def _check_size(size: int, max_bytes: int) -> None:
    if size > max_bytes:
        raise too_large()


def _unpacked(data: bytes, usual_name: str, max_bytes: int, notes: list[str]) -> bytes | None:
    """Removes one layer of packing, if there is one. It goes by content, since files get renamed."""
    if data.startswith(_XLS_START):
        raise _spreadsheet()
    if data.startswith(_ZIP_STARTS):
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            members = {entry.filename.replace("\\", "/"): entry for entry in archive.infolist() if not entry.is_dir()}
            member = members[_choose(members, usual_name, notes)]
            _check_size(member.file_size, max_bytes)
            with archive.open(member) as file:
                return file.read(member.file_size)
    for start, decompress in _DECOMPRESSORS.items():
        if data.startswith(start):
            with decompress(io.BytesIO(data)) as stream:
                unpacked = io.BytesIO()
                while unpacked.tell() <= max_bytes and (chunk := stream.read(1 << 20)):
                    unpacked.write(chunk)
                return unpacked.getvalue()
    return None


def _files_under(folder: Path) -> list[str]:
    return [Path(parent, name).relative_to(folder).as_posix() for parent, _, files in os.walk(folder) for name in files]


def _choose(paths: Collection[str], usual_name: str, notes: list[str]) -> str:
    files = sorted(path for path in paths if not _SYSTEM_FILES.search(path))
    tables = next(filter(None, ([path for path in files if ending.search(path)] for ending in _CSV_NAMES)), [])
    if not tables and any(path.endswith(_SPREADSHEET_PARTS) for path in files):
        raise _spreadsheet()
    if len(candidates := tables or files) == 1:
        return candidates[0]
    usual = [path for path in tables if PurePosixPath(path).name.lower().startswith(usual_name)]
    if len(usual) == 1:
        notes.append(f"Of several CSV files, {quoted(usual[0])} was read.")
        return usual[0]
    if tables:
        raise FileFault("There are several CSV files", names(tables), f"Keep only one, or name just one {usual_name}.")
    cause = "There is no CSV file among the files" if files else "There is no CSV file"
    raise FileFault(cause, names(files), f"Provide one, such as {usual_name}.")


def _spreadsheet() -> FileFault:
    return FileFault("The file is a spreadsheet, not CSV", advice="Export it as CSV (in Excel: Save As, CSV UTF-8).")
