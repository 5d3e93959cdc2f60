"""Serves the organiser's logo, assets and downloads."""

import os
import re
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from fastapi import APIRouter, Response
from fastapi.responses import FileResponse, StreamingResponse

from podium.site import content
from podium.site.context import Context
from podium.site.phases import state_of
from podium.site.refusals import not_found
from podium.site.routes.sandbox import SANDBOX_HEADERS
from podium.site.zipping import zipped

router = APIRouter(include_in_schema=False)


@router.get("/logo")
async def logo(context: Context) -> Response:
    if not (file := content.only_file(content.folder_of(context, context.competition.spec.logo))):
        raise not_found("file")
    return FileResponse(file, headers=SANDBOX_HEADERS)


@router.get("/assets/{path:path}")
async def asset(context: Context, path: str) -> Response:
    folder, inner = content.folder_of(context, context.competition.spec.assets), PurePosixPath(path)
    if path.isprintable() and not inner.is_absolute() and not any(part.startswith("..") for part in inner.parts):
        # CodaLab publishes assets under their base names.
        by_name = (Path(parent, inner.name) for parent, _, names in os.walk(folder) if inner.name in names)
        for file in (folder / inner,) if os.path.isfile(folder / inner) else by_name:
            if file.resolve().is_relative_to(folder.resolve()):
                return FileResponse(file, headers=SANDBOX_HEADERS)
    raise not_found("file")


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
    folder = content.folder_of(context, phase.spec.downloads[number].source)
    if file := content.only_file(folder):
        return FileResponse(file, filename=file.name, headers=SANDBOX_HEADERS)
    stem = "-".join(re.findall("[a-z0-9]+", phase.spec.downloads[number].title.lower())) or "download"
    headers = SANDBOX_HEADERS | {"Content-Disposition": f'attachment; filename="{stem}.zip"'}
    return StreamingResponse(zipped(files_in(folder)), media_type="application/zip", headers=headers)


def files_in(folder: Path) -> Iterator[tuple[str, Path]]:
    # The kubelet keeps a ConfigMap's files in ..data, and only links to them in the folder.
    root = (folder / "..data").resolve() if (folder / "..data").exists() else folder
    return ((str(path.relative_to(root)), path) for path in root.rglob("*") if path.is_file() and not path.is_symlink())
