"""Lays out a source's files on this machine as a run would see them, where that needs no cluster or download."""

import base64
from pathlib import Path
from typing import Literal

from podium.api.sources import Source
from podium.bundles.model import Imported
from podium.contract.reasons import Failure, Reason
from podium.store.archive import ORGANISER_LIMITS, is_archive, unpack
from podium.store.disk import temporary_folder
from podium.store.selection import select


def lay_out(imported: Imported, source: Source, kind: Literal["program", "data"], scratch: Path) -> Path | None:
    """Returns the source's folder or only file, in `scratch`, or None if the bundle does not hold it."""
    folder = temporary_folder(scratch)
    if upload := imported.uploads.get(source.upload or ""):
        filename = source.filename or upload.filename
        if is_archive(upload.path, filename):
            unpack(upload.path, folder, ORGANISER_LIMITS)
        else:
            (folder / filename).symlink_to(upload.path)
        return select(folder, source.staging_request(kind), filename, scratch)
    if (files := small_files(imported, source)) is None:
        return None
    write_files(files, folder)
    return folder


def small_files(imported: Imported, source: Source) -> dict[str, bytes] | None:
    """Returns inline files, or those of a ConfigMap or Secret that is among the manifests."""
    if source.files:
        return {path: text.encode() for path, text in source.files.items()}
    reference = source.config_map or source.secret
    return data_of(imported, "ConfigMap" if source.config_map else "Secret", reference.name) if reference else None


def data_of(imported: Imported, kind: str, name: str) -> dict[str, bytes] | None:
    for manifest in imported.of_kind(kind):
        if manifest["metadata"].get("name") == name:
            text, encoded = ("data", "binaryData") if kind == "ConfigMap" else ("stringData", "data")
            decoded = {key: base64.b64decode(value) for key, value in manifest.get(encoded, {}).items()}
            return decoded | {key: str(value).encode() for key, value in manifest.get(text, {}).items()}
    return None


def write_files(files: dict[str, bytes], folder: Path) -> None:
    for path, data in files.items():
        if not (folder / path).resolve().is_relative_to(folder.resolve()):
            raise Failure(Reason.INVALID_SPEC, f"{path!r} is not a file name. Correct that key.")
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(data)
