"""Lists a Submission's scores as its board would show them: the board's columns first, and then the others."""

from collections.abc import Iterable, Mapping

from podium.api.leaderboard import Column
from podium.api.phase import Phase
from podium.rules.entries import Entry
from podium.rules.score_table import cells, rank_columns, table_of
from podium.site.schemas.boards import RowView
from podium.site.schemas.submissions import Score
from podium.site.shared_board import column_view
from podium.site.standings import Standings


class ShownScores:
    """Holds the columns of one Phase's board that the visitor may read in a Submission."""

    def __init__(self, standings: Standings, phases: Mapping[str, Phase]) -> None:
        self._phase, self._phases, self._leaderboard = standings.phase.name, phases, standings.stated
        self._columns: list[Column] = []
        self._of_one_entry: list[str] = []  # those that need no other entry
        self._lead: set[str] = set()  # shown even if it is missing
        if leaderboard := standings.stated:
            shown = standings.shown.leaderboard if standings.shown else None
            on_board = {column.name for column in shown.columns} if shown else set()
            first = (shown or leaderboard).sort_names[0]
            self._columns = [
                column
                for column in sorted(leaderboard.columns, key=lambda column: column.name != first)
                if not column.hidden and (column.name in on_board or standings.may_read(leaderboard, column.name))
            ]
            self._of_one_entry = [each.name for each in self._columns if not rank_columns(leaderboard, [each.name])]
            self._lead = {first}.intersection(self._of_one_entry)

    def of_submission(self, entry: Entry, own_run: Mapping[str, float] | None, row: RowView | None) -> list[Score]:
        """`row` is its row on the board, which alone has its values in rank columns."""
        if entry.scores is None:
            return []
        values: dict[str, float | None] = dict.fromkeys(self._lead, None) | (row.scores if row else {})
        if self._leaderboard:
            values |= cells(
                table_of(self._leaderboard, self._of_one_entry, self._phase, [entry]), self._of_one_entry, 0
            )
        columns = [self._score(column, values[column.name]) for column in self._columns if column.name in values]
        used = {column.key for column in self._about(self._phase)}
        return columns + [Score(label=key, value=value) for key, value in (own_run or {}).items() if key not in used]

    def of_run(self, phase: str, scores: Mapping[str, float] | None) -> list[Score]:
        """Keeps the scorer's own keys, since a parent's board often names a column after the task."""
        precisions = {column.key: column.precision for column in self._about(phase)}
        keys = sorted(scores or (), key=lambda key: key not in precisions)
        return [Score(label=key, value=(scores or {})[key], precision=precisions.get(key)) for key in keys]

    def _about(self, phase: str) -> Iterable[Column]:
        return (column for column in self._columns if not column.computed and (column.phase or self._phase) == phase)

    def _score(self, column: Column, value: float | None) -> Score:
        label = column_view(column, self._phases).full_label
        return Score(label=label, column=column.name, value=value, precision=column.precision)
