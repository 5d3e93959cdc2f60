"""Serves the organiser's logo, assets and downloads."""

import mimetypes
import os
import re
import string
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from urllib.parse import quote

from fastapi import APIRouter, Response
from fastapi.responses import FileResponse, RedirectResponse, StreamingResponse
from markupsafe import Markup

from podium.api.public import as_download, page_named_by
from podium.site import downloads, mounts
from podium.site.context import Context, RequestContext
from podium.site.phases import state_of
from podium.site.refusals import not_found
from podium.site.rendering import page
from podium.site.routes.sandbox import SANDBOX_HEADERS
from podium.site.schemas.pages import PageView
from podium.site.zipping import zipped

router = APIRouter(include_in_schema=False)


@router.get("/logo")
async def logo(context: Context) -> Response:
    if not (file := mounts.only_file(mounts.folder_of(context, context.competition.spec.logo))):
        raise not_found("file")
    return FileResponse(file, headers=SANDBOX_HEADERS)


@router.get("/assets/{path:path}")
async def asset(context: Context, path: str) -> Response:
    """Serves an asset. Without one, it leads a link such as `data.html` to the page of that name."""
    assets = context.competition.spec.assets
    if assets and (file := _asset_file(mounts.folder_of(context, assets), path)):
        return FileResponse(file, headers=SANDBOX_HEADERS)
    if name := page_named_by(path, context.competition):
        return RedirectResponse(f"/pages/{name}", 302)
    raise not_found("file")


def _asset_file(folder: Path, path: str) -> Path | None:
    inner = PurePosixPath(path)
    if path.isprintable() and not inner.is_absolute() and not any(part.startswith("..") for part in inner.parts):
        # CodaLab publishes assets under their base names.
        by_name = (Path(parent, inner.name) for parent, _, names in os.walk(folder) if inner.name in names)
        for file in (folder / inner,) if os.path.isfile(folder / inner) else by_name:
            if file.resolve().is_relative_to(folder.resolve()):
                return file
    return None


@router.get("/downloads/{phase_name}/{number}")
async def download(context: Context, phase_name: str, number: int) -> Response:
    if context.principal.must_accept_terms:
        await context.catch_up()
    context.principal.in_good_standing()
    phase = context.cache.phase(phase_name)
    if not 0 <= number < len(phase.spec.downloads) or (
        state_of(context, phase) == "Upcoming" and not context.principal.is_admin
    ):
        raise not_found("download")
    offered = phase.spec.downloads[number]
    if downloads.is_withheld(context, offered):
        raise not_found("download")
    if not offered.source:
        return _to_other_site(context, offered.title, offered.url or "")
    folder = mounts.folder_of(context, as_download(offered.source), "download")
    if file := mounts.only_file(folder):
        # By its name alone, x.tar.gz would pass for a plain tar.
        media_type = "application/octet-stream" if mimetypes.guess_type(file.name)[1] else None
        return FileResponse(file, filename=file.name, media_type=media_type, headers=SANDBOX_HEADERS)
    stem = "-".join(re.findall("[a-z0-9]+", offered.title.lower())) or "download"
    headers = SANDBOX_HEADERS | {"Content-Disposition": f'attachment; filename="{stem}.zip"'}
    return StreamingResponse(zipped(files_in(folder)), media_type="application/zip", headers=headers)


def _to_other_site(context: RequestContext, title: str, url: str) -> Response:
    if not context.principal.from_cookie:
        return RedirectResponse(url, 302)
    # A browser comes here from the sign-in form, and `form-action` forbids a form's redirects to leave the site.
    link = Markup('<p>This download is on another site: <a href="{0}">{0}</a></p>').format(url)
    response = page(context, "page", shown=PageView(name="", title=title, html=link))
    response.headers["Refresh"] = f"0; url={quote(url, safe=string.punctuation)}"
    return response


def files_in(folder: Path) -> Iterator[tuple[str, Path]]:
    # The kubelet keeps a ConfigMap's files in ..data, and only links to them in the folder.
    root = (folder / "..data").resolve() if (folder / "..data").exists() else folder
    for path in sorted(root.rglob("*")):
        if path.is_file() and not path.is_symlink():
            yield str(path.relative_to(root)), path
