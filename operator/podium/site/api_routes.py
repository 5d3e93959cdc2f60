"""The JSON API."""

from typing import Annotated

from fastapi import APIRouter, Depends, Header, Query, Response
from fastapi.security import HTTPBearer

from podium.site import accounts, boards, content, intake, phases, results, shapes, submissions
from podium.site.context import Visiting


async def _check_csrf(visit: Visiting) -> None:
    """A browser adds cookies by itself, so a change that rests on one must show that our page sent it."""
    if visit.request.method == "POST" and visit.participant and not visit.bearer:
        visit.check_csrf(visit.request.headers.get("X-CSRF-Token", ""))


router = APIRouter(
    prefix="/api/v1",
    dependencies=[Depends(HTTPBearer(auto_error=False)), Depends(_check_csrf)],
    responses={code: {"model": shapes.Problem, "description": "A refusal"} for code in ("4XX", "5XX")},
)
_FILE = {"required": True, "content": {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}}


@router.get("/competition")
async def get_competition(visit: Visiting) -> shapes.CompetitionView:
    return content.competition_view(visit)


@router.get("/pages/{name}")
async def get_page(visit: Visiting, name: str) -> shapes.PageView:
    return content.page_view(visit, name)


@router.get("/phases")
async def list_phases(visit: Visiting) -> list[shapes.PhaseView]:
    return phases.phase_views(visit)


@router.get("/phases/{phase}")
async def get_phase(visit: Visiting, phase: str) -> shapes.PhaseView:
    return phases.phase_view(visit, visit.catalogue.phase(phase))


@router.get("/phases/{phase}/leaderboard", response_model=shapes.BoardView)
async def get_leaderboard(visit: Visiting, phase: str) -> Response:
    return Response(boards.board_json(visit, phase), media_type="application/json")


@router.get("/phases/{phase}/leaderboard.csv", response_class=Response, responses={200: {"content": {"text/csv": {}}}})
async def get_leaderboard_csv(visit: Visiting, phase: str) -> Response:
    text = boards.board_csv(visit, phase)
    return Response(text, media_type="text/csv", headers={"Content-Disposition": f'attachment; filename="{phase}.csv"'})


@router.post(
    "/phases/{phase}/submissions",
    status_code=201,
    responses={200: {"model": shapes.SubmissionView, "description": "The request was a repeat"}},
    openapi_extra={"requestBody": _FILE},
)
async def submit(
    visit: Visiting,
    response: Response,
    phase: str,
    filename: Annotated[str, Query(min_length=1, max_length=255, description="Its ending tells if it is an archive.")],
    idempotency_key: Annotated[
        str | None, Header(max_length=200, description="Any text. Repeats with it make no second Submission.")
    ] = None,
) -> shapes.SubmissionView:
    view, is_new = await intake.submit(visit, phase, filename, idempotency_key)
    response.status_code = 201 if is_new else 200
    return view


@router.get("/submissions")
async def list_submissions(
    visit: Visiting, offset: Annotated[int, Query(ge=0)] = 0, limit: Annotated[int, Query(ge=1, le=500)] = 100
) -> list[shapes.SubmissionView]:
    """Yours, newest first. An admin gets everyone's."""
    return [submissions.view(visit, held) for held in submissions.listing(visit)[offset : offset + limit]]


@router.get("/submissions/{name}")
async def get_submission(visit: Visiting, name: str) -> shapes.SubmissionView:
    return submissions.view(visit, submissions.readable(visit, name))


@router.get("/submissions/{name}/logs")
async def get_logs(visit: Visiting, name: str) -> list[shapes.LogView]:
    return results.logs(visit, submissions.readable(visit, name))


@router.get("/submissions/{name}/files")
async def list_files(visit: Visiting, name: str) -> list[shapes.FileView]:
    return results.files(visit, submissions.readable(visit, name))


@router.post("/submissions/{name}/cancel")
async def cancel_submission(visit: Visiting, name: str) -> shapes.SubmissionView:
    return await submissions.cancel(visit, name)


@router.post("/submissions/{name}/choose")
async def choose_submission(visit: Visiting, name: str) -> shapes.SubmissionView:
    return await submissions.choose(visit, name)


@router.post("/participants", status_code=201)
async def register(visit: Visiting, form: shapes.Registration) -> shapes.Registered:
    return await accounts.register(visit, form)


@router.get("/me")
async def get_account(visit: Visiting) -> shapes.Account:
    return accounts.account(visit)


@router.post("/me/accept-terms")
async def accept_terms(visit: Visiting) -> shapes.Account:
    return await accounts.accept_terms(visit)
