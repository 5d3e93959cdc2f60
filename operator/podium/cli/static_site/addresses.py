"""Decides which of the site's addresses belong in the archive, and gives each one spelling."""

import re
from dataclasses import dataclass, field
from enum import Enum, auto
from urllib.parse import parse_qsl, quote, unquote, urlencode, urljoin, urlsplit


class Kind(Enum):
    """Says what an address of the site leads to."""

    PAGE = auto()
    STATIC = auto()  # Podium's own styles and icon
    CSV = auto()
    ASSET = auto()
    MEDIA = auto()
    DOWNLOAD = auto()
    SERVER = auto()  # all else, which is never asked for


# By path: its kind, and the parameters that are kept.
_ROUTES = {
    r"/|/phases|/announcements|/leaderboard|/pages/[^/]+": (Kind.PAGE, ()),
    r"/leaderboard/[^/]+": (Kind.PAGE, ("of", "public", "page")),
    r"/static/[\w-]+\.(css|svg)": (Kind.STATIC, ()),
    r"/api/v1/phases/[^/]+/leaderboard\.csv": (Kind.CSV, ("public",)),
    r"/logo|/assets/.+": (Kind.ASSET, ()),
    # Any other ticket is a participant's, which someone may have pasted into a page or an answer.
    r"/results/anyone\.[^/]+/.+": (Kind.MEDIA, ()),
    r"/downloads/[^/]+/\d+": (Kind.DOWNLOAD, ()),
}
_TICKET = re.compile(r"(?<=^/results/)[^/]+/")


@dataclass(frozen=True)
class Address:
    """Names one thing on the site. Two that differ only in their tickets are equal."""

    kind: Kind
    path: str  # decoded, and without a ticket
    query: tuple[tuple[str, str], ...]
    request: str = field(compare=False)


def on_site(link: str, base: str = "/", host: str | None = None) -> Address | None:
    """Returns what a link on the page at path `base` means, or None if it leaves the site, whose name is `host`."""
    try:
        parts = urlsplit(urljoin(quote(base, errors="surrogateescape"), link))
    except ValueError:
        return Address(Kind.SERVER, link, (), "")
    is_own = parts.scheme in ("", "http", "https") and parts.netloc.lower() == host
    if (parts.scheme or parts.netloc) and not is_own:
        return None
    path = "/" + unquote(parts.path, errors="surrogateescape").lstrip("/")
    path = path if path.startswith("/assets/") else path.rstrip("/") or "/"
    kind, kept = next((route for pattern, route in _ROUTES.items() if re.fullmatch(pattern, path)), (Kind.SERVER, ()))
    given = dict(parse_qsl(parts.query))
    query = tuple((name, given[name]) for name in kept if name in given and (name, given[name]) != ("page", "1"))
    request = f"{quote(path, errors='surrogateescape')}?{urlencode(query)}".removesuffix("?")
    return Address(kind, _TICKET.sub("", path), query, request)
