"""Declares the leaderboard's pages."""

from fastapi import APIRouter, Response

from podium.site import boards, phases
from podium.site.context import Context
from podium.site.plot import plot
from podium.site.rendering import page
from podium.site.routes.forms import redirect
from podium.site.routes.paging import ROWS_PER_PAGE, PageNumber

router = APIRouter(include_in_schema=False)


@router.get("/leaderboard")
async def current_leaderboard(context: Context) -> Response:
    views = phases.phase_views(context)
    if current := phases.default_phase([view for view in views if view.has_leaderboard]):
        return redirect(context, f"/leaderboard/{current.name}")
    return page(context, "leaderboard", phases=views, phase=None, board=None)


@router.get("/leaderboard/{name}")
async def leaderboard(context: Context, name: str, number: PageNumber = 1, public: bool = False) -> Response:
    views = phases.phase_views(context)
    phase = phases.phase_view(context, context.cache.phase(name))
    if not phase.has_leaderboard:
        return page(context, "leaderboard", phases=views, phase=phase, board=None)
    public = public and boards.board_view(context, name).kind == "Private"
    board = boards.board_view(context, name, public)
    return page(
        context,
        "leaderboard",
        phases=views,
        phase=phase,
        board=board,
        public=public,
        rows=board.rows[(number - 1) * ROWS_PER_PAGE : number * ROWS_PER_PAGE],
        number=number,
        more=len(board.rows) > number * ROWS_PER_PAGE,
        plot=plot(board.progress, min(context.now, phase.end_time or context.now)),
    )
