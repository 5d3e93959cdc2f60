"""Tells what kind of bundle a path holds."""

import re
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from podium.bundles import aicrowd
from podium.bundles.files import visible
from podium.bundles.manifests import KUSTOMIZATIONS, head
from podium.store.archive import ORGANISER_LIMITS, is_archive, unpack

Format = Literal["competition", "aicrowd", "manifests"]

_YAML = (".yaml", ".yml")
_AICROWD = ("aicrowd.yaml", "aicrowd.yml", "aicrowd.json")


class NotABundleError(Exception):
    pass


@dataclass(frozen=True)
class Bundle:
    format: Format
    documents: list[Path]
    root: Path
    top: Path
    archive: Path | None


def recognise(path: Path, scratch: Path) -> Bundle:
    if not path.is_file() and not path.is_dir():
        raise NotABundleError("There is no such file or folder.")
    if path.is_file() and not is_archive(path, path.name):
        if not (found := _format_of(path)):
            raise NotABundleError("Give a zip, a folder, a competition.yaml, or a file of Podium manifests.")
        return Bundle(found, [path], path.parent, path.parent, None)
    top, archive = path, None
    if path.is_file():
        top, archive = Path(tempfile.mkdtemp(dir=scratch), "bundle"), path
        unpack(path, top, ORGANISER_LIMITS)
    root = top
    while not (marked := _marked(root)):
        entries = visible(root)
        if len(entries) != 1 or not entries[0].is_dir() or entries[0].is_symlink():
            break
        root = entries[0]
    if marked:
        return Bundle(*marked, root, top, archive)
    nested = sorted(str(file.parent.relative_to(top)) for file in top.rglob("competition.yaml"))
    if not nested and aicrowd.evaluators(root, []):
        return Bundle("aicrowd", [], root, top, archive)
    zips = [entry.name for entry in visible(root) if entry.suffix.lower() == ".zip"]
    hint = f" Did you mean one of these inside it: {', '.join((nested or zips)[:8])}?" if nested or zips else ""
    raise NotABundleError(f"It has no competition.yaml, aicrowd.yaml or Podium manifests at its top.{hint}")


def _marked(folder: Path) -> tuple[Format, list[Path]] | None:
    files = {path.name.lower(): path for path in visible(folder) if path.is_file()}
    for name in (*KUSTOMIZATIONS, "competition.yaml", "competition.yml", *_AICROWD):
        if name in files and (found := _format_of(files[name])):
            if found != "manifests" or name in KUSTOMIZATIONS:
                return found, [files[name]]
            break
    formats = {path: _format_of(path) for name, path in files.items() if name.endswith(_YAML)}
    if "manifests" in formats.values():
        return "manifests", list(formats)
    return next(((found, [path]) for path, found in formats.items() if found), None)


def _format_of(path: Path) -> Format | None:
    """By its lines, so that a file with a syntax error is still recognised, and the error reported."""
    name = path.name.lower()
    text = head(path).replace(b"\0", b"").decode("ascii", "ignore")

    def has(key: str) -> bool:
        return bool(re.search(rf"""(?im)^[\s{{]*["']?{key}["']?\s*:""", text))

    if name in KUSTOMIZATIONS or has("apiVersion"):
        return "manifests"
    if name.startswith("competition.") or has("phases"):
        return "competition"
    return "aicrowd" if name in _AICROWD or has("challenge") else None
