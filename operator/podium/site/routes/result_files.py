"""Serves the files that a run wrote."""

import re
from pathlib import Path, PurePosixPath

from fastapi import APIRouter, Request, Response
from fastapi.responses import FileResponse, HTMLResponse, RedirectResponse, StreamingResponse

from podium.contract import volume
from podium.site import result_links, results, submissions
from podium.site.context import Context, RequestContext
from podium.site.refusals import not_found
from podium.site.routes.sandbox import SANDBOX_HEADERS
from podium.site.tickets import Ticket
from podium.site.zipping import zipped

router = APIRouter(include_in_schema=False)

_REFRESH_TAG = re.compile(rb"<meta[^<>]{0,100}http-equiv=.?refresh[^<>]{0,100}>", re.IGNORECASE)
_MAX_REWRITE_BYTES = 16 << 20


@router.get(f"/results/{result_links.OWN}/{{name}}/{{phase}}/{{path:path}}")
async def own_result(context: Context, name: str, phase: str, path: str) -> Response:
    """Serves a run's file to the one who is signed in."""
    if not context.principal.participant:
        raise not_found("file")
    cached = await submissions.find_readable(context, name)
    run, file = result_links.find_own(context, cached, phase, path)
    if path == volume.DETAILED_RESULTS:  # its sandbox sends no cookie, so its pictures need a ticket
        return RedirectResponse(result_links.ticketed_link(context, cached, run, path), 303)
    return _response(file, path)


@router.get("/results/{ticket}/{name}/{phase}/{path:path}")
async def result(request: Request, ticket: str, name: str, phase: str, path: str) -> Response:
    """Serves a run's file. The ticket alone gives the right to read it, even on a draft."""
    return _response(await result_links.find(RequestContext(request), Ticket.parse(ticket), name, phase, path), path)


async def all_files(context: RequestContext, name: str) -> Response:
    """Returns one zip of all the files that the visitor may read."""
    cached = await submissions.find_readable(context, name)
    if not (files := await results.saved_files(context, cached)):
        raise not_found("file")
    named = ((f"{file.run.phase}/{file.path}", file.location(context)) for file in files)
    headers = SANDBOX_HEADERS | {"Content-Disposition": f'attachment; filename="{cached.entry.name}.zip"'}
    return StreamingResponse(zipped(named), media_type="application/zip", headers=headers)


def _response(file: Path, path: str) -> Response:
    if path == volume.DETAILED_RESULTS and file.stat().st_size < _MAX_REWRITE_BYTES:
        # Remove its refresh tag, which would make it flicker. The site's page reloads it when it changes.
        return HTMLResponse(_REFRESH_TAG.sub(b"", file.read_bytes()), headers=SANDBOX_HEADERS)
    if PurePosixPath(path).parts[0] == volume.LOGS:
        # Read a log whole: it is small, and could grow past a length that was announced first.
        return Response(file.read_bytes(), media_type="text/plain", headers=SANDBOX_HEADERS)
    return FileResponse(file, headers=SANDBOX_HEADERS)
