"""Streams files as one zip archive."""

import io
import zipfile
from collections.abc import Iterable, Iterator
from pathlib import Path


class _WriteBuffer(io.RawIOBase):
    """A stream that keeps what is written to it until that is taken."""

    def __init__(self) -> None:
        self._written: list[bytes] = []

    def write(self, data: bytes) -> int:  # type: ignore[override]
        self._written.append(bytes(data))
        return len(data)

    def take(self) -> bytes:
        data, self._written = b"".join(self._written), []
        return data


def zipped(files: Iterable[tuple[str, Path]]) -> Iterator[bytes]:
    """Yields a zip archive piece by piece. Each file comes with its name in the archive."""
    buffer = _WriteBuffer()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, file in files:
            entry = zipfile.ZipInfo.from_file(file, name, strict_timestamps=False)
            entry.compress_type = zipfile.ZIP_DEFLATED
            with file.open("rb") as source, archive.open(entry, "w") as target:
                while chunk := source.read(1 << 20):
                    target.write(chunk)
                    yield buffer.take()
    yield buffer.take()
