"""Renders the organiser's pages, and finds their public files."""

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
from podium.site.schemas.pages import CompetitionView, PageLink, PageView

MAX_PAGE_BYTES = 16 << 20

_MARKDOWN = MarkdownIt("commonmark").enable(["table", "strikethrough"])
_ASSET_BASE = re.compile(r"\{\{\s*ASSET_BASE_URL\s*\}\}")
_ATTRIBUTES = {tag: set(names) for tag, names in nh3.ALLOWED_ATTRIBUTES.items()} | {
    "*": {"style", "title", "align", "id"},
    "a": {"href", "name"},
    "video": {"src", "controls", "width", "poster"},
}
_STYLES = {"text-align", "font-weight", "font-style", "text-decoration", "width", "max-width", "float", "margin"}


def _filter_attribute(tag: str, name: str, value: str) -> str | None:
    """Filters one HTML attribute. It allows data URLs only in images, and points relative URLs at the assets."""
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
    """Returns the text as sanitised HTML, which cannot run scripts or send requests as its viewer."""
    text = _ASSET_BASE.sub("/assets", text)
    return nh3.clean(
        _MARKDOWN.render(text) if markdown else text,
        tags=nh3.ALLOWED_TAGS | {"video"},
        clean_content_tags={"script", "style", "title"},
        attributes=_ATTRIBUTES,
        attribute_filter=_filter_attribute,
        url_schemes={"http", "https", "ftp", "mailto", "data"},
        filter_style_properties=_STYLES,
    )


def folder_of(context: RequestContext, source: Source | None) -> Path:
    """Returns the folder where a public source is mounted."""
    if source is None:
        raise not_found("file")
    if not (folder := context.site.public / public_key(source)).is_dir():
        raise Refused(503, "Staging", "That file is still being prepared. Try again in a moment.", 5)
    return folder


def only_file(folder: Path) -> Path | None:
    """Returns the folder's file if it has exactly one, and that is not a link out of the folder."""
    paths = [path for path in folder.iterdir() if not path.name.startswith("..")]
    is_inside = len(paths) == 1 and paths[0].is_file() and paths[0].resolve().is_relative_to(folder.resolve())
    return paths[0] if is_inside else None


def pages(context: RequestContext) -> list[Page]:
    """Returns the pages of the spec, and one for `spec.terms` unless a page has that name."""
    spec = context.competition.spec
    has_page = any(page.name == "terms" for page in spec.pages)
    return [*spec.pages, *([Page(name="terms", content=spec.terms)] if spec.terms and not has_page else [])]


def _title(page: Page) -> str:
    return page.title or page.name.replace("-", " ").capitalize()


def page_view(context: RequestContext, name: str) -> PageView:
    if not (page := next((page for page in pages(context) if page.name == name), None)):
        raise not_found("page")
    text = page.content or ""
    if page.source:
        if not (file := only_file(folder_of(context, page.source))):
            raise not_found("page")
        with file.open(encoding="utf-8-sig", errors="replace") as opened:
            text = opened.read(MAX_PAGE_BYTES)
    return PageView(name=name, title=_title(page), html=render(text, page.format == "Markdown"))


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
