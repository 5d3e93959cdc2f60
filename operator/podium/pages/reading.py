"""Turns a page's text into sanitised HTML, and notes what it refers to and what it loses."""

import html
import json
import re
from dataclasses import dataclass, field
from html.parser import HTMLParser
from pathlib import Path
from urllib.parse import urlsplit

import nh3

from podium.pages import allowed
from podium.pages.formulas import typeset
from podium.pages.markdown import to_html

MAX_PAGE_BYTES = 16 << 20

_ASSET_BASE = re.compile(r"\{\{\s*ASSET_BASE_URL\s*\}\}")
_ADDRESSES = ("src", "href", "poster")
_COLOUR = re.compile(r"#[0-9a-f]{3,8}|[a-z]+|(rgb|hsl)a?\([-\d\s.,%/deg]+\)", re.IGNORECASE)
_NO_COLOUR = ("inherit", "initial", "unset", "none", "transparent", "currentcolor")
_COLOUR_STYLES = {"color": allowed.INK, "background": allowed.PAPER, "background-color": allowed.PAPER}
_COLOUR_ATTRIBUTES = {"color": "color", "mathcolor": "color", "bgcolor": "background"}
# A reader misses nothing without these, so they go unreported.
_WRAPPERS = {"html", "head", "body", "meta", "title", "main", "label", "noscript", "picture", "o:p"}
_INERT_ATTRIBUTES = re.compile(r"class|target|rel|role|loading|xmlns.*|(data|aria)-.*")


@dataclass
class Reading:
    """Holds a page as the site shows it, and what its author should know."""

    html: str = ""
    addresses: dict[str, None] = field(default_factory=dict)  # those of figures and links on this site, in order
    dropped: dict[str, None] = field(default_factory=dict)  # elements, attributes and styles, by name
    faults: list[str] = field(default_factory=list)  # a sentence for each formula that was not typeset


def text_of(file: Path) -> str:
    """Returns a page file's text, which is UTF-8 unless it has another encoding's byte-order mark."""
    with file.open("rb") as opened:
        data = opened.read(MAX_PAGE_BYTES)
    return data.decode(json.detect_encoding(data), "replace").replace("\r\n", "\n").replace("\r", "\n")


def with_asset_base(text: str) -> str:
    return _ASSET_BASE.sub("/assets", text)


def asset_path(address: str) -> str:
    """Returns the path among the assets that a relative address means."""
    return re.sub(r"^(\.\.?/)*(assets/)?", "", address.replace("\\", "/"))


def read(text: str, markdown: bool = True) -> Reading:
    reading, text = Reading(), with_asset_base(text)
    adapter = _Adapter(reading)
    closed, bracket, rest = typeset(to_html(text) if markdown else text, reading.faults).rpartition(">")
    adapter.feed(closed + bracket + rest.replace("<", "&lt;"))  # tags that never close take the parser quadratic time
    adapter.close()
    # This comes last, so that safety rests on nothing above.
    reading.html = nh3.clean(
        "".join(adapter.parts),
        tags=allowed.TAGS,
        clean_content_tags=allowed.TAGS_DROPPED_WHOLE,
        attributes=allowed.ATTRIBUTES,
        attribute_filter=lambda tag, name, value: _on_site(tag, value) if name in _ADDRESSES else value,
        url_schemes=allowed.SCHEMES,
        filter_style_properties=allowed.STYLES,
    )
    return reading


def _on_site(tag: str, address: str) -> str | None:
    """Returns the address to use, or None. Only an image may be a data URL, and a relative address is an asset's."""
    address = address.strip()
    try:
        scheme = urlsplit(address).scheme
    except ValueError:
        return None
    if scheme:
        return address if scheme in allowed.SCHEMES and (scheme != "data" or tag == "img") else None
    if not address or address.startswith(("/", "#")):
        return address
    return f"/assets/{asset_path(address)}"


class _Adapter(HTMLParser):
    """Rewrites what has a harmless equivalent, and notes what the sanitiser will drop."""

    def __init__(self, reading: Reading) -> None:
        super().__init__()
        self.parts: list[str] = []
        self._reading = reading
        self._dropping: str | None = None  # the element that is being left out with all that it holds

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self._start(tag, attrs, ">")
        if tag in allowed.TAGS_DROPPED_WHOLE:
            self._dropping = self._dropping or tag

    def handle_startendtag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self._start(tag, attrs, "/>")

    def handle_endtag(self, tag: str) -> None:
        if not self._dropping:
            self.parts.append(f"</{'span' if tag == 'font' else tag}>")
        elif tag == self._dropping:
            self._dropping = None

    def handle_data(self, data: str) -> None:
        if not self._dropping:
            self.parts.append(html.escape(data, quote=False))

    def parse_marked_section(self, i: int, report: bool = True) -> int:
        """Reads `<![...]>` as a comment, as browsers do. The parser of older Pythons raises an error."""
        return self.parse_bogus_comment(i)

    def _start(self, tag: str, attrs: list[tuple[str, str | None]], end: str) -> None:
        if self._dropping:
            return
        tag, given = "span" if tag == "font" else tag, {name: value or "" for name, value in reversed(attrs)}
        if tag in allowed.TAGS:
            kept = (f' {name}="{html.escape(value)}"' for name, value in self._attributes(tag, given).items())
            self.parts.append(f"<{tag}{''.join(kept)}{end}")
        elif tag in ("iframe", "embed", "object") and (address := given.get("src") or given.get("data")):
            self._drop(f"<{tag}> (a link takes its place)")
            self._start("a", [("href", address)], ">")
            self.parts.append(f"{html.escape(given.get('title') or address[:200])}</a>")
        elif tag not in _WRAPPERS:
            self._drop(f"<{tag}>")

    def _attributes(self, tag: str, given: dict[str, str]) -> dict[str, str]:
        kept: dict[str, str] = {}
        styles: list[str] = []
        for name, value in reversed(given.items()):
            if name in _COLOUR_ATTRIBUTES:
                styles.insert(0, f"{_COLOUR_ATTRIBUTES[name]}:{value}")
            elif name == "style":
                styles += value.split(";")
            elif name not in allowed.ATTRIBUTES["*"] and name not in allowed.ATTRIBUTES.get(tag, ()):
                if not _INERT_ATTRIBUTES.fullmatch(name):
                    self._drop(f"the attribute {name}")
            elif name in _ADDRESSES and _on_site(tag, value) is None:
                self._drop(f"the address {value[:40]}")
            else:
                kept[name] = value
                if name in _ADDRESSES and not re.match(r"[a-zA-Z][-+.\w]*:|//|#|$", value.strip()):
                    self._reading.addresses[value.strip()] = None
        style = ";".join(filter(None, map(self._style, styles)))
        return kept | ({"style": style} if style else {})

    def _style(self, declaration: str) -> str | None:
        name, _, value = (part.strip() for part in declaration.lower().replace("!important", "").partition(":"))
        if not value or (name in _COLOUR_STYLES and value in _NO_COLOUR):
            return None
        if name in _COLOUR_STYLES and _COLOUR.fullmatch(value):
            return f"{_COLOUR_STYLES[name]}:{value}"
        if name in allowed.STYLES and not name.startswith("--"):
            return f"{name}:{value}"
        self._drop(f"the style {name}")
        return None

    def _drop(self, what: str) -> None:
        self._reading.dropped[what] = None
