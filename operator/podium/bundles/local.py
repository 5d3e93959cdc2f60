"""Turns each `local` source into an upload."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path

from podium.bundles.files import BundleProgram, Files, resolve_loosely
from podium.contract.objects import Json
from podium.contract.reasons import Failure, Reason
from podium.contract.volume import Area
from podium.store.archive import is_archive

# Where each kind's spec has sources. A list on the way stands for each of its items.
_SOURCE_FIELDS = {
    "Competition": ("logo", "assets", "pages.source"),
    "Phase": ("inputData", "referenceData", "ingestion.source", "scoring.source", "downloads.source"),
    "Submission": ("source",),
}
_PROGRAM_FIELDS = ("spec.ingestion.source", "spec.scoring.source")


class _ManifestPath(str):
    """Marks a path as relative to its manifest. Those that --set gives are relative to the working directory."""


def anchor(objects: list[Json]) -> None:
    """Notes which paths the manifests themselves give. Call it before --set is applied."""
    for manifest in objects:
        for _, source in _local_sources(manifest):
            if isinstance(source["local"], str):
                source["local"] = _ManifestPath(source["local"])


def resolve(files: Files, file_of: Callable[[Json], str]) -> None:
    """Replaces each `local` with an upload, or reports why it cannot. One that is reported stays as it is."""
    imported = files.imported
    for manifest in imported.objects:
        area = Area.SUBMISSIONS if manifest["kind"] == "Submission" else Area.ORGANISER
        for field, source in _local_sources(manifest):
            where = file_of(manifest), f"{manifest['kind']}/{manifest['metadata']['name']} {field}.local"
            typed = source["local"]
            if not isinstance(typed, str) or not typed or source.keys() - {"local", "path", "filename"}:
                continue  # `checks.check` reports it
            try:
                path = _find(files, typed)
                uploaded = source_for(files, path, area, source.get("path"))
            except (Failure, OSError) as error:
                imported.error(*where, str(error))
                continue
            if path.name != Path(typed.replace("\\", "/")).name and not (files.root / typed).exists():
                imported.warn(*where, f"There is no {typed}, so {path.name} is used in its place.")
            given = {} if path.is_dir() else {key: source[key] for key in source.keys() & {"filename"}}
            source.clear()
            source |= uploaded | given
            if field in _PROGRAM_FIELDS and path.is_dir() and source["path"] == path.resolve().name:
                files.programs.append(BundleProgram(source, [], path))


def source_for(files: Files, path: Path, area: Area, inner: object = None) -> Json:
    """Records a file, folder or archive as an upload, and returns the source that names it, or `inner` in it."""
    if path.is_dir() and not any(entry.is_file() for entry in path.rglob("*")):
        raise Failure(Reason.DATA_MISSING, f"The folder {path} holds no files.")
    if not path.is_dir() and not path.is_file():
        raise Failure(Reason.DATA_MISSING, f"There is no file or folder {path}.")
    if inner is not None and path.is_file() and not is_archive(path, path.name):
        raise Failure(Reason.INVALID_SPEC, f"{path.name} is no folder or archive, so remove `path`.")
    if inner is not None and path.is_dir() and not (path / str(inner)).exists():
        raise Failure(Reason.DATA_MISSING, f"The folder {path} has no {inner}. Correct `path`.")
    if area is Area.ORGANISER and path.is_dir():
        return files.source(path, str(inner or "."))
    return files.upload(path, area) | ({} if inner is None else {"path": inner})


def _find(files: Files, typed: str) -> Path:
    in_manifest = isinstance(typed, _ManifestPath)
    path = (files.root if in_manifest else Path.cwd()) / os.path.expanduser(typed)
    if not path.exists():  # it may have been typed on Windows or macOS
        parts = [part for part in typed.replace("\\", "/").split("/") if part not in ("", ".")]
        path = (in_manifest and resolve_loosely(files.root, parts)) or path
    if in_manifest and files.archive and not path.resolve().is_relative_to(files.top.resolve()):
        raise Failure(Reason.INVALID_SPEC, f"{typed} leads out of {files.archive.name}. Put it into the archive.")
    if not path.exists():
        start = "the manifest's folder" if in_manifest else "the working directory"
        raise Failure(Reason.DATA_MISSING, f"There is no file or folder {typed}. The path starts at {start}.")
    return path.resolve() if path.is_dir() else path.parent.resolve() / path.name  # a link keeps its own name


def _local_sources(manifest: Json) -> Iterator[tuple[str, Json]]:
    """Yields each source that has `local`, with the path of its field."""

    def follow(value: object, keys: list[str], field: str) -> Iterator[tuple[str, Json]]:
        if isinstance(value, list):
            for index, item in enumerate(value):
                yield from follow(item, keys, f"{field}[{index}]")
        elif isinstance(value, dict) and keys:
            yield from follow(value.get(keys[0]), keys[1:], f"{field}.{keys[0]}")
        elif isinstance(value, dict) and "local" in value:
            yield field, value

    for field in _SOURCE_FIELDS.get(manifest["kind"], ()):
        yield from follow(manifest.get("spec"), field.split("."), "spec")
