"""Finds the programs and data that a bundle names, and makes sources of them."""

import hashlib
import re
import tempfile
import unicodedata
from collections.abc import Mapping
from contextlib import closing
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path, PurePosixPath

from podium.bundles.model import Imported, Upload
from podium.bundles.section import ConfigReader
from podium.contract.objects import Json
from podium.contract.reasons import Failure
from podium.contract.volume import FOLDER_ENDING, Area
from podium.store import metadata
from podium.store.archive import ORGANISER_LIMITS, archive_stem, is_archive, unpack
from podium.store.documents import DocumentError
from podium.store.entries import read_entries
from podium.store.folders import LEFT_OUT, pack_folder
from podium.store.uploads import plain_name

UUID = re.compile(r"[0-9a-f]{8}(-?[0-9a-f]{4}){3}-?[0-9a-f]{12}", re.IGNORECASE)
_METADATA_NAMES = ("metadata", "metadata.yaml", "metadata.yml")
_MAX_SCRIPT_BYTES = 1 << 20


@dataclass(frozen=True)
class BundleProgram:
    """Holds a program from the bundle: its source, its metadata file's commands and its local folder."""

    source: Json
    commands: list[list[str]]
    folder: Path

    def mentions(self, keys: list[str]) -> set[str]:
        """Returns those of the score keys that appear as whole words in its scripts."""
        scripts = [
            path.read_text("utf-8", "replace")
            for path in self.folder.rglob("*")
            if path.suffix.lower() in (".py", ".r", ".sh")
            and path.is_file()
            and path.stat().st_size < _MAX_SCRIPT_BYTES
        ]
        return {key for key in keys if any(re.search(rf"(?<!\w){re.escape(key)}(?!\w)", text) for text in scripts)}


@dataclass
class Files:
    """Resolves the paths in a bundle's config file, and turns them into sources and uploads."""

    imported: Imported
    root: Path  # where the bundle's paths start
    top: Path  # what a hosted bundle unpacks to
    archive: Path | None
    scratch: Path
    url: str | None
    supplied: Mapping[str, str]  # the paths that --set gave. Only these may lead out of the bundle.
    with_site: bool = False

    def __post_init__(self) -> None:
        self._uploaded: dict[Path, Json] = {}
        self._unpacked: dict[Path, Path] = {}
        self.without_command: list[tuple[Json, str, str]] = []  # each program's source, key and file name
        self.programs: list[BundleProgram] = []
        self.page_files: dict[str, Path] = {}  # by the name of the page that a converter made of it

    def program(self, section: ConfigReader, key: str, codalab: bool, required: bool = False) -> BundleProgram | None:
        """Returns the program that `key` names, or reports why it cannot be read.

        With `codalab`, CodaLab's rule finds its root. Otherwise a `metadata` file at the top comes before that rule.
        """
        if not (path := self.find(section, key, required)):
            return None
        try:
            names = _file_names(path)
            inner = _codalab_root(names) if codalab else "." if _has_metadata(names, "") else _codalab_root(names)
            folder = self._as_folder(path) / inner
            source = self.source(path, inner)
            metadata_file = metadata.find(folder)
            commands = metadata.commands(metadata_file) if metadata_file else []
        except Failure as failure:
            section.error(key, f"{path.name}: {failure.message}")
            return None
        except DocumentError as error:
            section.error(key, f"The metadata file in {path.name} cannot be read: {error}.")
            return None
        if not commands:
            self.without_command.append((source, section.key(key), path.name))
        self.programs.append(BundleProgram(source, commands, folder))
        return self.programs[-1]

    def data(self, section: ConfigReader, key: str, codalab: bool) -> Json | None:
        """Returns the source of the data that `key` names. With `codalab`, CodaLab's rule finds its root."""
        if not (path := self.find(section, key)):
            return None
        try:
            names = _file_names(path)
            inner = _codalab_root(names) if codalab else "."
            if inner.endswith(".data"):  # AutoDL's ingestion looks for this folder
                inner = "."
            stem = archive_stem(path.name)
            if inner == "." and names and all(name.startswith(f"{stem}/") for name in names):
                message = f"Programs see the top folder {stem}/ of {path.name}, as they do on the original platform."
                section.warn(key, f"{message} If they expect only its files, zip it from inside that folder.")
            return self.source(path, inner)
        except Failure as failure:
            section.error(key, f"{path.name}: {failure.message}")
            return None

    def source(self, path: Path, inner: str = ".") -> Json:
        """Returns a source for the folder `inner` of `path`: a path in the hosted bundle, or else an upload."""
        if self.url and path.is_relative_to(self.top):
            within = PurePosixPath(path.relative_to(self.top).as_posix(), inner)
            return {**self._hosted_source, "path": str(within)}
        start = (path.resolve().name or "root") if path.is_dir() else "."
        return {**self.upload(path, Area.ORGANISER), "path": str(PurePosixPath(start, inner))}

    def upload(self, path: Path, area: Area) -> Json:
        """Records `path` as a file to upload, and returns its source. A folder is packed as a tar."""
        if path not in self._uploaded:
            file, filename = path, plain_name(path.name)
            if path.is_dir():
                file = Path(tempfile.mkdtemp(dir=self.scratch), "folder.tar")
                filename = plain_name(f"{path.resolve().name}.tar")
                pack_folder(path, file)
            digest = _sha256(file)
            self.imported.uploads.setdefault(digest, Upload(file, filename, area, path.resolve()))
            self._uploaded[path] = {"upload": digest, "filename": filename}
        if area is Area.SUBMISSIONS and path.is_dir():  # this ending makes the folder itself the submission's root
            return self._uploaded[path] | {"filename": plain_name(f"{path.resolve().name}{FOLDER_ENDING}")}
        return dict(self._uploaded[path])

    def find(self, section: ConfigReader, key: str, required: bool = False) -> Path | None:
        """Returns the file or folder that `key` names, or reports why there is none."""
        if (value := section.text(key, required)) is None:
            return None
        if value in self.supplied:
            value = self.supplied[value]
            if (path := Path(value).expanduser()).exists():
                return path.resolve()
        if UUID.fullmatch(value):
            message = "names a dataset on the original server, which the bundle does not hold."
            section.error(key, f"{value} {message} Download it, and pass --set {value}=PATH with its zip or folder.")
            return None
        remedy = f"or pass --set {section.file}/{section.key(key)}=PATH"
        parts = [part for part in value.replace("\\", "/").split("/") if part not in ("", ".")]
        match = None if ".." in parts or not parts else resolve_loosely(self.root, parts)
        if not match and (match := self._find_elsewhere(parts)):
            section.warn(key, f"There is no {value}, so {match.relative_to(self.root)} is used in its place.")
        if not match:
            section.error(key, f"The bundle has no file or folder {value}. Add it, {remedy}.")
        elif not match.resolve().is_relative_to(self.root.resolve()):
            section.error(key, f"{value} is a link that leads out of the bundle. Copy it in, {remedy}.")
            return None
        return match

    def lookup(self, value: str) -> Path | None:
        """Resolves a path as `find` does, but reports nothing."""
        if value in self.supplied and (path := Path(self.supplied[value]).expanduser()).exists():
            return path.resolve()
        parts = [part for part in value.replace("\\", "/").split("/") if part not in ("", ".")]
        match = None if ".." in parts or not parts else resolve_loosely(self.root, parts) or self._find_elsewhere(parts)
        return match if match and match.resolve().is_relative_to(self.root.resolve()) else None

    def _find_elsewhere(self, parts: list[str]) -> Path | None:
        """Looks for a missing file in the root, or one folder down.

        An export keeps the server's folders in its paths, and a repository may keep a program one level down.
        """
        if len(parts) > 1 and any(UUID.fullmatch(part) for part in parts[:-1]):
            return resolve_loosely(self.root, parts[-1:])
        folders = [path for path in visible(self.root) if path.is_dir()] if len(parts) == 1 else []
        matches = [path for folder in folders if (path := resolve_loosely(folder, parts))]
        return matches[0] if len(matches) == 1 else None

    def _as_folder(self, path: Path) -> Path:
        if path.is_dir():
            return path
        if path not in self._unpacked:
            folder = Path(tempfile.mkdtemp(dir=self.scratch))
            if is_archive(path, path.name):
                unpack(path, folder, ORGANISER_LIMITS)
            self._unpacked[path] = folder
        return self._unpacked[path]

    @cached_property
    def _hosted_source(self) -> Json:
        if not self.archive:
            return {"url": self.url}
        return {"url": self.url, "sha256": _sha256(self.archive), "filename": plain_name(self.archive.name)}


