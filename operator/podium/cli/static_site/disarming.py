"""Makes users' HTML and SVG safe on a host that sends no sandboxing header."""

import base64
import html
import re
from html.parser import HTMLParser
from pathlib import Path

import nh3

from podium.pages import allowed
from podium.pages.reading import text_of

_PAGE = """<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{title}</title>
<link rel="stylesheet" href="/static/site.css">
<link rel="stylesheet" href="/static/prose.css">
</head>
<body><main><article class="card prose">{content}</article></main></body>
</html>
"""


def as_page(file: Path, title: str) -> str:
    """Returns an HTML file as a page that holds only what an organiser's page may."""
    content = nh3.clean(
        text_of(file),
        tags=allowed.TAGS,
        clean_content_tags=allowed.TAGS_DROPPED_WHOLE,
        attributes=allowed.ATTRIBUTES,
        attribute_filter=_without_data_links,
        url_schemes=allowed.SCHEMES,
        filter_style_properties=allowed.STYLES,
    )
    return _PAGE.format(title=html.escape(title), content=content)


def _without_data_links(tag: str, name: str, value: str) -> str | None:
    is_data = re.sub(r"[\x00-\x20]", "", value).lower().startswith("data:")
    return None if is_data and name == "href" else value


def as_picture(file: Path) -> str:
    """Returns an SVG that shows the file as an image, in which browsers run no script and load nothing.

    A sanitiser would change how some pictures look.
    """
    root = _Root()
    root.feed(match[0] if (match := re.search(r"<svg\s[^<>]*>", text_of(file))) else "")
    size = {name: root.attributes.get(name) for name in ("width", "height")}
    if len(box := (root.attributes.get("viewbox") or "").replace(",", " ").split()) == 4:
        size["viewBox"] = f"0 0 {box[2]} {box[3]}"
    attributes = "".join(f' {name}="{html.escape(value)}"' for name, value in size.items() if value)
    data = base64.b64encode(file.read_bytes()).decode()
    image = f'<image width="100%" height="100%" href="data:image/svg+xml;base64,{data}"/>'
    return f'<svg xmlns="http://www.w3.org/2000/svg"{attributes}>{image}</svg>\n'


class _Root(HTMLParser):
    """Reads one tag's attributes."""

    def __init__(self) -> None:
        super().__init__()
        self.attributes: dict[str, str | None] = {}

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.attributes = dict(attrs)
