"""Declares the API's routes that read and change Submissions."""

from typing import Annotated

from fastapi import Query, Response

from podium.site import results, submissions
from podium.site.context import Context
from podium.site.routes.api_common import api_router, with_cookies
from podium.site.schemas.submissions import FileView, LogView, SubmissionView

router = api_router()


@router.get("/submissions")
async def list_submissions(
    context: Context, offset: Annotated[int, Query(ge=0)] = 0, limit: Annotated[int, Query(ge=1, le=500)] = 100
) -> list[SubmissionView]:
    """Yours, newest first. An admin gets everyone's."""
    return [submissions.view(context, cached) for cached in submissions.listing(context)[offset : offset + limit]]


@router.get("/submissions/{name}")
async def get_submission(context: Context, name: str) -> SubmissionView:
    return submissions.view(context, await submissions.find_readable(context, name))


@router.get("/submissions/{name}/logs")
async def get_logs(context: Context, name: str) -> list[LogView]:
    return results.logs(context, await submissions.find_readable(context, name))


@router.get("/submissions/{name}/files")
async def list_files(context: Context, name: str) -> list[FileView]:
    return results.files(context, await submissions.find_readable(context, name))


@router.post("/submissions/{name}/cancel")
async def cancel_submission(context: Context, response: Response, name: str) -> SubmissionView:
    return with_cookies(context, response, await submissions.cancel(context, name))


@router.post("/submissions/{name}/choose")
async def choose_submission(context: Context, response: Response, name: str) -> SubmissionView:
    return with_cookies(context, response, await submissions.choose(context, name))


@router.post("/submissions/{name}/unchoose")
async def unchoose_submission(context: Context, response: Response, name: str) -> SubmissionView:
    return with_cookies(context, response, await submissions.unchoose(context, name))