def visible(folder: Path) -> list[Path]:
    """Lists a folder in order, without hidden files and those that tools leave behind."""
    return [path for path in sorted(folder.iterdir()) if not path.name.startswith(".") and not _is_junk(path.name)]


def _is_junk(name: str) -> bool:
    return name in ("__MACOSX", ".DS_Store", *LEFT_OUT) or name.startswith("._")


def resolve_loosely(folder: Path, parts: list[str]) -> Path | None:
    """Follows a path, ignoring case and Unicode form as the systems that bundles are made on do.

    x.zip and x/ also match each other.
    """

    def folded(name: str) -> str:
        return unicodedata.normalize("NFC", name).casefold()

    for part in parts:
        entries = sorted(folder.iterdir()) if folder.is_dir() else []
        spellings = [folded(name) for name in (part, archive_stem(part), f"{part}.zip")]
        matches = [path for path in entries if path.name == part]
        matches += [path for spelling in spellings for path in entries if folded(path.name) == spelling]
        if not matches:
            return None
        folder = matches[0]
    return folder


def _file_names(path: Path) -> list[str]:
    """Lists the files in a folder or an archive."""
    if path.is_dir():
        names = [file.relative_to(path).as_posix() for file in path.rglob("*") if file.is_file()]
    elif is_archive(path, path.name):
        with closing(read_entries(path, ORGANISER_LIMITS)) as entries:
            names = [entry.name.replace("\\", "/") for entry in entries if entry.kind != "folder"]
    else:
        names = [path.name]
    paths = map(PurePosixPath, names)
    return sorted(str(inner) for inner in paths if not any(map(_is_junk, inner.parts)))


def _has_metadata(names: list[str], prefix: str) -> bool:
    return any(name.startswith(prefix) and name[len(prefix) :].lower() in _METADATA_NAMES for name in names)


def _codalab_root(names: list[str]) -> str:
    """Returns the root by CodaLab's rule: the first folder that has a `metadata` file.

    The top stays the root if it has a `metadata` file itself, and more than two entries.
    """
    if _has_metadata(names, "") and len({name.partition("/")[0] for name in names}) > 2:
        return "."
    split = (name.partition("/") for name in names)
    return next((folder for folder, _, rest in split if rest.lower() in _METADATA_NAMES), ".")


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


Program = BundleProgram  # its released name
