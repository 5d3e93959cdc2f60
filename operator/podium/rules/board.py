"""Computes a Phase's leaderboard from its Submissions."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from podium.api.competition import Competition
from podium.api.form import Answer, QuestionType
from podium.api.leaderboard import Column, Leaderboard, Row
from podium.api.phase import Phase
from podium.contract.metrics import is_private_score
from podium.rules import disqualification
from podium.rules.baselines import with_baselines
from podium.rules.case_results import Analysis, StoredResults, merge
from podium.rules.eligibility import eligible
from podium.rules.entries import Entry
from podium.rules.score_table import cells, rank_columns, row_keys, table_of, with_dropped_scores
from podium.rules.standing import ParentBoards, standing_entries, undecidable
from podium.rules.visibility import Viewer, as_shown

_NAMES_SHOWN = 10
RESULTS_MISSING = (
    "Results are missing, because the Phase or its Submissions were created again and their status is not back. "
    "Wait if a restore is under way. Otherwise run `podium restore --status-from FILE` with the Velero backup or the "
    "saved objects or, if there are none, `podium restore --run-again COMPETITION`."
)


@dataclass(frozen=True)
class AnswerColumn:
    """Describes a column of answers to a form."""

    name: str
    label: str
    type: QuestionType = "Text"
    on_board: bool = False


@dataclass(frozen=True)
class Board:
    """A Board holds a leaderboard's ranked rows, and says which entries could not be ranked."""

    columns: list[Column]
    rows: list[Row]
    size: int = 0  # how many entries are ranked, also below `rows`. Baselines are not
    incomplete: Sequence[Entry] = ()  # the entries whose status dropped a score that the board needs
    withheld: bool = False  # the order depends on such a score, so there are no rows
    over_quota: Sequence[str] = ()  # the Submissions that a rescore scored, and that the quota has no place for
    results_missing: bool = False  # a restore has not brought back all results, so there are no rows
    disqualified: Sequence[str] = ()  # the participants who would otherwise have rows
    has_public_board: bool = False  # withheld scores order it, so participants saw another order before the end
    answer_columns: Sequence[AnswerColumn] = ()  # see rules.board_answers
    answers: Sequence[Mapping[str, Answer]] = ()  # for each row, if there are such columns
    analysis: Analysis | None = None  # set if it has intervals, or ranks over cases

    def answers_at(self, place: int) -> Mapping[str, Answer]:
        """Returns the answers of `rows[place]`."""
        return self.answers[place] if self.answers else {}

    @property
    def is_current(self) -> bool:
        """Tells whether it ranks the entries that stand now."""
        return not self.withheld and not (self.analysis and self.analysis.progress == "Outdated")

    @property
    def warning(self) -> str | None:
        """Tells the organiser which Submissions lack scores that the board needs, and how to get them."""
        if self.results_missing:
            return RESULTS_MISSING
        if not self.incomplete:
            return None
        names, phases = (sorted({getattr(entry, field) for entry in self.incomplete}) for field in ("name", "phase"))
        targets = names if len(names) <= _NAMES_SHOWN else [f"phase/{phase}" for phase in phases]
        effect = "Nobody is ranked" if self.withheld else "Some cells are empty"
        return (
            f"{effect}, because the board needs scores that did not fit in the status of {len(names)} of its "
            f"Submissions. To get them, run: podium rescore {' '.join(targets)}"
        )


@dataclass(frozen=True)
class BoardRules:
    """Holds all that the specs say about one Phase's board."""

    phase: str
    leaderboard: Leaderboard
    source_phases: set[str]  # those whose Submissions stand on it
    parent_boards: ParentBoards = None


def parents_of(phase: Phase, phases: Iterable[Phase]) -> list[Phase]:
    """Returns the Phases that list this one as a child, sorted by name."""
    return sorted(
        (
            other
            for other in phases
            if other.spec.competition == phase.spec.competition
            and any(child.phase == phase.name for child in other.spec.children)
        ),
        key=lambda parent: parent.name,
    )


def stated_leaderboard(phase: Phase, competition: Competition) -> Leaderboard | None:
    """Returns the Phase's own leaderboard spec, or else its Competition's if the Phase takes Submissions."""
    return phase.spec.leaderboard or (competition.spec.leaderboard if phase.spec.accepts_submissions else None)


