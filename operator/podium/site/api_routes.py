"""Declares the routes of the JSON API."""

from typing import Annotated

from fastapi import APIRouter, Depends, Header, Query, Response
from fastapi.security import HTTPBearer

from podium.site import accounts, boards, content, phases, results, schemas, submissions, submitting
from podium.site.context import Context


async def _check_csrf(context: Context) -> None:
    """Requires a CSRF token for a change that a cookie authorises, because a browser adds cookies by itself."""
    if context.request.method == "POST" and context.principal.from_cookie:
        context.csrf.check(context.request.headers.get("X-CSRF-Token", ""))


router = APIRouter(
    prefix="/api/v1",
    dependencies=[Depends(HTTPBearer(auto_error=False)), Depends(_check_csrf)],
    responses={code: {"model": schemas.Problem, "description": "A refusal"} for code in ("4XX", "5XX")},
)
_FILE_BODY = {
    "required": True,
    "content": {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}},
}


@router.get("/competition")
async def get_competition(context: Context) -> schemas.CompetitionView:
    return content.competition_view(context)


@router.get("/pages/{name}")
async def get_page(context: Context, name: str) -> schemas.PageView:
    return content.page_view(context, name)


@router.get("/phases")
async def list_phases(context: Context) -> list[schemas.PhaseView]:
    return phases.phase_views(context)


@router.get("/phases/{phase}")
async def get_phase(context: Context, phase: str) -> schemas.PhaseView:
    return phases.phase_view(context, context.cache.phase(phase))


@router.get("/phases/{phase}/leaderboard", response_model=schemas.BoardView)
async def get_leaderboard(context: Context, phase: str) -> Response:
    return Response(boards.board_json(context, phase), media_type="application/json")


@router.get("/phases/{phase}/leaderboard.csv", response_class=Response, responses={200: {"content": {"text/csv": {}}}})
async def get_leaderboard_csv(context: Context, phase: str) -> Response:
    text = boards.board_csv(context, phase)
    return Response(text, media_type="text/csv", headers={"Content-Disposition": f'attachment; filename="{phase}.csv"'})


@router.post(
    "/phases/{phase}/submissions",
    status_code=201,
    responses={200: {"model": schemas.SubmissionView, "description": "The request was a repeat"}},
    openapi_extra={"requestBody": _FILE_BODY},
)
async def submit(
    context: Context,
    response: Response,
    phase: str,
    filename: Annotated[str, Query(min_length=1, max_length=255, description="Its ending tells if it is an archive.")],
    idempotency_key: Annotated[
        str | None, Header(max_length=200, description="Any text. Repeats with it make no second Submission.")
    ] = None,
) -> schemas.SubmissionView:
    view, is_new = await submitting.submit(context, phase, filename, idempotency_key)
    response.status_code = 201 if is_new else 200
    return view


@router.get("/submissions")
async def list_submissions(
    context: Context, offset: Annotated[int, Query(ge=0)] = 0, limit: Annotated[int, Query(ge=1, le=500)] = 100
) -> list[schemas.SubmissionView]:
    """Yours, newest first. An admin gets everyone's."""
    return [submissions.view(context, cached) for cached in submissions.listing(context)[offset : offset + limit]]


@router.get("/submissions/{name}")
async def get_submission(context: Context, name: str) -> schemas.SubmissionView:
    return submissions.view(context, submissions.require_readable(context, name))


@router.get("/submissions/{name}/logs")
async def get_logs(context: Context, name: str) -> list[schemas.LogView]:
    return results.logs(context, submissions.require_readable(context, name))


@router.get("/submissions/{name}/files")
async def list_files(context: Context, name: str) -> list[schemas.FileView]:
    return results.files(context, submissions.require_readable(context, name))


@router.post("/submissions/{name}/cancel")
async def cancel_submission(context: Context, name: str) -> schemas.SubmissionView:
    return await submissions.cancel(context, name)


@router.post("/submissions/{name}/choose")
async def choose_submission(context: Context, name: str) -> schemas.SubmissionView:
    return await submissions.choose(context, name)


@router.post("/participants", status_code=201)
async def register(context: Context, form: schemas.Registration) -> schemas.Registered:
    return await accounts.register(context, form)


@router.get("/me")
async def get_account(context: Context) -> schemas.Account:
    return accounts.account(context)


@router.post("/me/accept-terms")
async def accept_terms(context: Context) -> schemas.Account:
    return await accounts.accept_terms(context)
