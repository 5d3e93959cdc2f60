"""Follows the site's links, saves its files, and then writes its pages with links that work anywhere."""

import json
import posixpath
from collections import deque
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import Any

from podium.cli.errors import CommandError
from podium.cli.static_site import disarming
from podium.cli.static_site.addresses import Address, Kind, on_site
from podium.cli.static_site.names import Names
from podium.cli.static_site.rewriting import Gone, rewrite
from podium.cli.static_site.visitor import Reply, Visitor

_REFUSALS = (401, 403, 404, 409, 422)


class Crawl:
    """A Crawl copies a site into a folder. `host` is the site's public name, if it has one."""

    def __init__(self, visitor: Visitor, folder: Path, host: str | None, advance: Callable[[int], None]) -> None:
        self.refused: dict[Address, Address] = {}  # with the first page that links to it
        self.sanitised: list[Address] = []
        self.renamed: dict[Address, str] = {}
        self._visitor, self._folder, self._host, self._advance = visitor, folder, host, advance
        self._body, self._bytes = folder / ".body", 0
        self._names = Names()
        self._files: dict[Address, str] = {}
        self._redirects: dict[Address, Address] = {}
        self._pages: dict[Address, str] = {}
        self._waiting: deque[tuple[Address, Address]] = deque()  # each with the page that links to it

    async def read_json(self, path: str) -> Any:
        if (reply := await self._get(path)).status != 200:
            raise _failure(path, reply)
        return json.loads(self._body.read_bytes())

    async def follow(self, paths: Iterable[str]) -> None:
        """Fetches these pages, and all that they lead to."""
        self._waiting.extend((address, address) for path in paths if (address := on_site(path)))
        while self._waiting:
            address, source = self._waiting.popleft()
            if not self._is_known(address):
                await self._fetch(address, source)
                if address in self._pages:
                    await self._fetch_media(address)
                    self._waiting.extend((link, address) for link in self._links(address))
        self._body.unlink(missing_ok=True)

    def write_pages(self, notice: str) -> None:
        for address, page in self._pages.items():
            text = rewrite(page, partial(self._relink, address), notice)
            self._place(address).write_text(text, "utf-8", "replace")

    def _is_known(self, address: Address) -> bool:
        return address in self._files or address in self._redirects or address in self.refused

    async def _get(self, request: str) -> Reply:
        reply = await self._visitor.get(request, self._body)
        self._bytes += self._body.stat().st_size
        self._advance(self._bytes)
        return reply

    async def _fetch(self, address: Address, source: Address) -> None:
        reply = await self._get(address.request)
        if reply.status == 200:
            self._files[address] = self._names.claim(address, reply.media_type)
            self._keep(address)
        elif "location" in reply.headers and (target := on_site(reply.headers["location"])):
            self._redirects[address] = target
            if target.kind is Kind.PAGE:
                self._waiting.append((target, source))
        elif reply.status in _REFUSALS and address.path != "/":
            self.refused[address] = source
        else:
            raise _failure(address.path, reply)

    def _keep(self, address: Address) -> None:
        file = self._place(address)
        if address.kind is Kind.PAGE:
            self._pages[address] = self._body.read_text("utf-8")
        elif file.suffix == ".html":
            self._pages[address] = disarming.as_page(self._body, posixpath.basename(address.path))
            self.sanitised.append(address)
        elif file.suffix == ".svg" and address.kind is not Kind.STATIC:
            file.write_text(disarming.as_picture(self._body), "utf-8")
        else:
            self._body.rename(file)
            if address.kind is Kind.ASSET and posixpath.splitext(address.path)[1].lower() not in ("", file.suffix):
                self.renamed[address] = self._files[address]

    async def _fetch_media(self, page: Address) -> None:
        """Fetches a board's media at once, since their links expire. If some did, the page has new ones."""
        tried: set[str] = set()
        while media := [
            link
            for link in self._links(page)
            if link.kind is Kind.MEDIA and link not in self._files and link.request not in tried
        ]:
            for address in media:
                tried.add(address.request)
                self.refused.pop(address, None)
                await self._fetch(address, page)
            is_missing_some = any(address in self.refused for address in media)
            if is_missing_some and page.kind is Kind.PAGE and (await self._get(page.request)).status == 200:
                self._keep(page)

    def _links(self, page: Address) -> list[Address]:
        found: dict[Address, None] = {}

        def note(link: str) -> str:
            if (address := self._address(page, link)) and address.kind is not Kind.SERVER:
                found[address] = None
            return link

        rewrite(self._pages[page], note)
        return list(found)

    def _address(self, page: Address, link: str) -> Address | None:
        return None if link.startswith("#") else on_site(link, page.path, self._host)

    def _relink(self, page: Address, link: str) -> str | Gone:
        if not (address := self._address(page, link)):
            return f"https:{link}" if link.startswith("//") else link  # or it would take the scheme of file://
        if file := self._files.get(self._redirects.get(address, address)):
            _, mark, fragment = link.partition("#")
            return posixpath.relpath(f"/{file}", posixpath.dirname(f"/{self._files[page]}")) + mark + fragment
        if address.kind is Kind.DOWNLOAD:
            return Gone(note="needed an account, so it is not in this archive")
        return Gone(is_control=address.kind is Kind.SERVER)

    def _place(self, address: Address) -> Path:
        file = self._folder / self._files[address]
        file.parent.mkdir(exist_ok=True)
        return file


def _failure(path: str, reply: Reply) -> CommandError:
    advice = "Check that the Competition's sources are ready" if reply.status == 503 else "Check the site's log"
    return CommandError(f"The site answered {path} with status {reply.status}. {advice}, and try again.")
