"""Declares the routes of the JSON API."""

from typing import Annotated, TypeVar

from fastapi import APIRouter, Depends, Header, Path, Query, Response
from fastapi.responses import JSONResponse
from fastapi.security import HTTPBearer

from podium.site import accounts, boards, content, phases, results, schemas, submissions, submitting, uploading
from podium.site.context import Context, RequestContext

T = TypeVar("T")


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
Filename = Annotated[str, Query(min_length=1, max_length=255, description="Its ending tells if it is an archive.")]
IdempotencyKey = Annotated[
    str | None, Header(max_length=200, description="Any text. Repeats with it make no second Submission.")
]
UploadId = Annotated[str, Path(pattern="^[0-9a-f]{16}$")]
Public = Annotated[bool, Query(description="The board that participants see before the end, also after it.")]


def _with_cookies(context: RequestContext, response: Response, view: T) -> T:
    context.cookies.write(response)
    return view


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
async def get_leaderboard(context: Context, phase: str, public: Public = False) -> Response:
    return Response(boards.board_json(context, phase, public), media_type="application/json")


@router.get("/phases/{phase}/leaderboard.csv", response_class=Response, responses={200: {"content": {"text/csv": {}}}})
async def get_leaderboard_csv(context: Context, phase: str, public: Public = False) -> Response:
    text = boards.board_csv(context, phase, public)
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
    filename: Filename,
    idempotency_key: IdempotencyKey = None,
) -> schemas.SubmissionView:
    view, is_new = await submitting.submit(context, phase, filename, idempotency_key)
    response.status_code = 201 if is_new else 200
    return _with_cookies(context, response, view)


@router.post(
    "/phases/{phase}/images",
    status_code=201,
    responses={200: {"model": schemas.SubmissionView, "description": "The request was a repeat"}},
)
async def submit_image(
    context: Context,
    response: Response,
    phase: str,
    image: Annotated[str, Query(min_length=1, max_length=512, description="Its name, with a tag or a digest.")],
    idempotency_key: IdempotencyKey = None,
) -> schemas.SubmissionView:
    view, is_new = await submitting.submit_image(context, phase, image, idempotency_key)
    response.status_code = 201 if is_new else 200
    return _with_cookies(context, response, view)


@router.post(
    "/phases/{phase}/uploads",
    status_code=201,
    responses={200: {"model": schemas.UploadView, "description": "The request was a repeat"}},
)
async def begin_upload(
    context: Context,
    response: Response,
    phase: str,
    filename: Filename,
    size: Annotated[int, Query(ge=0, description="Of the whole file, in bytes.")],
    idempotency_key: IdempotencyKey = None,
) -> schemas.UploadView:
    view, is_new = await uploading.begin(context, phase, filename, size, idempotency_key)
    response.status_code = 201 if is_new else 200
    return view


@router.post("/uploads/{upload}/parts", openapi_extra={"requestBody": _FILE_BODY})
async def add_part(
    context: Context, upload: UploadId, offset: Annotated[int, Query(ge=0, description="Where in the file it starts.")]
) -> schemas.UploadView:
    return await uploading.add_part(context, upload, offset)


@router.post(
    "/uploads/{upload}/submit",
    status_code=201,
    response_model=schemas.SubmissionView,
    responses={
        200: {"model": schemas.SubmissionView, "description": "The request was a repeat"},
        202: {"model": schemas.Problem, "description": "The file is being stored. Repeat the request"},
    },
)
async def submit_upload(
    context: Context,
    response: Response,
    upload: UploadId,
    sha256: Annotated[str | None, Query(pattern="^[0-9a-fA-F]{64}$", description="Of the whole file.")] = None,
) -> schemas.SubmissionView | Response:
    view, is_new = await uploading.finish(context, upload, sha256)
    if not view:
        waiting = {"reason": "Storing", "message": "The file is being stored. Repeat this request."}
        return JSONResponse(waiting, 202, {"Retry-After": "1"})
    response.status_code = 201 if is_new else 200
    return _with_cookies(context, response, view)


@router.post("/uploads/{upload}/cancel", status_code=204)
async def cancel_upload(context: Context, upload: UploadId) -> None:
    await uploading.cancel(context, upload)


@router.get("/submissions")
async def list_submissions(
    context: Context, offset: Annotated[int, Query(ge=0)] = 0, limit: Annotated[int, Query(ge=1, le=500)] = 100
) -> list[schemas.SubmissionView]:
    """Yours, newest first. An admin gets everyone's."""
    return [submissions.view(context, cached) for cached in submissions.listing(context)[offset : offset + limit]]


@router.get("/submissions/{name}")
async def get_submission(context: Context, name: str) -> schemas.SubmissionView:
    return submissions.view(context, await submissions.find_readable(context, name))


@router.get("/submissions/{name}/logs")
async def get_logs(context: Context, name: str) -> list[schemas.LogView]:
    return results.logs(context, await submissions.find_readable(context, name))


@router.get("/submissions/{name}/files")
async def list_files(context: Context, name: str) -> list[schemas.FileView]:
    return results.files(context, await submissions.find_readable(context, name))


@router.post("/submissions/{name}/cancel")
async def cancel_submission(context: Context, response: Response, name: str) -> schemas.SubmissionView:
    return _with_cookies(context, response, await submissions.cancel(context, name))


@router.post("/submissions/{name}/choose")
async def choose_submission(context: Context, response: Response, name: str) -> schemas.SubmissionView:
    return _with_cookies(context, response, await submissions.choose(context, name))


@router.post("/submissions/{name}/unchoose")
async def unchoose_submission(context: Context, response: Response, name: str) -> schemas.SubmissionView:
    return _with_cookies(context, response, await submissions.unchoose(context, name))


@router.post("/participants", status_code=201)
async def register(context: Context, form: schemas.Registration) -> schemas.Registered:
    return await accounts.register(context, form)


@router.get("/me")
async def get_account(context: Context) -> schemas.Account:
    return accounts.account(context)


@router.post("/me/accept-terms")
async def accept_terms(context: Context, response: Response) -> schemas.Account:
    return _with_cookies(context, response, await accounts.accept_terms(context))
