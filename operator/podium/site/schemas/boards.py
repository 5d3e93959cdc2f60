"""Defines the view of a leaderboard."""

from datetime import datetime
from typing import Literal

from podium.api.common import Model
from podium.api.form import Answer
from podium.site.schemas.answers import AnswerColumnView, if_set


class ColumnView(Model):
    """Describes a column of a leaderboard."""

    name: str
    label: str
    group: str | None
    task: str | None
    """The title of the task whose score it is."""
    precision: int
    ascending: bool

    @property
    def full_label(self) -> str:
        """Returns the label, with its group or task unless it names that already."""
        owner = self.group or self.task
        return f"{owner}: {self.label}" if owner and owner.casefold() not in self.label.casefold() else self.label


class RowView(Model):
    """Holds one entry of a leaderboard."""

    rank: int | None
    """A baseline has none."""
    participant: str
    submission: str
    submitted_at: datetime
    scores: dict[str, float]
    media: dict[str, str]
    baseline: bool
    """True for an organiser's reference result."""
    public_rank: int | None
    """On a Private board: the rank on the Public one."""
    rescored: bool
    migrated: bool
    """True if it was carried over from an earlier phase."""
    rank_low: int | None = if_set()
    """With intervals: the best rank that its cases allow. 1 means that it cannot be told from the leader."""
    rank_high: int | None = if_set()
    low: float | None = if_set()
    """With intervals: the lower end for its score in `analysis.column`."""
    high: float | None = if_set()
    answers: dict[str, Answer] | None = if_set()
    """By the names in `answerColumns`. On an anonymous board, other participants' are empty."""


class Record(Model):
    """Holds the best score on the board from this time on."""

    time: datetime
    score: float


class AnalysisView(Model):
    """Describes a board's intervals, and its mean ranks over cases."""

    progress: Literal["Current", "Pending", "Outdated"]
    """Pending while they are computed and the rows lack them. Outdated if the rows are the last complete ranking."""
    level: float | None
    """The confidence level. Unset if the board has no intervals."""
    column: str | None
    """The column that `low` and `high` are about, unless it is hidden."""
    notes: list[str]
    """What is missing, and why."""


class BoardView(Model):
    """Holds a phase's leaderboard, as you may see it."""

    phase: str
    entry: Literal["Best", "Last", "All", "Chosen"]
    """Which of a participant's submissions it lists."""
    sort_by: str | None
    uses_hidden_score: bool
    """True if a score that it does not show orders the rows, or breaks their ties."""
    columns: list[ColumnView]
    rows: list[RowView]
    progress_column: str | None
    """The column that orders it. Unset if it has no history to show."""
    progress: list[Record]
    """Each change of the best score in `progressColumn`."""
    warning: str | None
    """Set while scores that the board needs are not recorded."""
    withheld: bool
    """True if the order depends on those scores, or on an analysis that it lacks, so that there are no rows."""
    kind: Literal["Public", "Private"] | None
    """Public if other scores decide the final order, and Private if this is that order. Unset if there is only one."""
    disqualified: list[str]
    """For admins only: the disqualified participants who would otherwise have rows."""
    answer_columns: list[AnswerColumnView] | None = if_set()
    """The questions whose answers it shows, if there are any. An admin gets all."""
    analysis: AnalysisView | None = if_set()
    """Set if it has intervals, or ranks over cases."""
