"""Serves the files that a run wrote."""

import re
from pathlib import PurePosixPath

from fastapi import APIRouter, Request, Response
from fastapi.responses import FileResponse, HTMLResponse

from podium.contract import volume
from podium.site import results
from podium.site.context import RequestContext
from podium.site.routes.sandbox import SANDBOX_HEADERS

router = APIRouter(include_in_schema=False)
_REFRESH_TAG = re.compile(rb"<meta[^<>]{0,100}http-equiv=.?refresh[^<>]{0,100}>", re.IGNORECASE)
_MAX_REWRITE_BYTES = 16 << 20


@router.get("/results/{ticket}/{name}/{phase}/{path:path}")
async def result(request: Request, ticket: str, name: str, phase: str, path: str) -> Response:
    """Serves a run's file. The ticket alone gives the right to read it, even on a draft."""
    file = await results.find(RequestContext(request), ticket, name, phase, path)
    if path == volume.DETAILED_RESULTS and file.stat().st_size < _MAX_REWRITE_BYTES:
        # Remove its refresh tag, which would make it flicker. The site's page reloads it when it changes.
        return HTMLResponse(_REFRESH_TAG.sub(b"", file.read_bytes()), headers=SANDBOX_HEADERS)
    if PurePosixPath(path).parts[0] == volume.LOGS:
        # Read a log whole: it is small, and could grow past a length that was announced first.
        return Response(file.read_bytes(), media_type="text/plain", headers=SANDBOX_HEADERS)
    return FileResponse(file, headers=SANDBOX_HEADERS)
