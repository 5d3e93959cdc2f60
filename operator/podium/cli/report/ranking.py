"""Ranks a Phase as the live board does, with its cases analysed here instead of in a Job."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path, PureWindowsPath

from podium.analysis import files
from podium.analysis.board import BoardAnalysis, analyse
from podium.analysis.files import BoardCases
from podium.api.analysis import AnalysisStatus, BoardRequest, BoardResult, pack, worded
from podium.api.leaderboard import Column, Leaderboard, Row, Uncertainty
from podium.cli.errors import CommandError
from podium.cli.report.records import Records
from podium.rules import case_notes
from podium.rules.analysing import needs_of
from podium.rules.board import Board, BoardRules, board_by, board_of, leaderboard_of, parent_boards
from podium.rules.case_requests import interval_column
from podium.rules.visibility import BEFORE_THE_END


@dataclass(frozen=True)
class Results:
    """Holds a board with its intervals, and the analysis behind them."""

    records: Records
    leaderboard: Leaderboard  # with `uncertainty`
    board: Board
    requests: list[BoardRequest]  # the whole board's comes first
    cases: BoardCases | None  # None, as is `analysis`, if the board is too large
    analysis: BoardAnalysis | None
    notes: list[str]

    @cached_property
    def ranked(self) -> list[Row]:
        return [row for row in self.board.rows if not row.baseline]

    @cached_property
    def positions(self) -> list[int]:
        """Returns where each ranked row is in the analysis's matrices."""
        position = {name: index for index, name in enumerate(self.requests[0].submissions)}
        return [position[row.submission] for row in self.ranked]

    @property
    def level(self) -> float:
        assert self.leaderboard.uncertainty, "a report has at least the default one"
        return self.leaderboard.uncertainty.level

    @property
    def order_column(self) -> Column:
        return self.column(self.leaderboard.sort_names[0])

    @property
    def interval_column(self) -> Column:
        return interval_column(self.leaderboard)

    def column(self, name: str) -> Column:
        return next(column for column in self.leaderboard.columns if column.name == name)


class Ranking:
    """Tells which runs' cases a board needs, and ranks it once those are at hand."""

    def __init__(self, records: Records) -> None:
        phase, competition = records.phase, records.competition
        if not (leaderboard := leaderboard_of(phase, competition, records.parents)):
            raise CommandError(
                f"{phase.name} has no leaderboard. Set spec.leaderboard in the Phase or in its Competition."
            )
        live = board_of(phase, competition, records.phases, records.entries, disqualified=records.disqualified)
        if live.withheld and not live.analysis:  # one that only waits for its mean ranks gets them here
            raise CommandError(f"The board of {phase.name} is withheld. {live.warning}")
        self.records, self._has_uncertainty = records, leaderboard.uncertainty is not None
        # The default goes in the rules. In the spec, it would keep a child from showing its parent's finals.
        leaderboard = leaderboard.model_copy(update={"uncertainty": leaderboard.uncertainty or Uncertainty()})
        of_parents = parent_boards(phase, competition, records.parents)
        self._rules = BoardRules(phase.name, leaderboard, records.source_phases, of_parents)
        self._unanalysed = board = self._board([])
        if not board.size and not board.withheld:
            raise CommandError(f"Nothing is ranked in {phase.name} yet, so there is nothing to report.")
        assert board.analysis, "it has uncertainty"
        others = records.phases, records.entries, records.disqualified
        needs = needs_of(board.analysis, phase, competition, *others, BEFORE_THE_END)
        self._requests = needs.requests if board.analysis.request else []
        self.folders = self._folders()

    def analysed(self, root: Path) -> Results:
        """Reads the cases under `root`, which is laid out like the volume."""
        cases, analysis = self._whole(root)
        results = [analysis.result] if analysis else []
        results += [analyse(root, request) for request in self._requests[len(results) :]]
        board = self._board(results)
        notes = case_notes.notes(board, for_organiser=True)
        if board.withheld:
            raise CommandError(f"The board of {self._rules.phase} is withheld. {board.warning or ' '.join(notes)}")
        if board.has_public_board:
            public = worded(note for result in results[1:] for note in result.notes)
            notes += [f"On the public board: {note}" for note in public if note not in notes]
        if not self._has_uncertainty:
            notes.insert(
                0, f"The board sets no uncertainty, so this report uses the default: {Uncertainty().level:.0%}."
            )
        return Results(self.records, self._rules.leaderboard, board, self._requests, cases, analysis, notes)

    def _whole(self, root: Path) -> tuple[BoardCases | None, BoardAnalysis | None]:
        if not self._requests:
            return None, None
        try:
            cases = files.load(root, self._requests[0])
        except files.TooManyValues:
            return None, None  # `analyse` then gives the note
        return cases, BoardAnalysis(self._requests[0], cases)

    def _board(self, results: list[BoardResult]) -> Board:
        """Ranks with these results in place of the stored ones."""
        records = self.records
        stored = AnalysisStatus(job="report", end_time=BEFORE_THE_END, results=pack(results))
        status = records.phase.status.model_copy(update={"analysis": stored})
        phases = {each.name: each for each in (*records.phases, records.phase.model_copy(update={"status": status}))}
        return board_by(self._rules, records.competition, phases, records.entries, None, records.disqualified)

    def _folders(self) -> list[str]:
        """Returns the folders of all runs of the entries that stand on any of the boards."""
        standing = {row.submission for row in self._unanalysed.rows}
        standing.update(name for request in self._requests for name in request.submissions)
        folders = {folder for entry in self.records.entries if entry.name in standing for _, folder in entry.folders}
        for folder in folders:
            path = PureWindowsPath(folder)  # it knows both separators, and drives
            if path.anchor or ".." in path.parts:
                raise CommandError(f"A Submission's status names the folder {folder!r}, which is not on the volume.")
        return sorted(folders)
