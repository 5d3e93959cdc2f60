"""Holds what the routes of the JSON API share."""

from typing import TypeVar

from fastapi import APIRouter, Depends, Response
from fastapi.security import HTTPBearer

from podium.site.context import Context, RequestContext
from podium.site.schemas.problems import Problem

T = TypeVar("T")


async def _check_csrf(context: Context) -> None:
    """Requires a CSRF token for a change that a cookie authorises, because a browser adds cookies by itself."""
    if context.request.method == "POST" and context.principal.from_cookie:
        context.csrf.check(context.request.headers.get("X-CSRF-Token", ""))


def api_router() -> APIRouter:
    return APIRouter(
        prefix="/api/v1",
        dependencies=[Depends(HTTPBearer(auto_error=False)), Depends(_check_csrf)],
        responses={code: {"model": Problem, "description": "A refusal"} for code in ("4XX", "5XX")},
    )


def with_cookies(context: RequestContext, response: Response, view: T) -> T:
    context.cookies.write(response)
    return view
