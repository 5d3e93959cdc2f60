"""Computes a leaderboard once for all who may see the same. It reads only its arguments, so a thread can run it."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from datetime import datetime
from typing import Literal

from podium.api.competition import Competition
from podium.api.form import Answer
from podium.api.leaderboard import Column, Row
from podium.api.phase import Phase
from podium.api.public import sign
from podium.rules import case_notes, disqualification, history
from podium.rules.board import Board, BoardRules, leaderboard_of, parents_of
from podium.rules.board_answers import with_answers
from podium.rules.feedback import FeedbackPolicy
from podium.rules.visibility import BEFORE_THE_END
from podium.site import answers, result_links
from podium.site.cached_submission import CachedSubmission
from podium.site.schemas.answers import AnswerColumnView
from podium.site.schemas.boards import AnalysisView, BoardView, ColumnView, Record, RowView


@dataclass(frozen=True)
class BoardInputs:
    """Holds all that one board is computed from."""

    rules: BoardRules
    policy: FeedbackPolicy
    competition: Competition
    phases: Mapping[str, Phase]
    submissions: list[CachedSubmission]
    disqualified: frozenset[str]
    signing_key: str
    admin: bool
    now: datetime
    all_answers: bool = False


@dataclass(frozen=True)
class SharedBoard:
    """Holds a board as a visitor sees it, and what a participant's own view of it needs."""

    view: BoardView
    columns: list[Column]
    row_texts: list[str]  # each row's JSON
    own_rows: dict[str, dict[int, RowView]]  # by participant, and then by place. They are never anonymous

    def rows_for(self, participant: str | None) -> list[RowView]:
        rows = list(self.view.rows)
        for place, row in self.own_rows.get(participant or "", {}).items():
            rows[place] = row
        return rows

    def json_for(self, participant: str | None) -> str:
        texts = list(self.row_texts)
        for place, row in self.own_rows.get(participant or "", {}).items():
            texts[place] = row.model_dump_json(by_alias=True)
        return f'{self.view.model_dump_json(by_alias=True, exclude={"rows"})[:-1]},"rows":[{",".join(texts)}]}}'


def column_view(column: Column, phases: Mapping[str, Phase]) -> ColumnView:
    task = phases.get(column.phase or "")
    return ColumnView(
        name=column.name,
        label=column.label or column.name,
        group=column.group,
        task=(task.spec.title or task.name) if task else None,
        precision=column.precision,
        ascending=column.ascending,
    )


def compute(inputs: BoardInputs) -> SharedBoard:
    rules, leaderboard, site = inputs.rules, inputs.rules.leaderboard, inputs.competition.spec.site
    by_name = {cached.entry.name: cached for cached in inputs.submissions}
    board = inputs.policy.board(rules.phase, [cached.entry for cached in inputs.submissions], inputs.disqualified)
    assert board, "it has rules"
    for_anyone = FeedbackPolicy(inputs.competition, inputs.phases.values(), inputs.now, admin=False)
    board = with_answers(
        board,
        inputs.phases[rules.phase],
        inputs.phases.values(),
        lambda name: (by_name[name].entry.phase, answers.stored(by_name[name])),
        inputs.all_answers,
    )
    rows = [
        _row(
            inputs, for_anyone, row, by_name[row.submission], board.answers_at(place) if board.answer_columns else None
        )
        for place, row in enumerate(board.rows)
    ]
    own_rows: dict[str, dict[int, RowView]] = {}
    for place, row in enumerate(rows):
        if not row.baseline:
            own_rows.setdefault(row.participant, {})[place] = row
    if site and site.anonymous and not inputs.admin:
        rows = [row if row.baseline else _anonymous(row, inputs.signing_key) for row in rows]
    names = [column.name for column in board.columns]
    has_history = not board.withheld and leaderboard.sort_names[0] in names and _may_show_history(inputs)
    view = BoardView(
        phase=rules.phase,
        entry=leaderboard.entry,
        sort_by=leaderboard.sort_names[0] if leaderboard.sort_names[0] in names else None,
        uses_hidden_score=not board.withheld and not set(leaderboard.sort_names).issubset(names),
        columns=[column_view(column, inputs.phases) for column in board.columns],
        rows=rows,
        progress_column=leaderboard.sort_names[0] if has_history else None,
        progress=_progress(inputs, board) if has_history else [],
        warning=board.warning if inputs.admin else _warning(board),
        withheld=board.withheld,
        kind=_kind(inputs, board),
        disqualified=list(board.disqualified) if inputs.admin else [],
        answer_columns=[AnswerColumnView(**asdict(column)) for column in board.answer_columns] or None,
        analysis=_analysis(board, inputs.admin),
    )
    return SharedBoard(view, board.columns, [row.model_dump_json(by_alias=True) for row in rows], own_rows)


