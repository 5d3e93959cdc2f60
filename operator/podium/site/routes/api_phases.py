"""Declares the API's routes for the Competition, its pages, its Phases and their boards."""

from typing import Annotated

from fastapi import Query, Response

from podium.site import boards, content, phases
from podium.site.context import Context, WatcherContext
from podium.site.routes.api_common import api_router
from podium.site.schemas.boards import BoardView
from podium.site.schemas.pages import CompetitionView, PageView
from podium.site.schemas.phases import PhaseView

router = api_router()
Public = Annotated[bool, Query(description="The board that participants see before the end, also after it.")]


@router.get("/competition")
async def get_competition(context: Context) -> CompetitionView:
    return content.competition_view(context)


@router.get("/pages/{name}")
async def get_page(context: Context, name: str) -> PageView:
    return await content.read_page(context, name)


@router.get("/phases")
async def list_phases(context: Context) -> list[PhaseView]:
    return phases.phase_views(context)


@router.get("/phases/{phase}")
async def get_phase(context: Context, phase: str) -> PhaseView:
    return phases.phase_view(context, context.cache.phase(phase))


@router.get("/phases/{phase}/leaderboard", response_model=BoardView)
async def get_leaderboard(context: WatcherContext, phase: str, public: Public = False) -> Response:
    return Response(await boards.board_json(context, phase, public), media_type="application/json")


@router.get("/phases/{phase}/leaderboard.csv", response_class=Response, responses={200: {"content": {"text/csv": {}}}})
async def get_leaderboard_csv(context: WatcherContext, phase: str, public: Public = False) -> Response:
    text = await boards.board_csv(context, phase, public)
    return Response(text, media_type="text/csv", headers={"Content-Disposition": f'attachment; filename="{phase}.csv"'})
