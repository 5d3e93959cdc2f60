"""Gives a request the leaderboard that its visitor may see."""

import asyncio
from collections.abc import Hashable
from datetime import UTC, datetime
from functools import partial

from podium.api.leaderboard import Row
from podium.api.phase import Phase
from podium.rules.board import AnswerColumn, Board, parents_of
from podium.rules.board_csv import to_csv
from podium.rules.case_results import Analysis
from podium.rules.feedback import FeedbackPolicy
from podium.rules.visibility import BEFORE_THE_END
from podium.site import shared_board, tickets
from podium.site.board_store import Job
from podium.site.cache import SiteCache
from podium.site.context import RequestContext
from podium.site.refusals import Refused
from podium.site.shared_board import BoardInputs, SharedBoard


async def board_for(context: RequestContext, phase: str, public: bool = False) -> SharedBoard:
    """Returns the board that the visitor may see now or, with `public`, the one that all may see before the end."""
    cache, admin = context.cache, context.principal.is_admin
    sources = [phase, *(parent.name for parent in parents_of(cache.phase(phase), cache.phases()))]

    def version() -> Hashable:
        now = datetime.now(UTC)
        return cache.board_version(sources), _ended(cache.phases(), now), tickets.expiry(now)

    return await cache.boards.get((phase, public, admin), version, partial(_prepare, cache, phase, public, admin))


async def board_json(context: RequestContext, phase: str, public: bool = False) -> str:
    return (await board_for(context, phase, public)).json_for(context.principal.name)


async def board_csv(context: RequestContext, phase: str, public: bool = False) -> str:
    board = await board_for(context, phase, public)
    analysis = board.view.analysis
    if analysis and (board.view.withheld or analysis.progress == "Outdated"):  # a CSV has no place to say so
        raise Refused(409, "NotAnalysed", f"There is no current ranking to download. {' '.join(analysis.notes)}")
    if board.view.withheld:
        raise Refused(409, "ScoresDropped", board.view.warning or "")
    views = board.rows_for(context.principal.name)

    def written() -> str:
        rows = [Row(**view.model_dump(include=set(Row.model_fields))) for view in views]
        asked = [AnswerColumn(**dict(column)) for column in board.view.answer_columns or ()]
        answers, level = [view.answers or {} for view in views], analysis.level if analysis else None
        whole = Board(board.columns, rows, answer_columns=asked, answers=answers, analysis=Analysis(level=level))
        return to_csv(whole, [view.submitted_at for view in views])

    return await asyncio.to_thread(written)


def shown_boards(context: RequestContext) -> frozenset[str]:
    """Returns the Phases whose boards the visitor may see now."""
    phases, policy = context.cache.phases(), context.feedback_policy
    key = "shown boards", context.principal.is_admin, _ended(phases, context.now)
    return context.cache.memoised(key, lambda: frozenset(each.name for each in phases if policy.board_rules(each.name)))


def _ended(phases: list[Phase], now: datetime) -> int:
    """Counts the Phases that have ended, which is all that the time changes about a board."""
    return sum(phase.spec.end_time <= now for phase in phases if phase.spec.end_time)


def _prepare(cache: SiteCache, phase: str, public: bool, admin: bool) -> Job:
    phases, now = cache.phases(), datetime.now(UTC)
    policy = FeedbackPolicy(cache.competition, phases, BEFORE_THE_END if public else now, admin and not public)
    if not (rules := policy.board_rules(cache.phase(phase).name)):
        raise Refused(404, "NoLeaderboard", "This phase has no leaderboard, or does not show it now.")
    inputs = BoardInputs(
        rules=rules,
        policy=policy,
        competition=cache.competition,
        phases={each.name: each for each in phases},
        submissions=[cached for source in rules.source_phases for cached in cache.submissions_to(source)],
        disqualified=cache.participants.disqualified(),
        signing_key=cache.signing_key,
        admin=admin,
        now=now,
        all_answers=admin and not public,
    )
    return partial(shared_board.compute, inputs)
