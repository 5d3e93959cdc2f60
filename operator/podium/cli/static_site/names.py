"""Names the archive's files, so that any file system can hold them and no host runs one."""

import mimetypes
import re
import unicodedata
from collections import Counter
from pathlib import PurePosixPath

from podium.cli.static_site.addresses import Address, Kind

# A static host chooses a file's type by its ending, and sends no sandboxing header. No browser runs these.
_PASSIVE = {
    *(".png", ".jpg", ".jpeg", ".gif", ".webp", ".avif", ".bmp", ".ico", ".tif", ".tiff"),
    *(".mp4", ".webm", ".mov", ".ogv", ".ogg", ".mp3", ".wav", ".flac", ".m4a"),
    *(".pdf", ".txt", ".csv", ".tsv", ".json", ".docx", ".xlsx", ".pptx"),
    *(".zip", ".tar", ".gz", ".tgz", ".bz2", ".xz", ".7z", ".tar.gz", ".tar.bz2", ".tar.xz"),
}
_REWRITTEN = {"text/html": ".html", "application/xhtml+xml": ".html", "image/svg+xml": ".svg"}
_WINDOWS_DEVICE = re.compile(r"con|prn|aux|nul|(com|lpt)\d", re.IGNORECASE)
_FOLDERS = {Kind.ASSET: "assets", Kind.MEDIA: "media", Kind.DOWNLOAD: "downloads"}
_LONGEST = 80


class Names:
    """Gives out paths within the archive, which differ by more than case."""

    def __init__(self) -> None:
        self._uses: Counter[str] = Counter()

    def claim(self, address: Address, media_type: str) -> str:
        stem, ending = _wanted(address, media_type)
        self._uses[key := (stem + ending).lower()] += 1
        # No plain name has two hyphens in a row, so a numbered one is free.
        return f"{stem}--{self._uses[key]}{ending}" if self._uses[key] > 1 else stem + ending


def _wanted(address: Address, media_type: str) -> tuple[str, str]:
    path = PurePosixPath(address.path)
    view = [value if name == "of" else name if name == "public" else f"page-{value}" for name, value in address.query]
    if address.kind is Kind.STATIC:
        return f"static/{path.stem}", path.suffix
    if address.kind is Kind.CSV:
        return f"leaderboard/{_plain('-'.join([path.parent.name, *view]))}", ".csv"
    if address.kind is Kind.PAGE:
        return "/".join([*path.parts[1:-1], _plain("-".join([path.name or "index", *view]))]), ".html"
    stem, ending = _file_name(path, media_type)
    return f"{_FOLDERS[address.kind]}/{_plain(stem)}", ending


def _file_name(path: PurePosixPath, media_type: str) -> tuple[str, str]:
    if media_type in _REWRITTEN:
        return path.stem, _REWRITTEN[media_type]
    for ending in ("".join(path.suffixes[-2:]), path.suffix or mimetypes.guess_extension(media_type) or ""):
        if ending.lower() in _PASSIVE:
            return path.name.removesuffix(ending), ending.lower()
    return path.name, ".txt" if media_type.startswith("text/") else ".bin"


def _plain(text: str) -> str:
    """Keeps letters and digits. Dots go too, since Apache would run `x.php.txt`."""
    letters = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode()
    name = "-".join(re.findall(r"\w+", letters))[:_LONGEST].strip("-_") or "file"
    return f"{name}_" if _WINDOWS_DEVICE.fullmatch(name) else name
