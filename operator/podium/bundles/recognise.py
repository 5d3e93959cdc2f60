"""Finds the bundle in a file, folder or archive, and tells which importer reads it."""

import tempfile
from dataclasses import dataclass
from pathlib import Path

from podium.bundles.files import visible
from podium.bundles.importers import IMPORTERS, Importer
from podium.bundles.manifests import head
from podium.store.archive import ORGANISER_LIMITS, is_archive, unpack

Format = str  # the `format` of a row in IMPORTERS


class NotABundleError(Exception):
    """Says that a path holds nothing that Podium can import."""


@dataclass(frozen=True)
class Bundle:
    """Holds a recognised bundle's format, and where its files are."""

    format: Format
    documents: list[Path]  # its config file, if it has one, or its files of manifests
    root: Path  # the folder that its relative paths start from
    top: Path  # the folder that was given or unpacked, which is `root` or holds it
    archive: Path | None

    @property
    def importer(self) -> Importer:
        return next(importer for importer in IMPORTERS if importer.format == self.format)


def recognise(path: Path, scratch: Path) -> Bundle:
    """Returns the bundle at `path`. It unpacks an archive into `scratch`."""
    if not path.is_file() and not path.is_dir():
        raise NotABundleError("There is no such file or folder.")
    if path.is_file() and not is_archive(path, path.name):
        if not (importer := _importer_for(path)):
            raise NotABundleError("Give a zip, a folder, a competition.yaml, or a file of Podium manifests.")
        return Bundle(importer.format, [path], path.parent, path.parent, None)
    top, archive = path, None
    if path.is_file():
        top, archive = Path(tempfile.mkdtemp(dir=scratch), "bundle"), path
        unpack(path, top, ORGANISER_LIMITS)
    root = top
    while not (config := _config_in(root)):
        entries = visible(root)
        if len(entries) != 1 or not entries[0].is_dir() or entries[0].is_symlink():
            break
        root = entries[0]
    if config:
        return Bundle(*config, root, top, archive)
    nested = sorted(str(file.parent.relative_to(top)) for file in top.rglob("competition.yaml"))
    for importer in IMPORTERS:
        if not nested and importer.matches_without_config and importer.matches_without_config(root):
            return Bundle(importer.format, [], root, top, archive)
    zips = [entry.name for entry in visible(root) if entry.suffix.lower() == ".zip"]
    hint = f" Did you mean one of these inside it: {', '.join((nested or zips)[:8])}?" if nested or zips else ""
    expected = ", ".join(importer.filenames[0] for importer in IMPORTERS if importer.convert)
    raise NotABundleError(f"It has no {expected} or Podium manifests at its top.{hint}")


def _config_in(folder: Path) -> tuple[Format, list[Path]] | None:
    """Returns the folder's format and documents. A file with a usual name comes before the other YAML files."""
    files = {path.name.lower(): path for path in visible(folder) if path.is_file()}
    usual_name = next((name for importer in IMPORTERS for name in importer.filenames if name in files), None)
    # A competition.yaml that holds Podium manifests is not a config file: it is read with the YAML files beside it.
    if (
        usual_name
        and (importer := _importer_for(files[usual_name]))
        and (importer.convert or usual_name in importer.filenames)
    ):
        return importer.format, [files[usual_name]]
    yaml_files = [path for name, path in files.items() if name.endswith((".yaml", ".yml"))]
    recognised = [(importer, path) for path in yaml_files if (importer := _importer_for(path))]
    for importer, _ in recognised:
        if not importer.convert:
            return importer.format, yaml_files
    return next(((importer.format, [path]) for importer, path in recognised), None)


def _importer_for(path: Path) -> Importer | None:
    text = head(path).replace(b"\0", b"").decode("ascii", "ignore")  # without NULs, UTF-16 reads as ASCII
    return next((importer for importer in IMPORTERS if importer.matches(path.name.lower(), text)), None)
