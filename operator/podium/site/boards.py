"""Builds leaderboards as the visitor may see them."""

from typing import Literal

from podium.api.leaderboard import Leaderboard, Row
from podium.api.public import sign
from podium.rules import disqualification
from podium.rules.board import Board, BoardRules, leaderboard_of, parents_of, rank
from podium.rules.board_csv import to_csv
from podium.rules.entries import Entry
from podium.rules.feedback import FeedbackPolicy
from podium.rules.score_table import rank_columns
from podium.rules.visibility import BEFORE_THE_END
from podium.site.cache import CachedSubmission
from podium.site.context import RequestContext
from podium.site.refusals import Refused
from podium.site.results import media_links
from podium.site.schemas.boards import BoardView, ColumnView, Record, RowView


def _memo_key(context: RequestContext, phase: str, public: bool) -> tuple[object, ...]:
    """Returns what a board depends on besides the cached objects."""
    ended = tuple(bool(other.spec.end_time and other.spec.end_time <= context.now) for other in context.cache.phases())
    return phase, public, context.principal.is_admin, ended, context.principal.name if _is_anonymous(context) else None


def _is_anonymous(context: RequestContext) -> bool:
    """Tells whether the other participants' names are hidden from this visitor."""
    site = context.competition.spec.site
    return bool(site and site.anonymous) and not context.principal.is_admin


def _policy(context: RequestContext, public: bool) -> FeedbackPolicy:
    if public:
        return FeedbackPolicy(context.competition, context.cache.phases(), BEFORE_THE_END, admin=False)
    return context.feedback_policy


def board_view(context: RequestContext, phase: str, public: bool = False) -> BoardView:
    """Returns the board that the visitor may see now or, with `public`, the one that all may see before the end."""
    context.cache.phase(phase)
    key = "board", _memo_key(context, phase, public)
    return context.cache.memoised(key, lambda: _board_view(context, phase, _policy(context, public)))


def board_json(context: RequestContext, phase: str, public: bool = False) -> str:
    view = board_view(context, phase, public)
    key = "json", _memo_key(context, phase, public)
    return context.cache.memoised(key, lambda: view.model_dump_json(by_alias=True))


def board_csv(context: RequestContext, phase: str, public: bool = False) -> str:
    view, shown = board_view(context, phase, public), _policy(context, public).leaderboard(phase)
    if view.withheld:
        raise Refused(409, "ScoresDropped", view.warning or "")
    columns = [column for column in shown[0].columns if not column.hidden] if shown else []

    def compute() -> str:
        rows = [Row(**row.model_dump(include=set(Row.model_fields), by_alias=False)) for row in view.rows]
        return to_csv(Board(columns, rows))

    return context.cache.memoised(("csv", _memo_key(context, phase, public)), compute)


def _board_view(context: RequestContext, phase: str, policy: FeedbackPolicy) -> BoardView:
    rules, disqualified = policy.board_rules(phase), context.cache.disqualified()
    source_phases = rules.source_phases if rules else ()
    by_name = {cached.entry.name: cached for source in source_phases for cached in context.cache.submissions_to(source)}
    board = policy.board(phase, [cached.entry for cached in by_name.values()], disqualified)
    if not rules or not board:
        raise Refused(404, "NoLeaderboard", "This phase has no leaderboard, or does not show it now.")
    leaderboard, names = rules.leaderboard, [column.name for column in board.columns]
    # The plot may use every entry only if each record once stood on the board. Other scores are not public.
    takes_best_of_all = leaderboard.entry == "Best" and leaderboard.sort_by in names and not rules.parent_boards
    records_were_public = leaderboard.entry == "All" or takes_best_of_all
    plotted = by_name.keys() - board.over_quota if records_were_public else [row.submission for row in board.rows]
    competing, _ = disqualification.split((by_name[name].entry for name in plotted), disqualified)
    progress_column, progress = _progress(leaderboard, phase, [entry for entry in competing if not entry.baseline])
    return BoardView(
        phase=phase,
        sort_by=leaderboard.sort_by if leaderboard.sort_by in names else None,
        columns=[
            ColumnView(
                name=column.name,
                label=column.label or column.name,
                group=column.group,
                precision=column.precision,
                ascending=column.ascending,
            )
            for column in board.columns
        ],
        rows=[_row(context, phase, row, by_name[row.submission]) for row in board.rows],
        progress_column=progress_column,
        progress=progress,
        warning=board.warning if context.principal.is_admin else _warning(board),
        withheld=board.withheld,
        kind=_kind(context, rules, board),
        disqualified=list(board.disqualified) if context.principal.is_admin else [],
    )


def _kind(context: RequestContext, rules: BoardRules, board: Board) -> Literal["Public", "Private"] | None:
    if board.has_public_board:
        return "Private"
    phase = context.cache.phase(rules.phase)
    full = leaderboard_of(phase, context.competition, parents_of(phase, context.cache.phases()))
    return "Public" if full and full.sort_names != rules.leaderboard.sort_names else None


def _warning(board: Board) -> str | None:
    """Returns the warning about dropped scores or missing results for participants. It names no Submission."""
    if board.results_missing:
        return "Nobody is ranked until the organiser has restored the results."
    effect = "Nobody is ranked" if board.withheld else "Some cells are empty"
    cause = "because scores that this board needs were not recorded. Ask the organiser to rescore the phase."
    return f"{effect}, {cause}" if board.incomplete else None


def _row(context: RequestContext, phase: str, row: Row, cached: CachedSubmission) -> RowView:
    status = cached.submission.status
    is_masked = _is_anonymous(context) and row.participant != context.principal.name and not row.baseline
    run = next((run for run in (status.previous or status).runs if run.phase == phase), None)
    alias = (
        f"Participant {sign(context.cache.signing_key, 'alias', row.participant)[:6]}" if is_masked else row.participant
    )
    return RowView(
        rank=row.rank,
        participant=alias,
        submission="" if is_masked else row.submission,
        submitted_at=cached.entry.submitted,
        scores=row.scores,
        media=media_links(context, cached, run, for_anyone=True) if run and run.media else {},
        baseline=bool(row.baseline),
        public_rank=row.public_rank,
    )


def _progress(leaderboard: Leaderboard, phase: str, entries: list[Entry]) -> tuple[str | None, list[Record]]:
    """Returns the column to plot, and each time that its best score was beaten.

    A rank has no history of its own, so a board that is sorted by one plots its first score.
    """
    shown = {column.name: column for column in leaderboard.columns if not column.hidden}
    candidates = (name for name in (leaderboard.sort_names[0], *shown) if name in shown)
    name = next((name for name in candidates if not rank_columns(leaderboard, [name])), None)
    if name is None:
        return None, []
    all_entries = Leaderboard(entry="All", sort_by=name, columns=leaderboard.needed_for([name]))
    submitted = {entry.name: entry.submitted for entry in entries}
    records: list[Record] = []
    # Rows come best first. A row was once the record if it was submitted before all better ones.
    for row in rank(all_entries, phase, entries).rows:
        if name in row.scores and (not records or submitted[row.submission] < records[-1].time):
            records.append(Record(time=submitted[row.submission], score=row.scores[name]))
    return name, records[::-1]