def leaderboard_of(phase: Phase, competition: Competition, parents: Sequence[Phase]) -> Leaderboard | None:
    """Returns the leaderboard spec that applies to the Phase.

    A child with none of its own takes its parent's columns about it, or else the parent's plain columns. If the
    parent has finals, the child shows the best of them: see `parent_boards`.
    """
    if stated := stated_leaderboard(phase, competition):
        return stated
    for parent in parents:
        if inherited := stated_leaderboard(parent, competition):
            plain = [column for column in inherited.columns if not column.computed]
            columns = [column for column in plain if column.phase == phase.name]
            if columns := columns or [column for column in plain if not column.phase]:
                sort_by = _leading(inherited, columns)
                entry = "Best" if inherited.choose else inherited.entry
                return Leaderboard(entry=entry, sort_by=sort_by, columns=columns)
    return None


def _leading(parent: Leaderboard, columns: list[Column]) -> str | None:
    """Returns the first of a child's columns that the parent's order uses, itself or through its cases."""
    needed = parent.needed_for(parent.sort_names[:1])
    over_cases = {column.key.casefold() for column in needed if column.over_cases}
    found = [column for column in columns if column in needed or column.key.casefold() in over_cases]
    if not found and any(map(is_private_score, over_cases)):
        found = [column for column in columns if is_private_score(column.key)]
    return found[0].name if found else None


def parent_boards(phase: Phase, competition: Competition, parents: Sequence[Phase]) -> dict[str, Leaderboard]:
    """Returns the boards of the parents of whose Submissions only the finals may stand on this Phase's board."""
    if stated_leaderboard(phase, competition):
        return {}
    boards = {parent.name: stated_leaderboard(parent, competition) for parent in parents}
    return {name: board for name, board in boards.items() if board and board.choose}


def shown_rules(phase: Phase, competition: Competition, viewer: Viewer) -> BoardRules | None:
    """Returns the rules of the board that the viewer may see, or None if it is withheld.

    On that board, a withheld score neither orders the rows nor picks an entry.
    """
    parents = parents_of(phase, viewer.phases.values())
    full = leaderboard_of(phase, competition, parents)
    sources = [
        each for each in (phase, *parents) if each.spec.accepts_submissions and viewer.sees_leaderboard(each, phase)
    ]
    if not full or not sources or not (shown := as_shown(full, viewer.revealed_columns(full, phase.name, sources))):
        return None
    of_parents = {
        name: as_shown(board, viewer.revealed_columns(board, name, [viewer.phases[name]]))
        for name, board in parent_boards(phase, competition, parents).items()
    }
    with_finals = {name: board for name, board in of_parents.items() if board and board.choose}
    return BoardRules(phase.name, shown, {source.name for source in sources}, with_finals)


def board_of(
    phase: Phase,
    competition: Competition,
    phases: Iterable[Phase],
    entries: Iterable[Entry],
    top: int | None = None,
    disqualified: Collection[str] = (),
) -> Board:
    """Ranks the eligible Submissions to the Phase and to its parents. `top` limits the number of ranked rows."""
    by_name = {each.name: each for each in (*phases, phase)}
    parents = parents_of(phase, by_name.values())
    leaderboard = leaderboard_of(phase, competition, parents)
    if leaderboard is None:
        return Board([], [])
    if any(each.awaits_results for each in (phase, *parents)):
        return Board(leaderboard.columns, [], withheld=True, results_missing=True)
    source_phases = {phase.name, *(parent.name for parent in parents)}
    rules = BoardRules(phase.name, leaderboard, source_phases, parent_boards(phase, competition, parents))
    return board_by(rules, competition, by_name, entries, top, disqualified)


