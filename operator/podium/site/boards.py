"""Leaderboards, as the visitor may see them."""

from podium.api.leaderboard import Leaderboard, Row
from podium.api.public import sign
from podium.rules.board import Board, rank
from podium.rules.board_csv import to_csv
from podium.rules.entries import Entry
from podium.site.cache import Held
from podium.site.context import RequestContext
from podium.site.refusals import Refused
from podium.site.results import media_links
from podium.site.shapes import BoardView, ColumnView, Record, RowView


def _memo_key(visit: RequestContext, phase: str) -> tuple[object, ...]:
    """All that a board depends on, but for the objects themselves."""
    ended = tuple(bool(one.spec.end_time and one.spec.end_time <= visit.now) for one in visit.catalogue.phases())
    return phase, visit.is_admin, ended, visit.name if _is_anonymous(visit) else None


def _is_anonymous(visit: RequestContext) -> bool:
    site = visit.competition.spec.site
    return bool(site and site.anonymous) and not visit.is_admin


def board_view(visit: RequestContext, phase: str) -> BoardView:
    visit.catalogue.phase(phase)
    return visit.catalogue.remember(("board", _memo_key(visit, phase)), lambda: _board_view(visit, phase))


def board_json(visit: RequestContext, phase: str) -> str:
    view = board_view(visit, phase)
    key = "json", _memo_key(visit, phase)
    return visit.catalogue.remember(key, lambda: view.model_dump_json(by_alias=True))


def board_csv(visit: RequestContext, phase: str) -> str:
    view, shown = board_view(visit, phase), visit.feedback_policy.leaderboard(phase)
    if view.withheld:
        raise Refused(409, "ScoresDropped", view.warning or "")
    columns = [column for column in shown[0].columns if not column.hidden] if shown else []
    rows = (Row(rank=r.rank, participant=r.participant, submission=r.submission, scores=r.scores) for r in view.rows)
    return visit.catalogue.remember(("csv", _memo_key(visit, phase)), lambda: to_csv(Board(columns, list(rows))))


def _board_view(visit: RequestContext, phase: str) -> BoardView:
    shown = visit.feedback_policy.leaderboard(phase)
    held = {one.entry.name: one for door in (shown[1] if shown else ()) for one in visit.catalogue.submissions_to(door)}
    board = visit.feedback_policy.board(phase, [one.entry for one in held.values()])
    if not shown or not board:
        raise Refused(404, "NoLeaderboard", "This phase has no leaderboard, or does not show it now.")
    leaderboard, names = shown[0], [column.name for column in board.columns]
    # Where only some entries stand, the others' scores are not public.
    records_stood = leaderboard.entry == "All" or (leaderboard.entry == "Best" and leaderboard.sort_by in names)
    plotted = [
        held[name]
        for name in (held.keys() - board.over_quota if records_stood else (row.submission for row in board.rows))
    ]
    column, progress = _progress(leaderboard, phase, [one.entry for one in plotted])
    return BoardView(
        phase=phase,
        sort_by=leaderboard.sort_by if leaderboard.sort_by in names else None,
        columns=[
            ColumnView(
                name=c.name, label=c.label or c.name, group=c.group, precision=c.precision, ascending=c.ascending
            )
            for c in board.columns
        ],
        rows=[_row(visit, phase, row, held[row.submission]) for row in board.rows],
        progress_column=column,
        progress=progress,
        warning=board.warning if visit.is_admin else _warning(board),
        withheld=board.withheld,
    )


def _warning(board: Board) -> str | None:
    """For participants, so it names no Submission."""
    effect = "Nobody is ranked" if board.withheld else "Some cells are empty"
    cause = "because scores that this board needs were not recorded. Ask the organiser to rescore the phase."
    return f"{effect}, {cause}" if board.incomplete else None


def _row(visit: RequestContext, phase: str, row: Row, held: Held) -> RowView:
    status, masked = held.submission.status, _is_anonymous(visit) and row.participant != visit.name
    run = next((one for one in (status.previous or status).runs if one.phase == phase), None)
    alias = f"Participant {sign(visit.catalogue.key, 'alias', row.participant)[:6]}" if masked else row.participant
    return RowView(
        rank=row.rank,
        participant=alias,
        submission="" if masked else row.submission,
        submitted_at=held.entry.submitted,
        scores=row.scores,
        media=media_links(visit, held, run, only_media=True) if run and run.media else {},
    )


def _progress(leaderboard: Leaderboard, phase: str, entries: list[Entry]) -> tuple[str | None, list[Record]]:
    """A rank has no history of its own, so a board that is ordered by one plots its first score."""

    def has_value(name: str) -> bool:
        return not any(one.computed and one.computed.uses_ranks for one in leaderboard.needed_for([name]))

    shown = {column.name: column for column in leaderboard.columns if not column.hidden}
    name = next((one for one in (leaderboard.sort_names[0], *shown) if one in shown and has_value(one)), None)
    if name is None:
        return None, []
    every = Leaderboard(entry="All", sort_by=name, columns=leaderboard.needed_for([name]))
    submitted = {entry.name: entry.submitted for entry in entries}
    records: list[Record] = []
    # From the best down, each one that came before all better ones was the record in its day.
    for row in rank(every, phase, entries).rows:
        if name in row.scores and (not records or submitted[row.submission] < records[-1].time):
            records.append(Record(time=submitted[row.submission], score=row.scores[name]))
    return name, records[::-1]
