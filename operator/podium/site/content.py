"""Shows the organiser's pages, and keeps them rendered."""

import asyncio
import hashlib
import sys
import threading
from collections.abc import Hashable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from cachetools import LRUCache

from podium.api.site import Page
from podium.pages.reading import read, text_of
from podium.site.context import RequestContext
from podium.site.mounts import folder_of, only_file
from podium.site.refusals import not_found
from podium.site.schemas.pages import CompetitionView, PageLink, PageView

_CACHE_BYTES = 48 << 20
_ENTRY_BYTES = 500  # about what a key and its bookkeeping take

_RENDERED: LRUCache[Hashable, str] = LRUCache(_CACHE_BYTES, lambda html: sys.getsizeof(html) + _ENTRY_BYTES)
_LOCK = threading.Lock()
_RENDERER = ThreadPoolExecutor(1, "pages")  # one thread, so that a crowd waits for one rendering of a page


def _key(text: str | Path, markdown: bool) -> Hashable:
    if isinstance(text, str):
        return hashlib.sha256(text.encode(errors="replace")).digest(), markdown
    details = text.stat()
    return text, details.st_ino, details.st_mtime_ns, details.st_size, markdown


def _cached(key: Hashable) -> str | None:
    with _LOCK:
        return _RENDERED.get(key)


def render(text: str | Path, markdown: bool = True) -> str:
    """Returns a text, or a file's, as sanitised HTML, which cannot run scripts or send requests as its viewer."""
    if (html := _cached(key := _key(text, markdown))) is None:
        html = read(text if isinstance(text, str) else text_of(text), markdown).html
        with _LOCK, suppress(ValueError):  # it is larger than the whole cache
            _RENDERED[key] = html
    return html


def pages(context: RequestContext) -> list[Page]:
    """Returns the pages of the spec, and one for `spec.terms` unless a page has that name."""
    spec = context.competition.spec
    has_page = any(page.name == "terms" for page in spec.pages)
    return [*spec.pages, *([Page(name="terms", content=spec.terms)] if spec.terms and not has_page else [])]


def _title(page: Page) -> str:
    return page.title or page.name.replace("-", " ").capitalize()


def _find(context: RequestContext, name: str) -> tuple[Page, str | Path]:
    """Returns a page, with its text or its file."""
    if not (page := next((page for page in pages(context) if page.name == name), None)):
        raise not_found("page")
    if not page.source:
        return page, page.content or ""
    if not (file := only_file(folder_of(context, page.source, "page"))):
        raise not_found("page")
    return page, file


async def read_page(context: RequestContext, name: str) -> PageView:
    """Returns a page. It renders off the event loop, since a large page takes seconds."""
    page, text = _find(context, name)
    markdown = page.format == "Markdown"
    if (html := _cached(_key(text, markdown))) is None:
        html = await asyncio.get_running_loop().run_in_executor(_RENDERER, render, text, markdown)
    return PageView(name=name, title=_title(page), html=html)


def competition_view(context: RequestContext) -> CompetitionView:
    spec = context.competition.spec
    return CompetitionView(
        name=context.competition.name,
        title=spec.title or context.competition.name,
        description=spec.description,
        logo="/logo" if spec.logo else None,
        registration=spec.registration,
        pages=[PageLink(name=page.name, title=_title(page)) for page in pages(context)],
    )