def board_by(
    rules: BoardRules,
    competition: Competition,
    phases: Mapping[str, Phase],
    entries: Iterable[Entry],
    top: int | None = None,
    disqualified: Collection[str] = (),
) -> Board:
    """Ranks the eligible entries by these rules, and adds their public ranks if the public board has another order."""
    entries = (entry for entry in entries if entry.phase in rules.source_phases)
    staying, leaving = disqualification.split(eligible(entries, phases.values(), competition.name), disqualified)
    stored = StoredResults.of(phases[rules.phase])
    board = rank(rules.leaderboard, rules.phase, staying, top, rules.parent_boards, stored)
    board = replace(board, disqualified=tuple(sorted({entry.participant for entry in leaving if entry.competes})))
    public = shown_rules(phases[rules.phase], competition, Viewer(phases))
    if not public or public.leaderboard.sort_names == rules.leaderboard.sort_names:
        return board
    staying = [entry for entry in staying if entry.phase in public.source_phases]
    return _with_public_ranks(board, public, staying, stored)


def _with_public_ranks(board: Board, rules: BoardRules, entries: list[Entry], stored: StoredResults) -> Board:
    public = rank(rules.leaderboard, rules.phase, entries, None, rules.parent_boards, stored)

    def owner(row: Row) -> str:
        return row.submission if rules.leaderboard.entry == "All" else row.participant

    ranks = {owner(row): row.rank for row in public.rows if not row.baseline and public.is_current}
    rows = [
        row if row.baseline else row.model_copy(update={"public_rank": ranks.get(owner(row))}) for row in board.rows
    ]
    incomplete = {entry.name: entry for entry in (*board.incomplete, *(public.incomplete if public.withheld else ()))}
    own, theirs = board.analysis, public.analysis
    if own and theirs and own.progress == "Current" != theirs.progress and not public.is_current:
        board = replace(board, analysis=replace(own, progress="Pending", failure=theirs.failure))
    return replace(board, rows=rows, incomplete=list(incomplete.values()), has_public_board=True)


def rank(
    leaderboard: Leaderboard,
    phase: str,
    entries: Iterable[Entry],
    top: int | None = None,
    parent_boards: ParentBoards = None,
    stored: StoredResults | None = None,
) -> Board:
    """Ranks the entries, or withholds all rows if their order depends on a dropped score or an unknown mean rank."""
    entries = list(entries)
    if lost := [entry for entry in entries if entry.restoring and not entry.test and not entry.excluded]:
        return Board(leaderboard.columns, [], incomplete=lost, withheld=True, results_missing=True)
    standing = standing_entries(leaderboard, phase, entries, parent_boards)
    merged = merge(leaderboard, phase, standing, entries, stored or StoredResults())
    standing, analysis = list(merged.standing), merged.analysis
    ranked = [entry for entry in standing if not entry.baseline]
    names = [column.name for column in leaderboard.columns if column.name not in merged.unknown]
    incomplete = with_dropped_scores(leaderboard, names, phase, standing)
    over_quota = sorted(entry.name for entry in entries if entry.over_quota)
    unranked = undecidable(leaderboard, phase, entries, parent_boards)
    if unranked or with_dropped_scores(leaderboard, leaderboard.sort_names, phase, ranked):
        return Board(leaderboard.columns, [], incomplete=[*unranked, *incomplete], withheld=True, over_quota=over_quota)
    if ranked and merged.unknown.intersection(leaderboard.sort_names):
        return Board(leaderboard.columns, [], 0, incomplete, withheld=True, over_quota=over_quota, analysis=analysis)
    table = table_of(leaderboard, [*names, *leaderboard.sort_names], phase, ranked)
    if lacking := [entry for entry in incomplete if not entry.baseline]:  # then every rank in such a score is unknown
        names = [
            name
            for name in names
            if not with_dropped_scores(leaderboard, rank_columns(leaderboard, [name]), phase, lacking)
        ]
    keys = row_keys(table, leaderboard.sort_names)
    rows: list[Row] = []
    previous = None
    for place, index in enumerate(sorted(range(len(ranked)), key=keys.__getitem__)[:top], 1):
        rows.append(
            Row(
                rank=rows[-1].rank if keys[index] == previous else place,
                participant=ranked[index].participant,
                submission=ranked[index].name,
                scores=cells(table, names, index),
            )
        )
        previous = keys[index]
    rows = with_baselines(leaderboard, phase, rows, ranked, [entry for entry in standing if entry.baseline])
    rows = merged.with_intervals(rows)
    return Board(leaderboard.columns, rows, len(ranked), incomplete, over_quota=over_quota, analysis=analysis)