def _row(
    inputs: BoardInputs,
    for_anyone: FeedbackPolicy,
    row: Row,
    cached: CachedSubmission,
    given: Mapping[str, Answer] | None,
) -> RowView:
    media = {}
    if cached.has_media:
        status = cached.submission.status
        for run in (run for run in (status.previous or status).runs if run.phase == inputs.rules.phase):
            for kind, path in result_links.media_paths(for_anyone, cached, run).items():
                media[kind] = result_links.public_link(inputs.signing_key, cached, run, path, inputs.now)
    return RowView(
        rank=row.rank,
        participant=row.participant,
        submission=row.submission,
        submitted_at=cached.entry.submitted,
        scores=row.scores,
        media=media,
        baseline=bool(row.baseline),
        public_rank=row.public_rank,
        rank_low=row.rank_low,
        rank_high=row.rank_high,
        low=row.low,
        high=row.high,
        rescored=cached.entry.rescored,
        migrated=cached.entry.migrated,
        answers=None if given is None else dict(given),
    )


def _analysis(board: Board, admin: bool) -> AnalysisView | None:
    if not (found := board.analysis):
        return None
    notes = case_notes.notes(board, admin)
    return AnalysisView(progress=found.progress, level=found.level, column=found.column, notes=notes)


def _anonymous(row: RowView, signing_key: str) -> RowView:
    alias = f"Participant {sign(signing_key, 'alias', row.participant)[:6]}"
    no_answers: dict[str, Answer] | None = None if row.answers is None else {}  # they could name someone
    return row.model_copy(update={"participant": alias, "submission": "", "answers": no_answers})


def _kind(inputs: BoardInputs, board: Board) -> Literal["Public", "Private"] | None:
    if board.has_public_board:
        return "Private"
    phase = inputs.phases[inputs.rules.phase]
    full = leaderboard_of(phase, inputs.competition, parents_of(phase, inputs.phases.values()))
    return "Public" if full and full.sort_names != inputs.rules.leaderboard.sort_names else None


def _warning(board: Board) -> str | None:
    """Returns the warning about dropped scores or missing results for participants. It names no Submission."""
    if board.results_missing:
        return "Nobody is ranked until the organiser has restored the results."
    effect = "Nobody is ranked" if board.withheld else "Some cells are empty"
    cause = "because scores that this board needs were not recorded. Ask the organiser to rescore the phase."
    return f"{effect}, {cause}" if board.incomplete else None


def _may_show_history(inputs: BoardInputs) -> bool:
    """Tells whether the board has a history, and that reveals no score which it never showed."""
    rules = inputs.rules
    at_the_time = FeedbackPolicy(inputs.competition, inputs.phases.values(), BEFORE_THE_END, inputs.admin)
    was_on_show = rules.leaderboard.entry in ("Best", "All") or at_the_time.board_rules(rules.phase) == rules
    return history.has_history(rules) and was_on_show


def _progress(inputs: BoardInputs, board: Board) -> list[Record]:
    over_quota = set(board.over_quota)
    entries = (cached.entry for cached in inputs.submissions if cached.entry.name not in over_quota)
    competing, _ = disqualification.split(entries, inputs.disqualified)
    changes = history.leading_scores(inputs.rules.leaderboard, inputs.rules.phase, competing)
    return [Record(time=time, score=score) for time, score in changes]
