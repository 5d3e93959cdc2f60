"""Unpacks a zip's bzip2 and LZMA entries in bounded memory. The standard library's reader has no bound for them."""

import bz2
import copy
import lzma
import struct
import zipfile
import zlib
from collections.abc import Iterator
from typing import IO

from podium.contract.reasons import Failure, Reason
from podium.store.disk import CHUNK
from podium.store.limits import readable_size

METHODS = (zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA)
MAX_DICTIONARY_BYTES = 64 << 20


def chunks(archive: zipfile.ZipFile, info: zipfile.ZipInfo) -> Iterator[bytes]:
    """Yields the entry's content, and never more than the size that the index states."""
    packed = copy.copy(info)
    packed.compress_type, packed.file_size = zipfile.ZIP_STORED, info.compress_size
    del packed.CRC  # the checksum is of the unpacked bytes, so it is checked below
    left, checksum = info.file_size, 0
    with archive.open(packed) as stream:
        decompressor = bz2.BZ2Decompressor() if info.compress_type == zipfile.ZIP_BZIP2 else _lzma(stream, left)
        while left:
            data = stream.read(CHUNK) if decompressor.needs_input else b""
            if decompressor.needs_input and not data:
                raise EOFError(f"{info.filename} ends early")
            chunk = decompressor.decompress(data, min(left, CHUNK))
            left, checksum = left - len(chunk), zlib.crc32(chunk, checksum)
            yield chunk
    if checksum != info.CRC:
        raise zipfile.BadZipFile(f"Bad CRC-32 for file {info.filename!r}")


def _lzma(stream: IO[bytes], size: int) -> lzma.LZMADecompressor:
    if len(header := stream.read(9)) < 9:
        raise EOFError("an LZMA header is cut short")
    properties, dictionary = struct.unpack("<4xBI", header)
    # A dictionary holds what was unpacked so far, so a small file needs no more than its own size.
    if (dictionary := max(4096, min(dictionary, size))) > MAX_DICTIONARY_BYTES:
        limit = readable_size(MAX_DICTIONARY_BYTES)
        raise Failure(
            Reason.TOO_LARGE, f"The zip's LZMA dictionary is larger than {limit}. Make it again with Deflate."
        )
    options = {"lc": properties % 9, "lp": properties // 9 % 5, "pb": properties // 45, "dict_size": dictionary}
    return lzma.LZMADecompressor(lzma.FORMAT_RAW, filters=[{"id": lzma.FILTER_LZMA1, **options}])
