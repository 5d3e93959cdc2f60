"""Leads a page's relative addresses to other pages, downloads, and files that it adds to the assets."""

import html
import os
import re
import shutil
from collections.abc import Callable, Iterable
from functools import cached_property
from pathlib import Path, PurePosixPath
from urllib.parse import quote, unquote

from podium.api.competition import Competition
from podium.api.phase import Phase
from podium.api.public import page_named_by
from podium.bundles import answers
from podium.bundles.files import Files, resolve_loosely
from podium.bundles.objects import model_of
from podium.bundles.offline_sources import lay_out
from podium.bundles.page_files import FIGURES, Gate, location
from podium.contract.objects import Json
from podium.pages.reading import MAX_PAGE_BYTES, asset_path, read, text_of, with_asset_base
from podium.store.disk import temporary_folder

_LINKED = "linked"  # the folder of the assets that gets the files which pages refer to
# An address in an attribute, in a Markdown link, or in a Markdown reference's definition.
_ADDRESS = re.compile(
    r"""\b(?:src|href|poster|data)\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s"'>]+))"""
    r"|\][(:]\s*(?:<([^<>\n]*)>|((?:[^\s()]|\([^\s()]*\))+))",
    re.IGNORECASE,
)

Warn = Callable[[str], None]


class Links:
    """Links resolves the addresses in one Competition's texts, and collects the files that they refer to."""

    def __init__(self, files: Files, manifest: Json, phases: list[Phase], gate: Gate, pages: dict[Path, str]) -> None:
        """`pages` has each page's name by its file."""
        self._files, self._manifest, self._phases, self._gate = files, manifest, phases, gate
        self._competition = model_of(Competition, manifest)
        self._published: dict[Path, str] = {}  # each file's path in the folder `_linked`
        self._linked = temporary_folder(files.scratch)
        self._served = {
            path.resolve(): f"/downloads/{phase.name}/{number}"
            for phase in reversed(phases)
            for number, download in enumerate(phase.spec.downloads)
            if (path := location(files, download.source))
        }
        self._served |= {file.resolve(): f"/pages/{name}" for file, name in pages.items()}

    def led(self, text: str, addresses: Iterable[str], folder: Path, warn: Warn) -> str:
        """Returns the text with each address replaced by the one at which the site serves what it means."""
        targets = {_plain(each): target for each in addresses if (target := self._target(each, folder, warn))}
        unchanged = set(targets)

        def replaced(match: re.Match[str]) -> str:
            group = match.lastindex or 0
            if (address := _plain(match[group])) not in targets:
                return match[0]
            unchanged.discard(address)
            return text[match.start() : match.start(group)] + targets[address] + text[match.end(group) : match.end()]

        text = _ADDRESS.sub(replaced, text) if targets else text
        for address in sorted(unchanged):
            warn(f"{address} will not be found as it is written. Write {targets[address]} in its place.")
        return text

    def _target(self, address: str, folder: Path, warn: Warn) -> str | None:
        """Returns the address to write instead, or None to leave it. It warns of one that leads nowhere."""
        path, fragment = unquote(re.split("[?#]", address)[0]).replace("\\", "/"), address.partition("#")[2]
        if not path or (path.startswith("/") and not path.startswith("/assets/")):
            return None
        as_asset, assets = PurePosixPath(asset_path(path.lstrip("/"))), self._asset_names
        if assets and as_asset in assets:
            return None
        file = self._find(path.lstrip("/"), folder)
        if not file:
            is_asset = assets is None or as_asset.name in (name.name for name in assets)
            if not is_asset and not page_named_by(path, self._competition):
                warn(
                    f"It refers to {path}, which is no page, asset or file of the bundle. Add it, or correct the link."
                )
            return None
        target = self._served.get(file.resolve()) or self._publish(file, path, warn)
        return target and target + (f"#{quote(unquote(fragment), safe='=&,')}" if fragment else "")

    def _find(self, path: str, folder: Path) -> Path | None:
        """Looks beside the page and then at the bundle's top. It never leaves the bundle, or the page's own folder."""
        root = self._files.root.resolve()
        for start in (folder.resolve(), root):
            bound = root if start.is_relative_to(root) else start
            wanted = Path(os.path.normpath(start / path))
            found = wanted.is_relative_to(bound) and resolve_loosely(bound, list(wanted.relative_to(bound).parts))
            if not found or not found.resolve().is_relative_to(bound):
                continue
            # `data` also finds data.zip, which its author may not have meant to publish.
            is_named = found.is_file() and found.suffix.lower() == wanted.suffix.lower()
            if is_named or found.resolve() in self._served:
                return found
        return None

    def _publish(self, file: Path, path: str, warn: Warn) -> str | None:
        if file not in self._published:
            if objection := self._gate.objection(file) or self._obstacle():
                warn(f"{path} is not published, because {objection}.")
                return None
            root = self._files.root.resolve()
            # Files outside the bundle's folder are numbered, so that this machine's paths stay private.
            inner = file.relative_to(root) if file.is_relative_to(root) else Path(str(len(self._published)), file.name)
            self._published[file] = inner.as_posix()
            self._copy(file, self._linked / inner, warn)
            if file.suffix.lower() not in FIGURES and self._competition.spec.registration != "Open":
                warn(f"{path} is published for anyone to read. To keep it for participants, make it a download.")
        return f"/assets/{_LINKED}/{quote(self._published[file])}"

    def _copy(self, file: Path, copy: Path, warn: Warn) -> None:
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, copy)
        if file.suffix.lower() in (".html", ".htm") and file.stat().st_size <= MAX_PAGE_BYTES:  # it has figures too
            text = text_of(file)
            led = self.led(text, read(text, False).addresses, file.parent, warn)
            if led != text:
                copy.write_text(led, "utf-8", newline="")

    def _obstacle(self) -> str | None:
        """Returns why no file can be added to the assets, or None."""
        if self._files.url:
            return "a hosted bundle publishes only its assets/ folder. Move it there"
        if self._competition.spec.assets and not self._own_assets:
            return "Podium cannot add to this Competition's `assets`. Put it there"
        return None

    @cached_property
    def _own_assets(self) -> Path | None:
        """Returns a copy of the assets, if they are uploaded or inline and may be served."""
        source, imported = self._competition.spec.assets, self._files.imported
        if not source or not (source.upload or source.files):
            return None
        if answers.holds_answers(imported, source.json_dict(), self._phases):  # repacked, they would pass the operator
            return None
        if not (found := lay_out(imported, source, "data", self._files.scratch)):
            return None
        folder = temporary_folder(self._files.scratch) / "assets"
        if found.is_dir():
            return Path(shutil.copytree(found, folder))
        folder.mkdir()
        shutil.copy(found, folder)
        return folder

    @cached_property
    def _asset_names(self) -> set[PurePosixPath] | None:
        """Returns the paths of the assets, or None if they are somewhere else."""
        if not (source := self._competition.spec.assets):
            return set()
        if not (folder := self._own_assets or (source.url and location(self._files, source))):
            return None
        return {PurePosixPath(path.relative_to(folder).as_posix()) for path in folder.rglob("*") if path.is_file()}

    def pack_assets(self) -> None:
        """Makes one upload of the assets and the files that were published."""
        if self._published:
            folder = self._own_assets or temporary_folder(self._files.scratch) / "assets"
            shutil.copytree(self._linked, folder / _LINKED, dirs_exist_ok=True)
            self._manifest["spec"]["assets"] = self._files.source(folder)


def _plain(address: str) -> str:
    """Undoes the ways to spell one address."""
    return unquote(html.unescape(with_asset_base(address).strip()))
