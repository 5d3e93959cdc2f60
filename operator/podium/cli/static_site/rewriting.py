"""Turns a page of the live site into one of the archive: new links, no controls, and a line that says what it is."""

from collections.abc import Callable
from dataclasses import dataclass
from html import escape
from html.parser import HTMLParser

_LINKS = ("href", "src", "poster")
_VOID = {"area", "br", "col", "hr", "img", "input", "link", "meta", "source", "wbr"}
# These stand in for the live site's headers.
_POLICIES = (
    '\n<meta http-equiv="Content-Security-Policy" content="'
    "script-src 'none'; object-src 'none'; base-uri 'none'; form-action 'none'\">"
    '\n<meta name="referrer" content="no-referrer">'
)

_Attributes = dict[str, str | None]


@dataclass(frozen=True)
class Gone:
    """Stands for a link that leads nowhere in the archive."""

    is_control: bool = False  # its text goes too, unless a user wrote it
    note: str = ""  # follows its text


Relink = Callable[[str], str | Gone]


def rewrite(page: str, relink: Relink, notice: str = "") -> str:
    """Returns the page for the archive. It calls `relink` with each link that is not in a control."""
    rewriter = _Rewriter(relink, notice)
    rewriter.feed(page)
    rewriter.close()
    return "".join(rewriter.parts)


@dataclass(frozen=True)
class _Open:
    """Describes an element whose end has not come yet."""

    tag: str
    end: str = ""  # what to write then
    is_dropped: bool = False
    is_board: bool = False


class _Rewriter(HTMLParser):
    """Copies well-formed HTML, as the site's templates and its sanitiser make it."""

    def __init__(self, relink: Relink, notice: str) -> None:
        super().__init__()
        self.parts: list[str] = []
        self._relink, self._notice = relink, notice
        self._open = [_Open("")]

    def handle_decl(self, decl: str) -> None:
        self.parts.append(f"<!{decl}>")

    def handle_data(self, data: str) -> None:
        if not self._open[-1].is_dropped:
            self.parts.append(escape(data, quote=False))

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        element = self._start(tag, dict(attrs))
        if tag not in _VOID:
            self._open.append(element)

    def handle_endtag(self, tag: str) -> None:
        if self._is_in(tag):
            while (element := self._open.pop()).tag != tag:
                self.parts.append(element.end)
            self.parts.append(element.end)

    def _is_in(self, tag: str) -> bool:
        return any(element.tag == tag for element in self._open)

    def _start(self, tag: str, attributes: _Attributes) -> _Open:
        classes = (attributes.get("class") or "").split()
        if self._open[-1].is_dropped or self._needs_server(tag, attributes, classes):
            return _Open(tag, is_dropped=True)
        if tag == "a" and self._is_in("thead") and any(element.is_board for element in self._open):
            return _Open(tag)  # a heading that sorts
        for name in [name for name in _LINKS if name in attributes]:
            link = self._relink(attributes.pop(name) or "")
            if isinstance(link, str):
                attributes[name] = link
            elif tag in ("a", "img", "link"):
                return self._without_link(tag, attributes, link)
        written = (name if value is None else f'{name}="{escape(value)}"' for name, value in attributes.items())
        self.parts.append(f"<{' '.join([tag, *written])}>")
        if tag == "meta" and "charset" in attributes:
            self.parts.append(_POLICIES)
        elif tag == "main":
            self.parts.append(f'\n<p class="notice small" id="archive">{escape(self._notice)}</p>')
        return _Open(tag, f"</{tag}>", is_board="board" in classes)

    def _needs_server(self, tag: str, attributes: _Attributes, classes: list[str]) -> bool:
        """Users' HTML has no classes and is inside <main>, so none of it matches."""
        return (
            tag in ("script", "form")
            or (tag == "meta" and attributes.get("name") == "schedule")
            or (tag == "footer" and not self._is_in("main"))
            or ("notice" in classes and attributes.get("id") == "news")
        )

    def _without_link(self, tag: str, attributes: _Attributes, gone: Gone) -> _Open:
        if tag == "img":
            self.parts.append(escape(attributes.get("alt") or ""))
        is_users = "noopener" in (attributes.get("rel") or "")  # the site marks each link that a user wrote
        note = f' <span class="muted">({escape(gone.note)})</span>' if gone.note else ""
        return _Open(tag, note, is_dropped=gone.is_control and not is_users)
