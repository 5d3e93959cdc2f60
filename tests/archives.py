"""Reads the folder that `podium export --site` writes."""

import base64
import html
import re
from urllib.parse import unquote, urlsplit


def files(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file()}


def everything(folder):
    """Returns the names and the text of all files, with the pictures that they embed."""
    text = "\n".join(f"{name}\n{(folder / name).read_text(errors='replace')}" for name in files(folder))
    return text + "".join(base64.b64decode(data).decode() for data in re.findall(r'svg\+xml;base64,([^"]+)', text))


def dead_links(folder):
    """Returns each link that is neither to another site nor a relative one to a file, or a place, in the folder."""
    dead = []
    for page in folder.rglob("*.html"):
        for link in re.findall(r'<[^<>]* (?:href|src|poster|action)="([^"]*)"', page.read_text()):
            if (parts := urlsplit(html.unescape(link))).scheme:
                continue
            file = (page.parent / unquote(parts.path)).resolve() if parts.path else page.resolve()
            is_there = not link.startswith("/") and file.is_file() and file.is_relative_to(folder.resolve())
            if not is_there or parts.query or (parts.fragment and f'id="{parts.fragment}"' not in file.read_text()):
                dead.append((page.name, link))
    return dead
