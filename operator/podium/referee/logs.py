"""Saves a program's output as it arrives. Of a very long output, it keeps the start and the end."""

import re
import sys
from pathlib import Path

HEAD_BYTES = 4 << 20
TAIL_BYTES = 1 << 20
_QUOTE_BYTES = 1500
_UNPRINTABLE = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]|[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def printable(text: str) -> str:
    """Removes terminal escapes and control characters, and makes all line endings newlines."""
    return _UNPRINTABLE.sub("", text.replace("\r\n", "\n").replace("\r", "\n"))


class Log:
    """Writes one stream to a file. With `echo`, it also copies the start to the referee's own stdout."""

    def __init__(self, path: Path, echo: bool) -> None:
        self._file = path.open("wb", buffering=0)
        self._label = f"[{path.name}] ".encode() if echo else None
        self._size = 0
        self._tail = bytearray()

    def write(self, data: bytes) -> None:
        head = data[: max(0, HEAD_BYTES - self._size)]
        self._size += len(data)
        self._tail += data
        del self._tail[:-TAIL_BYTES]
        if head:
            self._file.write(head)
            if self._label:
                sys.stdout.buffer.write(b"".join(self._label + line + b"\n" for line in head.splitlines()))
                sys.stdout.buffer.flush()

    def last_lines(self) -> str:
        """Returns the end of the output as plain text, to quote in a message."""
        return printable(self._tail[-_QUOTE_BYTES:].decode(errors="replace")).strip()

    def close(self) -> None:
        with self._file:
            unwritten = self._size - HEAD_BYTES
            if unwritten > TAIL_BYTES:
                self._file.write(f"\n[Podium left out {unwritten - TAIL_BYTES:,} bytes here]\n".encode())
            if unwritten > 0:
                self._file.write(self._tail[-unwritten:])
