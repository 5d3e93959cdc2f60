"""Makes archives of a given shape, and makes a folder look like a small volume."""

import io
import os
import zipfile

from podium.contract import space

MIB = 1 << 20


def zipped(files=1, size=1, name="f"):
    """Returns a zip of this many files, each of `size` zero bytes."""
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for number in range(files):
            archive.writestr(zipfile.ZipInfo(f"{name}{number}"), bytes(size), zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def used(folder):
    return sum(os.lstat(os.path.join(parent, name)).st_size for parent, _, names in os.walk(folder) for name in names)


def small_volume(monkeypatch, folder, total, reserve=space.AUTO, free_inodes=1_000_000):
    """Has every file system report `total` bytes, less the files under `folder`."""

    def statvfs(_):
        free = total - used(folder)
        return os.statvfs_result((1, 1, total, free, free, 1_000_000, free_inodes, free_inodes, 0, 255))

    monkeypatch.setattr(os, "statvfs", statvfs)
    monkeypatch.setenv(space.VARIABLE, str(reserve))
