"""Declares the leaderboard's pages."""

from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import APIRouter, Query, Response

from podium.api.phase import Phase
from podium.rules.board import parents_of, stated_leaderboard
from podium.rules.score_table import rank_columns
from podium.site import boards, phases, withholding
from podium.site.board_listing import RANK, Listing
from podium.site.context import Context, RequestContext, WatcherContext
from podium.site.interval_bars import Scales
from podium.site.plot import plot
from podium.site.rendering import page
from podium.site.routes.forms import redirect
from podium.site.routes.paging import Page, PageNumber

router = APIRouter(include_in_schema=False)


@dataclass(frozen=True)
class _Tabs:
    """Holds the links to other boards: the phases, and the tasks of the one that is open."""

    phases: list[Phase]
    parent: Phase | None
    tasks: list[Phase]


def _tabs(context: RequestContext, current: Phase | None, parent_name: str = "") -> _Tabs:
    every, shown = context.cache.phases(), boards.shown_boards(context)
    by_name = {phase.name: phase for phase in every}
    children = {child.phase for phase in every for child in phase.spec.children}
    listed = [one for one in every if one.name not in children and (one.spec.accepts_submissions or one.name in shown)]
    parents = parents_of(current, every) if current else []
    parent = next((one for one in parents if one.name == parent_name), None)
    parent = parent or next(iter(parents), current)
    tasks = [by_name[child.phase] for child in parent.spec.children if child.phase in shown] if parent else []
    return _Tabs(listed, parent, tasks)


@router.get("/leaderboard")
async def current_leaderboard(context: Context) -> Response:
    if current := phases.default_phase([view for view in phases.phase_views(context) if view.has_leaderboard]):
        return redirect(context, f"/leaderboard/{current.name}")
    return page(context, "leaderboard", tabs=_tabs(context, None), phase=None, board=None, withheld=None)


@router.get("/leaderboard/{name}")
async def leaderboard(
    context: WatcherContext,
    name: str,
    number: PageNumber = "1",
    public: bool = False,
    sort: str = RANK,
    reverse: bool = False,
    search: Annotated[str, Query(alias="q")] = "",
    parent: Annotated[str, Query(alias="of")] = "",
) -> Response:
    phase = context.cache.phase(name)
    withheld = withholding.board_note(context, phase)
    variables: dict[str, Any] = {"tabs": _tabs(context, phase, parent), "phase": phase, "withheld": withheld}
    if not (rules := context.feedback_policy.board_rules(name)):
        return page(context, "leaderboard", board=None, **variables)
    shared, own_name = await boards.board_for(context, name), context.principal.name
    if public := public and shared.view.kind == "Private":
        shared = await boards.board_for(context, name, public)
    board, listing = shared.view, Listing.of(shared.view.columns, public, sort, reverse, search, parent)
    rows = Page.of(listing.rows(shared.rows_for(own_name)), number, listing.query)
    own = shared.own_rows.get(own_name or "", {}).values()
    own_best = next(iter(own), None)
    column = next((column for column in board.columns if column.name == board.progress_column), None)
    stated = stated_leaderboard(phase, context.competition)
    return page(
        context,
        "leaderboard",
        board=board,
        listing=listing,
        rows=rows,
        own={row.submission for row in own},
        own_best=own_best,
        scales=Scales([*rows.items, *filter(None, [own_best])], board.analysis.column if board.analysis else None),
        finals=stated.choose.count if stated and stated.choose else None,
        is_by_ranks=bool(rank_columns(rules.leaderboard, [board.sort_by] if board.sort_by else [])),
        plot=column and plot(column, board.progress, min(context.now, phase.spec.end_time or context.now)),
        **variables,
    )
