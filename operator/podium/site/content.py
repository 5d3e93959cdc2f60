"""The organiser's pages and public files."""

import re
from functools import lru_cache
from pathlib import Path
from urllib.parse import urlsplit

import nh3
from markdown_it import MarkdownIt

from podium.api.public import public_key
from podium.api.site import Page
from podium.api.sources import Source
from podium.site.context import RequestContext
from podium.site.refusals import Refused, not_found
from podium.site.shapes import CompetitionView, PageLink, PageView

MAX_PAGE_BYTES = 16 << 20

_MARKDOWN = MarkdownIt("commonmark").enable(["table", "strikethrough"])
_ASSET_BASE = re.compile(r"\{\{\s*ASSET_BASE_URL\s*\}\}")
_ATTRIBUTES = {tag: set(names) for tag, names in nh3.ALLOWED_ATTRIBUTES.items()} | {
    "*": {"style", "title", "align", "id"},
    "a": {"href", "name"},
    "video": {"src", "controls", "width", "poster"},
}
_STYLES = {"text-align", "font-weight", "font-style", "text-decoration", "width", "max-width", "float", "margin"}


def _attribute(tag: str, name: str, value: str) -> str | None:
    if name not in ("src", "href", "poster"):
        return value
    try:
        scheme = urlsplit(value.strip()).scheme
    except ValueError:
        return None
    if scheme == "data":
        return value if tag == "img" else None
    if scheme or value.startswith(("/", "#")):
        return value
    return f"/assets/{value.removeprefix('./').removeprefix('assets/')}"


@lru_cache(maxsize=64)
def render(text: str, markdown: bool = True) -> str:
    """HTML that cannot act as its viewer."""
    text = _ASSET_BASE.sub("/assets", text)
    return nh3.clean(
        _MARKDOWN.render(text) if markdown else text,
        tags=nh3.ALLOWED_TAGS | {"video"},
        clean_content_tags={"script", "style", "title"},
        attributes=_ATTRIBUTES,
        attribute_filter=_attribute,
        url_schemes={"http", "https", "ftp", "mailto", "data"},
        filter_style_properties=_STYLES,
    )


def folder_of(visit: RequestContext, source: Source | None) -> Path:
    if source is None:
        raise not_found("file")
    if not (folder := visit.site.public / public_key(source)).is_dir():
        raise Refused(503, "Staging", "That file is still being prepared. Try again in a moment.", 5)
    return folder


def only_file(folder: Path) -> Path | None:
    paths = [path for path in folder.iterdir() if not path.name.startswith("..")]
    is_inside = len(paths) == 1 and paths[0].is_file() and paths[0].resolve().is_relative_to(folder.resolve())
    return paths[0] if is_inside else None


def pages(visit: RequestContext) -> list[Page]:
    spec = visit.competition.spec
    has_page = any(page.name == "terms" for page in spec.pages)
    return [*spec.pages, *([Page(name="terms", content=spec.terms)] if spec.terms and not has_page else [])]


def _title(page: Page) -> str:
    return page.title or page.name.replace("-", " ").capitalize()


def page_view(visit: RequestContext, name: str) -> PageView:
    if not (page := next((one for one in pages(visit) if one.name == name), None)):
        raise not_found("page")
    text = page.content or ""
    if page.source:
        if not (file := only_file(folder_of(visit, page.source))):
            raise not_found("page")
        with file.open(encoding="utf-8-sig", errors="replace") as opened:
            text = opened.read(MAX_PAGE_BYTES)
    return PageView(name=name, title=_title(page), html=render(text, page.format == "Markdown"))


def competition_view(visit: RequestContext) -> CompetitionView:
    spec = visit.competition.spec
    return CompetitionView(
        name=visit.competition.name,
        title=spec.title or visit.competition.name,
        description=spec.description,
        logo="/logo" if spec.logo else None,
        registration=spec.registration,
        pages=[PageLink(name=page.name, title=_title(page)) for page in pages(visit)],
    )
